//! The plan for one generation.

use jiff::{SignedDuration, Timestamp};

use super::context::{Context, given};
use super::key_pair::key_pair;
use super::switch::Switch;
use super::{address, identity, keep, loss, machine, rules};
use crate::aws::ec2::{Machine, State};
use crate::aws::{Resource, Tags};
use crate::problem::{Invalid, Parsed, Reason};
use crate::spec::read;
use crate::status::Phase;
use crate::upbox::life::{Awaited, Compose, Power, Situation, Want};
use crate::upbox::observe::ObservedInstance;
use crate::upbox::plan::{ManagedAnnotation, PlannedGeneration, PlannedInstance, Site, Summary};

/// How long a new box may run its `bootScript` before it is stopped for the first time.
const TIME_TO_SET_UP: SignedDuration = SignedDuration::from_mins(15);

pub fn plan<'a>(cx: &Context<'a, '_>) -> Parsed<PlannedGeneration<'a>> {
    let retirement = cx.retirement.or_else(|| keep::after_expiry(cx));
    let cx = &Context { retirement, ..*cx };
    let (spec, observed) = (cx.spec, cx.observed);
    let instance = observed.instance.as_ref();
    let power = Power::of(observed, cx.last_phase);
    let (want, set_up_at) = match (cx.retirement, cx.want()) {
        (Some(_), _) => (Ok(Want::Retire), None),
        (None, Ok(stop @ (Want::Stop | Want::Sleep))) => match setting_up_until(cx, power) {
            Some(end) => (Ok(Want::SetUp), Some(end)),
            None => (Ok(stop), None),
        },
        (None, want) => (want, None),
    };
    let situation = want.map(|want| Situation::new(want, power));

    // Every part is tried before any `?`, so that one pass reports all that is held.
    let readable = check_readable(cx);
    let site = identity::site(cx);
    let names = identity::names(cx);
    let key_pair = key_pair(cx);
    let id = names.as_ref().map(|it| &*it.id).map_err(|_| Invalid);
    let machine = match situation.map(|it| it.row().compose) {
        Ok(Compose::Nothing) => Ok(None),
        _ => machine::machine(cx, site.ok().map(|it| it.region), id).map(Some),
    };
    let (mut situation, site, timing) = (situation?, site?, cx.timing?);
    let tags = cx.or_as_it_is(given(spec.tags.clone()), || Some(tags_of(instance)))?;
    cx.or_as_it_is(spec.reset_count, || Some(None))?;
    readable?;

    situation.awaited = awaited(cx, &site, &machine)?;
    let compose = situation.row().compose;
    let machine = (machine.unwrap_or_default()).filter(|_| compose != Compose::Nothing);
    let group = observed.group.as_ref();
    let misplaced_group = group.filter(|it| is_misplaced(&it.resource, &site));

    let (mut names, key_pair) = (names?, key_pair?);
    if key_pair.is_none() && observed.begun_instance().is_none() {
        names.instance_key = None;
    }

    let had_address = instance.is_some_and(|it| it.elastic_ip.is_some());
    let switch = Switch::of(cx, compose, power);
    let loss = loss::of(cx, power).filter(|_| situation.want != Want::Delete);
    Ok(PlannedGeneration {
        generation: observed.number,
        has_generation_label: observed.number > 0
            || group.is_some_and(|it| it.resource.has_our_mark),
        site,
        names,
        key_pair,
        group: misplaced_group.is_none().then(|| rules::group(cx)),
        rules: rules::rules(cx)?,
        opens_terminal: rules::opens_terminal(cx),
        instance: machine.map(|machine| PlannedInstance {
            machine,
            // If the field were left out, the provider would fill the old tags in again.
            has_volume_tags: !tags.is_empty()
                || instance.is_some_and(|it| !it.volume_tags.get("Name").is_null()),
            public_ip: switch.public_ip,
            last_state: observed.own_state().and_then(|it| it.state),
            replacement: loss.map(|it| it.replacement),
            keep_for: ManagedAnnotation::new(keep::to_remember(cx), observed.keep_for().is_some()),
            delete_at: keep::on_the_instance(cx),
            elastic_ip: ManagedAnnotation::new(None, had_address),
            paused: address::pause_until_allocated(cx),
            ready: instance.is_some_and(|it| it.resource.is_ready()),
        }),
        states: switch.states,
        recheck: switch.recheck,
        waits_until: cx
            .call
            .next_of(set_up_at.into_iter().chain(switch.waits_until)),
        tags,
        summary: Summary {
            expiry: timing.expiry,
            outlook: timing.outlook.filter(|_| cx.retirement.is_none()),
            lost_instance: loss
                .filter(|it| it.is_news)
                .map(|it| it.replacement.replaces),
            ..summary(cx, situation)
        },
    })
}

