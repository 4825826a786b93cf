//! The diagnose stage: says on the set what is wrong with its boxes, in the set's own fields.

use super::observe::{ObservedBox, Sync};
use super::plan::{Member, Plan};
use crate::crossplane::Value;
use crate::parameters::read::OnExpiry;
use crate::parameters::{Parameter, Parameters};
use crate::problem::{Field, Problems, Reason, redact, remedy};
use crate::step::unlisted::Search;

/// A box lists its own problems in full.
const MAX_QUOTED_CHARS: usize = 1000;

pub fn diagnose(plan: &mut Plan, spec: &Parameters, unlisted: &Search, parameters: &Field) {
    let users = parameters.child(Parameter::Users.name(), Value::Null);
    for member in &mut plan.members {
        let entry = users.child(member.user, Value::Null);
        let found = match member.observed {
            Some(observed) => repeat(member, observed, spec, &entry),
            None => taken_name(member, unlisted, &entry),
        };
        member.problem = member.problem.or(found);
    }
}

/// Crossplane hides a box that another set controls, and says only that it cannot apply it.
fn taken_name(member: &Member, unlisted: &Search, entry: &Field) -> Option<Reason> {
    let name = member.name.as_deref()?;
    let [kind, other] = unlisted.controller_of(name)?.map(redact::name);
    entry.refuse(
        Reason::NameConflict,
        format_args!(
            "the box name {name} is taken by the {kind} {other}; give this user another name, or this set another owner"
        ),
    );
    Some(Reason::NameConflict)
}

/// Repeats what a box says of itself. Returns the first reason.
fn repeat(
    member: &Member,
    observed: &ObservedBox,
    spec: &Parameters,
    entry: &Field,
) -> Option<Reason> {
    let mut first = None;
    let mut report = |field: &Field, reason, message: &str| {
        field.refuse(reason, redact::shorten(message, MAX_QUOTED_CHARS));
        first.get_or_insert(reason);
    };
    match observed.sync {
        Sync::Paused => report(
            entry,
            Reason::Paused,
            "the box is paused, so no edit or expiry reaches it; remove its annotation crossplane.io/paused",
        ),
        Sync::Failed(error) if observed.complaints.is_empty() => {
            report(
                entry,
                Reason::CloudError,
                &sync_error(error, observed, spec),
            );
        }
        // Its complaints are about the spec before this edit, and their remedies may no longer be right.
        _ if member.is_catching_up() => {}
        _ => {
            for &(reason, message) in &observed.complaints {
                let Some((generation, rest)) = remedy::split_low_count(message) else {
                    report(entry, reason, &remedy::in_set(message));
                    continue;
                };
                let shared = spec.reset_count.ok().map(Option::unwrap_or_default);
                if let Some(message) =
                    shared.and_then(|it| remedy::for_low_count_of_user(generation, it))
                {
                    let field = entry.child(Parameter::ResetCount.name(), Value::Null);
                    report(&field, Reason::ResetRequired, &message);
                }
                if !rest.is_empty() {
                    report(entry, reason, &remedy::in_set(&rest));
                }
            }
        }
    }
    first
}

fn sync_error(error: &str, observed: &ObservedBox, spec: &Parameters) -> String {
    let own_secrets = [Parameter::AnthropicApiKey, Parameter::Env].map(|it| observed.parameter(it));
    let own_secrets = own_secrets
        .into_iter()
        .flat_map(|it| it.entries().map(|(_, value)| value).chain([it]));
    let secrets = spec.secrets().chain(own_secrets.filter_map(Value::text));
    let cause = remedy::in_set(&redact::cause(error, secrets));
    format!("Crossplane cannot sync the box: \"{cause}\"; see `kubectl describe upbox`")
}

/// After a Fatal the boxes go on by themselves, so an extension in the same edit has not reached them.
pub fn standing_expiry(boxes: &[ObservedBox], problems: &Problems) {
    let has = |it: &ObservedBox, parameter| it.parameter(parameter).filled().is_some();
    if boxes.iter().any(|it| {
        has(it, Parameter::ExpiresAt) && OnExpiry::deletes(it.parameter(Parameter::OnExpiry))
    }) {
        let message = "no edit reaches the boxes, so they will be deleted at the time that they already have; fix the other problems before then";
        problems.add(Reason::EditPostponed, Parameter::ExpiresAt.path(), message);
    }
}
