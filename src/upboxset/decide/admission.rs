//! Keeps a set from composing a box that the policy does not allow. A box that exists is its own step's to judge.

use std::collections::{BTreeSet, HashSet};

use super::spares;
use crate::problem::{Field, Reason};
use crate::spec::policy::{self, Policy, State};
use crate::spec::{Parameter, Parameters, Place, layers};
use crate::step::Call;
use crate::step::policy::Census;
use crate::upboxset::plan::{Objection, PlannedSet};

const NOT_MADE: &str = "no new box is made";

/// `spec` has the values in force for the user whose `entry` it is.
pub(super) fn objections(
    call: &Call,
    policy: &Policy,
    spec: &Parameters,
    entry: &Field,
) -> Vec<Objection> {
    if policy.state != State::Sound {
        return Vec::new();
    }
    let objection = |reason, parameter, message| Objection {
        reason,
        parameter,
        place: layers::uppermost(parameter, call.spec.get("parameters"), entry.value).1,
        message,
    };
    // The box fills in what is unset, and checks that itself.
    let mut breaches = policy.limits.breaches(spec, &BTreeSet::new());
    if let Ok(expiry @ Some(_)) = spec.expires_at {
        breaches.extend(policy.limits.breach_of_lifetime(expiry, call.now));
    }
    let refusals = breaches.iter().map(|it| {
        let remedy = match it.parameter {
            Parameter::ExpiresAt => "give an earlier time, apply the class nearer to its dates",
            _ => "change it",
        };
        objection(
            Reason::RefusedByPolicy,
            it.parameter,
            it.refusal(NOT_MADE, remedy),
        )
    });
    let lacks_image = spec.ami_id == Ok(None) && !policy.may_give(Parameter::AmiId);
    let missing = lacks_image.then(|| {
        let message =
            "is required for a new box, as the policy has no default for it; give it a value";
        objection(Reason::MissingField, Parameter::AmiId, message.into())
    });
    refusals.chain(missing).collect()
}

/// Returns whether it waits for an answer of Crossplane's.
pub(super) fn admit(call: &Call, policy: &Policy, plan: &mut PlannedSet, set: &Field) -> bool {
    let users = set.named(Parameter::Users.name());
    let mut said = HashSet::new();
    for planned in &mut plan.listed {
        for it in planned.objections.drain(..) {
            match it.place {
                Place::User => {
                    _ = users
                        .named(planned.user)
                        .named(it.parameter.name())
                        .refuse(it.reason, it.message)
                }
                _ if said.insert(it.parameter.name()) => {
                    _ = set.named(it.parameter.name()).refuse(it.reason, it.message)
                }
                _ => {}
            }
            (planned.name, planned.problem) = (None, Some(it.reason));
        }
    }

    let existing = plan.listed.iter().filter_map(|it| it.observed);
    let existing = existing.chain(plan.retired.iter().map(|it| it.observed));
    let mut taken = HashSet::<_>::from_iter(existing.filter_map(|it| it.name));
    let mut new = Vec::from_iter(
        (plan.listed.iter_mut()).filter(|it| it.observed.is_none() && it.name.is_some()),
    );
    let (limits, mut is_asking) = (&policy.limits, policy.state == State::Asked);
    let refusal = match (&policy.state, limits.max_boxes.value()) {
        _ if new.is_empty() => {
            let remark = limits
                .breach_of_count(taken.len())
                .and_then(|it| it.remark("the class is"));
            remark.map(|it| users.refuse(Reason::PredatesLimit, it));
            None
        }
        (State::Asked, _) => None,
        (State::Unreadable(_), _) => Some(policy::while_unreadable(NOT_MADE)),
        (State::Sound, None) => return false,
        (State::Sound, Some(&limit)) => match Census::take(call) {
            None => {
                is_asking = true;
                None
            }
            Some(census) => {
                taken.extend(census.box_names());
                // A box that is back from a backup before its set lists it takes no more room.
                new.retain(|it| !it.name.as_deref().is_some_and(|it| taken.contains(it)));
                new.sort_by_key(|it| spares::is_spare(it.user));
                let promised = census.promised(call.xr());
                let count = taken.len().saturating_add(promised);
                let all = count.saturating_add(new.len());
                new.drain(..new.len().min((limit as usize).saturating_sub(count)));
                let outcome = format!(
                    "{} of the {all} that are asked for cannot be made",
                    new.len()
                );
                let remedy = match promised {
                    0 => "list fewer users, end a class that is over".into(),
                    _ => format!(
                        "list fewer users, correct the other classes that lack {promised} of their boxes"
                    ),
                };
                let breach = limits.breach_of_count(all).filter(|_| !new.is_empty());
                breach.map(|it| it.refusal(&outcome, &remedy))
            }
        },
    };
    refusal.map(|it| users.refuse(Reason::RefusedByPolicy, it));
    for planned in new {
        (planned.name, planned.problem) = (None, Some(Reason::RefusedByPolicy));
    }
    is_asking
}
