//! The table. It has the last word on what is composed, the phase and readiness: the rest of `decide`
//! only describes a [`Situation`]. `docs/architecture.md` shows it, and a test compares the two.

use super::power::Power;
use super::want::Want;
use crate::aws::ec2::State;
use crate::status::Phase;

#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub want: Want,
    pub power: Power,
    pub awaited: Option<Awaited>,
    pub address: Option<AddressChange>,
}

/// What keeps a box from being as its spec asks, beside its power.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// A problem keeps an Instance from being built.
    Buildable,
    /// So does the lack of the seed that its class is making.
    Seed,
    /// An Instance that AWS never made is deleted for a reconcile, to be built in another subnet.
    Rebuild,
    /// A problem keeps the instance from being started.
    Fix,
    /// This response resizes the instance, or a reset has to wait.
    Edit,
}

/// Why a running instance cannot be reached at the address that its status would give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressChange {
    Attaching,
    Released,
    /// A Fatal keeps its new address out of the status.
    Unpublished,
}

/// What is composed beside the key pair, the group and its rules, which cost nothing and always stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compose {
    /// No Instance. One that exists is terminated.
    Nothing,
    /// The Instance. One that is managed, as the function has stopped or started it before, is kept running.
    InstanceOnly,
    /// The Instance, and an InstanceState.
    KeepRunning,
    KeepStopped,
    /// The Instance, which does not become managed for this.
    KeepStoppedIfManaged,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub compose: Compose,
    pub phase: Phase,
    /// Whether the instance is as the spec asks.
    pub ready: bool,
    /// Of the `Active` condition.
    pub message: &'static str,
}

impl Compose {
    /// What an InstanceState is to ask for, if there is to be one.
    pub fn state(self, is_managed: bool) -> Option<State> {
        match (self, is_managed) {
            (Self::KeepRunning, _) | (Self::InstanceOnly, true) => Some(State::Running),
            (Self::KeepStopped, _) | (Self::KeepStoppedIfManaged, true) => Some(State::Stopped),
            _ => None,
        }
    }
}

impl Situation {
    pub fn new(want: Want, power: Power) -> Self {
        Self {
            want,
            power,
            awaited: None,
            address: None,
        }
    }

    #[rustfmt::skip]
    pub fn row(self) -> Row {
        use {AddressChange::*, Awaited::*};

        let row = by_power(self.want, self.power);
        let (compose, phase, message) = match (self.awaited, self.address, row.phase) {
            (Some(Buildable), ..)                  => (Compose::Nothing, Phase::Waiting,  NO_INSTANCE),
            (Some(Seed), ..)                       => (Compose::Nothing, Phase::Waiting,  NO_SEED),
            (Some(Rebuild), ..)                    => (Compose::Nothing, Phase::Creating, STARTING),
            (_, Some(Attaching),   Phase::Running) => (row.compose,      Phase::Creating, ATTACHING),
            (_, Some(Released),    Phase::Running) => (row.compose,      Phase::Creating, RELEASED),
            (_, Some(Unpublished), Phase::Running) => (row.compose,      Phase::Creating, UNPUBLISHED),
            (Some(Fix), _,         Phase::Stopped) => (row.compose,      row.phase,       NOT_STARTED),
            (Some(Edit), ..)                       => (row.compose,      row.phase,       row.message),
            (Some(Fix) | None, ..)                 => return row,
        };
        Row { compose, phase, ready: false, message }
    }
}

