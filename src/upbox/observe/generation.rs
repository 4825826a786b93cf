//! The resources that one `resetCount` built.

use std::collections::BTreeSet;

use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};

use super::instance::ObservedInstance;
use super::others::{ObservedGroup, ObservedInstanceState, ObservedKeyPair, ObservedRule};
use crate::aws::ec2::Ports;
use crate::aws::resource::{Existence, Resource};
use crate::aws::{Role, keys};
use crate::spec::{firewall, layers};
use crate::status::retirement::DeleteAt;

/// A restored box has lost its creation time. An expiry up to this long before the restore is real; an
/// older one is probably a wrong year.
const LONGEST_TIME_IN_A_BACKUP: SignedDuration = SignedDuration::from_hours(182 * 24);

#[derive(Debug, Default)]
pub struct Generation<'a> {
    pub number: u32,
    pub instance: Option<ObservedInstance<'a>>,
    pub group: Option<ObservedGroup<'a>>,
    pub key_pair: Option<ObservedKeyPair<'a>>,
    pub rules: Vec<ObservedRule<'a>>,
    /// One for each instance that it has had, until the function drops those of earlier ones.
    pub states: Vec<ObservedInstanceState<'a>>,
}

impl<'a> Generation<'a> {
    /// One of which nothing exists yet.
    pub fn new(number: u32) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }

    /// How many of its resources have the labels or selectors that the function gives them.
    pub(super) fn marks(&self) -> usize {
        self.resources().filter(|it| it.has_our_mark).count()
    }

    /// An instance was launched with its key pair, whatever a restored KeyPair's status says.
    pub(super) fn infer_key_pair(&mut self) {
        if let (Some(instance), Some(key_pair)) = (&self.instance, &mut self.key_pair)
            && instance.resource.existence == Existence::Made
        {
            key_pair.resource.existence = Existence::Made;
        }
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource<'a>> + Clone {
        (self.instance.iter().map(|it| &it.resource))
            .chain(self.group.iter().map(|it| &it.resource))
            .chain(self.key_pair.iter().map(|it| &it.resource))
            .chain(self.rules.iter().map(|it| &it.resource))
            .chain(self.states.iter().map(|it| &it.resource))
    }

    /// Whether any of its resources is in AWS, or on its way there.
    pub fn is_begun(&self) -> bool {
        self.resources().any(Resource::is_begun)
    }

    /// The key of each resource whose held field has the wrong type, and that field.
    pub fn unreadable(&self) -> impl Iterator<Item = (&'a str, &'static str)> {
        let held = self.resources().filter(|it| it.is_begun());
        held.filter_map(|it| Some((it.key, it.types.0?)))
    }

    /// A field that several of the resources carry. One that is in AWS knows best.
    pub fn first(&self, field: impl Fn(&Resource<'a>) -> Option<&'a str>) -> Option<&'a str> {
        let begun = self.resources().filter(|it| it.is_begun());
        begun.chain(self.resources()).find_map(field)
    }

    /// The Instance, if its fields are held.
    pub fn begun_instance(&self) -> Option<&ObservedInstance<'a>> {
        self.instance.as_ref().filter(|it| it.resource.is_begun())
    }

    pub fn delete_at(&self) -> Option<DeleteAt<'a>> {
        self.instance.as_ref()?.delete_at
    }

    /// As its Instance's annotation has it.
    pub fn keep_for(&self) -> Option<SignedDuration> {
        self.instance.as_ref()?.keep_for
    }

    /// The same with the default, which has no annotation. `None` without an Instance.
    pub fn keep_for_in_force(&self) -> Option<SignedDuration> {
        Some(layers::keep_for_in_force(self.instance.as_ref()?.keep_for))
    }

    /// Whom its rules let in, unless nothing shows that any more.
    pub fn allowed_cidrs(&self) -> Option<BTreeSet<IpNet>> {
        let noted = self.group.as_ref().and_then(|it| it.allowed_cidrs);
        let in_rules = BTreeSet::from_iter(self.inbound().map(|(_, cidr)| cidr));
        (noted.map(firewall::from_annotation)).or(Some(in_rules).filter(|it| !it.is_empty()))
    }

    pub fn inbound(&self) -> impl Iterator<Item = (Ports, IpNet)> {
        (self.rules.iter()).filter_map(|it| keys::inbound_of(it.resource.key))
    }

    /// The InstanceState of the instance that it has now.
    pub fn own_state(&self) -> Option<&ObservedInstanceState<'a>> {
        let id = self.instance.as_ref()?.id()?;
        self.states.iter().find(|it| it.instance_id == id)
    }

    /// Whether it was in AWS before `time`. A backup that kept only the external names does not
    /// say, and then any time counts that is too near the XR's creation for a mistyped year.
    pub fn is_older_than(&self, time: Timestamp, created: Option<Timestamp>) -> bool {
        let is_near = |created: Timestamp| created.duration_since(time) <= LONGEST_TIME_IN_A_BACKUP;
        self.resources().any(|it| match it.creation_began() {
            Some(born) => born <= time,
            None => {
                matches!(it.role, Role::Instance | Role::Group)
                    && it.existence == Existence::Made
                    && created.is_some_and(is_near)
            }
        })
    }
}