/// What the table must know beside the want and the power. `machine` is `None` if it wants no Instance.
fn awaited(
    cx: &Context,
    site: &Site,
    machine: &Parsed<Option<Machine>>,
) -> Parsed<Option<Awaited>> {
    let instance = cx.observed.instance.as_ref();
    let can_build =
        || cx.wanted_boot.can_build(cx.problems) && (!cx.has_instance || cx.spec.are_valid());
    let is_reset_due = cx.spec.reset_count.unwrap_or_default() > Some(cx.observed.number);
    Ok(match (machine, instance) {
        (Ok(None), _) => None,
        // Another generation's instance must still stop, and AWS has nothing of this one.
        (Err(Invalid), _) if cx.has_instance && cx.observed.begun_instance().is_none() => {
            Some(Awaited::Buildable)
        }
        (Err(Invalid), _) => return Err(Invalid),
        (_, None) => (!can_build()).then(|| cx.wanted_boot.awaited()),
        (Ok(Some(machine)), Some(it)) if is_instance_misplaced(it, site, machine) => {
            Some(Awaited::Rebuild)
        }
        _ if cx.retirement.is_some() => None,
        (_, Some(it)) if machine::changes_type(cx, it) || is_reset_due => Some(Awaited::Edit),
        _ => cx.timing?.is_in_doubt.then_some(Awaited::Fix),
    })
}

/// The tags that the spec gave `instance`. Its own `tags` also have the provider's, and other steps'.
fn tags_of<'a>(instance: Option<&ObservedInstance<'a>>) -> Tags<'a> {
    let tags = instance.into_iter().flat_map(|it| it.volume_tags.entries());
    let tags = tags.filter(|(key, _)| !read::is_reserved_tag(key));
    tags.filter_map(|(key, it)| Some((key, it.text()?)))
        .collect()
}

/// Until when the instance may still be in its first boot, unless it has been told to stop.
fn setting_up_until(cx: &Context, power: Power) -> Option<Timestamp> {
    let instance = cx.observed.instance.as_ref()?;
    let is_left_on = matches!(power, Power::Starting | Power::Running)
        && (cx.observed.own_state()).is_none_or(|it| it.asked != Some(State::Stopped));
    let began = instance.resource.creation_began()?;
    let end = began.checked_add(TIME_TO_SET_UP).ok()?;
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

pub fn summary<'a>(cx: &Context<'a, '_>, situation: Situation) -> Summary<'a> {
    let row = situation.row();
    let instance = (cx.observed.instance.as_ref()).filter(|_| row.compose != Compose::Nothing);
    // In any other state the Instance's address is an old one, and may be a stranger's by now.
    let is_starting = (row.phase, situation.power) == (Phase::Creating, Power::Starting);
    let has_address = row.phase == Phase::Running || is_starting;
    Summary {
        situation,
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

fn is_instance_misplaced(instance: &ObservedInstance, site: &Site, machine: &Machine) -> bool {
    is_misplaced(&instance.resource, site)
        || (is_stuck(&instance.resource) && instance.zone != Some(&machine.zone))
}
