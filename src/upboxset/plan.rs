//! What `decide` hands to `build` and `report`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::observe::{ObservedBox, Sync};
use crate::crossplane::Value;
use crate::parameters::{Parameter, Values, dns};
use crate::problem::Reason;
use crate::protection::AtStake;
use crate::retirement::DeleteAt;
use crate::timetable::Change;
use crate::xr::Phase;

#[derive(Debug)]
pub struct Plan<'a> {
    pub company: &'a str,
    pub owner: &'a str,
    /// The parameters that a box gets unless it has its own.
    pub shared: Vec<(Parameter, Value<'a>)>,
    /// In order of name.
    pub members: Vec<Member<'a>>,
    /// The boxes that are kept for users who have left.
    pub retired: Vec<Retired<'a>>,
    /// Users whose very names are unfit to be stored.
    pub unnamed: usize,
    pub expires_at: Option<Timestamp>,
    /// By the set's own schedule.
    pub next_change: Option<Change>,
}

/// One user.
#[derive(Debug)]
pub struct Member<'a> {
    pub user: &'a str,
    /// The name of the user's Upbox; `None` if it cannot be composed.
    pub name: Option<Cow<'a, str>>,
    pub own: Vec<(Parameter, Setting<'a>)>,
    /// The reason of the first problem in the user's parameters.
    pub problem: Option<Reason>,
    pub observed: Option<&'a ObservedBox<'a>>,
    /// Whether this response changes the box's parameters, so that what it says is out of date.
    pub is_edited: bool,
    /// Whether the set holds a reset back until an invalid field is fixed.
    pub is_postponed: bool,
}

#[derive(Debug)]
pub struct Retired<'a> {
    pub observed: &'a ObservedBox<'a>,
    pub delete_at: DeleteAt<'a>,
    /// The set's `keepFor`, if it is longer than the box's own. It guards the disk when the user is back.
    pub longer_keep_for: Option<SignedDuration>,
}

/// What a member's box gets as `spec.parameters`.
pub struct BoxParameters<'a> {
    pub shared: &'a [(Parameter, Value<'a>)],
    pub member: &'a Member<'a>,
}

