//! What `decide` hands to `build` and `report`.

use std::borrow::Cow;

use jiff::{SignedDuration, Timestamp};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::crossplane::Value;
use crate::digest::Digest;
use crate::problem::Reason;
use crate::spec::layers::{Overrides, Setting};
use crate::spec::read::OnExpiry;
use crate::spec::timetable::Change;
use crate::spec::{Parameter, Place, Values};
use crate::status::retirement::DeleteAt;
use crate::status::{BoxView, Phase, Synced};
use crate::step::protection::AtStake;

#[derive(Debug)]
pub struct PlannedSet<'a> {
    pub company: &'a str,
    pub owner: &'a str,
    /// The parameters that a box gets unless it has its own.
    pub shared: Vec<(Parameter, Value<'a>)>,
    /// Each user's, in order of name, and then those that wait to be told whose they are.
    pub listed: Vec<PlannedBox<'a>>,
    /// The boxes that are kept for users who have left.
    pub retired: Vec<RetiredBox<'a>>,
    /// Users whose very names are unfit to be stored.
    pub unnamed: usize,
    pub expires_at: Option<Timestamp>,
    /// By the set's own schedule.
    pub next_change: Option<Change>,
    /// Whether it lacks boxes only until Crossplane has answered.
    pub is_asking: bool,
}

/// One user's box.
#[derive(Debug)]
pub struct PlannedBox<'a> {
    pub user: &'a str,
    /// The name of the user's Upbox; `None` if it cannot be composed.
    pub name: Option<Cow<'a, str>>,
    pub own: Overrides<'a>,
    pub email: Option<Digest>,
    /// The reason of the first problem in the user's parameters.
    pub problem: Option<Reason>,
    pub observed: Option<&'a BoxView<'a>>,
    /// Whether this response changes the box's parameters, so that what it says is out of date.
    pub is_edited: bool,
    /// Whether the set holds a reset or a retirement back until a problem is fixed.
    pub is_postponed: bool,
    /// Whether its `running: true` is there only to be removed, and must not override its schedule.
    pub is_running_unset: bool,
    pub has_unreadable_key: bool,
    /// What the policy has against a new box, until that is reported.
    pub objections: Vec<Objection>,
}

#[derive(Debug)]
pub struct Objection {
    pub reason: Reason,
    pub parameter: Parameter,
    /// Whether the value is the user's own or the set's.
    pub place: Place,
    pub message: String,
}

#[derive(Debug)]
pub struct RetiredBox<'a> {
    pub user: &'a str,
    pub observed: &'a BoxView<'a>,
    pub problem: Option<Reason>,
    pub delete_at: DeleteAt<'a>,
    /// The set's `keepFor`, if it is longer than the box's own. It guards the disk when the user is back.
    pub longer_keep_for: Option<SignedDuration>,
}

/// What a user's box gets as `spec.parameters`.
pub struct BoxParameters<'a> {
    pub shared: &'a [(Parameter, Value<'a>)],
    pub planned: &'a PlannedBox<'a>,
}

impl<'a> PlannedSet<'a> {
    /// A box that is under the policy says its own, which its parameters may lack or pass.
    fn expiry_of(&self, planned: &PlannedBox) -> Option<Timestamp> {
        let said = planned.observed.and_then(BoxView::expires_at);
        said.or_else(|| match planned.own.get(Parameter::ExpiresAt) {
            Some(Setting::Given(own)) => own.time(),
            _ => self.expires_at,
        })
    }

    /// When the last of its users' boxes expires. `None` if one never does.
    pub fn last_expiry(&self) -> Option<Timestamp> {
        let mut boxes = self.listed.iter().filter(|it| it.observed.is_some());
        let last = boxes.try_fold(None, |last, it| Some(Some(self.expiry_of(it)?).max(last)));
        last?.or(self.expires_at)
    }

    /// A user may outlast the class. The boxes of those who have left end with it.
    pub fn at_stake(&self, now: Timestamp) -> AtStake {
        let is_ahead = |expiry: Option<Timestamp>| expiry.is_none_or(|it| now < it);
        let listed = self.listed.iter().filter(|it| is_ahead(self.expiry_of(it)));
        let retired = (self.retired.iter())
            .filter(|it| is_ahead(self.expires_at.or(it.observed.expires_at())));
        let mut boxes = (listed.filter_map(|it| it.observed))
            .chain(retired.map(|it| it.observed))
            .peekable();
        match boxes.peek() {
            None => AtStake::Nothing,
            Some(_) => match boxes.any(|it| it.has_run() || it.has_something_retired()) {
                true => AtStake::Disk,
                false => AtStake::Box,
            },
        }
    }
}

impl<'a> PlannedBox<'a> {
    /// Whether the box gets the set's value.
    pub fn inherits(&self, parameter: Parameter) -> bool {
        self.own.get(parameter).is_none()
    }

    /// What the box has now.
    pub fn observed_value(&self, parameter: Parameter) -> Value<'a> {
        self.observed
            .map_or(Value::Null, |it| it.parameter(parameter))
    }

    pub fn keep(&mut self, parameter: Parameter) {
        self.own.set(parameter, self.observed_value(parameter));
    }

    pub fn reset_count(&self, set: &Values<'a>) -> u32 {
        let count = self.own.value(Parameter::ResetCount, set);
        count.whole().unwrap_or_default()
    }

    pub fn is_being_reset(&self, set: &Values<'a>) -> bool {
        self.reset_count(set) > self.observed.map_or(0, |it| it.reset_count)
    }

    pub fn is_ready(&self, now: Timestamp) -> bool {
        // Without `running`, listing a user again changes no parameter, so no generation shows that the
        // box has yet to hear of it.
        let is_yet_to_come_back = |it: &BoxView| {
            it.marks.retired
                || (it.phase == Phase::Retired
                    && !OnExpiry::deletes(it.parameter(Parameter::OnExpiry)))
        };
        let is_done = |it: &BoxView| {
            it.health.is_ready()
                && it.phase != Phase::Deleting
                && it.late_since(now).is_none()
                && !is_yet_to_come_back(it)
                && !it.health.has(Reason::EditPostponed)
        };
        !self.is_edited && !self.is_postponed && self.observed.is_some_and(is_done)
    }

    /// Whether the box is about to say something new.
    pub fn is_catching_up(&self) -> bool {
        let health = self.observed.map(|it| &it.health);
        health.is_some_and(|it| it.failure().is_none() && (self.is_edited || it.is_behind()))
    }
}

impl RetiredBox<'_> {
    /// The set waits for the stop, but not for one that a problem holds up: that may be why its user left.
    pub fn is_ready(&self) -> bool {
        let health = &self.observed.health;
        match (self.observed.phase, health.synced) {
            (Phase::Retired, _) | (_, Synced::Paused(_)) => true,
            (Phase::Running, _) => false,
            _ => !health.complaints.is_empty() || health.failure().is_some(),
        }
    }
}

impl BoxParameters<'_> {
    /// At least what they take in a response, without their keys.
    pub fn encoded_len(&self) -> usize {
        let own = self.planned.own.given().map(|(_, it)| it.encoded_len());
        let shared = self.shared.iter().map(|(_, value)| value.encoded_len());
        own.chain(shared).fold(0, usize::saturating_add)
    }
}

impl Serialize for BoxParameters<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (parameter, value) in self.shared {
            if self.planned.inherits(*parameter) {
                map.serialize_entry(parameter.name(), &Setting::Given(*value))?;
            }
        }
        for (name, setting) in self.planned.own.given() {
            map.serialize_entry(name, setting)?;
        }
        map.end()
    }
}
