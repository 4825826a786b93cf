//! `InstanceState`, which keeps an instance running or stopped. Deleting it changes nothing in AWS.

use serde::Serialize;
use strum::{Display, EnumString, IntoStaticStr};

use crate::crossplane::Value;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InstanceState<'a> {
    pub instance_id: &'a str,
    pub region: &'a str,
    pub state: &'static str,
}

/// An instance's state, as EC2 names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    Pending,
    Running,
    Stopping,
    Stopped,
    ShuttingDown,
    Terminated,
}

impl State {
    pub fn read(value: Value) -> Option<Self> {
        value.text()?.parse().ok()
    }

    /// Whether EC2 leaves this state by itself.
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Pending | Self::Stopping | Self::ShuttingDown)
    }
}
