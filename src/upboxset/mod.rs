//! The `upboxset` step: one Upbox for each user.
//!
//! The stages are those of a box: observe, look up, parse, decide, diagnose, build and report.

mod build;
mod decide;
mod diagnose;
mod lookup;
mod observe;
mod plan;
mod report;
mod size;
mod ttl;

use crate::crossplane::{EncodeError, Reply};
use crate::problem::{Field, Problems};
use crate::spec::policy::State;
use crate::spec::{Parameter, Parameters, Place, Values};
use crate::status::{BoxView, conditions};
use crate::step::own_seed::{self, OwnSeed};
use crate::step::{self, Call, protection};
use crate::xr::Kind;
use size::Size;

pub fn run(call: &Call, problems: &Problems) -> Result<Reply, EncodeError> {
    let boxes = observe::boxes(call);
    let unlisted = lookup::look_up(call, &boxes);
    if unlisted.blocks_the_step() {
        return unlisted.keep_all(call);
    }

    let field = Field::root("spec.parameters", call.spec.get("parameters"), problems);
    let policy = step::policy::look_up(call);
    let mut values = Values::pick(field.value, Place::Set, call.scope);
    // A box that has taken its image from the policy keeps it, also when the policy is gone.
    let has_taken_image = |it: &BoxView| it.parameter(Parameter::AmiId).filled().is_none();
    values.may_lack_image = call.reads_policy
        && values.get(Parameter::AmiId).is_null()
        && (policy.may_give(Parameter::AmiId) || boxes.iter().any(has_taken_image));
    let is_real = |time| boxes.iter().any(|it| it.has_expiry(time));
    let mut spec = Parameters::read(&values, &field, call.created, None, is_real);
    spec.fill_in_defaults();

    let decided = decide::decide(call, &field, &values, &spec, &policy, &boxes)
        .and_then(|plan| Ok((Size::of(call, &plan, problems)?, plan)));
    let Ok((size, mut plan)) = decided else {
        // After a Fatal, Crossplane would not call again with the policy, and a missing image would stay unsaid.
        if policy.state == State::Asked && call.observed().is_empty() {
            let mut reply = Reply::default();
            (reply.requirements, reply.incomplete) = (call.requirements.take(), true);
            return Ok(reply);
        }
        diagnose::standing_expiry(&boxes, problems);
        protection::report_if_stuck(call, &spec, problems);
        return Ok(conditions::refusal(Some(Kind::UpboxSet), &problems.all()));
    };

    let has_password = || boxes.iter().any(BoxView::may_have_password);
    let seed = OwnSeed::of(call, &spec, has_password, problems);
    if let OwnSeed::Gone = seed {
        own_seed::report_gone(&field.get(Parameter::PasswordSecretRef.name()));
    }
    diagnose::diagnose(&mut plan, &spec, &unlisted, &field);
    policy.report(problems);

    let mut reply = Reply::default();
    reply.requirements = call.requirements.take();
    build::compose(call, &plan, &mut reply)?;
    seed.compose(call, &mut reply)?;
    protection::compose(call, &spec, || plan.at_stake(call.now), &mut reply)?;
    report::report(call, &plan, size, problems, &mut reply)?;
    // With a TTL, Crossplane's cache would replay the response that asks, and no seed or box would be made.
    (reply.ttl).take_if(|_| plan.is_asking || matches!(seed, OwnSeed::Wait));
    Ok(reply)
}

/// Adds what a set must say with any Fatal.
pub fn warn_of_standing_expiry(call: &Call, problems: &Problems) {
    diagnose::standing_expiry(&observe::boxes(call), problems);
}
