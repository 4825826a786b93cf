//! Reads each attendee's seat from a set, from the box itself, or from both.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::next_change::NextChange;
use super::seat::{Problem, Seat};
use super::terms::Terms;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::fold::folded;
use crate::cli::login::Login;
use crate::cli::object::{self, Object, USERS, text};
use crate::problem::conditions::{ACTIVE, CLOUD_ACCEPTED, NETWORK_FOUND, SPEC_APPLIED, VALID};
use crate::problem::{Reason, remedy};
use crate::xr::status::{MemberStatus, RetiredDisk, SetStatus, UpboxStatus};
use crate::xr::{Kind, Phase};
use crate::{ec2, names};

/// The phase of a user whom a set lists but says nothing of.
const UNKNOWN: &str = "Unknown";
/// The phase of a box that is being deleted, or whose set is.
const DELETING: &str = Phase::Deleting.name();
const SYNC_REQUIRED: &str = Reason::SyncRequired.name();

/// The conditions that are false when something is wrong, the most telling first.
const CONDITIONS: [&str; 5] = [VALID, NETWORK_FOUND, CLOUD_ACCEPTED, SPEC_APPLIED, "Synced"];

/// A seat for every user and every box, in order of namespace, set and name.
pub fn all(objects: &[Object], diagnostics: &mut Diagnostics) -> Vec<Seat> {
    let of_kind = |kind| objects.iter().filter(move |it| it.our_kind() == Some(kind));
    let secrets: Vec<_> = objects.iter().filter(|it| it.is_secret()).collect();
    let is_misspelt =
        |it: &&Object| it.our_kind().is_none() && folded(it.kind()).starts_with("UPBOX");
    for object in objects.iter().filter(is_misspelt) {
        let (file, identity) = (&object.file, object.identity());
        diagnostics.warning(format_args!(
            "{file}: skipped {identity}: check its kind and its apiVersion"
        ));
    }
    let mut seats = BTreeMap::new();
    for set in of_kind(Kind::UpboxSet) {
        warn_of_set(set, diagnostics);
        let in_set = in_set(set, &read(&stored_status(set), set, diagnostics));
        seats.extend(in_set.into_iter().map(|seat| (seat.key(), seat)));
    }
    // A box knows itself best, but only its set knows of a bad entry that never reached it.
    for upbox in of_kind(Kind::Upbox) {
        let mut seat = of_box(
            upbox,
            &read(&stored_status(upbox), upbox, diagnostics),
            &secrets,
        );
        let from_set = seats.remove(&seat.key());
        if from_set.as_ref().is_some_and(|it| it.phase == DELETING) {
            seat.phase = DELETING.into();
        }
        if let Some(from_set) = &from_set {
            seat.email.clone_from(&from_set.email);
            seat.display_name.clone_from(&from_set.display_name);
        }
        seat.problem = match (seat.problem, from_set.and_then(|it| it.problem)) {
            // The set knows which count is right in the user's entry.
            (Some(own), Some(sets)) if own.reason == sets.reason && sets.is_of_count() => {
                Some(sets)
            }
            (own, sets) => own.or(sets),
        };
        seats.insert(seat.key(), seat);
    }
    if seats.values().any(|seat| seat.phase == UNKNOWN) {
        diagnostics.warning(
            "a set's status does not show every user's box; \
             pass the boxes too, with `kubectl get upboxset,upbox -o yaml`, or read the cluster with upboxset/NAME",
        );
    }
    seats.into_values().collect()
}

/// An object's status as the API server would store it: with no field that was left empty.
fn stored_status(object: &Object) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|_, it| !it.is_null());
                fields.values_mut().for_each(prune);
            }
            Value::Array(items) => items.iter_mut().for_each(prune),
            _ => {}
        }
    }
    let mut status = object.value.get("status").cloned().unwrap_or_default();
    prune(&mut status);
    status
}

/// A status that does not fit its XRD, as in a file edited by hand, reads as empty.
fn read<'a, T: Deserialize<'a> + Default>(
    status: &'a Value,
    object: &Object,
    diagnostics: &mut Diagnostics,
) -> T {
    let status = Option::deserialize(status).unwrap_or_else(|error| {
        let (file, identity) = (&object.file, object.identity());
        diagnostics.warning(format_args!(
            "{file}: skipped the status of {identity}: {error}"
        ));
        None
    });
    status.unwrap_or_default()
}

fn in_set(set: &Object, status: &SetStatus) -> Vec<Seat> {
    let listed = set
        .map("/spec/parameters/users")
        .into_iter()
        .flat_map(Map::keys);
    let users: BTreeSet<_> = listed
        .map(String::as_str)
        .chain(status.boxes.iter().flat_map(BTreeMap::keys).copied())
        .collect();
    let unknown = MemberStatus::default();
    let seat = |&user: &&str| {
        let member = (status.boxes.as_ref().and_then(|it| it.get(user))).unwrap_or(&unknown);
        let entry = set
            .map("/spec/parameters/users")
            .and_then(|it| it.get(user));
        let problem = filled(member.problem).map(|reason| explain(reason, user, &users, status));
        let detail = |pointer| Some(text(entry?, pointer)?.into());
        Seat {
            namespace: set.namespace().map(Into::into),
            set: set.name().map(Into::into),
            user: user.into(),
            email: detail("/email"),
            display_name: detail("/displayName"),
            box_name: filled(member.name).map(Into::into),
            phase: deleting(set)
                .or(filled(member.phase))
                .unwrap_or(UNKNOWN)
                .into(),
            address: address(member.public_ip),
            host: host(member.host),
            is_address_pending: member.address_pending,
            instance_id: None,
            has_terminal: filled(member.url.as_deref()).is_some(),
            login: Login::in_set(set, entry),
            terms: Terms::read(set, entry),
            next_change: NextChange::read(member.next_action, member.next_change.as_deref()),
            sync_required: (problem.clone().filter(|it| it.reason == SYNC_REQUIRED))
                .map(|it| it.message),
            problem,
            delete_at: time(&member.delete_at),
            old_disks: old_disks(&member.retired_disks),
        }
    };
    users.iter().map(seat).collect()
}

