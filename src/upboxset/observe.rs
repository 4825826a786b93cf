//! The observe stage: what a set reads of its boxes.

use jiff::{SignedDuration, Timestamp};

use crate::crossplane::{Condition, Conditions, Value};
use crate::parameters::Parameter;
use crate::parameters::read::{self, OnExpiry};
use crate::problem::Reason;
use crate::problem::conditions::{
    ACTIVE, CLOUD_ACCEPTED, EXPIRING_SOON, NETWORK_FOUND, RETIRED, SPEC_APPLIED, VALID,
};
use crate::retirement::{self, DeleteAt};
use crate::step::Call;
use crate::xr::status::RetiredDisk;
use crate::xr::{self, BOX_KEY_PREFIX, Kind, Phase, annotation};

/// A user's composition resource name. It holds the name as typed, so no two users share one.
pub fn key(user: &str) -> String {
    [BOX_KEY_PREFIX, user].concat()
}

/// Another step's resource may have a key like ours, such as a bucket named `upbox-logs`.
pub fn is_ours(call: &Call, key: &str, object: Value) -> bool {
    key.starts_with(BOX_KEY_PREFIX)
        && !object.is_other_than(xr::api_version(call.scope), Kind::Upbox.name())
}

/// Each user's box, listed or not, in order of the user's name.
pub fn boxes<'a>(call: &Call<'a>) -> Vec<ObservedBox<'a>> {
    let mut boxes = Vec::with_capacity(call.observed().len());
    for (key, object) in call.observed_objects() {
        object.preload();
        if let Some(user) = key.strip_prefix(BOX_KEY_PREFIX)
            && is_ours(call, key, object)
        {
            boxes.push(ObservedBox::read(user, object, call.now));
        }
    }
    boxes.sort_by_key(ObservedBox::user);
    boxes
}

#[derive(Debug)]
pub struct ObservedBox<'a> {
    /// The user whose name is in its key.
    pub first_user: &'a str,
    /// The name that this user has since been given.
    pub renamed_to: Option<&'a str>,
    pub name: Option<&'a str>,
    /// Set while the set keeps it for a user who has left.
    pub delete_at: Option<DeleteAt<'a>>,
    /// Whether it has the annotation that stands in for `running: false` then.
    pub is_marked_retired: bool,
    pub ready: bool,
    /// Since when it has not been ready, if that is known.
    pub unready_since: Option<Timestamp>,
    pub sync: Sync<'a>,
    pub phase: Phase,
    pub public_ip: Option<&'a str>,
    pub host: Option<&'a str>,
    pub url: Option<&'a str>,
    pub is_address_pending: bool,
    pub next_change: Option<NextChange<'a>>,
    /// The box's own problems, from its conditions.
    pub complaints: Vec<(Reason, &'a str)>,
    pub running: Option<bool>,
    reset_count: Option<u32>,
    has_retired_disk: bool,
    parameters: Value<'a>,
    status: Value<'a>,
}

/// What a box's schedule does next, as its status has it.
#[derive(Clone, Copy, Debug)]
pub struct NextChange<'a> {
    pub at: Timestamp,
    pub text: &'a str,
    pub action: Option<&'a str>,
}

/// How far Crossplane has come with a box's spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sync<'a> {
    Done,
    /// Its conditions are about an earlier spec.
    Behind,
    Paused,
    /// With Crossplane's error.
    Failed(&'a str),
}

