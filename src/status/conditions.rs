//! Turns problems into conditions, which work under any XRD and survive a Fatal.

use std::fmt::Write;

use crate::crossplane::{Conditions, DesiredCondition, Reply};
use crate::problem::{Audience, Problem, Reason};
use crate::xr::Kind;

pub const VALID: &str = "Valid";
pub const NETWORK_FOUND: &str = "NetworkFound";
pub const SPEC_APPLIED: &str = "SpecApplied";
pub const CLOUD_ACCEPTED: &str = "CloudAccepted";
pub const ACTIVE: &str = "Active";
/// True while a disk waits to be deleted. An XR that has never had one lacks the condition.
pub const RETIRED: &str = "Retired";

/// False while the policy has something against the XR. One that it never has lacks the condition.
pub const WITHIN_POLICY: &str = "WithinPolicy";

/// The reason of `Active` in a running box's last hour.
pub const EXPIRING_SOON: &str = "ExpiringSoon";

/// A message takes no further problem once it is this long.
const MAX_MESSAGE_BYTES: usize = 4096;

/// How many fields are named for one shared message.
const MAX_FIELDS: usize = 10;

/// The types that every final response carries: Crossplane never removes one that is left out.
pub fn types(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Upbox => &[VALID, NETWORK_FOUND, SPEC_APPLIED, CLOUD_ACCEPTED, ACTIVE],
        Kind::UpboxSet => &[VALID, NETWORK_FOUND, SPEC_APPLIED, CLOUD_ACCEPTED],
    }
}

/// The condition that a problem makes false.
pub fn condition_for(reason: Reason) -> &'static str {
    use Reason::*;

    match reason {
        NetworkNotFound | NetworkAmbiguous => NETWORK_FOUND,
        RefusedByPolicy | PredatesLimit | InvalidPolicy => WITHIN_POLICY,
        ResetRequired | SyncRequired | CidrsKept | ExpiresFirst | EditPostponed | Paused => {
            SPEC_APPLIED
        }
        CloudError | InstanceNotFound | KeyMismatch | GroupReplaced | ProviderNotFound => {
            CLOUD_ACCEPTED
        }
        _ => VALID,
    }
}

/// False with the reason of the first of its problems; true if it has none.
pub fn from_problems(condition: &'static str, problems: &[Problem]) -> DesiredCondition {
    let own = problems
        .iter()
        .filter(|it| condition_for(it.reason) == condition);
    let first = own.clone().next();
    DesiredCondition {
        condition,
        status: Some(first.is_none()),
        reason: first.map_or(condition, |problem| problem.reason.name()),
        message: summary(own),
        warns: first.is_some(),
    }
}

/// `WithinPolicy`, if it is false or has been: Crossplane never removes a condition.
pub fn of_the_policy(observed: Conditions, problems: &[Problem]) -> Option<DesiredCondition> {
    let has_problem = (problems.iter()).any(|it| condition_for(it.reason) == WITHIN_POLICY);
    let has_had = || observed.iter().any(|it| it.0 == WITHIN_POLICY.as_bytes());
    (has_problem || has_had()).then(|| from_problems(WITHIN_POLICY, problems))
}

/// A box's problems as its conditions give them. A set repeats those under a user's entry, where a path
/// that starts at `spec` would point at the whole class's field.
pub fn with_fields_for(audience: Audience, problems: &[Problem]) -> Vec<Problem> {
    let mut problems = problems.to_vec();
    for Problem { field, .. } in problems.iter_mut().filter(|_| audience == Audience::Set) {
        match field.strip_prefix("spec.parameters.") {
            Some(name) => *field = name.into(),
            None => field.clear(),
        }
    }
    problems
}

pub fn unchecked(condition: &'static str) -> DesiredCondition {
    DesiredCondition {
        condition,
        status: None,
        reason: "NotChecked",
        message: String::new(),
        warns: false,
    }
}

/// Makes `reply` a Fatal that lists `problems`.
pub fn fail(reply: &mut Reply, problems: &[Problem]) {
    let reason = problems
        .first()
        .map_or(Reason::InternalError, |it| it.reason);
    reply.fail(reason.name(), summary(problems.iter()));
}

/// A Fatal from before anything but the spec could be checked.
pub fn refusal(kind: Option<Kind>, problems: &[Problem]) -> Reply {
    let judge = |&condition| match condition {
        VALID => from_problems(condition, problems),
        _ => unchecked(condition),
    };
    let mut reply = Reply::default();
    reply.conditions = kind.map_or(&[VALID][..], types).iter().map(judge).collect();
    fail(&mut reply, problems);
    reply
}

/// `field: message` for each problem, with one message for all the fields that share it.
fn summary<'a>(problems: impl Iterator<Item = &'a Problem>) -> String {
    let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
    let (mut size, mut left_out) = (0_usize, 0_usize);
    for Problem { field, message, .. } in problems {
        let group = groups.iter_mut().find(|(shared, _)| shared == message);
        match group {
            Some((_, fields)) if fields.len() >= MAX_FIELDS => fields.push(field),
            _ if size >= MAX_MESSAGE_BYTES => left_out = left_out.saturating_add(1),
            Some((_, fields)) => {
                size = size.saturating_add(field.len());
                fields.push(field);
            }
            None => {
                size = size
                    .saturating_add(field.len())
                    .saturating_add(message.len());
                groups.push((message, vec![field]));
            }
        }
    }

    let sentences = groups.iter().map(|(message, fields)| {
        let (named, more) = fields.split_at(fields.len().min(MAX_FIELDS));
        match (named, more.len()) {
            (["", ..], _) => message.to_string(),
            (_, 0) => format!("{}: {message}", named.join(", ")),
            (_, more) => format!("{} and {more} more: {message}", named.join(", ")),
        }
    });
    let mut summary = sentences.collect::<Vec<_>>().join(". ");
    if left_out > 0 {
        _ = write!(summary, ". {left_out} more problems are not listed");
    }
    summary
}