/// A parameter's value for one box.
#[derive(Debug)]
pub enum Setting<'a> {
    /// Null leaves the parameter out.
    Given(Value<'a>),
    Text(Cow<'a, str>),
    /// The set's list or map, then the user's.
    Merged(Value<'a>, Value<'a>),
    /// The set's `dns` and the user's, with the name that the set gives the box.
    Named(Value<'a>, Value<'a>, Cow<'a, str>),
}

impl<'a> Plan<'a> {
    /// A user may outlast the class. The boxes of those who have left end with it.
    pub fn at_stake(&self, set: &Values<'a>, now: Timestamp) -> AtStake {
        let is_ahead = |expiry: Option<Timestamp>| expiry.is_none_or(|it| now < it);
        let members = self
            .members
            .iter()
            .filter(|it| is_ahead(it.value(Parameter::ExpiresAt, set).time()));
        let retired = self.retired.iter().filter(|_| is_ahead(self.expires_at));
        let mut boxes = (members.filter_map(|it| it.observed))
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

impl<'a> Member<'a> {
    pub fn own(&self, parameter: Parameter) -> Option<&Setting<'a>> {
        self.own
            .iter()
            .find(|(it, _)| *it == parameter)
            .map(|(_, setting)| setting)
    }

    /// Whether the box gets the set's value.
    pub fn inherits(&self, parameter: Parameter) -> bool {
        self.own(parameter).is_none()
    }

    /// What the box gets that is not the set's, by name.
    pub fn overrides(&self) -> impl Iterator<Item = (&'static str, &Setting<'a>)> {
        let given = (self.own.iter()).filter(|(_, it)| !matches!(it, Setting::Given(Value::Null)));
        given.map(|(parameter, setting)| (parameter.name(), setting))
    }

    pub fn set(&mut self, parameter: Parameter, value: Value<'a>) {
        self.put(parameter, Setting::Given(value));
    }

    pub fn put(&mut self, parameter: Parameter, setting: Setting<'a>) {
        self.own.retain(|(it, _)| *it != parameter);
        self.own.push((parameter, setting));
    }

    /// What the box is to get of a parameter that is not merged.
    pub fn value(&self, parameter: Parameter, set: &Values<'a>) -> Value<'a> {
        match self.own(parameter) {
            Some(&Setting::Given(own)) => own,
            _ => set.get(parameter),
        }
    }

    /// What the box has now.
    pub fn observed_value(&self, parameter: Parameter) -> Value<'a> {
        self.observed
            .map_or(Value::Null, |it| it.parameter(parameter))
    }

    pub fn reset_count(&self, set: &Values<'a>) -> u32 {
        self.value(Parameter::ResetCount, set)
            .whole()
            .unwrap_or_default()
    }

    pub fn is_being_reset(&self, set: &Values<'a>) -> bool {
        self.reset_count(set) > self.observed.map_or(0, ObservedBox::reset_count)
    }

    pub fn is_ready(&self) -> bool {
        let is_done = |it: &ObservedBox| {
            it.ready
                && !it.is_yet_to_come_back()
                && (it.complaints.iter()).all(|&(reason, _)| reason != Reason::EditPostponed)
        };
        !self.is_edited && !self.is_postponed && self.observed.is_some_and(is_done)
    }

    /// Whether the box is about to say something new.
    pub fn is_catching_up(&self) -> bool {
        self.observed.is_some_and(|it| match it.sync {
            Sync::Done => self.is_edited,
            Sync::Behind => true,
            Sync::Paused | Sync::Failed(_) => false,
        })
    }
}

impl Retired<'_> {
    /// The set waits for the stop, but not for a box with a problem: that may be why its user left.
    pub fn is_ready(&self) -> bool {
        let observed = self.observed;
        observed.phase == Phase::Retired
            || !observed.complaints.is_empty()
            || matches!(observed.sync, Sync::Paused | Sync::Failed(_))
    }
}

impl BoxParameters<'_> {
    /// At least what they take in a response, without their keys.
    pub fn encoded_len(&self) -> usize {
        let own = self.member.own.iter().map(|(_, setting)| match setting {
            Setting::Given(value) => value.encoded_len(),
            Setting::Text(text) => text.len(),
            Setting::Merged(set, user) | Setting::Named(set, user, _) => {
                set.encoded_len().saturating_add(user.encoded_len())
            }
        });
        let shared = self.shared.iter().map(|(_, value)| value.encoded_len());
        own.chain(shared).fold(0, usize::saturating_add)
    }
}

impl Serialize for BoxParameters<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (parameter, value) in self.shared {
            if self.member.inherits(*parameter) {
                map.serialize_entry(parameter.name(), &Setting::Given(*value))?;
            }
        }
        for (name, setting) in self.member.overrides() {
            map.serialize_entry(name, setting)?;
        }
        map.end()
    }
}

impl Serialize for Setting<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Text(ref text) => text.serialize(serializer),
            Self::Given(map @ Value::Object(_)) => merged(Value::Null, map).serialize(serializer),
            Self::Given(value) => value.serialize(serializer),
            Self::Merged(set, user @ Value::List(_)) => {
                serializer.collect_seq(set.items().chain(user.items()))
            }
            Self::Merged(set, user) => merged(set, user).serialize(serializer),
            Self::Named(set, user, ref name) => {
                let mut parts = merged(set, user);
                parts.insert(dns::NAME, Value::Text(name));
                parts.serialize(serializer)
            }
        }
    }
}

/// In order of key, whatever order Crossplane sent.
fn merged<'a>(set: Value<'a>, user: Value<'a>) -> BTreeMap<&'a str, Value<'a>> {
    let entries = set.entries().chain(user.entries());
    entries.filter(|(_, value)| !value.is_null()).collect()
}
