//! The build stage: a decision as the provider's resources.

mod generation;
mod lasting;

use super::plan::Decision;
use crate::crossplane::{EncodeError, Reply};

pub fn compose(decision: &Decision, reply: &mut Reply) -> Result<(), EncodeError> {
    let (Some(present), retired, Some(lasting), _) = decision.parts() else {
        return Ok(());
    };
    for plan in [present].into_iter().chain(retired) {
        generation::compose(plan, reply)?;
    }
    lasting::compose(lasting, present, reply)
}
