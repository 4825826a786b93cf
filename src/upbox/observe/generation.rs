//! The resources that one `resetCount` built.

use std::collections::BTreeSet;

use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};

use super::instance::Instance;
use super::kinds::{Group, InstanceState, KeyPair, Rule};
use super::resource::{Existence, Resource};
use crate::parameters::firewall;
use crate::retirement::{self, DeleteAt};
use crate::step::Call;
use crate::upbox::keys::{self, Role};

/// Half of the year by which a mistyped year is off.
const LONGEST_TIME_IN_A_BACKUP: SignedDuration = SignedDuration::from_hours(182 * 24);

#[derive(Debug, Default)]
pub struct Generation<'a> {
    pub number: u32,
    pub instance: Option<Instance<'a>>,
    pub group: Option<Group<'a>>,
    pub key_pair: Option<KeyPair<'a>>,
    pub rules: Vec<Rule<'a>>,
    /// One for each instance that it has had, until the function drops those of earlier ones.
    pub states: Vec<InstanceState<'a>>,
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
    pub fn begun_instance(&self) -> Option<&Instance<'a>> {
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
        Some(retirement::in_force(self.instance.as_ref()?.keep_for))
    }

    /// Whom its rules let in, unless nothing shows that any more.
    pub fn allowed_cidrs(&self) -> Option<BTreeSet<IpNet>> {
        let noted = self.group.as_ref().and_then(|it| it.allowed_cidrs);
        let in_rules = || {
            let keys = self.rules.iter().map(|it| it.resource.key);
            let cidrs = BTreeSet::from_iter(keys.filter_map(keys::cidr_of_ssh_rule));
            Some(cidrs).filter(|it| !it.is_empty())
        };
        noted.map(firewall::from_annotation).or_else(in_rules)
    }

    /// The InstanceState of the instance that it has now.
    pub fn own_state(&self) -> Option<&InstanceState<'a>> {
        let id = self.instance.as_ref()?.id()?;
        self.states.iter().find(|it| it.instance_id == id)
    }

    /// Whether it was in AWS before `time`. A backup that kept only the external names does not
    /// say, and then any time counts that is too near the XR's creation for a mistyped year.
    pub fn is_older_than(&self, time: Timestamp, call: &Call) -> bool {
        let is_near = |created: Timestamp| created.duration_since(time) <= LONGEST_TIME_IN_A_BACKUP;
        self.resources().any(|it| match it.creation_began() {
            Some(born) => born <= time,
            None => {
                matches!(it.role, Role::Instance | Role::Group)
                    && it.existence == Existence::Made
                    && call.created_at().is_some_and(is_near)
            }
        })
    }
}
