//! The report stage: conditions and status.

use jiff::Timestamp;

use super::lookup::{Lookups, Network};
use super::plan::{
    Decision, PlannedGeneration, PlannedLasting, Retirement, RetirementCause, Summary,
};
use super::policy::Admission;
use super::ttl;
use crate::crossplane::{DesiredCondition, EncodeError, Reply};
use crate::problem::{Audience, Problems, Remedy, redact};
use crate::spec::Parameters;
use crate::spec::read::OnExpiry;
use crate::spec::timetable::Outlook;
use crate::status::Phase;
use crate::status::conditions::{self, ACTIVE, EXPIRING_SOON, NETWORK_FOUND};
use crate::status::retirement::{self, DeleteAt};
use crate::status::schema::{ProblemStatus, RetiredDisk, UpboxStatus};
use crate::step::Call;
use crate::xr::{self, Kind};

pub fn report(
    call: &Call,
    spec: &Parameters,
    decision: &Decision,
    lookups: &Lookups,
    admission: &Admission,
    problems: &Problems,
    reply: &mut Reply,
) -> Result<(), EncodeError> {
    let (plan, retired, lasting, summary) = decision.parts();
    let (all, audience, phase) = (problems.all(), call.audience(), summary.phase());
    let worded = conditions::with_fields_for(audience, &all);
    let condition = |&condition| match (condition, lookups.network) {
        (ACTIVE, _) => active(call, spec, summary),
        (NETWORK_FOUND, Network::Unknown | Network::Asked) => conditions::unchecked(condition),
        _ => conditions::from_problems(condition, &worded),
    };
    reply.conditions = Vec::from_iter(conditions::types(Kind::Upbox).iter().map(condition));
    (reply.conditions).extend(conditions::of_the_policy(call.conditions, &worded));
    let ttl = ttl::of(call, decision, lookups, admission, problems);
    reply.requirements = call.requirements.take();

    if let Decision::Refuse(_) = decision {
        conditions::fail(reply, &worded);
        return Ok(());
    }
    let is_complete = plan.is_some_and(PlannedGeneration::is_complete)
        && lasting.is_some_and(|it| it.records.is_some());
    (reply.ttl, reply.incomplete) = (ttl, !is_complete);
    reply.has_expired_disk =
        audience == Audience::Upbox && phase == Phase::Expired && summary.instance_id.is_some();
    let released_at = lasting.and_then(PlannedLasting::released_at);
    let disks = (plan.into_iter().chain(retired)).filter_map(|it| fate(it, audience));
    let sentences: Vec<_> = disks.chain(released_at.map(fate_of_address)).collect();
    reply
        .conditions
        .extend(retirement::condition(call.conditions, &sentences));
    if let Some(id) = summary.lost_instance {
        let message = format!(
            "the box's instance ({}) was terminated outside Crossplane, and its disk with it; \
             an instance that replaces it has a new, blank disk",
            redact::name(id)
        );
        reply.warn("InstanceReplaced", message);
    }

    let mut status = UpboxStatus {
        id: plan.map(|plan| &*plan.names.id),
        // Upstream writes these two as empty text until it knows them.
        instance_id: summary.instance_id.or(Some("")),
        public_ip: summary.public_ip.or(Some("")),
        ..UpboxStatus::default()
    };
    if call.extended_status {
        status.phase = Some(phase.into());
        status.host = lasting.and_then(PlannedLasting::host);
        let destination = (status.host.or(summary.public_ip)).filter(|_| !phase.is_over());
        status.ssh = destination.map(xr::ssh_command);
        status.url = destination
            .filter(|_| plan.is_some_and(|it| it.opens_terminal && it.instance.is_some()))
            .map(|it| xr::terminal_url(it).into());
        status.password_digest =
            plan.and_then(|it| Some(it.built()?.password_digest()?.to_string()));
        let change = summary.outlook.and_then(Outlook::change);
        status.next_change = change.map(|it| it.to_string().into());
        status.next_action = change.map(|it| it.action.into());
        let expiry = summary
            .expiry
            .filter(|_| audience == Audience::Upbox || admission.governs_expiry);
        status.expires_at = expiry.map(|it| it.at);
        let count = spec.reset_count.unwrap_or_default();
        status.reset_count = plan
            .map(|it| it.generation)
            .filter(|&it| count.is_some_and(|count| count < it));
        status.delete_at = delete_at(summary);
        status.retired_disks = retired.iter().map(retired_disk).collect();
        status.release_at = released_at.and_then(DeleteAt::time);
        status.address_pending =
            lasting.is_some_and(PlannedLasting::is_pending) && !phase.is_over();
        status.problems = ProblemStatus::list(&all);
    }
    reply.set_status(&status)
}

