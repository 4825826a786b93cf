//! What `decide` hands to `build` and `report`: the whole box, with every question settled.

use std::borrow::Cow;

use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};

use super::life::Expiry;
use crate::ec2::{Provider, RootDisk, State, Tags};
use crate::first_boot::Built;
use crate::parameters::firewall::Ports;
use crate::retirement::DeleteAt;
use crate::timetable::Outlook;
use crate::xr::Phase;

pub enum Decision<'a> {
    Compose {
        present: Box<Plan<'a>>,
        /// The other generations that are kept.
        retired: Vec<Plan<'a>>,
        lasting: Lasting<'a>,
    },
    /// Compose nothing yet.
    Wait(Summary<'a>),
    /// Fatal, which touches nothing.
    Refuse(Summary<'a>),
}

/// One generation.
#[derive(Debug)]
pub struct Plan<'a> {
    pub generation: u32,
    /// Whether its group has the generation's label, and is selected by it. Without that, a selector
    /// could bind to the group of another generation.
    pub has_generation_label: bool,
    pub site: Site<'a>,
    pub names: Names<'a>,
    pub tags: Tags<'a>,
    /// `None` for a box that has only a password.
    pub key_pair: Option<KeyPair<'a>>,
    /// `None` for the one reconcile that deletes it, so that it can be built in another VPC.
    pub group: Option<Group<'a>>,
    pub rules: Vec<Rule<'a>>,
    /// Whether those let browsers in.
    pub opens_terminal: bool,
    /// `None` likewise, after expiry, or while it waits for its Secret.
    pub instance: Option<Instance<'a>>,
    pub states: Vec<InstanceState<'a>>,
    /// Set while the provider's last readings are out of date. Each new time makes it read again.
    pub recheck: Option<Timestamp>,
    /// When a wait ends that the function has set itself, such as the time for a first boot.
    pub waits_until: Option<Timestamp>,
    pub summary: Summary<'a>,
}

/// What outlives a reset.
#[derive(Debug)]
pub struct Lasting<'a> {
    pub address: Option<Address<'a>>,
    /// `None` if the box needs one and the cluster has no such kind.
    pub records: Option<Vec<Record<'a>>>,
}

#[derive(Debug)]
pub struct Address<'a> {
    pub site: Site<'a>,
    /// Without late initialisation the provider does not store the address's id, and with it, it
    /// would tie the address to one instance. So it is allowed until the id is stored.
    pub late_initializes: bool,
    pub association: Option<Association<'a>>,
    /// Set once the spec has given it up.
    pub delete_at: Note<DeleteAt<'a>>,
    /// Whether the instance has it, or is getting it.
    pub is_on_the_box: bool,
    pub ready: bool,
}

#[derive(Debug)]
pub struct Association<'a> {
    pub allocation_id: &'a str,
    pub instance_id: &'a str,
    pub ready: bool,
}

#[derive(Debug)]
pub struct Record<'a> {
    pub site: Site<'a>,
    pub has_region: bool,
    pub zone_id: &'a str,
    pub host: Cow<'a, str>,
    pub address: &'a str,
    pub ttl: u32,
    /// Whether the name leads to the box, or is about to.
    pub is_usable: bool,
    pub ready: bool,
}

/// Where all of a box's resources are.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub provider: Provider<'a>,
    pub region: &'a str,
    pub network_id: &'a str,
}

#[derive(Debug)]
pub struct Names<'a> {
    /// The label and `status.id`. It is the same in every generation.
    pub id: Cow<'a, str>,
    pub key_pair: Cow<'a, str>,
    /// The instance's `keyName`. It differs from `key_pair` only if it was made that way.
    pub instance_key: Option<Cow<'a, str>>,
    pub group: Option<Cow<'a, str>>,
    pub name_tag: Cow<'a, str>,
}

#[derive(Debug)]
pub struct KeyPair<'a> {
    pub public_key: Option<&'a str>,
    pub ready: bool,
}

#[derive(Debug)]
pub struct Group<'a> {
    pub allowed_cidrs: Note<String>,
    pub description: Option<&'a str>,
    pub ready: bool,
}

#[derive(Debug)]
pub struct Rule<'a> {
    pub key: String,
    pub direction: &'static str,
    pub ports: Ports,
    pub cidr: IpNet,
    pub description: Option<&'a str>,
    pub ready: bool,
}

#[derive(Debug)]
pub struct Instance<'a> {
    pub machine: Machine<'a>,
    pub has_volume_tags: bool,
    pub public_ip: PublicIp,
    /// What its InstanceState last read.
    pub last_state: Option<State>,
    pub replacement: Option<Replacement<'a>>,
    pub keep_for: Note<SignedDuration>,
    pub delete_at: Note<DeleteAt<'a>>,
    pub elastic_ip: Note<&'a str>,
    pub paused: Note<&'static str>,
    pub ready: bool,
}

/// An annotation that must be gone once it is no longer wanted.
#[derive(Clone, Copy, Debug)]
pub struct Note<T> {
    pub wanted: Option<T>,
    pub is_observed: bool,
}

