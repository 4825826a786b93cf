//! What the conditions of a box and of a set have in common.

use super::conditions::{
    ACTIVE, CLOUD_ACCEPTED, NETWORK_FOUND, RETIRED, SPEC_APPLIED, VALID, WITHIN_POLICY,
};
use crate::crossplane::{Condition, Conditions, Value};
use crate::problem::Reason::{
    self, CloudError, InvalidValue, NetworkNotFound, PredatesLimit, ResetRequired,
};

#[derive(Debug)]
pub struct Health<'a> {
    pub ready: Condition<'a>,
    /// Whether `ready` is about the present spec. Crossplane v1 does not say.
    pub is_current: Option<bool>,
    pub synced: Synced<'a>,
    /// A reason and a message for each of the function's conditions that is false, the most telling first.
    pub complaints: Vec<(Reason, Condition<'a>)>,
    generation: Value<'a>,
}

/// How far Crossplane has come with an XR's spec.
#[derive(Clone, Copy, Debug)]
pub enum Synced<'a> {
    NotYet,
    Done,
    Paused(Condition<'a>),
    /// The status is then from an earlier reconcile.
    Failed(Condition<'a>),
}

impl<'a> Health<'a> {
    /// Also returns the conditions `Active` and `Retired`, as it reads all of them in one pass.
    #[inline]
    pub(super) fn read(conditions: Value<'a>, generation: Value<'a>) -> (Self, [Condition<'a>; 2]) {
        #[rustfmt::skip]
        let [ready, synced, active, retired, checks @ ..] = Conditions(conditions).pick([
            "Ready", "Synced", ACTIVE, RETIRED, VALID, NETWORK_FOUND, CLOUD_ACCEPTED, SPEC_APPLIED, WITHIN_POLICY,
        ]);
        // A later release may have reasons that this one does not know.
        let usual = [
            InvalidValue,
            NetworkNotFound,
            CloudError,
            ResetRequired,
            PredatesLimit,
        ];
        let failed = checks.into_iter().zip(usual).filter(|it| it.0.is_false());
        let complaints = failed.map(|(it, usual)| (it.reason().parse().unwrap_or(usual), it));
        let health = Self {
            ready,
            is_current: ready.is_about(generation),
            synced: match synced.status {
                None => Synced::NotYet,
                Some(true) => Synced::Done,
                Some(false) if synced.reason() == "ReconcilePaused" => Synced::Paused(synced),
                Some(false) => Synced::Failed(synced),
            },
            complaints: complaints.collect(),
            generation,
        };
        (health, [active, retired])
    }

    pub fn is_ready(&self) -> bool {
        self.ready.is_true() && !self.is_behind()
    }

    pub fn has(&self, reason: Reason) -> bool {
        self.complaints.iter().any(|it| it.0 == reason)
    }

    /// Whether Crossplane has yet to get through with the present spec.
    pub fn is_behind(&self) -> bool {
        self.is_current == Some(false)
    }

    /// Whether `condition` was set for the present spec, as far as Crossplane says.
    pub fn is_about_the_spec(&self, condition: Condition) -> bool {
        condition.is_about(self.generation) != Some(false)
    }

    /// Crossplane's own `Synced` condition, if it is false.
    pub fn failure(&self) -> Option<Condition<'a>> {
        match self.synced {
            Synced::Paused(condition) | Synced::Failed(condition) => Some(condition),
            Synced::NotYet | Synced::Done => None,
        }
    }
}
