//! The cluster's policy, for the commands.

use anyhow::Result;

use super::kubectl::Kubectl;
use super::object::{self, Object};
use crate::spec::policy::{KIND, NAME};

/// Whether it is of the policy's kind. Only one that has the policy's name counts.
pub fn is_of_its_kind(object: &Object) -> bool {
    (object.group(), object.kind()) == (object::group(KIND.0), KIND.1)
}

pub fn is_the_policy(object: &Object) -> bool {
    is_of_its_kind(object) && object.name() == Some(NAME)
}

pub fn read(kubectl: &Kubectl) -> Result<Option<Object>> {
    match kubectl.serves("environmentconfigs.apiextensions.crossplane.io")? {
        true => kubectl.named(KIND, None, NAME),
        false => Ok(None),
    }
}