impl<'a> ObservedBox<'a> {
    fn read(first_user: &'a str, object: Value<'a>, now: Timestamp) -> Self {
        let [metadata, spec, status] = object.pick(["metadata", "spec", "status"]);
        let [name, annotations, generation, deleted_at] =
            metadata.pick(["name", "annotations", "generation", "deletionTimestamp"]);
        let [user, delete_at, retired_mark] =
            annotations.pick([annotation::USER, annotation::DELETE_AT, annotation::RETIRED]);
        let [
            conditions,
            public_ip,
            instance_id,
            host,
            url,
            address_pending,
            next_change,
            next_action,
        ] = status.pick([
            "conditions",
            "publicIp",
            "instanceId",
            "host",
            "url",
            "addressPending",
            "nextChange",
            "nextAction",
        ]);
        let next_change =
            (next_change.time().zip(next_change.text())).map(|(at, text)| NextChange {
                at,
                text,
                action: next_action.filled(),
            });
        // At the hour, a box that is ready may still be so for the hour before.
        let late_since = next_change.map(|it| it.at).filter(|&it| it <= now);
        let [ready, synced, active, retired, checks @ ..] = Conditions(conditions).pick([
            "Ready",
            "Synced",
            ACTIVE,
            RETIRED,
            VALID,
            NETWORK_FOUND,
            CLOUD_ACCEPTED,
            SPEC_APPLIED,
        ]);
        let parameters = spec.get("parameters");
        let [running, reset_count] =
            parameters.pick([Parameter::Running.name(), Parameter::ResetCount.name()]);
        let complaint = |it: &Condition<'a>| Some((Reason::named(it.reason())?, it.message()));
        let is_deleting = !deleted_at.is_null();
        let is_behind = ready.is_about(generation) == Some(false);
        let (public_ip, reason) = (public_ip.filled().filter(|_| !is_deleting), active.reason());
        Self {
            first_user,
            renamed_to: user.filled(),
            name: name.filled(),
            delete_at: delete_at.filled().map(DeleteAt::read),
            is_marked_retired: retired_mark.filled().is_some(),
            ready: ready.is_true() && !is_deleting && !is_behind && late_since.is_none(),
            unready_since: match ready.is_true() || is_behind {
                true => late_since.or(deleted_at.time()),
                false => late_since.max(ready.changed_at()),
            },
            sync: match synced.is_false().then(|| synced.reason()) {
                Some("ReconcilePaused") => Sync::Paused,
                Some(_) => Sync::Failed(synced.message()),
                None if is_behind => Sync::Behind,
                None => Sync::Done,
            },
            // Read from the condition, as `status.phase` goes stale after a Fatal and upstream's XRD lacks it.
            phase: match (reason, Phase::named(reason)) {
                _ if is_deleting => Phase::Deleting,
                // Crossplane writes the status before the conditions, so a reset takes the instance first.
                (_, Some(Phase::Running))
                    if public_ip.is_none() || instance_id.text() == Some("") =>
                {
                    Phase::Creating
                }
                (_, Some(phase)) => phase,
                (EXPIRING_SOON, _) => Phase::Running,
                _ if ready.is_true() && public_ip.is_some() => Phase::Running,
                _ => Phase::Creating,
            },
            public_ip,
            host: host.filled().filter(|_| !is_deleting),
            url: url.filled().filter(|_| !is_deleting),
            is_address_pending: address_pending.bool() == Some(true),
            next_change,
            complaints: (checks.iter().filter(|it| it.is_false()))
                .filter_map(complaint)
                .collect(),
            // A Fatal makes the condition Unknown, and the status then still has the disks.
            has_retired_disk: !retired.reason().is_empty() && !retired.is_false(),
            running: running.bool(),
            reset_count: reset_count.whole(),
            parameters,
            status,
        }
    }

    pub fn user(&self) -> &'a str {
        self.renamed_to.unwrap_or(self.first_user)
    }

    /// Whether it has, or has had, an instance. A box that is starting again is `Creating` too.
    pub fn has_run(&self) -> bool {
        !matches!(self.phase, Phase::Waiting | Phase::Creating)
            || self.status.get("instanceId").filled().is_some()
    }

    /// A set never passes a mistyped time on, so one that its box has was accepted before.
    pub fn has_expiry(&self, time: Timestamp) -> bool {
        self.parameter(Parameter::ExpiresAt).time() == Some(time)
    }

    pub fn keep_for(&self) -> SignedDuration {
        let given = self.parameter(Parameter::KeepFor).text();
        retirement::in_force(given.and_then(read::parse_duration))
    }

    /// Whether the box still stands as it did while its user was not listed. Without `running`, listing
    /// them again changes no parameter, so no generation shows that the box has yet to hear of it.
    pub fn is_yet_to_come_back(&self) -> bool {
        self.is_marked_retired
            || (self.phase == Phase::Retired
                && !OnExpiry::deletes(self.parameter(Parameter::OnExpiry)))
    }

    /// Whether it was built with a password. One that is back from a backup has yet to say, and counts.
    pub fn may_have_password(&self) -> bool {
        let [digest, phase] = self.status.pick(["passwordDigest", "phase"]);
        let asks_for_one = !self.parameter(Parameter::PasswordSecretRef).is_null();
        digest.filled().is_some()
            || (asks_for_one && phase.is_null() && self.phase != Phase::Waiting)
    }

    /// When the stable address that the box has given up is released.
    pub fn address_released_at(&self) -> Option<Timestamp> {
        (self.has_retired_disk).then(|| self.status.get("releaseAt").time())?
    }

    pub fn has_something_retired(&self) -> bool {
        self.has_retired_disk || self.delete_at.is_some()
    }

    pub fn reset_count(&self) -> u32 {
        self.reset_count.unwrap_or_default()
    }

    /// When the box says that its present disk is deleted.
    pub fn disk_deleted_at(&self) -> Option<Timestamp> {
        (self.has_retired_disk).then(|| self.status.get("deleteAt").time())?
    }

    /// The disks that resets have replaced, and that the box still keeps.
    pub fn retired_disks(&self) -> Vec<RetiredDisk<'a>> {
        if !self.has_retired_disk {
            return Vec::new();
        }
        let read = |disk: Value<'a>| {
            let [count, id, time] = disk.pick(["resetCount", "instanceId", "deleteAt"]);
            Some(RetiredDisk {
                reset_count: count.whole()?,
                instance_id: id.filled(),
                delete_at: time.filled().map(Into::into),
            })
        };
        let disks = self.status.get("retiredDisks").items();
        disks.filter_map(read).collect()
    }

    pub fn parameters(&self) -> Value<'a> {
        self.parameters
    }

    pub fn parameter(&self, parameter: Parameter) -> Value<'a> {
        self.parameters().get(parameter.name())
    }
}
