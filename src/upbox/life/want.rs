//! What the spec asks of the instance at this moment.

use jiff::{SignedDuration, Timestamp};

use crate::parameters::Parameters;
use crate::parameters::read::OnExpiry;
use crate::problem::Parsed;
use crate::timetable;

const WARNING_BEFORE_EXPIRY: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    /// `running` is unset, as in all of upstream's XRs.
    Run,
    /// `running: true`, a window of the schedule, or `keepOnUntil`.
    Start,
    /// `running: false`.
    Stop,
    /// Between the schedule's windows.
    Sleep,
    /// As `Stop` or `Sleep`, once a new box has had the time for its first boot.
    SetUp,
    /// `expiresAt` has passed, and the disk is to be kept.
    Expire,
    /// The disk is to be deleted, and `keepFor` has not run out.
    Retire,
    /// `expiresAt` has passed, with `onExpiry: Delete`.
    Delete,
}

/// When the box expires, and what happens then.
#[derive(Clone, Copy, Debug)]
pub struct Expiry {
    pub at: Timestamp,
    pub action: OnExpiry,
}

impl Expiry {
    pub fn of(spec: &Parameters) -> Parsed<Option<Self>> {
        let action = spec.on_expiry?.unwrap_or_default();
        Ok(spec.expires_at?.map(|at| Self { at, action }))
    }

    /// From when the box says that it expires soon.
    pub fn warns_from(self) -> Timestamp {
        (self.at.checked_sub(WARNING_BEFORE_EXPIRY)).unwrap_or(Timestamp::MIN)
    }
}

impl Want {
    /// Expiry wins over `running`, and that over the schedule. Only `decide` can tell that
    /// a `Delete` must wait, as a `Retire`, or a stop, as a `SetUp`.
    pub fn of(spec: &Parameters, now: Timestamp) -> Parsed<Self> {
        let due = Expiry::of(spec)?.filter(|it| it.at <= now);
        Ok(match (due.map(|it| it.action), spec.running?) {
            (Some(OnExpiry::Delete), _) => Self::Delete,
            (Some(OnExpiry::Stop), _) => Self::Expire,
            (None, Some(false)) => Self::Stop,
            (None, Some(true)) => Self::Start,
            (None, None) => match timetable::reading(spec, now)?.map(|it| it.is_on) {
                Some(true) => Self::Start,
                Some(false) => Self::Sleep,
                None => Self::Run,
            },
        })
    }
}
