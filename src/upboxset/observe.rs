//! The observe stage: what a set reads of its boxes.

use jiff::Timestamp;

use crate::crossplane::{Condition, Conditions, Value};
use crate::parameters::Parameter;
use crate::problem::Reason;
use crate::problem::conditions::{
    ACTIVE, CLOUD_ACCEPTED, EXPIRING_SOON, NETWORK_FOUND, SPEC_APPLIED, VALID,
};
use crate::step::Call;
use crate::xr::{self, BOX_KEY_PREFIX, Kind, Phase};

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
pub fn boxes<'a>(call: &Call<'a>) -> Vec<(&'a str, Value<'a>)> {
    let ours = call
        .observed_objects()
        .filter(|&(key, it)| is_ours(call, key, it));
    ours.filter_map(|(key, it)| Some((key.strip_prefix(BOX_KEY_PREFIX)?, it)))
        .collect()
}

#[derive(Debug)]
pub struct ObservedBox<'a> {
    pub name: Option<&'a str>,
    pub ready: bool,
    pub phase: Phase,
    pub public_ip: Option<&'a str>,
    /// The box's own problems, from its conditions.
    pub complaints: Vec<(Reason, &'a str)>,
    /// Crossplane's error, when the box's conditions do not explain it.
    pub sync_error: Option<&'a str>,
    spec: Value<'a>,
    status: Value<'a>,
}

impl<'a> ObservedBox<'a> {
    pub fn read(object: Value<'a>) -> Self {
        let [metadata, spec, status] = object.pick(["metadata", "spec", "status"]);
        let [name, deleted_at] = metadata.pick(["name", "deletionTimestamp"]);
        let [conditions, public_ip] = status.pick(["conditions", "publicIp"]);
        let [ready, synced, active, checks @ ..] = Conditions(conditions).pick([
            "Ready",
            "Synced",
            ACTIVE,
            VALID,
            NETWORK_FOUND,
            CLOUD_ACCEPTED,
            SPEC_APPLIED,
        ]);
        let complaint = |it: &Condition<'a>| Some((Reason::named(it.reason())?, it.message()));
        let complaints: Vec<_> = checks
            .iter()
            .filter(|it| it.is_false())
            .filter_map(complaint)
            .collect();
        let (public_ip, reason) = (public_ip.filled(), active.reason());
        Self {
            name: name.filled(),
            ready: ready.is_true() && deleted_at.is_null(),
            // Read from the condition, as `status.phase` goes stale after a Fatal and upstream's XRD lacks it.
            phase: match (reason, Phase::named(reason)) {
                (_, Some(phase)) => phase,
                (EXPIRING_SOON, _) => Phase::Running,
                _ if ready.is_true() && public_ip.is_some() => Phase::Running,
                _ => Phase::Creating,
            },
            public_ip,
            sync_error: (synced.is_false() && complaints.is_empty()).then(|| synced.message()),
            complaints,
            spec,
            status,
        }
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

    /// Read only when it is needed, which in a steady class is never.
    pub fn parameter(&self, parameter: Parameter) -> Value<'a> {
        self.spec.get("parameters").get(parameter.name())
    }
}
