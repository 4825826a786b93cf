//! The admin's policy: one EnvironmentConfig with defaults, limits and prices, for the cluster and for
//! each namespace.

mod layout;
mod limits;
mod prices;

use std::collections::BTreeSet;

use serde_json::Map;

use super::definition::{Inherit, Place};
use super::layers::Setting;
use super::table::{Parameter, Parameters};
use super::values::Values;
use crate::crossplane::{Scope, Value};
use crate::problem::{Field, Problem, Problems, Reason};

use layout::{ADMIN, DEFAULTS, LIMITS, NAMESPACES, PRICES, for_each_section, has_only};

pub use layout::{NAME, namespaces};
pub use limits::{Breach, Limit, Limits, while_unreadable};
pub use prices::Prices;

/// Crossplane serves this version from v1.18, and v2 serves no other.
pub const KIND: (&str, &str) = ("apiextensions.crossplane.io/v1beta1", "EnvironmentConfig");

/// Only a box's own step reads these, so neither a set nor a command needs to know a box's defaults.
/// `size`, `zone` and `providerConfigName` cannot be among them: the XRD fills those in on every XR.
pub const MAY_HAVE_A_DEFAULT: [Parameter; 5] = [
    Parameter::AmiId,
    Parameter::DiskGiB,
    Parameter::EncryptDisk,
    Parameter::Tags,
    Parameter::AllowedCidrs,
];

/// As it is for one namespace, or for the cluster-scoped API. The default is that of a cluster with none.
#[derive(Debug, Default)]
pub struct Policy<'a> {
    pub state: State,
    pub limits: Limits<'a>,
    /// The cluster's, and then the namespace's.
    defaults: [Value<'a>; 2],
}

#[derive(Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Sound,
    /// Crossplane has not answered yet. It throws the response away, and calls again.
    Asked,
    /// Each field is a path in the EnvironmentConfig.
    Unreadable(Vec<Problem>),
}

impl<'a> Policy<'a> {
    pub fn asked() -> Self {
        Self {
            state: State::Asked,
            limits: Limits::unknown(),
            ..Self::default()
        }
    }

    /// Another namespace's section and the prices are not read, so a slip there refuses nothing.
    pub fn read(object: Value<'a>, scope: Scope) -> Self {
        let problems = Problems::default();
        let data = Field::root("data", object.get("data"), &problems);
        let admin = data.optional(ADMIN, |it| it.text()).unwrap_or_default();
        let mut limits = Limits::default();
        let mut defaults = <[Value; 2]>::default();
        let mut slots = defaults.iter_mut();
        let mut is_laid_out = true;
        let found = for_each_section(&data, scope, |section, namespace| {
            let known: &[&str] = match namespace {
                None => &[ADMIN, DEFAULTS, LIMITS, PRICES, NAMESPACES],
                Some(_) => &[DEFAULTS, LIMITS, PRICES],
            };
            is_laid_out &= has_only(section, known).is_ok();
            is_laid_out &= limits.add(&section.get(LIMITS), admin, namespace).is_ok();
            let given = section.get(DEFAULTS);
            if has_only(&given, &MAY_HAVE_A_DEFAULT.map(Parameter::name)).is_ok() {
                Parameters::read_defaults(&given);
            }
            slots.by_ref().take(1).for_each(|it| *it = given.value);
        });
        if !is_laid_out || found.is_err() {
            limits.doubt_the_absent();
        }
        let state = match problems.into_vec() {
            problems if problems.is_empty() => State::Sound,
            problems => State::Unreadable(problems),
        };
        Self {
            state,
            limits,
            defaults,
        }
    }

    /// What a new box takes, by parameter. A box that names no ranges gets those that the limit allows.
    pub fn defaults(&self) -> Map<String, serde_json::Value> {
        let mut all = Map::new();
        if self.state != State::Sound {
            return all;
        }
        for parameter in MAY_HAVE_A_DEFAULT {
            let [cluster, own] = self.defaults.map(|it| it.get(parameter.name()));
            let setting = match (own, parameter.definition().inherit) {
                (Value::Null, _) => Setting::Given(cluster),
                (_, Inherit::Merge) => Setting::Merged(cluster, own),
                _ => Setting::Given(own),
            };
            let value = match serde_json::to_value(setting).unwrap_or_default() {
                serde_json::Value::Null if parameter == Parameter::AllowedCidrs => {
                    self.limits.ranges().into()
                }
                value => value,
            };
            all.insert(parameter.name().into(), value);
        }
        all.retain(|_, it| !it.is_null() && it != "");
        all
    }

    /// Whether a new box need not give `parameter`, or that cannot be told.
    pub fn may_give(&self, parameter: Parameter) -> bool {
        let gives = |it: &Value| it.get(parameter.name()).filled().is_some();
        self.state != State::Sound || self.defaults.iter().any(gives)
    }

    /// Defaults that its own limits refuse, so that no box which takes one is built.
    pub fn defaults_beyond_limits(&self) -> Vec<Problem> {
        let problems = Problems::default();
        let [cluster, own] = self
            .defaults
            .map(|it| Parameters::read_defaults(&Field::root(DEFAULTS, it, &problems)));
        let breaches = self.limits.breaches(&own.over(&cluster), &BTreeSet::new());
        let refused = breaches
            .iter()
            .filter(|it| MAY_HAVE_A_DEFAULT.contains(&it.parameter));
        let problems = Problems::default();
        for breach in refused.filter(|_| self.state == State::Sound) {
            let field = format!("{DEFAULTS}.{}", breach.parameter.name());
            let rule = breach.rule().unwrap_or_default();
            problems.add(
                Reason::InvalidPolicy,
                field,
                format_args!("is refused: {rule}"),
            );
        }
        problems.into_vec()
    }

    /// Says what is wrong with it, as a problem of an XR.
    pub fn report(&self, problems: &Problems) {
        if let State::Unreadable(faults) = &self.state {
            for Problem { field, message, .. } in faults {
                let message = format_args!(
                    "the admin must correct the EnvironmentConfig {NAME}, whose {field} {message}"
                );
                problems.add(Reason::InvalidPolicy, "policy", message);
            }
        }
    }
}

impl<'a> Parameters<'a> {
    /// As a layer below a box's own values. Like a user's entry, it requires nothing and fills nothing in.
    pub(crate) fn read_defaults(field: &Field<'a, '_>) -> Self {
        Self::read_layer(
            &Values::pick(field.value, Place::User, Scope::Cluster),
            field,
        )
    }
}
