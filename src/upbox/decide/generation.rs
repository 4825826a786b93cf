//! The plan for one generation.

use jiff::{SignedDuration, Timestamp};

use super::context::Context;
use super::key_pair::key_pair;
use super::switch::Switch;
use super::user_data::UserData;
use super::{address, identity, keep, loss, machine, rules};
use crate::ec2::State;
use crate::problem::{Invalid, Parsed, Reason};
use crate::timetable::Outlook;
use crate::upbox::life::{self, Compose, Expiry, Power, Row, Want};
use crate::upbox::observe::{self, Resource};
use crate::upbox::plan::{Instance, Machine, Note, Plan, Site, Summary};
use crate::xr::Phase;

/// How long a new box may run its `bootScript` before it is stopped for the first time.
const TIME_TO_SET_UP: SignedDuration = SignedDuration::from_mins(15);

/// Stands in for the table's row while the Instance cannot be composed.
pub fn waiting(cx: &Context) -> Row {
    Row {
        compose: Compose::Nothing,
        phase: Phase::Waiting,
        ready: false,
        message: match cx.user_data {
            UserData::WaitsForSeed => {
                "the box has no instance yet, as it waits for its class to make the seed's Secret"
            }
            _ => "the box has no instance yet; the other conditions say why",
        },
    }
}

pub fn plan<'a>(cx: &Context<'a, '_>) -> Parsed<Plan<'a>> {
    let cx = &Context {
        retirement: cx.retirement.or_else(|| keep::after_expiry(cx)),
        ..*cx
    };
    let (spec, observed) = (cx.spec, cx.observed);
    let power = Power::of(observed, cx.last_phase);
    let (want, set_up_at) = match (cx.retirement, cx.want) {
        (Some(_), _) => (Ok(Want::Retire), None),
        (None, Ok(stop @ (Want::Stop | Want::Sleep))) => match setting_up_until(cx, power) {
            Some(end) => (Ok(Want::SetUp), Some(end)),
            None => (Ok(stop), None),
        },
        (None, want) => (want, None),
    };
    let row = want.map(|want| life::row(want, power));

    // Every part is tried before any `?`, so that one pass reports all that is held.
    let readable = check_readable(cx);
    let site = identity::site(cx);
    let names = identity::names(cx);
    let key_pair = key_pair(cx);
    let id = names.as_ref().map(|it| &*it.id).map_err(|_| Invalid);
    let machine = match row.map(|it| it.compose) {
        Ok(Compose::Nothing) => Ok(None),
        _ => machine::machine(cx, site.ok().map(|it| it.region), id).map(Some),
    };
    let (want, mut row, site, mut machine) = (want?, row?, site?, machine?);
    let tags = spec.tags.clone()?.unwrap_or_default();
    spec.reset_count?;
    readable?;

    if machine.is_some() && power == Power::Absent && !cx.user_data.can_build(cx.problems) {
        machine = None;
        row = Row {
            compose: row.compose,
            ..waiting(cx)
        };
    }
    machine.take_if(|machine| is_instance_misplaced(cx, &site, machine));
    let misplaced_group = observed
        .group
        .as_ref()
        .filter(|it| is_misplaced(&it.resource, &site));

    let (mut names, key_pair) = (names?, key_pair?);
    if key_pair.is_none() && observed.begun_instance().is_none() {
        names.instance_key = None;
    }

    let switch = Switch::of(cx, row.compose, power);
    let loss = loss::of(cx, power).filter(|_| want != Want::Delete);
    let instance = observed.instance.as_ref();
    Ok(Plan {
        generation: observed.number,
        has_generation_label: observed.number > 0
            || (observed.group.as_ref()).is_some_and(|it| it.resource.has_our_mark),
        site,
        names,
        key_pair,
        group: misplaced_group.is_none().then(|| rules::group(cx)),
        rules: rules::rules(cx)?,
        opens_terminal: rules::opens_terminal(cx),
        instance: machine.map(|machine| Instance {
            machine,
            // If the field were left out, the provider would fill the old tags in again.
            has_volume_tags: !tags.is_empty() || instance.is_some_and(|it| it.has_volume_tags),
            public_ip: switch.public_ip,
            last_state: observed.own_state().and_then(|it| it.state),
            replacement: loss.map(|it| it.replacement),
            keep_for: Note {
                wanted: keep::to_remember(cx),
                is_observed: observed.keep_for().is_some(),
            },
            delete_at: Note {
                wanted: keep::on_the_instance(cx),
                is_observed: observed.delete_at().is_some(),
            },
            elastic_ip: Note {
                wanted: None,
                is_observed: instance.is_some_and(|it| it.elastic_ip.is_some()),
            },
            paused: address::pause_until_allocated(cx),
            ready: row.ready && instance.is_some_and(|it| is_up_to_date(cx, it)),
        }),
        states: switch.states,
        recheck: switch.recheck,
        waits_until: cx
            .call
            .next_of(set_up_at.into_iter().chain(switch.waits_until)),
        tags,
        summary: Summary {
            expiry: Expiry::of(spec)?,
            outlook: Outlook::of(spec, cx.call.now).filter(|_| cx.retirement.is_none()),
            lost_instance: loss
                .filter(|it| it.is_news)
                .map(|it| it.replacement.replaces),
            ..summary(cx, row, power)
        },
    })
}

