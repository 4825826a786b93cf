//! All that a decision about one generation is made from.

use std::collections::BTreeMap;

use crate::crossplane::Value;
use crate::parameters::{Parameters, user_data};
use crate::problem::conditions::ACTIVE;
use crate::problem::{Field, Invalid, Parsed, Problems};
use crate::step::Call;
use crate::upbox::lookup::{Network, Secret};
use crate::upbox::observe::Generation;
use crate::xr::Phase;

#[derive(Clone, Copy)]
pub struct Context<'a, 'c> {
    pub call: &'c Call<'a>,
    pub spec: &'a Parameters<'a>,
    pub observed: &'c Generation<'a>,
    pub network: Network<'a>,
    pub user_data: &'c UserData,
    pub problems: &'c Problems,
}

impl Context<'_, '_> {
    /// From the `Active` condition, which a box has under any XRD.
    pub fn last_phase(&self) -> Option<Phase> {
        let [active] = self.call.conditions.pick([ACTIVE]);
        Phase::named(active.reason())
    }
}

/// The user data that the spec asks for.
#[derive(Debug, PartialEq, Eq)]
pub enum UserData {
    Known(Option<String>),
    WaitsForSecret,
    Invalid,
}

impl UserData {
    pub fn of(spec: &Parameters, secret: &Secret, problems: &Problems) -> Self {
        let field = Field::root("spec.parameters", Value::Null, problems);
        let script = |from_secret| user_data::of(&[spec], from_secret, &field);
        let none = BTreeMap::new();
        let wanted = match secret {
            Secret::Found(variables) => script(variables).map(Self::Known),
            Secret::Asked | Secret::Unusable => spec
                .env_secret_ref
                .and(script(&none))
                .map(|_| Self::WaitsForSecret),
        };
        wanted.unwrap_or(Self::Invalid)
    }
}

/// The value of a parameter that is required or has a default, and so is never absent.
pub fn given<T>(parameter: Parsed<Option<T>>) -> Parsed<T> {
    parameter?.ok_or(Invalid)
}
