//! The observe stage: reads the named fields of the box's resources, and nothing else.

mod generation;
mod instance;
mod lasting;
mod others;

use std::collections::BTreeMap;

pub use generation::Generation;
pub use instance::{DiskWriter, ObservedInstance, has_had_elastic_ip, may_have_been_stopped};
pub use lasting::{ObservedAddress, ObservedAssociation, ObservedLasting, ObservedRecord};
pub use others::ObservedInstanceState;

use crate::aws::keys::Slot;
use crate::aws::resource::Parts;
use crate::aws::{Resource, Role};
use crate::crossplane::Value;
use crate::step::Call;
use instance::Remembered;
use others::{ObservedGroup, ObservedKeyPair, ObservedRule};

#[derive(Debug, Default)]
pub struct Observed<'a> {
    /// By number. All but one are retired, or Crossplane has not yet deleted them.
    generations: BTreeMap<u32, Generation<'a>>,
    pub lasting: ObservedLasting<'a>,
}

pub fn is_ours(call: &Call, key: &str, object: Value) -> bool {
    Slot::of(key, object, call.scope).is_some()
}

impl<'a> Observed<'a> {
    pub fn read(call: &Call<'a>) -> Self {
        let mut observed = Self::default();
        for (key, object) in call.observed_objects() {
            if let Some((resource, parts)) = Resource::of(key, object, call.scope) {
                observed.add(resource, &parts);
            }
        }
        let generations = &mut observed.generations;
        // Another step may compose a second Instance as `instance-r2`, even with our labels. If that
        // passed for a generation, the real one would be deleted as the older.
        let least_marks = if generations.len() > 1 { 2 } else { 1 };
        generations.retain(|&number, it| number == 0 || it.marks() >= least_marks);
        generations
            .values_mut()
            .for_each(Generation::infer_key_pair);
        observed
    }

    #[rustfmt::skip]
    fn add(&mut self, resource: Resource<'a>, parts: &Parts<'a>) {
        let (number, lasting) = (resource.generation, &mut self.lasting);
        let entry = self.generations.entry(number);
        let generation = || entry.or_insert_with(|| Generation::new(number));
        match resource.role {
            Role::Instance => generation().instance = Some(ObservedInstance::read(resource, parts)),
            Role::Group => generation().group = Some(ObservedGroup::read(resource, parts)),
            Role::KeyPair => generation().key_pair = Some(ObservedKeyPair::read(resource, parts)),
            Role::Rule => generation().rules.push(ObservedRule::read(resource, parts)),
            Role::State => generation().states.push(ObservedInstanceState::read(resource, parts)),
            Role::Address => lasting.address = Some(ObservedAddress::read(resource, parts)),
            Role::Association => lasting.associations.push(ObservedAssociation::read(resource, parts)),
            Role::Record => lasting.records.push(ObservedRecord::read(resource, parts)),
        }
    }

    /// Whether any generation has an instance in AWS, or on its way there.
    pub fn has_instance(&self) -> bool {
        self.all().any(|it| it.begun_instance().is_some())
    }

    /// Whether any has an Instance, even one that AWS has refused.
    pub fn has_instance_object(&self) -> bool {
        self.all().any(|it| it.instance.is_some())
    }

    /// Each Instance and each group has the same, unless one was just made or edited by hand.
    pub fn remembered(&self) -> Remembered<'a> {
        let instances = self
            .all()
            .rev()
            .filter_map(|it| Some(it.instance.as_ref()?.remembered));
        let groups = self
            .all()
            .rev()
            .filter_map(|it| Some(it.group.as_ref()?.remembered));
        (instances.chain(groups)).fold([None; 2], |[a, b], [c, d]| [a.or(c), b.or(d)])
    }

    pub fn is_empty(&self) -> bool {
        self.generations.is_empty() && self.lasting.resources().next().is_none()
    }

    /// Whether any of its instances, retired or not, was built with a password.
    pub fn has_password(&self) -> bool {
        let mut instances = self.all().filter_map(Generation::begun_instance);
        instances.any(|it| it.built.has_password())
    }

    pub fn instance_of(&self, generation: u32) -> Option<&ObservedInstance<'a>> {
        self.generations.get(&generation)?.instance.as_ref()
    }

    /// In order of number.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Generation<'a>> {
        self.generations.values()
    }

    /// The generation that is the box; `None` when nothing is observed.
    ///
    /// That is the lowest that `reset_count` has not passed, so that a count always gives the disk
    /// that it gave before. With `keepFor: 0s` it is the highest that is not retired.
    pub fn present(&self, reset_count: Option<u32>) -> Option<&Generation<'a>> {
        let asked = reset_count.and_then(|it| self.generations.range(it..).next());
        let is_kept = |it: &Generation| it.keep_for_in_force().is_some_and(|it| it.is_positive());
        asked
            .map(|(_, generation)| generation)
            .filter(|it| it.delete_at().is_some() || is_kept(it))
            .or_else(|| self.all().rfind(|it| it.delete_at().is_none()))
            .or_else(|| self.all().next_back())
    }
}
