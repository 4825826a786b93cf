//! Every parameter, declared once. The XRDs and `docs/parameters.md` are generated from here.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};

use super::definition::Effect::{AtOnce, AtReset, BySync, Depends};
use super::definition::Schema::{
    Flag, Object, OneOf, PortList, SecretRef, Text, TextList, TextMap, Users, Whole,
};
use super::definition::Secrecy::{Public, Secret};
use super::definition::{Definition, Inherit, Place};
use super::public_key::{self, PublicKey};
use super::schedule::calendar::Moment;
use super::{boot_script, dns, env, firewall, read, schedule, secret};
use crate::aws::ec2::Ports;
use crate::crossplane::Value;
use crate::problem::{Field, Invalid, Parsed};

/// Where the parameters' values come from.
pub(super) trait Source<'a> {
    /// Puts the parameter's value through `read`, unless it is absent.
    fn read<T>(
        &self,
        parameter: Parameter,
        parent: &Field<'a, '_>,
        read: impl FnOnce(&Field<'a, '_>) -> Parsed<T>,
    ) -> Parsed<Option<T>>;
}

/// Each entry gives a description, then `Variant "name" field: Type = reader, definition;`.
macro_rules! parameters {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal $field:ident: $type:ty = $read:expr, $definition:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, enum_map::Enum)]
        pub enum Parameter {
            $($(#[doc = $doc])+ $variant),*
        }

        impl Parameter {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name),*
                }
            }

            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!($($doc),+).trim_start()),*
                }
            }

            #[inline(always)]
            pub const fn definition(self) -> &'static Definition {
                match self {
                    $(Self::$variant => &const { $definition }),*
                }
            }
        }

        /// Each parameter is valid or invalid by itself. A running box whose key has been mistyped,
        /// for example, still follows its other parameters.
        #[derive(Debug)]
        pub struct Parameters<'a> {
            $(pub $field: Parsed<Option<$type>>),*
        }

        impl<'a> Parameters<'a> {
            pub(super) fn read_each(values: &impl Source<'a>, parent: &Field<'a, '_>) -> Self {
                Self {
                    $($field: values.read(Parameter::$variant, parent, $read)),*
                }
            }

            /// For when what should hold the parameters is not a map.
            pub(crate) fn all_invalid() -> Self {
                Self {
                    $($field: Err(Invalid)),*
                }
            }

            /// Each of these that is set, and else that of `below`. Only a box's parameters are taken from there.
            pub(super) fn or(&self, below: &Self) -> Self {
                Self {
                    $($field: match &self.$field {
                        Ok(None) if Parameter::$variant.belongs_in(Place::Upbox, true) => below.$field.clone(),
                        own => own.clone(),
                    }),*
                }
            }

            /// Whether the two mean the same by `parameter`, however each spells it.
            pub fn agree_on(&self, other: &Self, parameter: Parameter) -> bool {
                match parameter {
                    $(Parameter::$variant => self.$field == other.$field),*
                }
            }

            pub fn invalidate(&mut self, parameter: Parameter) {
                match parameter {
                    $(Parameter::$variant => self.$field = Err(Invalid)),*
                }
            }

            pub fn are_valid(&self) -> bool {
                $(self.$field.is_ok())&&*
            }

            #[inline]
            pub fn is_invalid(&self, parameter: Parameter) -> bool {
                match parameter {
                    $(Parameter::$variant => self.$field.is_err()),*
                }
            }
        }
    };
}

const FIXED: &str = "AWS cannot change that in place";
const ACCOUNT: &str = "other credentials may not reach the box";
const FAMILY: &str =
    "the function resizes a box only within its instance family, as another may not boot its disk";

