//! The decide stage. Two rules live here and nowhere else:
//!
//! - An observed resource leaves the plan only when the spec asks for that. While the box has an
//!   instance, an invalid value changes nothing and keeps nothing from stopping it. Without one, the
//!   answer is Fatal, which touches nothing.
//! - What AWS cannot change in place keeps its observed value, and the edit is reported.

mod address;
mod context;
mod disk;
mod generation;
mod hold;
mod identity;
mod inbound;
mod keep;
mod key_pair;
mod loss;
mod machine;
mod record;
mod rules;
mod switch;
mod user_data;
mod wanted_boot;

use super::life::{AddressChange, Awaited, Power, Situation, Timing, Want};
use super::lookup::{Lookups, Network, Route53};
use super::observe::{Generation, Observed};
use super::plan::{
    Decision, PlannedGeneration, PlannedLasting, Retirement, RetirementCause, Summary,
};
use super::policy::Admission;
use crate::problem::{Invalid, Parsed, Problems, Reason, Remedy};
use crate::spec::{Parameter, Parameters};
use crate::status::{BoxView, Phase};
use crate::step::Call;
use context::Context;
use inbound::Inbound;
use wanted_boot::WantedBoot;

/// `last` is the box as the last reconcile left it.
pub fn decide<'a>(
    call: &Call<'a>,
    spec: &'a Parameters<'a>,
    last: &BoxView<'a>,
    observed: &Observed<'a>,
    lookups: &Lookups<'a>,
    admission: &Admission,
    problems: &Problems,
) -> Decision<'a> {
    let count = spec.reset_count.unwrap_or_default();
    let first = Generation::new(count.unwrap_or_default());
    let present = observed.present(count).unwrap_or(&first);
    let inbound = Inbound::of(spec, observed, present, problems);
    let (has_instance, cause) = (observed.has_instance(), RetirementCause::UserLeft);
    let cx = &Context {
        call,
        spec,
        timing: Timing::of(
            spec,
            last,
            admission.allowed_expiry,
            present,
            has_instance,
            call.now,
        ),
        inbound: inbound.as_ref().map_err(|_| Invalid),
        wanted_boot: &WantedBoot::of(call, spec, &lookups.secrets, problems),
        guard: keep::guard(spec, observed),
        observed: present,
        has_instance,
        network: lookups.network,
        elastic_ip: observed.lasting.address.as_ref(),
        retirement: (last.retired_by_set()).map(|delete_at| Retirement { cause, delete_at }),
        last_phase: Some(last.phase),
        last_instance_id: loss::last_instance_id(last, observed, present),
        problems,
    };

    // The set deletes a box whose user has left, so it must hear of this before the time comes.
    if cx.retirement.is_some() {
        keep::report_if_missing(cx, present);
    }
    let is_new = observed.is_empty();
    let has_secret = lookups.secrets.are_found();
    let is_valid = spec.are_valid() && !matches!(cx.wanted_boot, WantedBoot::Invalid);
    let has_nothing_to_lose = !observed.all().any(Generation::is_begun);
    match (compose(cx, observed, lookups.route53), lookups.network) {
        _ if admission.withholds_instance => Decision::Wait(without_plan(cx)),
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
    let mut retired = replaced(cx, observed, present.generation)?;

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
    let lasting = PlannedLasting {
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
fn reset<'a>(cx: &Context<'a, '_>) -> Option<PlannedGeneration<'a>> {
    if cx.retirement.is_some() {
        return None;
    }
    let (count, present) = (cx.spec.reset_count.ok()??, cx.observed.number);
    if count < present {
        let remedy = Remedy::RestoreCount(present).worded_for(cx.call.audience());
        cx.report(Reason::ResetRequired, Parameter::ResetCount, remedy);
    }
    if count <= present {
        return None;
    }
    let is_possible = cx.spec.are_valid()
        && cx.wanted_boot.can_build(cx.problems)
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
        cx.report(Reason::EditPostponed, Parameter::ResetCount, message);
    }
    plan
}

/// Plans each generation but the `present` one that has a disk and whose time has not come.
fn replaced<'a>(
    cx: &Context<'a, '_>,
    observed: &Observed<'a>,
    present: u32,
) -> Parsed<Vec<PlannedGeneration<'a>>> {
    let others = observed.all().filter(|it| it.number != present);
    let plans = others.filter_map(|observed| {
        Some(generation::plan(&Context {
            observed,
            retirement: Some(keep::retire(cx, observed, RetirementCause::Replaced)?),
            last_phase: Some(Phase::Retired),
            last_instance_id: None,
            ..*cx
        }))
    });
    plans.collect()
}

/// Nothing is asked of the instance now, so this says what it is doing and promises nothing.
fn without_plan<'a>(cx: &Context<'a, '_>) -> Summary<'a> {
    let power = Power::of(cx.observed, cx.last_phase);
    let has_expired = matches!(cx.want(), Ok(Want::Expire | Want::Delete));
    let (want, awaited) = match power {
        Power::Absent if has_expired && cx.observed.is_begun() => (Want::Expire, None),
        Power::Absent => (Want::Run, Some(cx.wanted_boot.awaited())),
        Power::Stopped => (Want::Stop, Some(Awaited::Fix)),
        _ => (Want::Run, None),
    };
    let instance = cx.observed.instance.as_ref();
    let published = cx.call.xr().get("status").get("publicIp").text();
    let has_moved = instance.is_some_and(|it| it.in_aws.public_ip != published);
    let address = has_moved.then_some(AddressChange::Unpublished);
    generation::summary(
        cx,
        Situation {
            want,
            power,
            awaited,
            address,
        },
    )
}
