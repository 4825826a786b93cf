//! The values in force for a box: the built-in defaults, then the policy's, then its set's, then its user's own.
//!
//! A set passes values on as they were written, so the rules are here in two forms. [`Overrides`] is
//! what the box is sent, and [`Parameters::over`] is what that means.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Serialize, Serializer};

use super::definition::{Inherit, Place};
use super::dns::{self, Dns};
use super::read::{self, DEFAULT_PROVIDER_CONFIG_KIND, MAX_RESET_COUNT, OnExpiry};
use super::schedule::Parts;
use super::schedule::calendar::Moment;
use super::table::{Parameter, Parameters};
use super::values::Values;
use crate::crossplane::Value;
use crate::problem::{Invalid, Parsed};

/// Long enough that a slip on Friday can be taken back on Monday.
pub const DEFAULT_KEEP_FOR: SignedDuration = SignedDuration::from_hours(72);

/// `keepFor` stays unset in [`Parameters`], as an Instance remembers only one that was written.
pub fn keep_for_in_force(given: Option<SignedDuration>) -> SignedDuration {
    given.unwrap_or(DEFAULT_KEEP_FOR)
}

pub fn written_keep_for(value: Value) -> SignedDuration {
    keep_for_in_force(value.text().and_then(read::parse_duration))
}

/// The uppermost value that a set's `parameters` and a user's `entry` give, and where it stands.
pub fn uppermost<'a>(parameter: Parameter, set: Value<'a>, entry: Value<'a>) -> (Value<'a>, Place) {
    match entry.get(parameter.name()) {
        Value::Null => (set.get(parameter.name()), Place::Set),
        own => (own, Place::User),
    }
}

impl<'a> Parameters<'a> {
    /// Gives each parameter that is unset the value that means the same. Upstream's have theirs from the XRD.
    pub fn fill_in_defaults(&mut self) {
        fn fill<T>(parameter: &mut Parsed<Option<T>>, default: T) {
            if let Ok(value @ None) = parameter {
                *value = Some(default);
            }
        }
        fill(&mut self.provider_config_kind, DEFAULT_PROVIDER_CONFIG_KIND);
        fill(&mut self.tags, Default::default());
        fill(&mut self.open_ports, Default::default());
        fill(&mut self.on_expiry, OnExpiry::Stop);
        fill(&mut self.reset_count, 0);
        fill(&mut self.stable_address, false);
        fill(&mut self.web_terminal, false);
        fill(&mut self.web_editor, false);
    }

    /// Whether port 443 is to have the terminal, which also comes with the editor.
    pub fn wants_terminal(&self) -> Parsed<bool> {
        match (self.web_terminal, self.web_editor) {
            (Ok(Some(true)), _) | (_, Ok(Some(true))) => Ok(true),
            (terminal, editor) => terminal.and(editor).map(|_| false),
        }
    }

    /// The same with nothing left that has two spellings, for comparing two specs.
    pub fn in_canonical_form(mut self) -> Self {
        self.fill_in_defaults();
        self.keep_for = self.keep_for.map(keep_for_in_force).map(Some);
        if let Some(time) = self.kept_on_until(&self.time_zone()) {
            self.keep_on_until = Ok(Some(Moment::Exact(time)));
        }
        self
    }

    /// What a user with these parameters gets in a `set` that has those. A box lays its own over the policy's in the same way.
    pub fn over(&self, set: &Self) -> Self {
        fn merge<T: Clone>(
            [own, set]: [&Parsed<Option<T>>; 2],
            both: impl FnOnce(&T, &T) -> T,
        ) -> Parsed<Option<T>> {
            match (own, set) {
                (Ok(Some(own)), Ok(Some(set))) => Ok(Some(both(own, set))),
                (Ok(own), Ok(set)) => Ok(own.as_ref().or(set.as_ref()).cloned()),
                _ => Err(Invalid),
            }
        }
        let maps = |own: &BTreeMap<_, _>, set: &BTreeMap<&'a str, &'a str>| {
            set.iter().chain(own).map(|(&key, &it)| (key, it)).collect()
        };
        let keys = [&self.additional_public_keys, &set.additional_public_keys];
        let mut all = Self {
            additional_public_keys: merge(keys, |own, set| [&**set, own].concat()),
            env: merge([&self.env, &set.env], maps),
            tags: merge([&self.tags, &set.tags], maps),
            schedule: merge([&self.schedule, &set.schedule], Parts::over),
            dns: merge([&self.dns, &set.dns], Dns::over),
            reset_count: merge([&self.reset_count, &set.reset_count], |&own, &set| {
                add(own, set)
            }),
            ..self.or(set)
        };
        if self.hides_the_instance_type() {
            all.instance_type = Ok(None);
        }
        if self.is_kept_on_longer_by(set) {
            all.keep_on_until = set.keep_on_until;
        }
        all
    }

