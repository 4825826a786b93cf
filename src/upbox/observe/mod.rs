//! The observe stage: reads the named fields of the box's resources, and nothing else.

mod generation;
mod instance;
mod kinds;
mod resource;

use std::collections::BTreeMap;

pub use generation::Generation;
pub use instance::{DiskWriter, Instance, PublicIpFlag, may_have_been_stopped};
pub use kinds::InstanceState;
pub use resource::{Existence, Resource};

use super::keys::{self, Role};
use crate::crossplane::{Scope, Value};
use crate::step::Call;

#[derive(Debug)]
pub struct Observed<'a> {
    /// By number. All but one are retired, or Crossplane has not yet deleted them.
    generations: BTreeMap<u32, Generation<'a>>,
}

pub fn is_ours(call: &Call, key: &str, object: Value) -> bool {
    Role::of(keys::split_generation(key).0, object, call.scope).is_some()
}

/// Whether `object` is a box's Instance that has a disk in AWS, or is getting one.
pub fn has_disk(key: &str, object: Value, scope: Scope) -> bool {
    let key = keys::split_generation(key).0;
    Role::of(key, object, scope) == Some(Role::Instance)
        && Resource::read(key, Role::Instance, object).0.is_begun()
}

impl<'a> Observed<'a> {
    pub fn read(call: &Call<'a>) -> Self {
        let mut generations = BTreeMap::new();
        for (key, object) in call.observed_objects() {
            let (key, number) = keys::split_generation(key);
            if let Some(role) = Role::of(key, object, call.scope) {
                let generation = generations
                    .entry(number)
                    .or_insert_with(|| Generation::new(number));
                generation.add(key, role, object);
            }
        }
        // Another step may compose a second Instance as `instance-r2`, even with our labels. If that
        // passed for a generation, the real one would be deleted as the older.
        let least_marks = if generations.len() > 1 { 2 } else { 1 };
        generations.retain(|&number, it| number == 0 || it.marks() >= least_marks);
        generations
            .values_mut()
            .for_each(Generation::infer_key_pair);
        Self { generations }
    }

    /// In order of number.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Generation<'a>> {
        self.generations.values()
    }

    /// The generation that is the box; `None` when nothing is observed.
    ///
    /// With `keepFor`, that is the lowest that `reset_count` has not passed, so that a count always
    /// gives the disk that it gave before. Otherwise it is the highest that is not retired.
    pub fn present(&self, reset_count: Option<u32>) -> Option<&Generation<'a>> {
        let asked = reset_count.and_then(|it| self.generations.range(it..).next());
        asked
            .map(|(_, generation)| generation)
            .filter(|it| it.delete_at().is_some() || it.keep_for().is_some())
            .or_else(|| self.all().rfind(|it| it.delete_at().is_none()))
            .or_else(|| self.all().next_back())
    }
}