#[rustfmt::skip]
fn by_power(want: Want, power: Power) -> Row {
    use {Compose::*, Power::*, Want::*};

    let (compose, phase, ready, message) = match (want, power) {
        (Run | Start,           Absent | Requested | Starting) => (InstanceOnly,         Phase::Creating, false, STARTING),
        (Run | Start,           Running)                       => (InstanceOnly,         Phase::Running,  true,  ""),
        (Run | Start,           Resizing)                      => (InstanceOnly,         Phase::Creating, false, RESIZING),
        (Run | Start,           NotResized)                    => (InstanceOnly,         Phase::Running,  false, NOT_RESIZED),
        (Run | Start,           Stopping)                      => (InstanceOnly,         Phase::Stopping, false, STOPPING),
        (Run | Start,           Stopped)                       => (KeepRunning,          Phase::Stopped,  false, WAKING),
        (Run,                   PoweredOff)                    => (InstanceOnly,         Phase::Stopped,  false, POWERED_OFF),
        (Start,                 PoweredOff)                    => (KeepRunning,          Phase::Stopped,  false, WAKING),
        (Run | Start,           Gone)                          => (InstanceOnly,         Phase::Creating, false, GONE),
        (Run | Start,           Missing)                       => (InstanceOnly,         Phase::Creating, false, MISSING),
        // If it were started, each of the provider's attempts would stop it again.
        (Run | Start,           StoppedByFailedResize)         => (KeepStoppedIfManaged, Phase::Stopped,  false, FAILED_RESIZE),

        (SetUp,                 Running)                       => (InstanceOnly,         Phase::Running,  false, SETTING_UP),
        (SetUp,                 _)                             => (InstanceOnly,         Phase::Creating, false, STARTING),

        // Deleting the Instance of one that the provider cannot find would leave its disk in AWS for good.
        (_,                     Missing)                       => (KeepStopped,          Phase::Stopping, false, MISSING),
        (Delete,                _)                             => (Nothing,              Phase::Expired,  true,  EXPIRED),
        // There is no disk to keep, and an instance is not built only to be stopped.
        (Expire,                Absent | Requested | Gone)     => (Nothing,              Phase::Expired,  true,  EXPIRED),
        (Retire,                Absent | Requested)            => (Nothing,              Phase::Retired,  true,  RETIRED),

        (Stop | Sleep,          Absent | Requested)            => (KeepStopped,          Phase::Creating, false, STARTING),
        (Stop | Sleep | Retire, Gone)                          => (KeepStopped,          Phase::Creating, false, GONE),
        (Stop,                  Stopped | PoweredOff)          => (KeepStopped,          Phase::Stopped,  true,  STOPPED),
        (Sleep,                 Stopped | PoweredOff)          => (KeepStopped,          Phase::Stopped,  true,  ASLEEP),
        (Expire,                Stopped | PoweredOff)          => (KeepStopped,          Phase::Expired,  true,  EXPIRED),
        (Retire,                Stopped | PoweredOff)          => (KeepStopped,          Phase::Retired,  true,  RETIRED),
        (Stop,                  StoppedByFailedResize)         => (KeepStopped,          Phase::Stopped,  false, STOPPED),
        (Sleep,                 StoppedByFailedResize)         => (KeepStopped,          Phase::Stopped,  false, FAILED_RESIZE),
        (Expire,                StoppedByFailedResize)         => (KeepStopped,          Phase::Expired,  false, EXPIRED),
        (Retire,                StoppedByFailedResize)         => (KeepStopped,          Phase::Retired,  true,  RETIRED),
        (Stop | Sleep | Expire, Resizing)                      => (KeepStopped,          Phase::Stopping, false, RESIZING),
        (_,                     Starting | Running | Resizing) => (KeepStopped,          Phase::Stopping, false, STOPPING),
        (_,                     NotResized | Stopping)         => (KeepStopped,          Phase::Stopping, false, STOPPING),
    };
    Row { compose, phase, ready, message }
}

const NO_INSTANCE: &str = "the box has no instance yet; the other conditions say why";
const NO_SEED: &str =
    "the box has no instance yet, as it waits for its class to make the seed's Secret";
const ATTACHING: &str = "the instance is getting its stable address";
const RELEASED: &str = "the instance has lost its stable address, and is getting another";
const UNPUBLISHED: &str =
    "the instance has a new address; fix the other problems to have it in the status";
const NOT_STARTED: &str =
    "the instance is stopped, and its disk is kept; fix the other problems to change that";
const STARTING: &str = "the instance is starting";
const SETTING_UP: &str = "the box is new, and is stopped once its first boot has had 15 minutes";
const RESIZING: &str = "the instance is restarting with its new size";
const NOT_RESIZED: &str = "the instance runs with its old size; the other conditions say why";
const MISSING: &str = "the provider cannot find the instance, and tries to build another; if that fails, the other conditions say why";
const STOPPING: &str = "the instance is stopping";
const STOPPED: &str =
    "the instance is stopped, and its disk is kept; set running to true to start it";
const ASLEEP: &str = "the instance is stopped by its schedule, and its disk is kept; set keepOnUntil to start it now";
const WAKING: &str = "the instance is stopped, and is being started";
const POWERED_OFF: &str = "the instance was stopped outside Crossplane, and its disk is kept; set running to true to start it";
const FAILED_RESIZE: &str = "the instance was stopped for a new size that AWS refuses, and its disk is kept; undo that edit to start it";
const GONE: &str = "the instance was terminated outside Crossplane, and the provider is building one with a new disk";
const EXPIRED: &str = "the box has expired; move expiresAt to bring it back";
const RETIRED: &str = "the box is retired; the Retired condition says how to bring it back";

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_pair_does_what_the_architecture_page_says() {
        let page = std::fs::read_to_string("docs/architecture.md").unwrap();
        for &power in Power::VARIANTS {
            let cells = Want::VARIANTS.iter().map(|&want| {
                let row = by_power(want, power);
                let mark = if row.ready { "**" } else { "" };
                format!("{:?}, {mark}{}{mark}", row.compose, row.phase)
            });
            let line = format!("| `{power:?}` | {} |\n", Vec::from_iter(cells).join(" | "));
            assert!(page.contains(&line), "the page lacks {line}");
        }
    }
}