/// Until when the instance may still be in its first boot, unless it has been told to stop.
fn setting_up_until(cx: &Context, power: Power) -> Option<Timestamp> {
    let instance = cx.observed.instance.as_ref()?;
    let is_left_on = matches!(power, Power::Starting | Power::Running)
        && (cx.observed.own_state()).is_none_or(|it| it.asked != Some(State::Stopped));
    let end = (instance
        .resource
        .creation_began()?
        .checked_add(TIME_TO_SET_UP))
    .ok()?;
    (is_left_on && cx.call.now < end && instance.built.takes_time()).then_some(end)
}

fn check_readable(cx: &Context) -> Parsed<()> {
    let mut result = Ok(());
    for (key, path) in cx.observed.unreadable() {
        let message = format_args!(
            "the composed resource {key} has a {path} of the wrong type, so it cannot be kept as it is; correct it there"
        );
        cx.problems
            .add(Reason::UnreadableResource, "spec.resourceRefs", message);
        result = Err(Invalid);
    }
    result
}

/// An instance that this response resizes is about to restart, with a new address.
fn is_up_to_date(cx: &Context, instance: &observe::Instance) -> bool {
    instance.resource.is_ready()
        && (cx.retirement.is_some() || !machine::changes_type(cx, instance))
}

pub fn summary<'a>(cx: &Context<'a, '_>, row: Row, power: Power) -> Summary<'a> {
    let instance = cx
        .observed
        .instance
        .as_ref()
        .filter(|_| row.compose != Compose::Nothing);
    // In any other state the Instance's address is an old one, and may be a stranger's by now.
    let has_address = matches!(
        (row.phase, power),
        (Phase::Running, _) | (Phase::Creating, Power::Starting)
    );
    Summary {
        phase: row.phase,
        message: row.message,
        instance_id: instance.and_then(|it| it.resource.id),
        public_ip: instance
            .and_then(|it| it.in_aws.public_ip)
            .filter(|_| has_address),
        expiry: None,
        outlook: None,
        keep_for: cx.guard.longest(),
        retirement: cx.retirement,
        lost_instance: None,
    }
}

/// The provider chooses a resource's VPC or subnet once, so a corrected `networkId` or `zone` would
/// never reach it. AWS has nothing of it yet, so it is deleted, and the next reconcile builds it anew.
fn is_misplaced(resource: &Resource, site: &Site) -> bool {
    let is_elsewhere =
        (resource.region, resource.network_id) != (Some(site.region), Some(site.network_id));
    is_stuck(resource) && is_elsewhere
}

fn is_stuck(resource: &Resource) -> bool {
    resource.is_placed && !resource.is_begun()
}

fn is_instance_misplaced(cx: &Context, site: &Site, machine: &Machine) -> bool {
    cx.observed.instance.as_ref().is_some_and(|it| {
        is_misplaced(&it.resource, site)
            || (is_stuck(&it.resource) && it.zone != Some(&machine.zone))
    })
}
