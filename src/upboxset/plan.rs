//! What `decide` hands to `build` and `report`.

use std::borrow::Cow;

use jiff::Timestamp;

use super::observe::ObservedBox;
use crate::crossplane::Value;
use crate::parameters::{Parameter, Values};
use crate::problem::Reason;

#[derive(Debug)]
pub struct Plan<'a> {
    pub company: &'a str,
    pub owner: &'a str,
    /// The parameters that a box gets unless it has its own.
    pub shared: Vec<(Parameter, Value<'a>)>,
    /// In order of name.
    pub members: Vec<Member<'a>>,
    /// Users whose very names are unfit to be stored.
    pub unnamed: usize,
    pub expires_at: Option<Timestamp>,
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
    pub observed: Option<ObservedBox<'a>>,
}

/// A parameter's value for one box.
#[derive(Debug)]
pub enum Setting<'a> {
    /// Null leaves the parameter out.
    Given(Value<'a>),
    Text(Cow<'a, str>),
    /// The set's list or map, then the user's.
    Merged(Value<'a>, Value<'a>),
}

impl<'a> Member<'a> {
    pub fn own(&self, parameter: Parameter) -> Option<&Setting<'a>> {
        self.own
            .iter()
            .find(|(it, _)| *it == parameter)
            .map(|(_, setting)| setting)
    }

    pub fn set(&mut self, parameter: Parameter, value: Value<'a>) {
        self.own.retain(|(it, _)| *it != parameter);
        self.own.push((parameter, Setting::Given(value)));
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
            .as_ref()
            .map_or(Value::Null, |it| it.parameter(parameter))
    }

    pub fn is_being_reset(&self, set: &Values<'a>) -> bool {
        let count = |value: Value| value.whole().unwrap_or_default();
        count(self.value(Parameter::ResetCount, set))
            > count(self.observed_value(Parameter::ResetCount))
    }

    pub fn is_ready(&self) -> bool {
        self.observed.as_ref().is_some_and(|it| it.ready)
    }
}
