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
use crate::parameters::{Parameters, Place, Values};
use crate::problem::{Field, Problems};
use crate::step::Call;
use crate::xr::status::UpboxStatus;

pub use observe::has_disk;

use observe::Observed;

pub fn run(call: &Call, problems: &Problems) -> Result<Reply, ReplyError> {
    let observed = Observed::read(call);

    let field = Field::root("spec.parameters", call.spec.get("parameters"), problems);
    let values = Values::pick(field.value, Place::Upbox, call.scope);
    let is_older = |time| observed.all().any(|it| it.is_older_than(time, call));
    let spec = Parameters::read(&values, &field, call, None, is_older);
    let present = observed.present(spec.reset_count.ok().map(Option::unwrap_or_default));

    let lookups = lookup::look_up(call, &spec, present, &observed.lasting, problems);
    if lookups.unlisted.blocks_the_step() {
        return (lookups.unlisted).keep_all(call, lookups.requirements, UpboxStatus::FIELDS);
    }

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
    report::report(call, &decision, lookups, problems, &mut reply)?;
    Ok(reply)
}
