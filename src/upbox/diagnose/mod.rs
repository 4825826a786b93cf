//! The diagnose stage: finds what keeps an attendee out although the spec is valid. It may make a
//! resource unready, and changes nothing else in a plan.

mod access;
mod provider_errors;

use super::lookup::Lookups;
use super::observe::Generation;
use super::plan::Decision;
use crate::parameters::Parameters;
use crate::problem::Problems;

pub fn diagnose(
    spec: &Parameters,
    present: Option<&Generation>,
    lookups: &Lookups,
    decision: &mut Decision,
    problems: &Problems,
) {
    if !matches!(decision, Decision::Refuse(_)) {
        lookups.report_undelivered_secret(problems);
    }
    let mut plan = match decision {
        Decision::Compose { present, .. } => Some(&mut **present),
        Decision::Wait(_) | Decision::Refuse(_) => None,
    };
    // A reset is about to replace the generation, and its faults with it.
    let present = present.filter(|it| {
        plan.as_ref()
            .is_none_or(|plan| plan.generation == it.number)
    });
    access::check_cidrs(spec, present, problems);
    let Some(present) = present else { return };

    let explained = access::check(present, plan.as_deref_mut(), problems);
    let failed = present
        .resources()
        .filter(|it| !explained.contains(&it.key));
    provider_errors::report(
        failed,
        spec,
        present,
        plan.as_deref(),
        &lookups.secret,
        problems,
    );
}
