//! What `decide` hands to `build` and `report`: the whole box, with every question settled.

use std::borrow::Cow;

use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};

use super::life::Situation;
use crate::aws::ec2::{Machine, Ports, PublicIpFlag, State};
use crate::aws::{Managed, Provider, Role, Tags};
use crate::crossplane::Metadata;
use crate::first_boot::Built;
use crate::spec::timetable::{Expiry, Outlook};
use crate::status::Phase;
use crate::status::retirement::DeleteAt;
use crate::xr::annotation;

pub enum Decision<'a> {
    Compose {
        present: Box<PlannedGeneration<'a>>,
        /// The other generations that are kept.
        retired: Vec<PlannedGeneration<'a>>,
        lasting: PlannedLasting<'a>,
    },
    /// Compose nothing new, and leave what exists as it is.
    Wait(Summary<'a>),
    /// Fatal, which touches nothing.
    Refuse(Summary<'a>),
}

/// One generation.
#[derive(Debug)]
pub struct PlannedGeneration<'a> {
    pub generation: u32,
    /// Whether its group has the generation's label, and is selected by it. Without that, a selector
    /// could bind to the group of another generation.
    pub has_generation_label: bool,
    pub site: Site<'a>,
    pub names: Names<'a>,
    pub tags: Tags<'a>,
    /// `None` for a box that has only a password.
    pub key_pair: Option<PlannedKeyPair<'a>>,
    /// `None` for the one reconcile that deletes it, so that it can be built in another VPC.
    pub group: Option<PlannedGroup<'a>>,
    pub rules: Vec<PlannedRule<'a>>,
    /// Whether those let browsers in.
    pub opens_terminal: bool,
    /// `None` likewise, after expiry, or while it waits for its Secret.
    pub instance: Option<PlannedInstance<'a>>,
    pub states: Vec<PlannedInstanceState<'a>>,
    /// Set while the provider's last readings are out of date. Each new time makes it read again.
    pub recheck: Option<Timestamp>,
    /// When a wait ends that the function has set itself, such as the time for a first boot.
    pub waits_until: Option<Timestamp>,
    pub summary: Summary<'a>,
}

/// What outlives a reset.
#[derive(Debug)]
pub struct PlannedLasting<'a> {
    pub address: Option<PlannedAddress<'a>>,
    /// `None` if the box needs one and the cluster has no such kind.
    pub records: Option<Vec<PlannedRecord<'a>>>,
}

#[derive(Debug)]
pub struct PlannedAddress<'a> {
    pub site: Site<'a>,
    /// Without late initialisation the provider does not store the address's id, and with it, it
    /// would tie the address to one instance. So it is allowed until the id is stored.
    pub late_initializes: bool,
    pub association: Option<PlannedAssociation<'a>>,
    /// Set once the spec has given it up.
    pub delete_at: ManagedAnnotation<DeleteAt<'a>>,
    /// Whether the instance has it, or is getting it.
    pub is_on_the_box: bool,
    pub ready: bool,
}

#[derive(Debug)]
pub struct PlannedAssociation<'a> {
    pub allocation_id: &'a str,
    pub instance_id: &'a str,
    pub ready: bool,
}

#[derive(Debug)]
pub struct PlannedRecord<'a> {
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
pub struct PlannedKeyPair<'a> {
    pub public_key: Option<&'a str>,
    pub ready: bool,
}

#[derive(Debug)]
pub struct PlannedGroup<'a> {
    pub allowed_cidrs: ManagedAnnotation<String>,
    pub description: Option<&'a str>,
    pub ready: bool,
}

#[derive(Debug)]
pub struct PlannedRule<'a> {
    pub key: String,
    pub direction: &'static str,
    pub ports: Ports,
    pub cidr: IpNet,
    pub description: Option<&'a str>,
    pub ready: bool,
}

#[derive(Debug)]
pub struct PlannedInstance<'a> {
    pub machine: Machine<'a>,
    pub has_volume_tags: bool,
    pub public_ip: PublicIp,
    /// What its InstanceState last read.
    pub last_state: Option<State>,
    pub replacement: Option<Replacement<'a>>,
    pub keep_for: ManagedAnnotation<SignedDuration>,
    pub delete_at: ManagedAnnotation<DeleteAt<'a>>,
    pub elastic_ip: ManagedAnnotation<&'a str>,
    pub paused: ManagedAnnotation<bool>,
    /// As far as the resource itself goes. The table has a say too.
    pub ready: bool,
}

