//! When Crossplane calls again.
//!
//! A reconcile writes each composed resource to the API server, changed or not. So a step asks for
//! one only for what no watch reports: the passing of time, and events that Crossplane drops.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::call::Call;

/// How soon to be called again when nothing is under way. It makes up for an event that was lost,
/// and counts the XR's problems and retired disks again, which keeps their alerts firing.
pub const SETTLED_TTL: Duration = Duration::from_mins(10);

/// The same while something is awaited that sends no event, such as a VPC before Crossplane v2.4.
pub const WAITING_TTL: Duration = Duration::from_secs(15);

/// How long an open circuit breaker drops events: five minutes, and a little for clocks that differ.
const COOLDOWN: SignedDuration = SignedDuration::from_secs(5 * 60 + 15);

/// How long after a deadline the call for it may come.
const MAX_DELAY_SECONDS: u64 = 5;

impl Call<'_> {
    /// Whether Crossplane's circuit breaker drops this XR's events, so that only the TTL wakes it.
    ///
    /// The breaker closes only on the first event after its cooldown, and lets that event through.
    /// So a quiet XR reads `Responsive=False` for ever, and the condition's age is what counts.
    pub fn is_throttled(&self) -> bool {
        let [responsive] = self.conditions.pick(["Responsive"]);
        responsive.is_false() && self.is_within_cooldown(responsive.changed_at())
    }

    /// Whether a breaker that opened at `time` may still drop events. An unknown time counts as now.
    pub(crate) fn is_within_cooldown(&self, time: Option<Timestamp>) -> bool {
        time.is_none_or(|it| self.now.duration_since(it) < COOLDOWN)
    }

    /// `usual`, cut short so that the next call comes at `deadline` if that lies ahead.
    pub fn ttl(&self, usual: Duration, deadline: Option<Timestamp>) -> Duration {
        let Some(deadline) = deadline.filter(|&it| it > self.now) else {
            return usual;
        };
        let left = deadline.duration_since(self.now).as_secs().unsigned_abs();
        // Crossplane waits up to a tenth longer than it is asked to, which is a minute in ten.
        let in_time = left.saturating_add(MAX_DELAY_SECONDS).saturating_mul(10) / 11;
        // A TTL of zero means none.
        usual.min(Duration::from_secs(left.min(in_time).max(1)))
    }

    /// The first of `times` that lies ahead.
    pub(crate) fn next_of(&self, times: impl IntoIterator<Item = Timestamp>) -> Option<Timestamp> {
        times.into_iter().filter(|&it| it > self.now).min()
    }
}
