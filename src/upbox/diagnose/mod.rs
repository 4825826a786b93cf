//! The diagnose stage: finds what keeps an attendee out although the spec is valid. It may make a
//! resource unready, and changes nothing else in a plan.

mod access;
mod causes;
mod lasting;
mod provider_errors;
mod times;

use super::lookup::Lookups;
use super::observe::Observed;
use super::plan::Decision;
use crate::problem::Problems;
use crate::spec::Parameters;
use crate::step::Call;

pub fn diagnose(
    call: &Call,
    spec: &Parameters,
    observed: &Observed,
    lookups: &Lookups,
    decision: &mut Decision,
    problems: &Problems,
) {
    let (present, lasting) = (
        observed.present(spec.reset_count.unwrap_or_default()),
        &observed.lasting,
    );
    if !matches!(decision, Decision::Refuse(_)) {
        lookups.secrets.report_undelivered(problems);
        times::check(call, spec, observed, problems);
    }
    let (mut plan, planned) = match decision {
        Decision::Compose {
            present, lasting, ..
        } => (Some(&mut **present), Some(&*lasting)),
        Decision::Wait(_) | Decision::Refuse(_) => (None, None),
    };
    // A reset is about to replace the generation, and its faults with it.
    let generation = plan.as_ref().map(|it| it.generation);
    let present = present.filter(|it| generation.is_none_or(|planned| planned == it.number));
    access::check_cidrs(spec, present, problems);
    if let Some(planned) = planned {
        lasting::check_names(lasting, planned, problems);
    }
    let Some(present) = present else { return };

    let explained = access::check(call, present, plan.as_deref_mut(), problems);
    let own = (present.resources()).filter(|it| !explained.contains(&it.key));
    let lasting = (planned.into_iter()).flat_map(|it| lasting::that_stay(lasting, it));
    let secret = &lookups.secrets.variables;
    for resource in own.chain(lasting).filter(|it| it.failure.is_some()) {
        if !provider_errors::passes_by_itself(resource, present, plan.as_deref()) {
            provider_errors::report(call, spec, secret, resource, present, problems);
        }
    }
}
