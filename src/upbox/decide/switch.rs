//! How an instance is stopped and started: the public IP flag first, and then an InstanceState.

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};

use super::context::Context;
use crate::ec2::State;
use crate::step::WAITING_TTL;
use crate::upbox::life::{Compose, Power};
use crate::upbox::observe::{self, Generation, PublicIpFlag};
use crate::upbox::plan::InstanceState;

pub struct Switch<'a> {
    pub public_ip_only_at_creation: bool,
    pub states: Vec<InstanceState<'a>>,
    pub recheck: Option<Timestamp>,
}

impl<'a> Switch<'a> {
    pub fn of(
        cx: &Context<'a, '_>,
        compose: Compose,
        power: Power,
        machine_type: Option<&str>,
    ) -> Self {
        let observed = cx.observed;
        let instance = observed.instance.as_ref();
        // A resize that AWS refuses leaves the instance stopped, so it needs the flag moved too.
        let is_resized = instance.is_some_and(|it| it.is_resized_by(machine_type));
        let is_stale = matches!(
            power,
            Power::Starting | Power::Stopping | Power::Stopped | Power::Gone
        ) && has_stale_reading(observed);
        Self {
            public_ip_only_at_creation: compose != Compose::Instance
                || is_resized
                || instance.is_some_and(|it| it.public_ip_flag != PublicIpFlag::ForProvider)
                || !observed.states.is_empty(),
            states: states(observed, compose, is_resized),
            recheck: is_stale.then(|| start_of_interval(cx.call.now)),
        }
    }
}

fn states<'a>(
    observed: &Generation<'a>,
    compose: Compose,
    is_resized: bool,
) -> Vec<InstanceState<'a>> {
    let state = match compose {
        Compose::Nothing => return Vec::new(),
        Compose::Instance | Compose::On => State::Running,
        Compose::Off => State::Stopped,
    };
    let planned = |instance_id, seen: Option<&observe::InstanceState>| InstanceState {
        instance_id,
        state,
        is_failing: seen.is_some_and(|it| it.resource.failure.is_some()),
        ready: seen.is_some_and(|it| it.resource.is_ready()),
    };
    let Some((instance, id)) = observed
        .instance
        .as_ref()
        .and_then(|it| Some((it, it.id()?)))
    else {
        // Until the instance's id is known, any of them may be its own.
        return observed
            .states
            .iter()
            .map(|it| planned(it.instance_id, Some(it)))
            .collect();
    };
    // A new one would start the instance between a resize's stop and its change, which then fails.
    let would_disturb = compose == Compose::Instance && is_resized;
    let may_add = instance.public_ip_flag == PublicIpFlag::InitProvider && !would_disturb;
    // Any other InstanceState is for an instance that is gone.
    let own = observed.own_state();
    Vec::from_iter((own.is_some() || may_add).then(|| planned(id, own)))
}

/// Whether the provider last saw the instance in passing, or its two resources disagree. Left
/// alone, it would read again only at its next poll, which is up to ten minutes away.
fn has_stale_reading(observed: &Generation) -> bool {
    // The provider retries a failed resource by itself.
    let Some(instance) = observed
        .instance
        .as_ref()
        .filter(|it| it.resource.failure.is_none())
    else {
        return false;
    };
    let readings = (
        instance.in_aws.state,
        observed.own_state().and_then(|it| it.state),
    );
    match readings {
        // The power annotation is about to change, which has the same effect.
        (_, Some(by_state)) if instance.power_annotation != Some(by_state.name()) => false,
        (Some(by_instance), Some(by_state)) if by_instance != by_state => true,
        (by_instance, by_state) => by_instance.or(by_state).is_some_and(State::is_passing),
    }
}

/// The same for all calls within one waiting TTL, so that the write does not cause another.
fn start_of_interval(now: Timestamp) -> Timestamp {
    let interval = TimestampRound::new()
        .smallest(Unit::Second)
        .mode(RoundMode::Floor);
    now.round(interval.increment(WAITING_TTL.as_secs().cast_signed()))
        .unwrap_or(now)
}