parameters! {
    /// Who the boxes are for. It is part of their names.
    Company "company" company: &'a str = read::name_part,
        Definition::of(Text, AtReset(FIXED), Public).required().only_in(&[Place::Upbox, Place::Set]);

    /// Who looks after the boxes. It is a label, and part of the name of each new box in a set.
    Owner "owner" owner: &'a str = read::name_part,
        Definition::of(Text, AtOnce, Public).required().only_in(&[Place::Upbox, Place::Set]);

    /// The value of the label networks.aws.platform.upbound.io/network-id on the VPC and its
    /// subnets.
    NetworkId "networkId" network_id: &'a str = read::network_id,
        Definition::of(Text, AtReset(FIXED), Public).required();

    /// The image to boot. It must be in the VPC's region, suit the instance type (arm64 for
    /// every size) and have the login user ubuntu. It is required unless the cluster's policy has a default.
    AmiId "amiId" ami_id: &'a str = read::ami_id,
        Definition::of(Text, AtReset(FIXED), Public).required();

    /// The attendee's SSH public key: one RSA or Ed25519 key, which is all that EC2 imports. It is
    /// required unless the box has a password.
    PublicKey "publicKey" public_key: PublicKey<'a> = public_key::read_one,
        Definition::of(Text, BySync, Public).only_in(&[Place::Upbox, Place::User]);

    /// The attendees by name, at most 1,000. Each has a publicKey, or is {} in a class with
    /// passwords, and may override the set's parameters. Removing a user retires that user's box
    /// for keepFor.
    Users "users" users: Vec<(&'a str, Value<'a>)> = read::users,
        Definition::of(Users, AtOnce, Public).required().only_in(&[Place::Set]);

    /// The size of the instance in the t4g family.
    Size "size" size: &'a str = read::size,
        Definition::of(OneOf(read::SIZES), Depends { when: "at once, with a restart", why: FAMILY }, Public).default("small");

    /// Any EC2 instance type, such as m7g.large. It wins over size, except that a user's size
    /// wins over the set's instanceType.
    InstanceType "instanceType" instance_type: &'a str = read::instance_type,
        Definition::of(Text, Depends { when: "within the family at once, with a restart; else at a reset", why: FAMILY }, Public);

    /// The availability zone, as what follows the VPC's region: a, or -lax-1a.
    Zone "zone" zone: &'a str = read::zone,
        Definition::of(Text, AtReset(FIXED), Public).default("a");

    /// Zones to spread the users over. It wins over the set's zone. A box keeps its zone while
    /// that zone is listed.
    Zones "zones" zones: Vec<&'a str> = |field| field.items(read::zone),
        Definition::of(TextList, AtReset(FIXED), Public).only_in(&[Place::Set]);

    /// The provider config that holds the AWS credentials.
    ProviderConfigName "providerConfigName" provider_config_name: &'a str = read::object_name,
        Definition::of(Text, AtReset(ACCOUNT), Public).default("default");

    /// The kind of that provider config. Unset means ClusterProviderConfig.
    ProviderConfigKind "providerConfigKind" provider_config_kind: &'a str = read::provider_config_kind,
        Definition::of(OneOf(read::PROVIDER_CONFIG_KINDS), AtReset(ACCOUNT), Public).namespaced_only();

    /// The size of the root disk in GiB. Unset means the image's size.
    DiskGiB "diskGiB" disk_gib: u32 = read::disk_gib,
        Definition::of(Whole, Depends { when: "larger at once, usable after the next boot; smaller at a reset", why: "a disk can only grow" }, Public);

    /// Whether to encrypt the root disk.
    EncryptDisk "encryptDisk" encrypt_disk: bool = read::flag,
        Definition::of(Flag, AtReset(FIXED), Public);

    /// More keys that may log in, as authorized_keys text: any key type, options, comment lines,
    /// and several lines in one entry.
    AdditionalPublicKeys "additionalPublicKeys" additional_public_keys: Vec<Cow<'a, str>> = public_key::read_authorized,
        Definition::of(TextList, BySync, Public).inherit(Inherit::Merge);

    /// Exported as ANTHROPIC_API_KEY in the login user's shells. It is readable in the
    /// Instance's user data.
    AnthropicApiKey "anthropicApiKey" anthropic_api_key: &'a str = env::read_api_key,
        Definition::of(Text, BySync, Secret);

    /// Variables to export in the login user's shells. They are readable in the Instance's user
    /// data.
    Env "env" env: BTreeMap<&'a str, &'a str> = env::read_map,
        Definition::of(TextMap, BySync, Secret).inherit(Inherit::Merge);

    /// A Secret whose keys are exported like env, which wins over it. It needs Crossplane v2 and
    /// the label upbox.aws.platform.upbound.io/env: "true".
    EnvSecretRef "envSecretRef" env_secret_ref: secret::EnvRef<'a> = secret::read_env_ref,
        Definition::of(SecretRef(&secret::DELIVERY), BySync, Public);

    /// A script that runs as root at first boot, with the variables and UPBOX_USER, UPBOX_CLASS and
    /// UPBOX_HOST set, and again at the next boot if a stop cuts it off. Without a #! line, bash runs
    /// it. Its log is /var/log/upbox-boot-script.log. `run --boot-script` runs it on a box that exists.
    BootScript "bootScript" boot_script: &'a str = boot_script::read,
        Definition::of(Text, AtReset("it runs only at first boot"), Secret);

    /// AWS tags for the instance, its disk, the security group and the key pair; at most 46.
    Tags "tags" tags: BTreeMap<&'a str, &'a str> = read::tags,
        Definition::of(TextMap, AtOnce, Public).inherit(Inherit::Merge);

    /// Who may connect, as IPv4 or IPv6 CIDRs or addresses; an empty list means nobody. Unset, a new
    /// box lets in 0.0.0.0/0, and one that was narrower stays so.
    AllowedCidrs "allowedCidrs" allowed_cidrs: BTreeSet<IpNet> = firewall::read_cidrs,
        Definition::of(TextList, AtOnce, Public).refuses_null();

    /// Ports to open besides 22, such as 8080, "30000-32767" or "53/udp".
    OpenPorts "openPorts" open_ports: BTreeSet<Ports> = firewall::read_ports,
        Definition::of(PortList, AtOnce, Public);

    /// False stops the box and keeps its disk; true keeps it on. Either wins over schedule. Each
    /// start gives a new address, unless stableAddress is set.
    Running "running" running: bool = read::flag,
        Definition::of(Flag, AtOnce, Public);

    /// When the box expires, as an RFC 3339 time with a zone, such as 2030-01-31T18:00:00+01:00.
    ExpiresAt "expiresAt" expires_at: Timestamp = read::time,
        Definition::of(Text, AtOnce, Public);

    /// What expiry does. Stop, or unset, keeps the disk; Delete retires it for keepFor.
    OnExpiry "onExpiry" on_expiry: read::OnExpiry = read::on_expiry,
        Definition::of(OneOf(read::ON_EXPIRY), AtOnce, Public);

    /// Raise it to replace the box with a new one, built from the present spec. The old disk is
    /// retired for keepFor.
    ResetCount "resetCount" reset_count: u32 = read::reset_count,
        Definition::of(Whole, AtOnce, Public).inherit(Inherit::Add);

    /// How long a disk or a stable address is kept after an edit or an expiry that deletes it, such as
    /// 90m or 3d; at most 365d. Undoing the edit in that time brings it back. Unset means 72h, and 0s
    /// deletes at once.
    KeepFor "keepFor" keep_for: SignedDuration = read::duration,
        Definition::of(Text, AtOnce, Public);

    /// Whether Kubernetes refuses to delete this resource while it has a disk and has not expired.
    /// Unset means true.
    DeletionProtection "deletionProtection" deletion_protection: bool = read::flag,
        Definition::of(Flag, AtOnce, Public).only_in(&[Place::Upbox, Place::Set]);

    /// When the box runs, by the local clock. At all other times it is stopped, and its disk is kept.
    Schedule "schedule" schedule: schedule::Parts = schedule::read,
        Definition::of(Object(schedule::PARTS), AtOnce, Public).inherit(Inherit::Merge);

    /// Keeps a box that has a schedule on until this time, such as 2030-03-12 23:00 in the
    /// schedule's time zone, or 2030-03-12T23:00:00+01:00.
    KeepOnUntil "keepOnUntil" keep_on_until: Moment = schedule::read_moment,
        Definition::of(Text, AtOnce, Public).inherit(Inherit::Later);

    /// True gives the box an Elastic IP, which it keeps through stops and resets. AWS charges for
    /// it also while the box is stopped. Unsetting this releases the address after keepFor.
    StableAddress "stableAddress" stable_address: bool = read::flag,
        Definition::of(Flag, AtOnce, Public);

    /// Gives the box a name in Route 53 that follows its address. It needs provider-aws-route53.
    Dns "dns" dns: dns::Dns = dns::read,
        Definition::of(Object(dns::PARTS), AtOnce, Public).inherit(Inherit::Merge);

    /// Gives each box a password of its own, which follows from the key seed in this Secret. It
    /// needs Crossplane v2 and the label upbox.aws.platform.upbound.io/password: "true".
    PasswordSecretRef "passwordSecretRef" password_secret_ref: secret::SeedRef<'a> = secret::read_seed_ref,
        Definition::of(SecretRef(&secret::CREATE), AtReset("a password, which also follows the Secret's seed, is set only at first boot"), Public);

    /// True serves a terminal for browsers at status.url, and opens port 443. It needs a password.
    WebTerminal "webTerminal" web_terminal: bool = read::flag,
        Definition::of(Flag, Depends { when: "off at once; on at a reset, unless the box was built with it", why: "it is set up only at first boot" }, Public);

    /// True serves VS Code at status.url, with the terminal and the attendee's own apps, and opens port 443.
    /// It needs a password, and the size small or more.
    WebEditor "webEditor" web_editor: bool = read::flag,
        Definition::of(Flag, Depends { when: "at a reset; with webTerminal off too, port 443 closes at once", why: "it is set up only at first boot" }, Public);

    /// Where a box downloads the editor, if not from GitHub: the URL of a folder that holds the files of
    /// code-server's release. Their checksums stay pinned.
    EditorMirror "editorMirror" editor_mirror: &'a str = read::mirror,
        Definition::of(Text, AtReset("the editor's source is set only at first boot"), Public);

    /// How many boxes to add for walk-ins, as the users spare-1, spare-2 and so on. It needs a
    /// password. Lowering it removes the last of them, as if they had left users.
    Spares "spares" spares: u32 = read::spares,
        Definition::of(Whole, AtOnce, Public).only_in(&[Place::Set]);

    /// The attendee's email address, by which roster and the set know them. It reaches neither the box nor AWS.
    Email "email" email: &'a str = |field| field.text(),
        Definition::of(Text, AtOnce, Public).only_in(&[Place::User]);

    /// The name on the attendee's card, if it is not the user's. It reaches neither the box nor AWS.
    DisplayName "displayName" display_name: &'a str = |field| field.text(),
        Definition::of(Text, AtOnce, Public).only_in(&[Place::User]);
}

impl Parameter {
    pub fn is_secret(self) -> bool {
        self.definition().secrecy == Secret
    }

    #[inline]
    pub fn belongs_in(self, place: Place, namespaced: bool) -> bool {
        let definition = self.definition();
        definition.places.contains(&place) && (namespaced || !definition.namespaced_only)
    }

    /// Whether `function-upbox sync` installs an edit of it, which otherwise waits for a reset.
    pub fn can_be_synced(self) -> bool {
        self.definition().effect == BySync
    }

    /// A user need not give what the set gives for everyone, such as `amiId`.
    #[inline(always)]
    pub fn is_required_in(self, place: Place) -> bool {
        let places = self.definition().places;
        let inherited = place == Place::User && places.contains(&Place::Set);
        self.definition().required && places.contains(&place) && !inherited
    }
}

/// Its path in an XR.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "spec.parameters.{}", self.name())
    }
}
