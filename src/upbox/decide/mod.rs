//! The decide stage. Two rules live here and nowhere else:
//!
//! - An observed resource leaves the plan only when the spec asks for that. If a whole plan
//!   cannot be made, the answer is Fatal, which touches nothing.
//! - What AWS cannot change in place keeps its observed value, and the edit is reported.

mod context;
mod disk;
mod generation;
mod hold;
mod identity;
mod loss;
mod machine;
mod rules;
mod switch;

use super::life::{self, Power, Want};
use super::lookup::{Lookups, Network, Secret};
use super::observe::{Generation, Observed};
use super::plan::{Decision, Plan, Summary};
use crate::parameters::{Parameter, Parameters};
use crate::problem::{Invalid, Problems, Reason};
use crate::step::Call;

use context::{Context, UserData};

pub fn decide<'a>(
    call: &Call<'a>,
    spec: &'a Parameters<'a>,
    observed: &Observed<'a>,
    lookups: &Lookups<'a>,
    problems: &Problems,
) -> Decision<'a> {
    let first = Generation::new(spec.reset_count.unwrap_or_default().unwrap_or_default());
    let cx = &Context {
        call,
        spec,
        observed: observed.present().unwrap_or(&first),
        network: lookups.network,
        user_data: &UserData::of(spec, &lookups.secret, problems),
        problems,
    };
    if let Some(plan) = reset(cx) {
        return Decision::Compose(plan.into());
    }

    // An older generation goes only once all of the present one is composed.
    let plan = generation::plan(cx).and_then(|plan| {
        match observed.has_older_generation() && !plan.is_complete() {
            true => Err(Invalid),
            false => Ok(plan),
        }
    });
    let is_new = observed.present().is_none();
    let has_secret = matches!(lookups.secret, Secret::Found(_));
    let is_valid = spec.are_valid() && *cx.user_data != UserData::Invalid;
    match (plan, lookups.network) {
        (Ok(_), _) if is_new && !has_secret => Decision::Wait(without_plan(cx)),
        (Ok(plan), _) => Decision::Compose(plan.into()),
        // After a Fatal, Crossplane would not call again with the VPC, and its problems would stay unsaid.
        (Err(Invalid), Network::Asked) if !cx.observed.is_begun() => {
            Decision::Wait(without_plan(cx))
        }
        (Err(Invalid), Network::Missing) if is_new && is_valid => Decision::Wait(without_plan(cx)),
        (Err(Invalid), _) => Decision::Refuse(without_plan(cx)),
    }
}

/// The next generation, if the spec asks for one and all of it can be composed.
fn reset<'a>(cx: &Context<'a, '_>) -> Option<Plan<'a>> {
    let (count, present) = (
        cx.spec.reset_count.ok()?.unwrap_or_default(),
        cx.observed.number,
    );
    let report = |reason, message: &str| {
        cx.problems
            .add(reason, Parameter::ResetCount.path(), message)
    };
    if count < present {
        let message = format!(
            "is lower than the box's generation; set it to {present} to keep the box, \
             or higher to replace it"
        );
        report(Reason::ResetRequired, &message);
    }
    if count <= present {
        return None;
    }
    let is_possible = cx.spec.are_valid()
        && matches!(cx.user_data, UserData::Known(_))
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
    let power = Power::of(cx.observed, cx.last_phase());
    let has_expired = matches!(
        Want::of(cx.spec, cx.call.now),
        Ok(Want::Expire | Want::Delete)
    );
    let row = match power {
        Power::Absent if has_expired && cx.observed.is_begun() => life::row(Want::Expire, power),
        Power::Absent => generation::WAITING,
        Power::Stopped => life::Row {
            message: "the instance is stopped, and its disk is kept; fix the other problems to change that",
            ..life::row(Want::Stop, power)
        },
        _ => life::row(Want::Run, power),
    };
    generation::summary(cx, row, power)
}
