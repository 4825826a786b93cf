//! What a box and a set share of `keepFor`: when a retired disk goes, and the condition that says so.

use std::fmt;

use jiff::{SignedDuration, Timestamp};

use super::conditions::RETIRED;
use crate::crossplane::{Conditions, DesiredCondition, Value};
use crate::problem::{Invalid, Parsed, Problems, Reason};
use crate::spec::layers::keep_for_in_force;
use crate::spec::read;
use crate::xr::annotation;

/// Stands in the annotation while `keepFor` is invalid, as any time might be sooner than was meant.
const UNDECIDED: &str = "undecided";

/// How long a disk is kept.
#[derive(Clone, Copy, Debug)]
pub struct Guard {
    /// The spec's `keepFor`.
    pub wanted: Parsed<Option<SignedDuration>>,
    /// The one that was in force before this edit; `None` for a box that is new.
    pub had: Option<SignedDuration>,
}

/// The value of a `delete-at` annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeleteAt<'a> {
    /// With the annotation's own spelling, once it has one.
    Time(Timestamp, Option<&'a str>),
    Undecided,
    /// Someone has written something other than a time. It deletes nothing.
    Unreadable(&'a str),
}

impl Guard {
    /// The longer of the two, so that the edit that does the harm cannot also lift the guard.
    /// `None` if nothing is kept.
    pub fn longest(self) -> Option<SignedDuration> {
        let longest = keep_for_in_force(self.wanted.ok().map(keep_for_in_force).max(self.had));
        Some(longest).filter(SignedDuration::is_positive)
    }

    /// For a disk that the spec no longer asks for: until when it is kept, or `None` to delete it now.
    pub fn keeps_until<'a>(
        self,
        observed: Option<DeleteAt<'a>>,
        now: Timestamp,
    ) -> Option<DeleteAt<'a>> {
        match (observed, self.wanted) {
            (Some(DeleteAt::Time(time, _)), _) if time <= now => None,
            (Some(DeleteAt::Time(..) | DeleteAt::Unreadable(_)), _) => observed,
            (Some(DeleteAt::Undecided) | None, Err(Invalid)) => Some(DeleteAt::Undecided),
            (Some(DeleteAt::Undecided) | None, Ok(_)) => {
                let time = now.checked_add(self.longest()?).unwrap_or(Timestamp::MAX);
                let second = Timestamp::from_second(time.as_second()).unwrap_or(time);
                Some(DeleteAt::Time(second, None))
            }
        }
    }
}

impl<'a> DeleteAt<'a> {
    pub fn read(text: &'a str) -> Self {
        match read::parse_time(text) {
            Some(time) => Self::Time(time, Some(text)),
            None if text == UNDECIDED => Self::Undecided,
            None => Self::Unreadable(text),
        }
    }

    pub fn time(self) -> Option<Timestamp> {
        match self {
            Self::Time(time, _) => Some(time),
            Self::Undecided | Self::Unreadable(_) => None,
        }
    }

    /// `holder` is the object that has the annotation, such as `the Upbox lab-01`.
    pub fn check(self, holder: impl fmt::Display, problems: &Problems) {
        if let Self::Unreadable(_) = self {
            let message = format_args!(
                "the annotation {} of {holder} is not a date and time with a zone, so it is \
                 never deleted; write it like 2030-01-31T18:00:00Z",
                annotation::DELETE_AT
            );
            problems.add(Reason::InvalidExpiry, "spec.resourceRefs", message);
        }
    }
}

/// As the annotation has it.
impl fmt::Display for DeleteAt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Time(_, Some(text)) | Self::Unreadable(text) => f.write_str(text),
            Self::Time(time, None) => time.fmt(f),
            Self::Undecided => f.write_str(UNDECIDED),
        }
    }
}

/// The `resourceVersion` with which to compose `observed` when it gets a `delete-at`.
///
/// A step repeats the `delete-at` that it has read, and Crossplane's apply overrules every other writer. So with no
/// version, a time that a trainer moves during a reconcile would be put back, and the disk would go too soon.
pub fn version_to_pin(observed: Value<'_>) -> Option<&str> {
    // Crossplane resets the `managedFields` of an object that it has yet to apply, so that apply would conflict each time.
    let version = observed.get("metadata").get("resourceVersion").filled();
    version.filter(|_| observed.is_applied_by_crossplane())
}

/// How a sentence ends that begins "the disk is deleted" or "the address is released".
pub fn when(time: Option<Timestamp>) -> String {
    time.map_or("once keepFor and delete-at are valid".into(), |it| {
        format!("at {it}")
    })
}

/// The `Retired` condition, from a sentence for each cause. It is announced once, when it changes.
pub fn condition(observed: Conditions, sentences: &[String]) -> Option<DesiredCondition> {
    let is_retired = !sentences.is_empty();
    let (reason, message) = match is_retired {
        true => ("DeletionScheduled", sentences.join(". ")),
        false => {
            // Crossplane never removes a condition, so one that was set must be taken back.
            let mut conditions = observed.iter();
            conditions.find(|(kind, _)| *kind == RETIRED.as_bytes())?;
            ("NothingRetired", "no disk is waiting to be deleted".into())
        }
    };
    Some(DesiredCondition {
        condition: RETIRED,
        status: Some(is_retired),
        reason,
        message,
        warns: is_retired,
    })
}
