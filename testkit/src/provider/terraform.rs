//! What upjet asks of the Terraform AWS provider.
//!
//! A state or a configuration is an object with the CRDs' field names, and each block as an object.

use serde_json::Value;

use super::managed::Kind;

/// The major version of provider-upjet-aws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    V1,
    V2,
}

impl Version {
    /// The release whose CRDs the tests use.
    pub fn tag(self) -> &'static str {
        match self {
            Self::V1 => "v1.21.1",
            Self::V2 => "v2.6.0",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    UpToDate,
    InPlace,
    /// With Terraform's name for the argument that cannot change.
    Replace(String),
}

pub trait Terraform {
    /// `None` when the resource is gone.
    fn read(&mut self, kind: Kind, state: &Value) -> Result<Option<Value>, String>;

    fn plan(&mut self, kind: Kind, state: &Value, config: &Value) -> Result<Plan, String>;

    /// The first half of an update or a deletion, so that other readers can meet it under way.
    fn begin(&mut self, _kind: Kind, _state: &Value, _config: Option<&Value>) {}

    /// Creates the resource if it has no state, and otherwise updates it. Returns the new state.
    fn apply(&mut self, kind: Kind, state: Option<&Value>, config: &Value)
    -> Result<Value, String>;

    fn destroy(&mut self, kind: Kind, state: &Value) -> Result<(), String>;

    /// The fields of `state` that a configuration may also have.
    fn arguments(&self, kind: Kind, state: &Value) -> Value;
}
