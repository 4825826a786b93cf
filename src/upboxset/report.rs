//! The report stage: who is up, where, and what is wrong.

use std::time::Duration;

use serde::Deserialize;

use super::observe::ObservedBox;
use super::plan::{Member, Plan};
use crate::crossplane::{Reply, ReplyError, Value};
use crate::parameters::read::OnExpiry;
use crate::parameters::{Parameter, Parameters};
use crate::problem::{Field, Problem, Problems, Reason, conditions, redact};
use crate::step::{Call, SETTLED_TTL};
use crate::xr::status::{MemberStatus, SetStatus};
use crate::xr::{self, Kind, Phase};

const MIN_BUSY_TTL_SECONDS: usize = 5;
const USERS_PER_TTL_SECOND: usize = 10;

/// A box lists its own problems in full.
const MAX_QUOTED_CHARS: usize = 1000;

fn member_status<'a>(member: &'a Member) -> MemberStatus<'a> {
    let observed = member.observed.as_ref();
    let public_ip = observed.and_then(|it| it.public_ip);
    let from_box = observed.and_then(|it| {
        let complaint = it.complaints.first().map(|&(reason, _)| reason);
        complaint.or(it.sync_error.map(|_| Reason::CloudError))
    });
    let phase = match (observed, &member.name) {
        (Some(observed), _) => observed.phase,
        (None, Some(_)) => Phase::Creating,
        (None, None) => Phase::Invalid,
    };
    MemberStatus {
        name: member.name.as_deref(),
        phase: Some(phase.name()),
        public_ip,
        ssh: public_ip.map(|it| xr::ssh_command(it).into()),
        problem: member.problem.or(from_box).map(Reason::name),
    }
}

/// Repeats on the set what its boxes say of themselves.
pub fn box_problems(plan: &Plan, spec: &Parameters, parameters: &Field) {
    let users = parameters.child(Parameter::Users.name(), Value::Null);
    for member in &plan.members {
        let Some(observed) = &member.observed else {
            continue;
        };
        let user = users.child(member.user, Value::Null);
        for &(reason, message) in &observed.complaints {
            user.refuse(reason, redact::shorten(message, MAX_QUOTED_CHARS));
        }
        if let Some(error) = observed.sync_error {
            let own_secrets =
                [Parameter::AnthropicApiKey, Parameter::Env].map(|it| observed.parameter(it));
            let own_secrets = own_secrets
                .into_iter()
                .flat_map(|it| it.entries().map(|(_, value)| value).chain([it]));
            let cause = redact::cause(
                error,
                spec.secrets().chain(own_secrets.filter_map(Value::text)),
            );
            let message = format_args!(
                "Crossplane cannot sync the box: \"{cause}\"; see `kubectl describe upbox`"
            );
            user.refuse(Reason::CloudError, message);
        }
    }
}

/// After a Fatal the boxes go on by themselves, so an extension in the same edit has not reached them.
pub fn standing_expiry(boxes: &[(&str, Value)], problems: &Problems) {
    let mut boxes = boxes.iter().map(|&(_, it)| ObservedBox::read(it));
    let has = |it: &ObservedBox, parameter| it.parameter(parameter).filled().is_some();
    if boxes.any(|it| {
        has(&it, Parameter::ExpiresAt) && OnExpiry::deletes(it.parameter(Parameter::OnExpiry))
    }) {
        let message = "no edit reaches the boxes, so they will be deleted at the time that they already have; fix the other problems before then";
        problems.add(Reason::EditPostponed, Parameter::ExpiresAt.path(), message);
    }
}

pub fn report(
    call: &Call,
    plan: &Plan,
    problems: &Problems,
    reply: &mut Reply,
) -> Result<(), ReplyError> {
    let condition = |&condition| conditions::from_problems(condition, &problems.all());
    reply.verdicts = conditions::types(Kind::UpboxSet)
        .iter()
        .map(condition)
        .collect();

    let total = plan.members.len().saturating_add(plan.unnamed);
    let ready = plan
        .members
        .iter()
        .filter(|member| member.is_ready())
        .count();
    reply.incomplete = plan.unnamed > 0 || plan.members.iter().any(|member| member.name.is_none());

    // Even five boxes open Crossplane's circuit breaker, and then only the TTL wakes the set.
    let busy = (total / USERS_PER_TTL_SECOND).max(MIN_BUSY_TTL_SECONDS);
    let usual = match ready < total || call.is_throttled() {
        true => Duration::from_secs(busy as u64),
        false => SETTLED_TTL,
    };
    reply.ttl = Some(call.ttl(usual, plan.expires_at));

    if call.extended_status {
        let problems = problems.for_status();
        reply.set_status(&SetStatus {
            total,
            ready,
            boxes: plan
                .members
                .iter()
                .map(|it| (it.user, member_status(it)))
                .collect(),
            problems: problems.iter().map(Problem::as_status).collect(),
        })?;
    }
    Ok(())
}

/// Writes the status again as it is. Crossplane would remove a field that is left out.
pub fn keep_status(call: &Call, reply: &mut Reply) -> Result<(), ReplyError> {
    if !call.extended_status {
        return Ok(());
    }
    let status = serde_json::to_value(call.status()).unwrap_or_default();
    reply.set_status(&SetStatus::deserialize(&status).unwrap_or_default())
}