/// Finds the message of a user's problem in the set's list, which may be cut short.
fn explain(reason: &str, user: &str, users: &BTreeSet<&str>, status: &SetStatus) -> Problem {
    let alike = || status.problems.iter().filter(|it| it.reason == reason);
    // Without the user's name, everyone with the same mistake shares one message.
    let own = alike().find_map(|it| {
        let (_, rest) = object::split_user(it.field, |name| users.contains(name))
            .filter(|(whose, _)| *whose == user)?;
        Some(match rest.strip_prefix('.') {
            Some(field) => format!("{field}: {}", it.message),
            None => it.message.into(),
        })
    });
    let set_wide = || {
        let problem = alike().find(|it| !it.field.starts_with(USERS))?;
        Some(format!("{}: {}", problem.field, problem.message))
    };
    Problem {
        reason: reason.into(),
        message: own.or_else(set_wide).unwrap_or_default(),
    }
}

/// After a Fatal a set keeps its old status, and only its conditions say so.
fn warn_of_set(set: &Object, diagnostics: &mut Diagnostics) {
    if let Some(Problem { message, .. }) = failing(set, "Synced") {
        let identity = set.identity();
        diagnostics.warning(format_args!(
            "{identity} is not synced, so its status may be out of date: {message}"
        ));
    }
}

fn of_box(upbox: &Object, status: &UpboxStatus, secrets: &[&Object]) -> Seat {
    let set = upbox.owner().filter(|it| it.kind == Kind::UpboxSet.name());
    let user = set.as_ref().and(upbox.user());
    let mut failing = CONDITIONS.iter().filter_map(|it| failing(upbox, it));
    // Conditions come first, as they outlive a Fatal.
    let mut problem = failing.next().or_else(|| {
        let listed = status.problems.iter().find(|it| !it.reason.is_empty())?;
        Some(Problem {
            reason: listed.reason.into(),
            message: listed.message.into(),
        })
    });
    if let (Some(problem), Some(_)) = (&mut problem, &set) {
        problem.message = remedy::in_set(&problem.message);
    }
    Seat {
        namespace: upbox.namespace().map(Into::into),
        set: set.map(|set| set.name),
        user: user.or(upbox.name()).unwrap_or_default().into(),
        email: None,
        display_name: None,
        box_name: upbox.name().map(Into::into),
        phase: phase(upbox, status).into(),
        address: address(status.public_ip),
        host: host(status.host),
        is_address_pending: status.address_pending,
        instance_id: (status.instance_id.filter(|it| ec2::is_instance_id(it))).map(Into::into),
        has_terminal: filled(status.url.as_deref()).is_some(),
        login: Login::of_box(upbox, secrets),
        terms: Terms::read(upbox, None),
        next_change: NextChange::read(status.next_action, status.next_change.as_deref()),
        problem,
        sync_required: (status.problems.iter().find(|it| it.reason == SYNC_REQUIRED))
            .map(|it| it.message.into()),
        delete_at: time(&status.delete_at),
        old_disks: old_disks(&status.retired_disks),
    }
}

fn time(text: &Option<Cow<str>>) -> Option<Timestamp> {
    text.as_ref()?.parse().ok()
}

fn old_disks(disks: &[RetiredDisk]) -> Vec<Timestamp> {
    disks.iter().filter_map(|it| time(&it.delete_at)).collect()
}

fn deleting(object: &Object) -> Option<&str> {
    object.is_being_deleted().then_some(DELETING)
}

fn phase<'a>(upbox: &'a Object, status: &UpboxStatus<'a>) -> &'a str {
    // Upstream's XRD has no phase, but our function also gives it as this condition's reason.
    let active = upbox.condition(ACTIVE).and_then(|it| text(it, "/reason"));
    let is_ready = condition(upbox, "Ready", "True").is_some();
    let derived = match (
        is_ready,
        filled(status.instance_id),
        filled(status.public_ip),
    ) {
        (false, ..) => Phase::Creating,
        (true, _, Some(_)) => Phase::Running,
        (true, Some(_), None) => Phase::Stopped,
        // Upstream's boxes read as Ready while they have nothing composed.
        (true, None, None) => Phase::Waiting,
    };
    deleting(upbox)
        .or(filled(status.phase))
        .unwrap_or(active.and_then(Phase::named).unwrap_or(derived).name())
}

/// Parsed, so that nothing else can reach an ssh command or config.
fn address(text: Option<&str>) -> Option<IpAddr> {
    text?.trim().parse().ok()
}

/// Checked for the same reason.
fn host(text: Option<&str>) -> Option<String> {
    text.filter(|it| names::is_host(it)).map(Into::into)
}

fn filled(text: Option<&str>) -> Option<&str> {
    text.filter(|it| !it.is_empty())
}

fn failing(object: &Object, name: &str) -> Option<Problem> {
    let condition = condition(object, name, "False")?;
    Some(Problem {
        reason: text(condition, "/reason")?.into(),
        message: text(condition, "/message").unwrap_or_default().into(),
    })
}

fn condition<'a>(object: &'a Object, name: &str, status: &str) -> Option<&'a Value> {
    let condition = object.condition(name);
    condition.filter(|it| text(it, "/status") == Some(status))
}
