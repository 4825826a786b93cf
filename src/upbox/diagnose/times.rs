//! Times that are each valid, and together do not give what they ask for.

use jiff::{SignedDuration, Timestamp};

use crate::problem::{Problems, Reason};
use crate::spec::schedule::calendar::{Schedule, on_the_clock};
use crate::spec::timetable::Timetable;
use crate::spec::{Parameter, Parameters};
use crate::step::Call;
use crate::upbox::observe::Observed;

/// The provider's clock says when a resource was begun, and the API server's when its box was.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

pub fn check(call: &Call, spec: &Parameters, observed: &Observed, problems: &Problems) {
    // An invalid one has a problem of its own, and `running` puts the schedule aside.
    if spec.expires_at.is_err() || spec.keep_on_until.is_err() || spec.running != Ok(None) {
        return;
    }
    let timetable = Timetable::of(spec);
    let Some(schedule) = &timetable.schedule else {
        return;
    };
    let expiry = timetable.expiry.map(|it| it.at);
    let now = call.now;
    if let Some((field, message)) = never_starts(&timetable, schedule, call, observed) {
        problems.add(Reason::NeverStarts, field, message);
    }
    if let Some((expiry, kept_on)) = expiry.zip(timetable.kept_on_until)
        && expiry.max(now) < kept_on
    {
        let expiry = on_the_clock(expiry, &schedule.zone);
        let message = format_args!(
            "is after expiresAt, {expiry} by the schedule's clock, which stops the box; move expiresAt too"
        );
        problems.add(Reason::ExpiresFirst, Parameter::KeepOnUntil, message);
    }
}

/// As when a class is postponed, or copied from the last one, and one of its dates is forgotten.
fn never_starts(
    timetable: &Timetable,
    schedule: &Schedule,
    call: &Call,
    observed: &Observed,
) -> Option<(String, String)> {
    let (now, created) = (call.now, call.created.unwrap_or(call.now));
    let (expiry, clock) = (timetable.expiry.map(|it| it.at), |it| {
        on_the_clock(it, &schedule.zone)
    });
    // Once all of its times have passed, the class is over whichever of them was meant.
    if timetable.expired(now).is_some() && schedule.first_start(now).is_none() {
        return None;
    }
    let too_early = |start: Option<Timestamp>| {
        let (expiry, start) = expiry
            .zip(start)
            .filter(|(expiry, start)| expiry <= start)?;
        let [expiry, start] = [expiry, start].map(clock);
        let message = format!(
            "is {expiry} by the schedule's clock, and the schedule's first start is {start}, so it never starts the box; \
             move expiresAt, or correct schedule.from"
        );
        Some((Parameter::ExpiresAt.to_string(), message))
    };
    if let Some(problem) = too_early(schedule.start_of_first_day()) {
        return Some(problem);
    }
    // A box that is made for one evening runs all the same, and one that is made too late just expires.
    if timetable.kept_on_until > Some(created) || expiry.is_some_and(|it| it <= created) {
        return None;
    }
    let problem = match schedule.first_start(created) {
        Some(start) => too_early(Some(start))?,
        None => {
            let stop = clock(schedule.last_stop(None)?);
            let message = format!(
                "gives a last stop of {stop}, before the box was made, so the schedule never starts it; \
                 move schedule.from and schedule.until"
            );
            (format!("{}.until", Parameter::Schedule), message)
        }
    };
    // A restored box has lost its creation time, and may well have run.
    let before = created.saturating_sub(CLOCK_SKEW).unwrap_or(created);
    let is_restored = observed
        .all()
        .any(|it| it.is_older_than(before, call.created));
    (!is_restored).then_some(problem)
}
