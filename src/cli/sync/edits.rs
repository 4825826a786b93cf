//! Whether a set's last edit has reached its boxes. Right after `kubectl apply`, they still have the
//! keys from before.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow, bail, ensure};
use jiff::Timestamp;

use crate::cli::attendee::Attendee;
use crate::cli::class::Class;
use crate::cli::dry_run::{self, Cluster};
use crate::cli::object::Object;
use crate::problem::Reason;
use crate::spec::Parameter;
use crate::status::Synced;
use crate::status::conditions::{VALID, condition_for};
use crate::xr::Kind;

/// Longer than a set's TTL, which is all that wakes it while Crossplane's circuit breaker is open.
pub const TIME_TO_PASS_ON: Duration = Duration::from_secs(150);
const PAUSE: Duration = Duration::from_secs(1);

/// The class that `find` reads, once its set has passed its last edit on.
pub fn once_passed_on(find: impl Fn() -> Result<Class>) -> Result<Class> {
    let start = Instant::now();
    loop {
        let class = find()?;
        let Some(set) = class.set() else {
            return Ok(class);
        };
        let (identity, health) = (set.identity(), set.as_set().health);
        let is_passed_on = match (health.synced, health.failure(), health.is_current) {
            (Synced::NotYet, ..) => bail!("{identity} has no boxes yet"),
            (_, Some(failure), _) if health.is_about_the_spec(failure) => {
                let cause = Some(failure.message()).filter(|it| !it.is_empty());
                let cause = cause.unwrap_or(failure.reason());
                bail!("{identity} is not synced, so its edits have not reached the boxes: {cause}")
            }
            (_, None, Some(true)) => true,
            // Crossplane v1 does not say which generation it has seen.
            (_, None, None) => has_reached(set, &class)?,
            _ => false,
        };
        if is_passed_on {
            // One list could show the set's new state beside a box's old one.
            return find();
        }
        ensure!(
            start.elapsed() < TIME_TO_PASS_ON,
            "the last edit of {identity} has not reached its boxes; check that Crossplane runs"
        );
        thread::sleep(PAUSE);
    }
}

/// Whether each box has the keys and variables that the function would give it now.
fn has_reached(set: &Object, class: &Class) -> Result<bool> {
    let cluster = Cluster::with_only(class.objects().cloned());
    let desired = dry_run::call(set, &cluster, Timestamp::now())?.resources;
    let is_the_same = |desired: &Object| {
        let mut synced = Parameter::ALL.iter().filter(|it| it.can_be_synced());
        let live = cluster.live(&desired.identity());
        let agrees = |live: &Object| synced.all(|&it| live.parameter(it) == desired.parameter(it));
        live.map_or(class.xr.is(Kind::Upbox), agrees)
    };
    Ok(desired.is_some_and(|it| it.values().filter(|it| it.is(Kind::Upbox)).all(is_the_same)))
}

/// A set passes no invalid value on. So a mistyped new key leaves the lost one on the box, although
/// the box itself is in sync.
pub fn refused(class: &Class, attendees: &[Attendee]) -> Vec<(String, Error)> {
    // Under upstream's XRD a set has no status but its conditions.
    if let Some((set, view)) = class.set().map(|it| (it, it.as_set()))
        && view.users().is_none()
    {
        let invalid = (view.health.complaints.iter()).filter(|it| condition_for(it.0) == VALID);
        let error = |message| anyhow!("an edit may not have reached the boxes: {message}");
        return invalid
            .map(|it| (set.identity().to_string(), error(it.1.message())))
            .collect();
    }
    let refused = attendees.iter().filter_map(|attendee| {
        let reason: Reason = attendee.said_by_set.as_ref()?.reason.parse().ok()?;
        let error = anyhow!(
            "has the problem {}, so an edit may not have reached the box; `function-upbox access` explains it",
            reason.name()
        );
        // A box reports these itself, and they keep no edit from it.
        let is_sets = !matches!(reason, Reason::SecretNotFound | Reason::InvalidSecret | Reason::NoTrainerKey);
        (condition_for(reason) == VALID && is_sets).then(|| (attendee.user.into(), error))
    });
    refused.collect()
}
