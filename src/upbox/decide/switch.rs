//! How an instance is stopped and started: the public IP flag first, and then an InstanceState.

use jiff::{SignedDuration, Timestamp};

use super::context::Context;
use super::machine;
use crate::aws::ec2::{PublicIpFlag, State};
use crate::problem::{Reason, redact};
use crate::spec::Parameter;
use crate::upbox::life::Compose;
use crate::upbox::life::Power::{self, Gone, Missing, Starting, Stopped, Stopping};
use crate::upbox::observe::{Generation, ObservedInstance, ObservedInstanceState};
use crate::upbox::plan::{PlannedInstanceState, PublicIp};

/// Longer than the provider waits for a stop. It writes no status meanwhile, so a resize that is
/// undone at once looks finished while it can still leave the instance stopped.
const RESIZE_GRACE: SignedDuration = SignedDuration::from_mins(20);
const RESIZE_PRECISION_SECONDS: u64 = 300;

/// A claim and its release take two reconciles, which come well within this.
const CLAIM_GRACE: SignedDuration = SignedDuration::from_mins(2);

pub struct Switch<'a> {
    pub public_ip: PublicIp,
    pub states: Vec<PlannedInstanceState<'a>>,
    pub recheck: Option<Timestamp>,
    /// When the grace of a claim or a resize ends.
    pub waits_until: Option<Timestamp>,
}

impl<'a> Switch<'a> {
    pub fn of(cx: &Context<'a, '_>, compose: Compose, power: Power) -> Self {
        let observed = cx.observed;
        let has_moved_flag = |it: &ObservedInstance| {
            it.public_ip_flag != PublicIpFlag::ForProvider && it.resized_at.is_none()
        };
        // Once the function stops or starts an instance, it manages it until the next reset.
        let is_managed =
            !observed.states.is_empty() || observed.instance.iter().any(has_moved_flag);
        let state = compose.state(is_managed);
        let public_ip = match (state, observed.begun_instance()) {
            (Some(_), Some(it)) if it.public_ip_flag == PublicIpFlag::Both => reclaim(cx, it),
            (Some(_), _) => PublicIp::AtCreation,
            (None, Some(it)) => {
                resized_at(cx, it, power).map_or(PublicIp::Always, PublicIp::DuringResize)
            }
            (None, None) => PublicIp::Always,
        };
        let is_unsettled = matches!(power, Starting | Stopping | Stopped | Gone | Missing);
        let waits_until = match public_ip {
            PublicIp::Claim(since) | PublicIp::Release(since) => {
                since.checked_add(CLAIM_GRACE).ok()
            }
            PublicIp::DuringResize(since) => since.checked_add(RESIZE_GRACE).ok(),
            PublicIp::Always | PublicIp::AtCreation => None,
        };
        Self {
            public_ip,
            waits_until,
            states: state.map_or_else(Vec::new, |it| states(observed, it)),
            recheck: (is_unsettled && has_stale_reading(observed)).then(|| cx.recheck()),
        }
    }
}

/// Removes a flag that has stayed in `forProvider` although the last response left it out.
fn reclaim(cx: &Context, instance: &ObservedInstance) -> PublicIp {
    let Some(claimed_at) = instance.claimed_at else {
        return PublicIp::Claim(cx.now_rounded_down(1));
    };
    if cx.call.now.duration_since(claimed_at) >= CLAIM_GRACE {
        let message = format_args!(
            "the box cannot be stopped while someone else sets spec.forProvider.associatePublicIpAddress on the \
             Instance {}; remove it there with `kubectl edit`, and from any later step",
            redact::name(instance.resource.object_name.unwrap_or_default())
        );
        cx.report(Reason::EditPostponed, Parameter::Running, message);
    }
    PublicIp::Release(claimed_at)
}

/// A resize that AWS refuses leaves the instance stopped, so the flag moves for a resize too. It
/// moves back after one that has worked, which leaves the box as upstream would have it.
fn resized_at(cx: &Context, instance: &ObservedInstance, power: Power) -> Option<Timestamp> {
    let now = cx.call.now;
    if (instance.awaits_resize() && instance.resized_at.is_none())
        || machine::changes_type(cx, instance)
    {
        return Some(cx.now_rounded_down(RESIZE_PRECISION_SECONDS));
    }
    instance
        .resized_at
        .filter(|&since| power != Power::Running || now.duration_since(since) < RESIZE_GRACE)
}

fn states<'a>(observed: &Generation<'a>, state: State) -> Vec<PlannedInstanceState<'a>> {
    let planned = |instance_id, seen: Option<&ObservedInstanceState>| PlannedInstanceState {
        instance_id,
        state,
        is_failing: seen.is_some_and(|it| it.resource.failure.is_some()),
        // Until the provider has the new state, it may still act on the old one.
        ready: seen.is_some_and(|it| it.resource.is_ready() && it.asked == Some(state)),
    };
    let instance = observed.instance.as_ref();
    let Some((instance, id)) = instance.and_then(|it| Some((it, it.id()?))) else {
        // Until the instance's id is known, any of them may be its own.
        let states = observed.states.iter();
        return states.map(|it| planned(it.instance_id, Some(it))).collect();
    };
    // Stopping it any sooner would leave the provider wanting to replace it.
    let may_add = instance.public_ip_flag == PublicIpFlag::InitProvider;
    // Any other InstanceState is for an instance that is gone.
    let own = observed.own_state();
    Vec::from_iter((own.is_some() || may_add).then(|| planned(id, own)))
}

/// Whether the provider last saw the instance in passing, or its two resources disagree. Left
/// alone, it would read again only at its next poll, which is up to ten minutes away.
fn has_stale_reading(observed: &Generation) -> bool {
    // The provider retries a failed resource by itself.
    let instance = observed.instance.as_ref();
    let Some(instance) = instance.filter(|it| it.resource.failure.is_none()) else {
        return false;
    };
    let by_state = observed.own_state().and_then(|it| it.state);
    match (instance.in_aws.state, by_state) {
        // The power annotation is about to change, which has the same effect.
        (_, Some(by_state)) if instance.power_annotation != Some(by_state) => false,
        (Some(by_instance), Some(by_state)) if by_instance != by_state => true,
        (by_instance, by_state) => by_instance.or(by_state).is_some_and(State::is_passing),
    }
}
