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
use crate::crossplane::Value;
use crate::problem::{Problems, Reason};
use crate::step::Call;

#[derive(Debug)]
pub struct Observed<'a> {
    /// By number. There are two only while Crossplane has not yet deleted the older.
    generations: BTreeMap<u32, Generation<'a>>,
}

pub fn is_ours(call: &Call, key: &str, object: Value) -> bool {
    Role::of(keys::split_generation(key).0, object, call.scope).is_some()
}

impl<'a> Observed<'a> {
    pub fn read(call: &Call<'a>, problems: &Problems) -> Self {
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

        let observed = Self { generations };
        for (key, path) in observed
            .present()
            .into_iter()
            .flat_map(Generation::unreadable)
        {
            let message = format_args!(
                "the composed resource {key} has a {path} of the wrong type, so it cannot be kept as it is; correct it there"
            );
            problems.add(Reason::UnreadableResource, "spec.resourceRefs", message);
        }
        observed
    }

    /// The highest generation; `None` when nothing is observed.
    pub fn present(&self) -> Option<&Generation<'a>> {
        self.generations.values().next_back()
    }

    pub fn has_older_generation(&self) -> bool {
        self.generations.len() > 1
    }
}
