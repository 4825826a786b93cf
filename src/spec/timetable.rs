//! When a box is to run: `expiresAt`, `running`, `schedule` and `keepOnUntil` taken together.

use std::fmt;

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::read::OnExpiry;
use super::schedule::calendar::{Reading, Schedule};
use super::table::Parameters;

const WARNING_BEFORE_EXPIRY: SignedDuration = SignedDuration::from_hours(1);

/// Expiry wins over `running`, and that over the schedule.
#[derive(Debug, PartialEq)]
pub struct Timetable {
    pub expiry: Option<Expiry>,
    pub running: Option<bool>,
    pub schedule: Option<Schedule>,
    pub kept_on_until: Option<Timestamp>,
}

/// When the box expires, and what happens then.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expiry {
    pub at: Timestamp,
    pub action: OnExpiry,
}

/// The value of `status.nextAction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
pub enum Action {
    Start,
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub action: Action,
    pub at: Timestamp,
    /// Of the schedule's zone at that time.
    pub offset: Offset,
}

/// What lies ahead of a box that has a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    Next(Change),
    /// `running` is set, so the schedule does nothing.
    Overridden,
    /// The box sleeps, and no window is left before it expires.
    Ended,
}

impl Timetable {
    /// From the parameters that are valid. The others count as unset.
    pub fn of(spec: &Parameters) -> Self {
        let schedule = spec.schedule.iter().flatten().find_map(|it| it.whole());
        let action = spec.on_expiry.unwrap_or_default().unwrap_or(OnExpiry::Stop);
        Self {
            expiry: (spec.expires_at.unwrap_or_default()).map(|at| Expiry { at, action }),
            running: spec.running.unwrap_or_default(),
            kept_on_until: schedule
                .as_ref()
                .and_then(|it| spec.kept_on_until(&it.zone)),
            schedule,
        }
    }

    /// What the expiry does, once it is due.
    pub fn expired(&self, now: Timestamp) -> Option<OnExpiry> {
        self.expiry.filter(|it| it.at <= now).map(|it| it.action)
    }

    /// What `schedule` and `keepOnUntil` ask together; `None` without a schedule.
    pub fn reading(&self, now: Timestamp) -> Option<Reading> {
        let schedule = self.schedule.as_ref()?;
        Some(match self.kept_on_until.filter(|&it| now < it) {
            None => schedule.at(now),
            Some(end) => match schedule.at(end) {
                in_a_window @ Reading { is_on: true, .. } => in_a_window,
                _ => Reading {
                    is_on: true,
                    changes_at: Some(end),
                },
            },
        })
    }

    /// `None` without a schedule, after expiry, and for a box that stays on for good.
    pub fn outlook(&self, now: Timestamp) -> Option<Outlook> {
        let schedule = (self.schedule.as_ref()).filter(|_| self.expired(now).is_none())?;
        if self.running.is_some() {
            return Some(Outlook::Overridden);
        }
        let Reading { is_on, changes_at } = self.reading(now)?;
        let expiry = self.expiry.map(|it| it.at);
        let before_expiry = changes_at.filter(|&it| expiry.is_none_or(|expiry| it < expiry));
        let (action, at) = match (is_on, before_expiry) {
            (true, stop) => (Action::Stop, stop.or(expiry)?),
            (false, Some(start)) => (Action::Start, start),
            (false, None) => return Some(Outlook::Ended),
        };
        let offset = schedule.zone.to_offset(at);
        Some(Outlook::Next(Change { action, at, offset }))
    }
}

impl Expiry {
    /// From when the box says that it expires soon.
    pub fn warns_from(self) -> Timestamp {
        (self.at.checked_sub(WARNING_BEFORE_EXPIRY)).unwrap_or(Timestamp::MIN)
    }
}

impl Action {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Start => "starts",
            Self::Stop => "stops",
        }
    }
}

impl Outlook {
    pub fn change(self) -> Option<Change> {
        match self {
            Self::Next(change) => Some(change),
            Self::Overridden | Self::Ended => None,
        }
    }
}

/// RFC 3339, as the class's clocks show it.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.at.display_with_offset(self.offset).fmt(f)
    }
}