/// Why a generation's disk is to be deleted, and when.
#[derive(Clone, Copy, Debug)]
pub struct Retirement<'a> {
    pub cause: Cause,
    pub delete_at: DeleteAt<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The set no longer lists the box's user.
    UserLeft,
    Expired,
    /// `resetCount` asks for another generation.
    Replaced,
}

/// Where `associatePublicIpAddress` goes. A stopped instance reads as having no address, so with
/// the flag in `forProvider` the provider would ask to replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublicIp {
    /// In `forProvider`, as upstream has it.
    Always,
    /// In `initProvider`, until the next reset.
    AtCreation,
    /// In `initProvider` for a resize that began about then.
    DuringResize(Timestamp),
    /// In both, for one reconcile. Crossplane removes only what it has written, and after a restore
    /// it has not written the flag in `forProvider`.
    Claim(Timestamp),
    /// In `initProvider`, after the claim of that time.
    Release(Timestamp),
}

/// The instance's own settings.
#[derive(Debug)]
pub struct Machine<'a> {
    pub owner: Cow<'a, str>,
    pub ami: Option<&'a str>,
    pub machine_type: Cow<'a, str>,
    pub zone: Cow<'a, str>,
    pub user_data: Option<Cow<'a, str>>,
    pub disk: Option<RootDisk>,
}

/// Of an Instance that has had another instance before.
#[derive(Clone, Copy, Debug)]
pub struct Replacement<'a> {
    pub replaces: &'a str,
    /// The provider leaves the old instance's interface in the spec, and then refuses every update.
    pub interface_id: Option<&'a str>,
}

#[derive(Debug)]
pub struct InstanceState<'a> {
    pub instance_id: &'a str,
    pub state: State,
    /// The provider retries it with ever longer waits, which a `recheck` would cut short.
    pub is_failing: bool,
    pub ready: bool,
}

/// What there is to say about the box.
#[derive(Clone, Copy, Debug)]
pub struct Summary<'a> {
    pub phase: Phase,
    pub message: &'static str,
    pub instance_id: Option<&'a str>,
    pub public_ip: Option<&'a str>,
    pub expiry: Option<Expiry>,
    pub outlook: Option<Outlook>,
    /// How long the disk would be kept.
    pub keep_for: Option<SignedDuration>,
    pub retirement: Option<Retirement<'a>>,
    /// An instance whose termination the function did not ask for, and has not yet announced.
    pub lost_instance: Option<&'a str>,
}

impl<'a> Decision<'a> {
    /// The present generation, the retired ones, what outlives them, and the box's summary.
    pub fn parts(
        &self,
    ) -> (
        Option<&Plan<'a>>,
        &[Plan<'a>],
        Option<&Lasting<'a>>,
        Summary<'a>,
    ) {
        match self {
            Self::Compose {
                present,
                retired,
                lasting,
            } => (Some(present), retired, Some(lasting), present.summary),
            Self::Wait(summary) | Self::Refuse(summary) => (None, &[], None, *summary),
        }
    }
}

impl<'a> Lasting<'a> {
    pub fn association(&self) -> Option<&Association<'a>> {
        self.address.as_ref()?.association.as_ref()
    }

    /// When the address is released, if the spec has given it up.
    pub fn released_at(&self) -> Option<DeleteAt<'a>> {
        self.address.as_ref()?.delete_at.wanted
    }

    /// Whether the spec asks for an address or a name that lasts, and the box has neither.
    pub fn is_pending(&self) -> bool {
        let address = self
            .address
            .as_ref()
            .filter(|it| it.delete_at.wanted.is_none());
        let is_wanted = address.is_some() || self.records.as_ref().is_none_or(|it| !it.is_empty());
        is_wanted && self.host().is_none() && address.is_none_or(|it| !it.is_on_the_box)
    }

    /// The name to log in with.
    pub fn host(&self) -> Option<&str> {
        let usable = self.records.iter().flatten().find(|it| it.is_usable);
        usable.map(|it| &*it.host)
    }
}

impl Plan<'_> {
    /// Whether nothing that the box needs is left out.
    pub fn is_complete(&self) -> bool {
        let needs_no_instance = matches!(self.summary.phase, Phase::Expired | Phase::Retired);
        self.group.is_some() && (self.instance.is_some() || needs_no_instance)
    }

    /// What the instance's first boot installs.
    pub fn built(&self) -> Option<Built<'_>> {
        Some(Built::read(
            self.instance.as_ref()?.machine.user_data.as_deref(),
        ))
    }

    /// A replaced generation does not hold the box up: its faults may be why it was replaced.
    pub fn counted_as_ready(mut self) -> Self {
        let flags = (self.group.iter_mut().map(|it| &mut it.ready))
            .chain(self.instance.iter_mut().map(|it| &mut it.ready))
            .chain(self.rules.iter_mut().map(|it| &mut it.ready))
            .chain(self.states.iter_mut().map(|it| &mut it.ready))
            .chain(self.key_pair.iter_mut().map(|it| &mut it.ready));
        flags.for_each(|ready| *ready = true);
        self
    }
}
