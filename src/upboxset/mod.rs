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

use crate::crossplane::{Reply, ReplyError};
use crate::parameters::{Parameters, Place, Values};
use crate::problem::{Field, Problems, conditions};
use crate::step::Call;
use crate::xr::Kind;
use crate::xr::status::SetStatus;

use size::Size;

pub fn run(call: &Call, problems: &Problems) -> Result<Reply, ReplyError> {
    let boxes = observe::boxes(call);
    let (unlisted, requirements) = lookup::look_up(call, &boxes);
    if unlisted.blocks_the_step() {
        return unlisted.keep_all(call, requirements, SetStatus::FIELDS);
    }

    let field = Field::root("spec.parameters", call.spec.get("parameters"), problems);
    let values = Values::pick(field.value, Place::Set, call.scope);
    let is_known = |time| boxes.iter().any(|it| it.has_expiry(time));
    let spec = Parameters::read(&values, &field, call, None, is_known);

    let decided = decide::decide(call, &field, &values, &spec, &boxes)
        .and_then(|plan| Ok((Size::of(call, &plan, problems)?, plan)));
    let Ok((size, mut plan)) = decided else {
        diagnose::standing_expiry(&boxes, problems);
        return Ok(conditions::refusal(Some(Kind::UpboxSet), &problems.all()));
    };

    diagnose::diagnose(&mut plan, &spec, &unlisted, &field);

    let mut reply = Reply::default();
    reply.requirements = requirements;
    build::compose(call.scope, &plan, &mut reply)?;
    report::report(call, &plan, size, problems, &mut reply)?;
    Ok(reply)
}

/// Adds what a set must say with any Fatal.
pub fn warn_of_standing_expiry(call: &Call, problems: &Problems) {
    diagnose::standing_expiry(&observe::boxes(call), problems);
}
