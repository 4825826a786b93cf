//! When a set is to be called again.

use std::cell::LazyCell;
use std::time::Duration;

use jiff::Timestamp;

use super::plan::{PlannedBox, PlannedSet, RetiredBox};
use crate::status::{BoxView, SetView};
use crate::step::{Call, SETTLED_TTL};

const MIN_POLL: Duration = Duration::from_secs(5);

/// A reconcile writes every box, so this bounds the writes that polling causes.
const MAX_BOXES_PER_SECOND: usize = 10;

pub fn of(call: &Call, plan: &PlannedSet) -> Duration {
    let poll = Duration::from_secs((plan.listed.len() / MAX_BOXES_PER_SECOND) as u64);
    let usual = match call.is_throttled() || is_changing(call, plan) {
        true => poll.max(MIN_POLL),
        false => SETTLED_TTL,
    };

    let deletions = plan.retired.iter().filter_map(|it| it.delete_at.time());
    let changes = (plan.listed.iter()).filter_map(|it| Some(it.observed?.next_change?.at));
    let changes = changes.chain(plan.next_change.map(|it| it.at));
    let deadlines = deletions.chain(changes).chain(plan.expires_at);
    call.ttl(usual, call.next_of(deadlines))
}

/// Whether some box has lately begun to start, stop or take an edit.
///
/// The burst of events that follows can close Crossplane's circuit breaker and open it again between
/// two reconciles, and `Responsive` then keeps its old time. A box with a problem is not expected to
/// change, nor is one that has been unready for longer than a breaker stays open.
fn is_changing(call: &Call, plan: &PlannedSet) -> bool {
    // A box that has not seen its edit, or does not exist yet, has no time of its own.
    let set_changed_at = LazyCell::new(|| last_change_of_the_set(call));
    let is_recent = |observed: Option<&BoxView>| {
        let since = observed.and_then(|it| unready_since(it, call.now));
        call.is_within_cooldown(since.or_else(|| *set_changed_at))
    };
    let is_starting = |it: &PlannedBox| {
        it.is_edited || (!it.is_ready(call.now) && it.problem.is_none() && is_recent(it.observed))
    };
    let is_stopping = |it: &RetiredBox| !it.is_ready() && is_recent(Some(it.observed));
    plan.listed.iter().any(is_starting) || plan.retired.iter().any(is_stopping)
}

/// Since when a box has not been ready, if that is known.
fn unready_since(observed: &BoxView, now: Timestamp) -> Option<Timestamp> {
    let (health, late_since) = (&observed.health, observed.late_since(now));
    match health.ready.is_true() || health.is_behind() {
        true => late_since.or(observed.deletion_began),
        false => late_since.max(health.ready.changed_at()),
    }
}

/// `None` just after an edit, which the set's conditions do not show yet.
fn last_change_of_the_set(call: &Call) -> Option<Timestamp> {
    let health = SetView::read(call.xr()).health;
    health.ready.changed_at().filter(|_| !health.is_behind())
}
