//! The names by which a cluster knows an Upbox and an UpboxSet.

use crate::crossplane::Scope;

pub const GROUP: &str = "aws.platform.upbound.io";
pub const NAMESPACED_GROUP: &str = "aws.m.platform.upbound.io";

/// The account on every box that keys and `env` are installed for.
pub const LOGIN: &str = "ubuntu";

/// What a set puts before a user's name to make the key of that user's box.
pub const BOX_KEY_PREFIX: &str = "upbox-";

/// A number follows, to make the user of a spare box.
pub const SPARE_PREFIX: &str = "spare-";

/// What the key of each of our own labels and annotations starts with.
pub const METADATA_PREFIX: &str = "upbox.aws.platform.upbound.io/";

/// Labels that the function sets or selects by.
pub mod label {
    pub const COMPANY: &str = "upbox.aws.platform.upbound.io/company";
    pub const ENV: &str = "upbox.aws.platform.upbound.io/env";
    pub const GENERATION: &str = "upbox.aws.platform.upbound.io/generation";
    pub const ID: &str = "upbox.aws.platform.upbound.io/id";
    pub const NETWORK_ID: &str = "networks.aws.platform.upbound.io/network-id";
    pub const OWNER: &str = "upbox.aws.platform.upbound.io/owner";
    pub const PASSWORD: &str = "upbox.aws.platform.upbound.io/password";
}

/// What the function writes on the resources that it composes, and the commands on an Upbox.
pub mod annotation {
    /// The Elastic IP that an Instance has. Once that is released, it marks the Instance's reading as old.
    pub const ADDRESS: &str = "upbox.aws.platform.upbound.io/address";
    /// On a SecurityGroup, whom the box lets in when neither the spec nor a rule is sure to show it.
    pub const ALLOWED_CIDRS: &str = "upbox.aws.platform.upbound.io/allowed-cidrs";
    /// The last expiry that the policy's `maxLifetime` has let a box have.
    pub const ALLOWED_EXPIRY: &str = "upbox.aws.platform.upbound.io/allowed-expiry";
    /// Starts the key of the digest of the `bootScript` that `run --boot-script` has run to a good end.
    const BOOT_SCRIPT: &str = "upbox.aws.platform.upbound.io/boot-script-";
    /// When the function took the public IP flag over from another writer, in order to remove it.
    pub const CLAIMED_AT: &str = "upbox.aws.platform.upbound.io/claimed-at";
    /// The policy's defaults that a box took when it was made, as JSON.
    pub const DEFAULTS: &str = "upbox.aws.platform.upbound.io/defaults";
    /// When a retired Upbox, a retired EIP, or the generation of a retired Instance, is deleted.
    pub const DELETE_AT: &str = "upbox.aws.platform.upbound.io/delete-at";
    /// Of the email of an Upbox's user, by which its set knows them under another name.
    pub const EMAIL_DIGEST: &str = "upbox.aws.platform.upbound.io/email-digest";
    /// The `keepFor` that an Instance has, so that it outlasts an edit that also takes it out.
    pub const KEEP_FOR: &str = "upbox.aws.platform.upbound.io/keep-for";
    /// How often `password` has given an Upbox a new password.
    pub const PASSWORD_CHANGES: &str = "upbox.aws.platform.upbound.io/password-changes";
    /// Starts the key of how many of those changes `sync` has installed.
    const PASSWORD: &str = "upbox.aws.platform.upbound.io/password-";
    /// What the InstanceState last read. A change makes the provider read the Instance, and so its
    /// new address, without waiting for the next poll.
    pub const POWER: &str = "upbox.aws.platform.upbound.io/power";
    /// Each new value makes the resource's controller look at it again.
    pub const RECHECK: &str = "upbox.aws.platform.upbound.io/recheck";
    /// Roughly when a resize began. While it is there, the public IP flag has moved only for that.
    pub const RESIZED_AT: &str = "upbox.aws.platform.upbound.io/resized-at";
    /// The id of the last instance that was terminated behind the function's back.
    pub const REPLACES: &str = "upbox.aws.platform.upbound.io/replaces";
    /// Stops an Upbox whose user has left, under an XRD that may have no `running` for its set to write.
    pub const RETIRED: &str = "upbox.aws.platform.upbound.io/retired";
    /// Says that an Upbox's `running: true` is there only to be removed, so its schedule still counts.
    pub const RUNNING_UNSET: &str = "upbox.aws.platform.upbound.io/running-unset";
    /// Starts the key of what `sync` writes on an Upbox. An instance's id follows, as after a reset or
    /// its undo the box is another instance, with other keys.
    const SYNCED: &str = "upbox.aws.platform.upbound.io/synced-";
    /// Whose an Upbox is, once its user has another name than the one in its key.
    pub const USER: &str = "upbox.aws.platform.upbound.io/user";

    /// No apply removes these, as neither a file nor a set has them.
    pub fn is_from_a_command(key: &str) -> bool {
        let starts = [SYNCED, BOOT_SCRIPT, PASSWORD, PASSWORD_CHANGES];
        starts.iter().any(|it| key.starts_with(it))
    }

    pub fn synced(instance_id: &str) -> String {
        [SYNCED, instance_id].concat()
    }

    pub fn boot_script(instance_id: &str) -> String {
        [BOOT_SCRIPT, instance_id].concat()
    }

    pub fn password(instance_id: &str) -> String {
        [PASSWORD, instance_id].concat()
    }

    /// The value to write, if any. One that is no longer wanted is first made empty: after `kubectl
    /// annotate` or a restore it is not Crossplane's alone, so leaving it out would not remove it.
    pub fn or_blank<T: Default>(wanted: Option<T>, is_observed: bool) -> Option<T> {
        wanted.or_else(|| is_observed.then(T::default))
    }
}

pub fn api_version(scope: Scope) -> &'static str {
    match scope {
        Scope::Cluster => "aws.platform.upbound.io/v1alpha1",
        Scope::Namespace(_) => "aws.m.platform.upbound.io/v1alpha1",
    }
}

/// What an attendee types to reach the box at `address`, which may be a host's name.
pub fn ssh_command(address: &str) -> String {
    ["ssh ", LOGIN, "@", address].concat()
}

/// Where a browser finds the terminal of the box at `address`.
pub fn terminal_url(address: &str) -> String {
    ["https://", address].concat()
}

/// The two kinds of composite resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(const_into_str)]
pub enum Kind {
    Upbox,
    UpboxSet,
}

impl Kind {
    pub const ALL: [Self; 2] = [Self::Upbox, Self::UpboxSet];

    pub const fn plural(self) -> &'static str {
        match self {
            Self::Upbox => "upboxes",
            Self::UpboxSet => "upboxsets",
        }
    }

    pub const fn name(self) -> &'static str {
        self.into_str()
    }
}
