//! The decide stage. Two rules live here and nowhere else:
//!
//! - An observed resource leaves the plan only when the spec asks for that. If a whole plan
//!   cannot be made, the answer is Fatal, which touches nothing.
//! - What AWS cannot change in place keeps its observed value, and the edit is reported.

mod address;
mod context;
mod disk;
mod generation;
mod hold;
mod identity;
mod keep;
mod key_pair;
mod loss;
mod machine;
mod record;
mod rules;
mod switch;
mod user_data;

use super::life::{self, Power, Want};
use super::lookup::{Lookups, Network, Route53};
use super::observe::{Generation, Observed};
use super::plan::{Decision, Lasting, Plan, Summary};
use crate::parameters::{Parameter, Parameters};
use crate::problem::conditions::ACTIVE;
use crate::problem::{Invalid, Parsed, Problems, Reason, remedy};
use crate::step::Call;
use crate::xr::Phase;

use context::Context;
use user_data::UserData;

pub fn decide<'a>(
    call: &Call<'a>,
    spec: &'a Parameters<'a>,
    observed: &Observed<'a>,
    lookups: &Lookups<'a>,
    problems: &Problems,
) -> Decision<'a> {
    let count = spec.reset_count.ok().map(Option::unwrap_or_default);
    let first = Generation::new(count.unwrap_or_default());
    let present = observed.present(count).unwrap_or(&first);
    // The `Active` condition has the phase under any XRD.
    let [active] = call.conditions.pick([ACTIVE]);
    let kept_cidrs = rules::kept_cidrs(spec, observed, present, problems);
    let cx = &Context {
        call,
        spec,
        want: Want::of(spec, call.now),
        observed: present,
        network: lookups.network,
        user_data: &UserData::of(call, spec, &lookups.secrets, problems),
        problems,
        guard: keep::guard(spec, observed),
        kept_cidrs: kept_cidrs.as_ref().map(Option::as_ref).map_err(|_| Invalid),
        elastic_ip: observed.lasting.address.as_ref(),
        retirement: keep::after_user_left(call, spec),
        last_phase: Phase::named(active.reason()),
        last_instance_id: loss::last_instance_id(call, observed, present),
    };

    let is_new = observed.is_empty();
    let has_secret = lookups.secrets.are_found();
    let is_valid = spec.are_valid() && !matches!(cx.user_data, UserData::Invalid);
    let has_nothing_to_lose = !observed.all().any(Generation::is_begun);
    match (compose(cx, observed, lookups.route53), lookups.network) {
        (Ok(_), _) if is_new && !has_secret => Decision::Wait(without_plan(cx)),
        (Ok(decision), _) => decision,
        // After a Fatal, Crossplane would not call again with the VPC, and its problems would stay unsaid.
        (Err(Invalid), Network::Asked) if has_nothing_to_lose => Decision::Wait(without_plan(cx)),
        (Err(Invalid), Network::Missing) if is_new && is_valid => Decision::Wait(without_plan(cx)),
        (Err(Invalid), _) => Decision::Refuse(without_plan(cx)),
    }
}

fn compose<'a>(
    cx: &Context<'a, '_>,
    observed: &Observed<'a>,
    route53: Route53,
) -> Parsed<Decision<'a>> {
    let mut present = reset(cx).map_or_else(|| generation::plan(cx), Ok)?;
    let mut retired = keep::replaced(cx, observed, present.generation)?;

    // An older generation that was never retired goes only once all of the present one is composed.
    let goes_at_once = |it: &Generation| {
        it.number != cx.observed.number && it.delete_at().is_none() && cx.guard.longest().is_none()
    };
    if !present.is_complete() && observed.all().any(goes_at_once) {
        return Err(Invalid);
    }
    if !retired.is_empty() {
        for plan in retired.iter_mut().chain([&mut present]) {
            plan.has_generation_label = true;
        }
    }
    let lasting = Lasting {
        address: address::plan(cx, observed, &mut present),
        records: record::plan(cx, observed, &present, route53),
    };
    Ok(Decision::Compose {
        present: present.into(),
        retired,
        lasting,
    })
}

/// The next generation, if the spec asks for one and all of it can be composed.
fn reset<'a>(cx: &Context<'a, '_>) -> Option<Plan<'a>> {
    if cx.retirement.is_some() {
        return None;
    }
    let (count, present) = (
        cx.spec.reset_count.ok()?.unwrap_or_default(),
        cx.observed.number,
    );
    let report = |reason, message: &str| {
        cx.problems
            .add(reason, Parameter::ResetCount.path(), message)
    };
    if count < present {
        report(Reason::ResetRequired, &remedy::for_low_count(present));
    }
    if count <= present {
        return None;
    }
    let is_possible = cx.spec.are_valid()
        && cx.user_data.can_build(cx.problems)
        && matches!(cx.network, Network::Found { .. });
    let afresh = Context {
        observed: &Generation::new(count),
        ..*cx
    };
    let plan = is_possible
        .then(|| generation::plan(&afresh).ok())
        .flatten();
    if plan.is_none() && cx.network != Network::Asked {
        let message = "asks for a new box, which cannot be built yet, so the old one stays; \
                       fix the other problems";
        report(Reason::EditPostponed, message);
    }
    plan
}

/// Nothing is asked of the instance now, so this says what it is doing and promises nothing.
fn without_plan<'a>(cx: &Context<'a, '_>) -> Summary<'a> {
    let power = Power::of(cx.observed, cx.last_phase);
    let has_expired = matches!(cx.want, Ok(Want::Expire | Want::Delete));
    let row = match power {
        Power::Absent if has_expired && cx.observed.is_begun() => life::row(Want::Expire, power),
        Power::Absent => generation::waiting(cx),
        Power::Stopped => life::Row {
            message: "the instance is stopped, and its disk is kept; fix the other problems to change that",
            ..life::row(Want::Stop, power)
        },
        _ => life::row(Want::Run, power),
    };
    generation::summary(cx, row, power)
}
