//! The report stage: who is up, where, and what is wrong.

use jiff::Timestamp;

use super::observe::ObservedBox;
use super::plan::{Member, Plan, Retired};
use super::size::Size;
use super::ttl;
use crate::crossplane::{Reply, ReplyError};
use crate::problem::{Problem, Problems, Reason, conditions, redact};
use crate::retirement;
use crate::step::Call;
use crate::xr::status::{MemberStatus, SetStatus};
use crate::xr::{self, Kind, Phase};

fn member_status<'a>(member: &'a Member) -> MemberStatus<'a> {
    let observed = member.observed;
    let public_ip = observed.and_then(|it| it.public_ip);
    let host = observed.and_then(|it| it.host);
    let change = observed.and_then(|it| it.next_change);
    let phase = match (observed, &member.name, member.problem) {
        (Some(observed), ..) => observed.phase,
        (None, None, _) | (None, _, Some(Reason::NameConflict)) => Phase::Invalid,
        (None, Some(_), _) => Phase::Creating,
    };
    let delete_at = observed.and_then(ObservedBox::disk_deleted_at);
    MemberStatus {
        name: member.name.as_deref(),
        phase: Some(phase.name()),
        public_ip,
        ssh: host
            .or(public_ip)
            .filter(|_| !phase.is_over())
            .map(|it| xr::ssh_command(it).into()),
        url: observed.and_then(|it| Some(it.url?.into())),
        host,
        next_change: change.map(|it| it.text.into()),
        next_action: change.and_then(|it| it.action),
        problem: member.problem.map(Reason::name),
        delete_at: delete_at.map(|it| it.to_string().into()),
        retired_disks: observed.map(ObservedBox::retired_disks).unwrap_or_default(),
        address_pending: observed.is_some_and(|it| it.is_address_pending),
    }
}

fn retired_status<'a>(retired: &Retired<'a>) -> MemberStatus<'a> {
    MemberStatus {
        name: retired.observed.name,
        phase: Some(Phase::Retired.name()),
        delete_at: retired.delete_at.for_status(),
        retired_disks: retired.observed.retired_disks(),
        ..MemberStatus::default()
    }
}

/// Whose disks go when, and how to keep them: a sentence for each cause.
fn fates(plan: &Plan) -> Vec<String> {
    let left = (plan.retired.iter()).map(|it| (it.observed.user(), it.delete_at.time()));
    let boxes = || (plan.members.iter()).filter_map(|it| Some((it.user, it.observed?)));
    let expired = boxes()
        .filter(|(_, it)| it.delete_at.is_none())
        .filter_map(|(user, it)| Some((user, Some(it.disk_deleted_at()?))));
    let replaced = |is_older: bool| {
        boxes().flat_map(move |(user, it)| {
            let disks = it.retired_disks().into_iter();
            let disks = disks.filter(move |disk| (disk.reset_count < it.reset_count()) == is_older);
            disks.map(move |it| (user, it.delete_at.and_then(|it| it.parse().ok())))
        })
    };
    let sentences = [
        fate("no longer listed", left, "list them again"),
        fate("expired", expired, "move expiresAt"),
        fate("resetCount was raised", replaced(true), "undo that edit"),
        // An undo lowers it too, and then there is nothing to do.
        fate(
            "resetCount was lowered",
            replaced(false),
            "if that was a slip, undo it",
        ),
        addresses_given_up(plan),
    ];
    sentences.into_iter().flatten().collect()
}

fn addresses_given_up(plan: &Plan) -> Option<String> {
    let members = plan.members.iter();
    let releases = members.filter_map(|it| Some((it.user, it.observed?.address_released_at()?)));
    let (users, times): (Vec<_>, Vec<_>) = releases.unzip();
    let first = times.into_iter().min()?;
    Some(format!(
        "{} (stableAddress was taken out): the address is released from {first} on; set it to true to keep it",
        redact::names(&users)
    ))
}

fn fate<'a>(
    cause: &str,
    disks: impl Iterator<Item = (&'a str, Option<Timestamp>)>,
    remedy: &str,
) -> Option<String> {
    let (mut users, times): (Vec<_>, Vec<_>) = disks.unzip();
    users.dedup();
    let whose = redact::names(&users);
    let when = retirement::when(times.iter().flatten().min().copied());
    match times.len() {
        0 => None,
        1 => Some(format!(
            "{whose} ({cause}): the disk is deleted {when}; {remedy} to keep it"
        )),
        count => Some(format!(
            "{whose} ({cause}): {count} disks are deleted, the first {when}; {remedy} to keep the disks"
        )),
    }
}

pub fn report(
    call: &Call,
    plan: &Plan,
    size: Size,
    problems: &Problems,
    reply: &mut Reply,
) -> Result<(), ReplyError> {
    let condition = |&condition| conditions::from_problems(condition, &problems.all());
    reply.verdicts = conditions::types(Kind::UpboxSet)
        .iter()
        .map(condition)
        .collect();
    // The boxes answer one by one, and each new message would be a Warning of its own.
    if !plan.members.iter().any(Member::is_catching_up) {
        reply
            .verdicts
            .extend(retirement::condition(call, &fates(plan)));
    }

    let total = plan.members.len().saturating_add(plan.unnamed);
    let ready = plan
        .members
        .iter()
        .filter(|member| member.is_ready())
        .count();
    reply.incomplete = plan.unnamed > 0 || plan.members.iter().any(|member| member.name.is_none());

    reply.ttl = Some(ttl::of(call, plan));

    if call.extended_status {
        let problems = problems.for_status();
        let members = plan.members.iter().map(|it| (it.user, member_status(it)));
        let retired = (plan.retired.iter()).map(|it| (it.observed.user(), retired_status(it)));
        let mut status = SetStatus {
            total,
            ready,
            retired: Some(plan.retired.len()).filter(|&it| it > 0),
            next_change: plan.next_change.map(|it| it.to_string().into()),
            next_action: plan.next_change.map(|it| it.action.name()),
            boxes: Some(members.chain(retired).collect()),
            problems: problems.iter().map(Problem::as_status).collect(),
        };
        size.fit(&mut status, reply);
        reply.set_status(&status)?;
    }
    Ok(())
}
