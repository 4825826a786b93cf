//! The `upbox` step: an instance, a key pair, a security group and its rules, and if they are asked
//! for, an Elastic IP and a DNS record.
//!
//! The stages are observe, parse, look up, decide, diagnose, build and report. Only `decide` can
//! leave a resource out or change a held field, and [`life`] holds the table that it follows.

mod build;
mod decide;
mod diagnose;
mod keys;
mod life;
mod lookup;
mod observe;
mod plan;
mod report;
mod ttl;

use crate::crossplane::{Reply, ReplyError};
use crate::own_seed;
use crate::parameters::{Parameter, Parameters, Place, Values};
use crate::problem::{Field, Problems};
use crate::protection::{self, AtStake};
use crate::step::Call;
use crate::xr::status::UpboxStatus;

pub use observe::has_disk;

use observe::{Generation, Observed};
use plan::Decision;

pub fn run(call: &Call, problems: &Problems) -> Result<Reply, ReplyError> {
    let observed = Observed::read(call);

    let field = Field::root("spec.parameters", call.spec.get("parameters"), problems);
    let values = Values::pick(field.value, Place::Upbox, call.scope);
    let is_older = |time| observed.all().any(|it| it.is_older_than(time, call));
    let mut spec = Parameters::read(&values, &field, call, None, is_older);
    // It is reported, and harmless on a box that has its rules. A Fatal would keep that box from stopping.
    if values.is_null(Parameter::AllowedCidrs) && observed.all().any(Generation::is_begun) {
        spec.allowed_cidrs = Ok(None);
    }
    let present = observed.present(spec.reset_count.ok().map(Option::unwrap_or_default));

    let mut lookups = lookup::look_up(call, &spec, present, &observed, problems);
    if lookups.unlisted.blocks_the_step() {
        let mut reply =
            (lookups.unlisted).keep_all(call, lookups.requirements, UpboxStatus::FIELDS)?;
        own_seed::repeat(call, &mut reply)?;
        protection::take_back(call, &mut reply)?;
        return Ok(reply);
    }
    let has_password = || observed.has_password();
    let seed = own_seed::Step::of(
        call,
        &spec,
        has_password,
        &mut lookups.requirements,
        problems,
    );

    let mut decision = decide::decide(call, &spec, &observed, &lookups, problems);
    diagnose::diagnose(
        &spec,
        present,
        &observed.lasting,
        &lookups,
        &mut decision,
        problems,
    );

    let mut reply = Reply::default();
    build::compose(&decision, &mut reply)?;
    match decision {
        Decision::Refuse(_) => protection::report_if_stuck(call, &spec, problems),
        Decision::Compose { .. } | Decision::Wait(_) => {
            seed.compose(call, &mut reply)?;
            protection::compose(call, &spec, || at_stake(call, &spec, &observed), &mut reply)?;
        }
    }
    report::report(call, &decision, lookups, problems, &mut reply)?;
    Ok(reply)
}

fn at_stake(call: &Call, spec: &Parameters, observed: &Observed) -> AtStake {
    let has_expired = matches!(spec.expires_at, Ok(Some(time)) if time <= call.now);
    match (
        has_expired,
        observed.all().any(|it| it.begun_instance().is_some()),
    ) {
        (true, _) => AtStake::Nothing,
        (false, false) => AtStake::Box,
        (false, true) => AtStake::Disk,
    }
}
