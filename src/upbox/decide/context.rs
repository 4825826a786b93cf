//! All that a decision about one generation is made from.

use std::collections::BTreeMap;

use crate::crossplane::Value;
use crate::parameters::{Parameters, user_data};
use crate::problem::{Field, Invalid, Parsed, Problems};
use crate::retirement::Guard;
use crate::step::Call;
use crate::upbox::lookup::{Network, Secret};
use crate::upbox::observe::Generation;
use crate::upbox::plan::Retirement;
use crate::xr::Phase;

#[derive(Clone, Copy)]
pub struct Context<'a, 'c> {
    pub call: &'c Call<'a>,
    pub spec: &'a Parameters<'a>,
    pub observed: &'c Generation<'a>,
    pub network: Network<'a>,
    pub user_data: &'c UserData,
    pub problems: &'c Problems,
    pub guard: Guard,
    /// Set when the generation is kept only until its time. It then follows no edit of its machine.
    pub retirement: Option<Retirement<'a>>,
    pub last_phase: Option<Phase>,
    /// The instance that the box last reported for this generation.
    pub last_instance_id: Option<&'a str>,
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
