//! What is observed of one generation's instance.

use crate::aws::Existence;
use crate::aws::ec2::{PublicIpFlag, State};
use crate::status::Phase;
use crate::upbox::observe::{Generation, ObservedInstance};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Power {
    /// There is no Instance.
    Absent,
    /// There is an Instance, but the provider has not begun to create it, or AWS refuses to.
    Requested,
    /// It is being created or started, or has no address yet.
    Starting,
    Running,
    /// The provider is to change its type. It stops the instance for that, and always starts it after.
    Resizing,
    /// It runs with its old type, as the provider's update fails.
    NotResized,
    Stopping,
    Stopped,
    /// Stopped by someone else, and the function has never stopped it.
    PoweredOff,
    /// Stopped for a change of type that AWS then refused.
    StoppedByFailedResize,
    /// EC2 says that someone else has terminated it. The provider launches another as soon as it notices.
    Gone,
    /// The provider finds no instance, and tries to launch another. Its credentials may only be
    /// for the wrong account, so the disk may still be there.
    Missing,
}

impl Power {
    /// `phase` is the one that the box last reported.
    pub fn of(generation: &Generation, phase: Option<Phase>) -> Self {
        let Some(instance) = &generation.instance else {
            return Self::Absent;
        };
        match instance.resource.existence {
            Existence::Requested => return Self::Requested,
            Existence::Creating => return Self::Starting,
            Existence::Made => {}
        }
        let by_state = generation.own_state().and_then(|it| it.state);
        let has_failed = instance.resource.failure.is_some();
        match Self::read(instance, by_state, phase) {
            power @ (Self::Gone | Self::Missing) => power,
            power if !instance.awaits_resize() => power,
            _ if !has_failed => Self::Resizing,
            Self::Running => Self::NotResized,
            Self::Starting if instance.in_aws.state != Some(State::Stopped) => Self::Starting,
            _ => Self::StoppedByFailedResize,
        }
    }

    /// The Instance and its InstanceState each read EC2 at times of their own, so they can disagree.
    fn read(instance: &ObservedInstance, by_state: Option<State>, phase: Option<Phase>) -> Self {
        use State::*;

        // A ready Instance turns unready only when the provider creates or deletes it.
        let is_made_again =
            instance.resource.id.is_some() && instance.resource.ready == Some(false);
        let has_address = instance.resource.is_ready() && instance.in_aws.public_ip.is_some();
        // When the InstanceState says stopped and the Instance running, which has read last? Just
        // after a stop, the InstanceState. Otherwise a resize has started the instance since.
        let was_off = phase.is_some_and(|it| it == Phase::Stopped || it.is_over());
        let was_just_stopped = was_off || instance.power_annotation != Some(Stopped);

        match (instance.in_aws.state, by_state) {
            (Some(ShuttingDown | Terminated), _) | (_, Some(ShuttingDown | Terminated)) => {
                Self::Gone
            }
            (Some(Running | Stopping | Stopped), _) if is_made_again => Self::Missing,
            (Some(Stopped), None) if instance.public_ip_flag == PublicIpFlag::ForProvider => {
                Self::PoweredOff
            }
            (Some(Stopped), None) | (Some(Stopped) | None, Some(Stopped)) => Self::Stopped,
            (Some(Running | Stopping), Some(Stopped)) if was_just_stopped => Self::Stopped,
            (Some(Stopping), _) | (_, Some(Stopping | Stopped)) => Self::Stopping,
            (Some(Running) | None, Some(Running) | None) if has_address => Self::Running,
            (Some(Pending | Running | Stopped) | None, _) => Self::Starting,
        }
    }
}
