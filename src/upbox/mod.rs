//! The `upbox` step: an instance, a key pair, a security group and its rules, and if they are asked
//! for, an Elastic IP and a DNS record.
//!
//! The stages are observe, parse, policy, look up, decide, diagnose, build and report. Only `decide` can
//! leave a resource out or change a held field, and [`life`] holds the table that it follows.

mod build;
mod decide;
mod diagnose;
mod life;
mod lookup;
mod observe;
mod plan;
mod policy;
mod report;
mod ttl;

use crate::crossplane::{EncodeError, Reply};
use crate::problem::{Field, Problems};
use crate::spec::policy::Policy;
use crate::spec::{Parameter, Parameters, Place, Values};
use crate::status::BoxView;
use crate::step::own_seed::OwnSeed;
use crate::step::protection::{self, AtStake};
use crate::step::{self, Call};
use observe::{Generation, Observed};
use plan::Decision;
use policy::Defaults;

pub fn run(call: &Call, problems: &Problems) -> Result<Reply, EncodeError> {
    let (observed, last) = (Observed::read(call), BoxView::read(call.xr()));
    let policy = step::policy::look_up(call);
    let defaults = Defaults::of(call, &policy, &observed);
    let mut spec = parse(call, &last, &observed, &policy, &defaults, problems);
    let admission = policy::admit(call, &policy, &defaults, &mut spec, &observed, problems);
    let present = observed.present(spec.reset_count.unwrap_or_default());

    let lookups = lookup::look_up(call, &spec, present, &observed, problems);
    if lookups.unlisted.blocks_the_step() {
        return lookups.unlisted.keep_all(call);
    }
    let seed = OwnSeed::of(call, &spec, || observed.has_password(), problems);

    let mut decision = decide::decide(
        call, &spec, &last, &observed, &lookups, &admission, problems,
    );
    diagnose::diagnose(call, &spec, &observed, &lookups, &mut decision, problems);

    let mut reply = Reply::default();
    build::compose(call, &decision, &admission, &mut reply)?;
    match decision {
        Decision::Refuse(_) => protection::report_if_stuck(call, &spec, problems),
        Decision::Compose { .. } | Decision::Wait(_) => {
            seed.compose(call, &mut reply)?;
            protection::compose(call, &spec, || at_stake(call, &spec, &observed), &mut reply)?;
        }
    }
    report::report(
        call, &spec, &decision, &lookups, &admission, problems, &mut reply,
    )?;
    Ok(reply)
}

fn parse<'a>(
    call: &Call<'a>,
    last: &BoxView,
    observed: &Observed,
    policy: &Policy,
    defaults: &'a Defaults,
    problems: &Problems,
) -> Parameters<'a> {
    let field = Field::root("spec.parameters", call.spec.get("parameters"), problems);
    let mut values = Values::pick(field.value, Place::Upbox, call.scope);
    values.may_lack_image = defaults.has(Parameter::AmiId)
        || (policy.may_give(Parameter::AmiId) && policy::takes_defaults(observed));
    // A set has checked the year itself, and a walk-in's box must end with a class that is older.
    let is_real = |time| {
        observed
            .all()
            .any(|it| it.is_older_than(time, call.created))
            || (call.is_box_of_a_set() && observed.all().any(Generation::is_begun))
    };
    let defaults = defaults.layer(call.reader, problems);
    let mut spec = Parameters::read(&values, &field, call.created, defaults.as_ref(), is_real);
    if let Some(defaults) = defaults {
        spec = spec.over(&defaults);
    }
    spec.fill_in_defaults();
    // The view knows a `running` that its set has written only in order to remove it.
    spec.running = spec.running.map(|_| last.running);
    spec
}

fn at_stake(call: &Call, spec: &Parameters, observed: &Observed) -> AtStake {
    match spec.expires_at {
        Ok(Some(time)) if time <= call.now => AtStake::Nothing,
        _ if observed.has_instance() => AtStake::Disk,
        _ => AtStake::Box,
    }
}
