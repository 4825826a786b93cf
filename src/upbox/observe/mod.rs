//! The observe stage: reads the named fields of the box's resources, and nothing else.

mod generation;
mod instance;
mod kinds;
mod lasting;
mod resource;

use std::collections::BTreeMap;

pub use generation::Generation;
pub use instance::{DiskWriter, Instance, PublicIpFlag, has_had_elastic_ip, may_have_been_stopped};
pub use kinds::InstanceState;
pub use lasting::{Address, Association, Lasting, Record};
pub use resource::{Existence, Resource};

use super::keys::{Role, Slot};
use crate::crossplane::{Scope, Value};
use crate::step::Call;
use kinds::{Group, KeyPair, Rule};

#[derive(Debug, Default)]
pub struct Observed<'a> {
    /// By number. All but one are retired, or Crossplane has not yet deleted them.
    generations: BTreeMap<u32, Generation<'a>>,
    pub lasting: Lasting<'a>,
}

pub fn is_ours(call: &Call, key: &str, object: Value) -> bool {
    Slot::of(key, object, call.scope).is_some()
}

/// Whether `object` is a box's Instance that has a disk in AWS, or is getting one.
pub fn has_disk(key: &str, object: Value, scope: Scope) -> bool {
    Slot::of(key, object, scope).is_some_and(|it| it.role == Role::Instance)
        && Resource::read(key, Role::Instance, object).0.is_begun()
}

impl<'a> Observed<'a> {
    pub fn read(call: &Call<'a>) -> Self {
        let mut observed = Self::default();
        for (key, object) in call.observed_objects() {
            if let Some(slot) = Slot::of(key, object, call.scope) {
                observed.add(slot, object);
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

    fn add(&mut self, slot: Slot<'a>, object: Value<'a>) {
        let (resource, parts) = Resource::read(slot.key, slot.role, object);
        let (entry, lasting) = (self.generations.entry(slot.generation), &mut self.lasting);
        let generation = || entry.or_insert_with(|| Generation::new(slot.generation));
        match slot.role {
            Role::Instance => generation().instance = Some(Instance::read(resource, &parts)),
            Role::Group => generation().group = Some(Group::read(resource, &parts)),
            Role::KeyPair => generation().key_pair = Some(KeyPair::read(resource, &parts)),
            Role::Rule => generation().rules.push(Rule::read(resource, &parts)),
            Role::State => generation()
                .states
                .push(InstanceState::read(resource, &parts)),
            Role::Address => lasting.address = Some(Address::read(resource, &parts)),
            Role::Association => lasting
                .associations
                .push(Association::read(resource, &parts)),
            Role::Record => lasting.records.push(Record::read(resource, &parts)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.generations.is_empty() && self.lasting.resources().next().is_none()
    }

    /// Whether any of its instances, retired or not, was built with a password.
    pub fn has_password(&self) -> bool {
        let mut instances = self.all().filter_map(Generation::begun_instance);
        instances.any(|it| it.built.has_password())
    }

    pub fn instance_of(&self, generation: u32) -> Option<&Instance<'a>> {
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