fn delete_at(summary: Summary) -> Option<Timestamp> {
    summary.retirement?.delete_at.time()
}

fn retired_disk<'a>(plan: &PlannedGeneration<'a>) -> RetiredDisk<'a> {
    RetiredDisk {
        reset_count: plan.generation,
        instance_id: plan.summary.instance_id,
        delete_at: delete_at(plan.summary),
    }
}

/// When a retired generation's disk goes, and how to keep it.
fn fate(plan: &PlannedGeneration, audience: Audience) -> Option<String> {
    let Retirement { cause, delete_at } = plan.summary.retirement?;
    let when = retirement::when(delete_at.time());
    Some(match cause {
        RetirementCause::UserLeft => format!(
            "the set no longer lists the box's user, so its disk is deleted {when}; list the user again to keep it"
        ),
        RetirementCause::Expired => {
            format!("the box has expired, so its disk is deleted {when}; move expiresAt to keep it")
        }
        RetirementCause::Replaced => format!(
            "the disk that the box had at resetCount {} is deleted {when}; {}",
            plan.generation,
            Remedy::UndoReset(plan.generation).worded_for(audience)
        ),
    })
}

fn fate_of_address(delete_at: DeleteAt) -> String {
    let when = retirement::when(delete_at.time());
    format!("the stable address is released {when}; set stableAddress to true to keep it")
}

fn active(call: &Call, spec: &Parameters, summary: Summary) -> DesiredCondition {
    let phase = summary.phase();
    let is_running = phase == Phase::Running;
    let expiry = summary.expiry.filter(|_| summary.retirement.is_none());
    let soon = expiry.filter(|it| (it.warns_from()..it.at).contains(&call.now));
    let message = soon.map_or_else(
        || with_outlook(spec, summary),
        |expiry| {
            let fate = match (expiry.action, summary.keep_for) {
                (OnExpiry::Stop, _) => "is stopped",
                (OnExpiry::Delete, Some(_)) => "is stopped and retired",
                (OnExpiry::Delete, None) => "and its disk are deleted",
            };
            format!("the box {fate} at {}; move expiresAt to keep it", expiry.at)
        },
    );
    DesiredCondition {
        condition: ACTIVE,
        status: Some(is_running),
        reason: soon
            .filter(|_| is_running)
            .map_or(phase.into(), |_| EXPIRING_SOON),
        message,
        warns: soon.is_some(),
    }
}

/// The table's message, and then what the schedule does next.
fn with_outlook(spec: &Parameters, summary: Summary) -> String {
    let message = summary.situation.row().message;
    let outlook = match summary.outlook {
        None if summary.phase() == Phase::Expired && spec.running == Ok(Some(true)) => {
            "running is true, but expiresAt wins".into()
        }
        None => return message.into(),
        Some(Outlook::Next(change)) => format!("the box {} at {change}", change.action.verb()),
        Some(Outlook::Overridden) => {
            "the schedule does nothing while running is set; remove running to follow it".into()
        }
        Some(Outlook::Ended) => "the schedule has no further start".into(),
    };
    match message {
        "" => outlook,
        message => [message, &outlook].join(". "),
    }
}
