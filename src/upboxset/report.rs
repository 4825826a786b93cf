//! The report stage: who is up, where, and what is wrong.

use jiff::Timestamp;

use super::plan::{PlannedBox, PlannedSet, RetiredBox};
use super::size::Size;
use super::ttl;
use crate::crossplane::{EncodeError, Reply};
use crate::problem::{Problems, Reason, redact};
use crate::status::schema::{ProblemStatus, SetStatus, UserStatus};
use crate::status::{BoxView, Phase, conditions, retirement};
use crate::step::Call;
use crate::xr::{self, Kind};

/// What a box says of itself.
fn status_of<'a>(observed: &BoxView<'a>, problem: Option<Reason>) -> UserStatus<'a> {
    UserStatus {
        name: observed.name,
        phase: Some(observed.phase.into()),
        public_ip: observed.public_ip,
        ssh: observed.destination().map(xr::ssh_command),
        url: observed.url.map(Into::into),
        host: observed.host,
        next_change: observed.next_change.map(|it| it.text.into()),
        next_action: observed.next_change.map(|it| it.action.into()),
        problem: problem.map(Reason::name),
        delete_at: observed.disk_deleted_at(),
        retired_disks: observed.retired_disks().collect(),
        address_pending: observed.is_address_pending,
    }
}

fn listed_status<'a>(planned: &'a PlannedBox) -> UserStatus<'a> {
    let phase = match (planned.observed, &planned.name, planned.problem) {
        (Some(observed), ..) => return status_of(observed, planned.problem),
        (None, None, _) | (None, _, Some(Reason::NameConflict)) => Phase::Invalid,
        (None, Some(_), _) => Phase::Creating,
    };
    UserStatus {
        name: planned.name.as_deref(),
        phase: Some(phase.into()),
        problem: planned.problem.map(Reason::name),
        ..UserStatus::default()
    }
}

fn retired_status<'a>(retired: &RetiredBox<'a>) -> UserStatus<'a> {
    UserStatus {
        delete_at: retired.delete_at.time(),
        ..status_of(retired.observed, retired.problem)
    }
}

/// Whose disks go when, and how to keep them: a sentence for each cause.
fn fates(plan: &PlannedSet) -> Vec<String> {
    let left = (plan.retired.iter()).map(|it| (it.user, it.delete_at.time()));
    let boxes = || (plan.listed.iter()).filter_map(|it| Some((it.user, it.observed?)));
    let expired = boxes()
        .filter(|(_, it)| it.marks.delete_at.is_none())
        .filter_map(|(user, it)| Some((user, Some(it.disk_deleted_at()?))));
    let replaced = |is_older: bool| {
        boxes().flat_map(move |(user, it)| {
            let disks = it.retired_disks();
            let disks = disks.filter(move |disk| (disk.reset_count < it.reset_count) == is_older);
            disks.map(move |it| (user, it.delete_at))
        })
    };
    let if_a_slip = "if that was a slip, undo it";
    let sentences = [
        fate("no longer listed", left, "list them again"),
        fate("expired", expired, "move expiresAt"),
        fate("resetCount was raised", replaced(true), "undo that edit"),
        // An undo lowers it too, and then there is nothing to do.
        fate("resetCount was lowered", replaced(false), if_a_slip),
        addresses_given_up(plan),
    ];
    sentences.into_iter().flatten().collect()
}

fn addresses_given_up(plan: &PlannedSet) -> Option<String> {
    let listed = plan.listed.iter();
    let releases = listed.filter_map(|it| Some((it.user, it.observed?.address_released_at()?)));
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
    plan: &PlannedSet,
    size: Size,
    problems: &Problems,
    reply: &mut Reply,
) -> Result<(), EncodeError> {
    let condition = |&condition| conditions::from_problems(condition, &problems.all());
    reply.conditions = Vec::from_iter(conditions::types(Kind::UpboxSet).iter().map(condition));
    (reply.conditions).extend(conditions::of_the_policy(call.conditions, &problems.all()));
    // The boxes answer one by one, and each new message would be a Warning of its own.
    if !plan.listed.iter().any(PlannedBox::is_catching_up) {
        reply
            .conditions
            .extend(retirement::condition(call.conditions, &fates(plan)));
    }

    let ready = plan.listed.iter().filter(|it| it.is_ready(call.now));
    reply.incomplete = plan.unnamed > 0 || plan.listed.iter().any(|planned| planned.name.is_none());

    reply.ttl = Some(ttl::of(call, plan));
    let boxes = || {
        let listed = plan.listed.iter().filter_map(|it| it.observed);
        listed.chain(plan.retired.iter().map(|it| it.observed))
    };
    reply.has_expired_disk = boxes().any(BoxView::has_expired_with_a_disk);

    if call.extended_status {
        let problems = problems.all();
        let listed = plan.listed.iter().map(|it| (it.user, listed_status(it)));
        let retired = (plan.retired.iter()).map(|it| (it.user, retired_status(it)));
        let running = boxes().filter(|it| it.phase == Phase::Running);
        let is_upgraded = !awaits_its_xrd(call);
        let mut status = SetStatus {
            total: plan.listed.len().saturating_add(plan.unnamed),
            ready: ready.count(),
            running: is_upgraded.then(|| running.count()),
            expires_at: plan.last_expiry().filter(|_| is_upgraded),
            retired: Some(plan.retired.len()).filter(|&it| it > 0),
            next_change: plan.next_change.map(|it| it.to_string().into()),
            next_action: plan.next_change.map(|it| it.action.into()),
            boxes: Some(listed.chain(retired).collect()),
            problems: ProblemStatus::list(&problems),
        };
        size.fit(&mut status, reply);
        reply.set_status(&status)?;
    }
    Ok(())
}

/// The function is upgraded before the XRDs. If the API server refuses a status for an unknown field, Crossplane writes
/// it another way, after which a passing problem stays in it for ever. The XRD that has `running` gives it a default.
fn awaits_its_xrd(call: &Call) -> bool {
    let [total, running] = call.xr().get("status").pick(["total", "running"]);
    !total.is_null() && running.is_null()
}