    /// Within one box `instanceType` wins over `size`, so the set's would undo a user's `size`.
    fn hides_the_instance_type(&self) -> bool {
        self.size != Ok(None) && self.instance_type == Ok(None)
    }

    /// Yesterday's `keepOnUntil` in a user's entry must not stop that box when the class is kept on.
    fn is_kept_on_longer_by(&self, set: &Self) -> bool {
        let zone = self.own_time_zone().unwrap_or(&set.time_zone()).clone();
        set.kept_on_until(&zone) > self.kept_on_until(&zone)
    }

    /// The instance type, and the parameter that gives it.
    pub fn machine_type(&self) -> Parsed<(Parameter, Cow<'a, str>)> {
        Ok(match (self.instance_type?, self.size?.ok_or(Invalid)?) {
            (Some(machine_type), _) => (Parameter::InstanceType, machine_type.into()),
            (None, size) => (Parameter::Size, ["t4g.", size].concat().into()),
        })
    }

    /// Each is empty while it is invalid.
    pub fn company_and_owner(&self) -> [&'a str; 2] {
        [self.company, self.owner].map(|it| it.ok().flatten().unwrap_or_default())
    }

    pub fn own_time_zone(&self) -> Option<&TimeZone> {
        self.schedule.as_ref().ok()?.as_ref()?.zone()
    }

    /// While the schedule is invalid, any zone puts two local times in order.
    fn time_zone(&self) -> TimeZone {
        self.own_time_zone().cloned().unwrap_or(TimeZone::UTC)
    }

    pub fn kept_on_until(&self, zone: &TimeZone) -> Option<Timestamp> {
        self.keep_on_until.ok()??.in_zone(zone)
    }
}

fn add(own: u32, set: u32) -> u32 {
    own.saturating_add(set).min(MAX_RESET_COUNT)
}

/// What one user's box is sent in place of its set's values.
#[derive(Debug, Default)]
pub struct Overrides<'a>(Vec<(Parameter, Setting<'a>)>);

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

/// The parameters of one place, as written and as read.
pub type Layer<'l, 'a> = (&'l Values<'a>, &'l Parameters<'a>);

impl<'a> Overrides<'a> {
    /// From those of the user's values that are valid.
    pub fn of((values, own): Layer<'_, 'a>, (set_values, set): Layer<'_, 'a>) -> Self {
        let mut overrides = Self(Vec::with_capacity(1));
        for (parameter, value) in values.for_a_box().filter(|&(it, _)| !own.is_invalid(it)) {
            let inherited = set_values.get(parameter);
            let setting = match (parameter.definition().inherit, &own.public_key) {
                (_, Ok(Some(mended))) if parameter == Parameter::PublicKey => {
                    Setting::Text(mended.clone().into_text())
                }
                (Inherit::Later, _) if own.is_kept_on_longer_by(set) => Setting::Given(inherited),
                (Inherit::Replace | Inherit::Later, _) => Setting::Given(value),
                (Inherit::Merge, _) => Setting::Merged(inherited, value),
                (Inherit::Add, _) => {
                    let [own, set] = [value, inherited].map(|it| it.whole().unwrap_or_default());
                    Setting::Given(Value::Number(add(own, set).into()))
                }
            };
            overrides.0.push((parameter, setting));
        }
        if own.hides_the_instance_type() {
            overrides.set(Parameter::InstanceType, Value::Null);
        }
        overrides
    }

    pub fn get(&self, parameter: Parameter) -> Option<&Setting<'a>> {
        self.0.iter().find(|it| it.0 == parameter).map(|it| &it.1)
    }

    /// What the box is to get of a parameter that is not merged.
    pub fn value(&self, parameter: Parameter, set: &Values<'a>) -> Value<'a> {
        match self.get(parameter) {
            Some(&Setting::Given(own)) => own,
            _ => set.get(parameter),
        }
    }

    /// Without those that leave a parameter out.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, &Setting<'a>)> {
        let given = (self.0.iter()).filter(|(_, it)| !matches!(it, Setting::Given(Value::Null)));
        given.map(|(parameter, setting)| (parameter.name(), setting))
    }

    pub fn set(&mut self, parameter: Parameter, value: Value<'a>) {
        self.put(parameter, Setting::Given(value));
    }

    pub fn put(&mut self, parameter: Parameter, setting: Setting<'a>) {
        self.inherit(parameter);
        self.0.push((parameter, setting));
    }

    pub fn inherit(&mut self, parameter: Parameter) {
        self.0.retain(|(it, _)| *it != parameter);
    }
}

impl Setting<'_> {
    /// At least what it takes in a response.
    pub fn encoded_len(&self) -> usize {
        match self {
            Self::Given(value) => value.encoded_len(),
            Self::Text(text) => text.len(),
            Self::Merged(set, user) | Self::Named(set, user, _) => {
                set.encoded_len().saturating_add(user.encoded_len())
            }
        }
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