/// An annotation that must be gone once it is no longer wanted.
#[derive(Clone, Copy, Debug)]
pub struct ManagedAnnotation<T> {
    pub wanted: Option<T>,
    pub is_observed: bool,
}

/// Why a generation's disk is to be deleted, and when.
#[derive(Clone, Copy, Debug)]
pub struct Retirement<'a> {
    pub cause: RetirementCause,
    pub delete_at: DeleteAt<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RetirementCause {
    /// The set no longer lists the box's user.
    UserLeft,
    Expired,
    /// `resetCount` asks for another generation.
    Replaced,
}

/// Where `associatePublicIpAddress` goes, and why.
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

/// Of an Instance that has had another instance before.
#[derive(Clone, Copy, Debug)]
pub struct Replacement<'a> {
    pub replaces: &'a str,
    /// The provider leaves the old instance's interface in the spec, and then refuses every update.
    pub interface_id: Option<&'a str>,
}

#[derive(Debug)]
pub struct PlannedInstanceState<'a> {
    pub instance_id: &'a str,
    pub state: State,
    /// The provider retries it with ever longer waits, which a `recheck` would cut short.
    pub is_failing: bool,
    pub ready: bool,
}

/// What there is to say about the box.
#[derive(Clone, Copy, Debug)]
pub struct Summary<'a> {
    pub situation: Situation,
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
        Option<&PlannedGeneration<'a>>,
        &[PlannedGeneration<'a>],
        Option<&PlannedLasting<'a>>,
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

impl<'a> PlannedLasting<'a> {
    pub fn association(&self) -> Option<&PlannedAssociation<'a>> {
        self.address.as_ref()?.association.as_ref()
    }

    /// When the address is released, if the spec has given it up.
    pub fn released_at(&self) -> Option<DeleteAt<'a>> {
        self.address.as_ref()?.delete_at.wanted
    }

    /// Whether the spec asks for an address or a name that lasts, and the box has neither.
    pub fn is_pending(&self) -> bool {
        let address = (self.address.as_ref()).filter(|it| it.delete_at.wanted.is_none());
        let is_wanted = address.is_some() || self.records.as_ref().is_none_or(|it| !it.is_empty());
        is_wanted && self.host().is_none() && address.is_none_or(|it| !it.is_on_the_box)
    }

    /// The name to log in with.
    pub fn host(&self) -> Option<&str> {
        let usable = self.records.iter().flatten().find(|it| it.is_usable);
        usable.map(|it| &*it.host)
    }
}

impl PlannedGeneration<'_> {
    /// Whether nothing that the box needs is left out.
    pub fn is_complete(&self) -> bool {
        self.group.is_some() && (self.instance.is_some() || self.summary.phase().is_over())
    }

    /// What the instance's first boot installs.
    pub fn built(&self) -> Option<Built<'_>> {
        Some(Built::read(
            self.instance.as_ref()?.machine.user_data.as_deref(),
        ))
    }

    /// Whether a resource that `is_ready` counts as such. A replaced generation does not hold the box
    /// up, as its faults may be why it was replaced.
    pub fn counts_as_ready(&self, is_ready: bool) -> bool {
        is_ready
            || (self.summary.retirement).is_some_and(|it| it.cause == RetirementCause::Replaced)
    }
}

impl Summary<'_> {
    pub fn phase(&self) -> Phase {
        self.situation.row().phase
    }
}

impl<'a> Site<'a> {
    pub fn manage<T>(self, role: Role, metadata: Metadata<'a>, for_provider: T) -> Managed<'a, T> {
        self.provider.manage(role, metadata, for_provider)
    }
}

impl<T> ManagedAnnotation<T> {
    pub fn new(wanted: Option<T>, is_observed: bool) -> Self {
        Self {
            wanted,
            is_observed,
        }
    }

    /// The value to write, if any.
    pub fn text(&self, spell: impl FnOnce(&T) -> String) -> Option<String> {
        annotation::or_blank(self.wanted.as_ref().map(spell), self.is_observed)
    }
}

impl PublicIp {
    pub fn flag(self) -> PublicIpFlag {
        match self {
            Self::Always => PublicIpFlag::ForProvider,
            Self::Claim(_) => PublicIpFlag::Both,
            Self::AtCreation | Self::DuringResize(_) | Self::Release(_) => {
                PublicIpFlag::InitProvider
            }
        }
    }
}
