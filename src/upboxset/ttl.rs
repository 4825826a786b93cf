//! When a set is to be called again.

use std::cell::LazyCell;
use std::time::Duration;

use jiff::Timestamp;

use super::observe::ObservedBox;
use super::plan::{Member, Plan, Retired};
use crate::step::{Call, SETTLED_TTL};

const MIN_POLL: Duration = Duration::from_secs(5);

/// A reconcile writes every box, so this bounds the writes that polling causes.
const MAX_BOXES_PER_SECOND: usize = 10;

pub fn of(call: &Call, plan: &Plan) -> Duration {
    let poll = Duration::from_secs((plan.members.len() / MAX_BOXES_PER_SECOND) as u64);
    let usual = match call.is_throttled() || is_changing(call, plan) {
        true => poll.max(MIN_POLL),
        false => SETTLED_TTL,
    };

    let deletions = plan.retired.iter().filter_map(|it| it.delete_at.time());
    let changes = (plan.members.iter()).filter_map(|it| Some(it.observed?.next_change?.at));
    let changes = changes.chain(plan.next_change.map(|it| it.at));
    call.ttl(
        usual,
        call.next_of(deletions.chain(changes).chain(plan.expires_at)),
    )
}

/// Whether some box has lately begun to start, stop or take an edit.
///
/// The burst of events that follows can close Crossplane's circuit breaker and open it again between
/// two reconciles, and `Responsive` then keeps its old time. A box with a problem is not expected to
/// change, nor is one that has been unready for longer than a breaker stays open.
fn is_changing(call: &Call, plan: &Plan) -> bool {
    // A box that has not seen its edit, or does not exist yet, has no time of its own.
    let set_changed_at = LazyCell::new(|| last_change_of_the_set(call));
    let is_recent = |observed: Option<&ObservedBox>| {
        let since = observed.and_then(|it| it.unready_since);
        call.is_within_cooldown(since.or_else(|| *set_changed_at))
    };
    let member_is_changing = |it: &Member| {
        it.is_edited || (!it.is_ready() && it.problem.is_none() && is_recent(it.observed))
    };
    let is_stopping = |it: &Retired| !it.is_ready() && is_recent(Some(it.observed));
    plan.members.iter().any(member_is_changing) || plan.retired.iter().any(is_stopping)
}

/// `None` just after an edit, which the set's conditions do not show yet.
fn last_change_of_the_set(call: &Call) -> Option<Timestamp> {
    let [ready] = call.conditions.pick(["Ready"]);
    let generation = call.xr().get("metadata").get("generation");
    (ready.changed_at()).filter(|_| ready.is_about(generation) != Some(false))
}
