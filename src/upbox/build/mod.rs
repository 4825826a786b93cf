//! The build stage: a decision as the provider's resources.

mod generation;
mod lasting;

use super::observe;
use super::plan::Decision;
use super::policy::Admission;
use crate::crossplane::{EncodeError, Reply};
use crate::step::{Call, unchanged};

pub fn compose(
    call: &Call,
    decision: &Decision,
    admission: &Admission,
    reply: &mut Reply,
) -> Result<(), EncodeError> {
    match decision {
        Decision::Compose {
            present,
            retired,
            lasting,
        } => {
            for plan in [&**present].into_iter().chain(retired) {
                generation::compose(call, plan, &admission.annotations, reply)?;
            }
            lasting::compose(call, lasting, present, reply)
        }
        Decision::Wait(_) => {
            let own =
                (call.observed_objects()).filter(|&(key, it)| observe::is_ours(call, key, it));
            unchanged::compose(call, own, reply)
        }
        Decision::Refuse(_) => Ok(()),
    }
}
