//! `InstanceState`, which keeps an instance running or stopped. Deleting it changes nothing in AWS.

use serde::Serialize;

use super::ForProvider;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InstanceState<'a> {
    pub instance_id: &'a str,
    pub region: &'a str,
    pub state: &'static str,
}

/// An instance's state, as EC2 names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Pending,
    Running,
    Stopping,
    Stopped,
    ShuttingDown,
    Terminated,
}

impl State {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Stopping => "stopping",
            Self::Stopped => "stopped",
            Self::ShuttingDown => "shutting-down",
            Self::Terminated => "terminated",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        use State::*;
        let all = [
            Running,
            Stopped,
            Pending,
            Stopping,
            ShuttingDown,
            Terminated,
        ];
        all.into_iter().find(|it| it.name() == name)
    }

    /// Whether EC2 leaves this state by itself.
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Pending | Self::Stopping | Self::ShuttingDown)
    }
}

impl ForProvider for InstanceState<'_> {
    const KIND: &'static str = "InstanceState";
}
