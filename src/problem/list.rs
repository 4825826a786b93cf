//! What is wrong, where, and what to do about it.

use std::cell::{Ref, RefCell};
use std::fmt::Display;

use super::reason::Reason;

/// Ten for each of 1,000 users. Later ones are dropped, so that a request cannot fill the memory.
const MAX_COLLECTED: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Problem {
    pub reason: Reason,
    /// A path from the root of the XR, such as `spec.parameters.amiId`.
    pub field: String,
    /// The cause and the remedy. It never quotes a parameter's value, which may be a misplaced secret.
    pub message: String,
}

/// Every problem that one call has found so far, in order.
#[derive(Debug, Default)]
pub struct Problems(RefCell<Vec<Problem>>);

impl Problems {
    pub fn add(&self, reason: Reason, field: impl Display, message: impl Display) {
        if self.count() < MAX_COLLECTED {
            let (field, message) = (field.to_string(), message.to_string());
            self.0.borrow_mut().push(Problem {
                reason,
                field,
                message,
            });
        }
    }

    pub fn count(&self) -> usize {
        self.0.borrow().len()
    }

    /// The reason of the first problem that was added after there were `count`.
    pub fn reason_since(&self, count: usize) -> Option<Reason> {
        self.0.borrow().get(count).map(|problem| problem.reason)
    }

    pub fn all(&self) -> Ref<'_, [Problem]> {
        Ref::map(self.0.borrow(), Vec::as_slice)
    }

    pub fn into_vec(self) -> Vec<Problem> {
        self.0.into_inner()
    }
}
