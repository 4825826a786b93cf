//! When a box is to be called again.

use std::time::Duration;

use super::lookup::{Lookups, Network, Route53};
use super::plan::{Decision, PlannedLasting};
use super::policy::Admission;
use crate::problem::{Problems, Reason};
use crate::spec::timetable::Outlook;
use crate::status::retirement::DeleteAt;
use crate::step::{Call, SETTLED_TTL, WAITING_TTL};

/// A box with an Elastic IP or many rules waits longer, so that it costs at most 48 writes an hour.
const TIME_FOR_A_WRITE: Duration = Duration::from_secs(75);

/// A reconcile writes the XR's `resourceRefs` and its status, beside each composed resource.
const WRITES_TO_THE_XR: usize = 2;

pub fn of(
    call: &Call,
    decision: &Decision,
    lookups: &Lookups,
    admission: &Admission,
    problems: &Problems,
) -> Option<Duration> {
    let (present, retired, lasting, summary) = decision.parts();
    let released_at = lasting.and_then(PlannedLasting::released_at);
    let plans = || present.into_iter().chain(retired);
    let change = summary.outlook.and_then(Outlook::change).map(|it| it.at);
    let expiry = summary.expiry.map(|it| it.at);

    // A response that only asks gets no TTL, or Crossplane's cache would replay it as the answer. But
    // v1 never answers for a Secret, and with no TTL a live box would not be called to stop there.
    let has_deadline = (expiry.or(change).is_some() && summary.instance_id.is_some())
        || !retired.is_empty()
        || released_at.is_some();
    if admission.is_asking
        || lookups.network == Network::Asked
        || lookups.route53 == Route53::Asked
        || (lookups.secrets.is_any_asked() && !has_deadline)
    {
        return None;
    }

    let is_waiting = lookups.lack_something(summary.instance_id.is_some())
        || plans().any(|it| it.recheck.is_some())
        || call.is_throttled();
    // A stricter policy must not make every box of the cluster cost more writes.
    let has_alert = problems
        .all()
        .iter()
        .any(|it| it.reason != Reason::PredatesLimit)
        || released_at.is_some()
        || plans().any(|it| it.summary.retirement.is_some());
    let usual = match (is_waiting, has_alert) {
        (true, _) => WAITING_TTL,
        (false, true) => SETTLED_TTL,
        (false, false) => {
            let writes = call.observed().len().saturating_add(WRITES_TO_THE_XR);
            SETTLED_TTL.max(TIME_FOR_A_WRITE.saturating_mul(writes as u32))
        }
    };

    let deletions = plans().filter_map(|it| it.summary.retirement?.delete_at.time());
    let waits = plans().filter_map(|it| it.waits_until);
    let warning = summary.expiry.map(|it| it.warns_from());
    let release = released_at.and_then(DeleteAt::time);
    let deadlines = [change, expiry, warning, release].into_iter().flatten();
    Some(call.ttl(usual, call.next_of(deadlines.chain(deletions).chain(waits))))
}
