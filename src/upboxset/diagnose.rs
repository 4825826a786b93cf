//! The diagnose stage: says on the set what is wrong with its boxes, in the set's own fields.

use super::plan::{PlannedBox, PlannedSet, RetiredBox};
use crate::problem::{Audience, Field, Problems, Reason, redact};
use crate::spec::read::OnExpiry;
use crate::spec::{self, Parameter, Parameters};
use crate::status::{BoxView, Synced};
use crate::step::unlisted::Search;

/// A box lists its own problems in full.
const MAX_QUOTED_CHARS: usize = 1000;

pub fn diagnose(plan: &mut PlannedSet, spec: &Parameters, unlisted: &Search, parameters: &Field) {
    let users = parameters.named(Parameter::Users.name());
    let shared_count = spec.reset_count.unwrap_or_default();
    for planned in &mut plan.listed {
        let (entry, before) = (users.named(planned.user), users.problems().count());
        match planned.observed {
            // Its complaints are about the spec before this edit, and their remedies may no longer be right.
            Some(_) if planned.is_catching_up() => {}
            Some(observed) => repeat(observed, shared_count, parameters, &entry),
            None => report_taken_name(planned, unlisted, &entry),
        }
        planned.problem = planned.problem.or(users.problems().reason_since(before));
    }
    // One that cannot stop, for one, would go on running with nobody told.
    let has_heard = |it: &&mut RetiredBox| it.observed.retired_by_set().is_some();
    for retired in plan.retired.iter_mut().filter(has_heard) {
        let (entry, before) = (users.named(retired.user), users.problems().count());
        repeat(retired.observed, None, parameters, &entry);
        retired.problem = users.problems().reason_since(before);
    }
}

/// Crossplane hides a box that another set controls, and says only that it cannot apply it.
fn report_taken_name(planned: &PlannedBox, unlisted: &Search, entry: &Field) {
    let name = planned.name.as_deref().unwrap_or_default();
    if let Some([kind, other]) = unlisted.controller_of(name).map(|it| it.map(redact::name)) {
        let message = format_args!(
            "the box name {name} is taken by the {kind} {other}; give this user another name, or this set another owner"
        );
        entry.refuse(Reason::NameConflict, message);
    }
}

/// Repeats what a box says of itself, which it has worded for its set. `shared` is the set's `resetCount`.
fn repeat(observed: &BoxView, shared: Option<u32>, parameters: &Field, entry: &Field) {
    let complaints = &observed.health.complaints;
    match observed.health.synced {
        Synced::Paused(_) => {
            let message = "the box is paused, so no edit or expiry reaches it; remove its annotation crossplane.io/paused";
            entry.refuse(Reason::Paused, message);
        }
        Synced::Failed(failure) if complaints.is_empty() => {
            let secrets = [parameters.value, observed.parameters].into_iter();
            let cause = redact::cause(failure.message(), secrets.flat_map(spec::secrets_in));
            let message = format_args!(
                "Crossplane cannot sync the box: \"{cause}\"; see `kubectl describe upbox`"
            );
            entry.refuse(Reason::CloudError, message);
        }
        _ => {
            for &(reason, condition) in complaints {
                if reason == Reason::ResetRequired
                    && let Some(remedy) = observed.remedy_for_low_count(shared)
                {
                    let field = entry.named(Parameter::ResetCount.name());
                    field.refuse(reason, remedy.worded_for(Audience::Set));
                    let alike = observed.problems().filter(|it| it.reason == reason.name());
                    if alike.count() == 1 {
                        continue;
                    }
                }
                let quoted = redact::shorten(condition.message(), MAX_QUOTED_CHARS);
                entry.refuse(reason, quoted);
            }
        }
    }
}

/// After a Fatal the boxes go on by themselves, so an extension in the same edit has not reached them.
pub fn standing_expiry(boxes: &[BoxView], problems: &Problems) {
    let has = |it: &BoxView, parameter| it.parameter(parameter).filled().is_some();
    if boxes.iter().any(|it| {
        has(it, Parameter::ExpiresAt) && OnExpiry::deletes(it.parameter(Parameter::OnExpiry))
    }) {
        let message = "no edit reaches the boxes, so they will be deleted at the time that they already have; fix the other problems before then";
        problems.add(Reason::EditPostponed, Parameter::ExpiresAt, message);
    }
}
