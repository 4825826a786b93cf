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
use crate::spec::{Parameter, Parameters, Place, Values};
use crate::status::{BoxView, conditions};
use crate::step::own_seed::{self, OwnSeed};
use crate::step::{Call, protection};
use crate::xr::Kind;
use size::Size;

pub fn run(call: &Call, problems: &Problems) -> Result<Reply, EncodeError> {
    let boxes = observe::boxes(call);
    let unlisted = lookup::look_up(call, &boxes);
    if unlisted.blocks_the_step() {
        return unlisted.keep_all(call);
    }

    let field = Field::root("spec.parameters", call.spec.get("parameters"), problems);
    let values = Values::pick(field.value, Place::Set, call.scope);
    let is_real = |time| boxes.iter().any(|it| it.has_expiry(time));
    let mut spec = Parameters::read(&values, &field, call.created, None, is_real);
    spec.fill_in_defaults();

    let decided = decide::decide(call, &field, &values, &spec, &boxes)
        .and_then(|plan| Ok((Size::of(call, &plan, problems)?, plan)));
    let Ok((size, mut plan)) = decided else {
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

    let mut reply = Reply::default();
    reply.requirements = call.requirements.take();
    build::compose(call, &plan, &mut reply)?;
    seed.compose(call, &mut reply)?;
    protection::compose(call, &spec, || plan.at_stake(&values, call.now), &mut reply)?;
    report::report(call, &plan, size, problems, &mut reply)?;
    // With a TTL, Crossplane's cache would replay the response that asks, and no seed would be made.
    reply.ttl.take_if(|_| matches!(seed, OwnSeed::Wait));
    Ok(reply)
}

/// Adds what a set must say with any Fatal.
pub fn warn_of_standing_expiry(call: &Call, problems: &Problems) {
    diagnose::standing_expiry(&observe::boxes(call), problems);
}
