//! When a box is to be called again.

use std::time::Duration;

use super::lookup::{Lookups, Network, Route53, Secret};
use super::plan::Decision;
use crate::problem::Problems;
use crate::step::{Call, SETTLED_TTL, UNSETTLED_TTL, WAITING_TTL};
use crate::timetable::Outlook;

pub fn of(
    call: &Call,
    decision: &Decision,
    lookups: &Lookups,
    problems: &Problems,
) -> Option<Duration> {
    let (present, retired, lasting, summary) = decision.parts();
    let plans = || present.into_iter().chain(retired);
    let change = summary.outlook.and_then(Outlook::change).map(|it| it.at);
    let expiry = summary.expiry.map(|it| it.at);

    // A response that only asks gets no TTL, or Crossplane's cache would replay it as the answer. But
    // v1 never answers for a Secret, and with no TTL a live box would not be called to stop there.
    let has_deadline =
        (expiry.or(change).is_some() && summary.instance_id.is_some()) || !retired.is_empty();
    if lookups.network == Network::Asked
        || lookups.route53 == Route53::Asked
        || (lookups.secrets.is_any_asked() && !has_deadline)
    {
        return None;
    }

    let is_waiting = lookups.lack_something(summary.instance_id.is_some())
        || plans().any(|it| it.recheck.is_some())
        || call.is_throttled();
    let is_settled = present.is_some_and(|it| it.is_ready())
        && lasting.is_some_and(|it| it.is_ready())
        && plans().all(|it| it.summary.retirement.is_none())
        && problems.count() == 0
        // An API key is replaced during a class, and before v2.4 Crossplane does not watch its Secret.
        && matches!(&lookups.secrets.variables, Secret::Found(it) if it.is_empty());
    let usual = match (is_waiting, is_settled) {
        (true, _) => WAITING_TTL,
        (false, false) => UNSETTLED_TTL,
        (false, true) => SETTLED_TTL,
    };

    let deletions = plans().filter_map(|it| it.summary.retirement?.delete_at.time());
    let waits = plans().filter_map(|it| it.waits_until);
    let warning = summary.expiry.map(|it| it.warns_from());
    let deadlines = [change, expiry, warning].into_iter().flatten();
    Some(call.ttl(usual, call.next_of(deadlines.chain(deletions).chain(waits))))
}
