//! Compares one box as it is with what the function would make of it.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::effect::{Cause, Effect};
use super::live::instance_id;
use crate::cli::dry_run::{Answer, Cluster};
use crate::cli::object::{Object, text};
use crate::crossplane::{self, Reader, Struct};
use crate::ec2::{self, ForProvider};
use crate::parameters::read::{self, OnExpiry};
use crate::parameters::{self, Parameter};
use crate::problem::Reason;
use crate::problem::conditions::ACTIVE;
use crate::retirement::{self, DeleteAt};
use crate::route53::Record;
use crate::upbox::has_disk;
use crate::xr::{Phase, annotation, label};

/// These are warnings: the file is valid, and the box takes the rest of it.
pub const HOLDS_AN_EDIT: [Reason; 3] = [
    Reason::ResetRequired,
    Reason::SyncRequired,
    Reason::CidrsKept,
];

/// An Upbox and its resources, before the apply or after it.
pub struct State<'a> {
    upbox: &'a Object,
    resources: BTreeMap<&'a str, &'a Object>,
    phase: Option<Phase>,
}

/// What is to become of a disk.
#[derive(Clone, Copy)]
enum Fate<'a> {
    InUse,
    Retired(DeleteAt<'a>),
    /// Its user has left.
    RetiredWithBox(DeleteAt<'a>),
    Gone,
}

impl<'a> State<'a> {
    pub fn before(upbox: &'a Object, cluster: &'a Cluster) -> Self {
        let reason = upbox.condition(ACTIVE).and_then(|it| text(it, "/reason"));
        Self {
            upbox,
            resources: cluster.composed_by(&upbox.identity()).collect(),
            phase: reason.and_then(Phase::named),
        }
    }

    pub fn after(upbox: &'a Object, answer: &'a Answer, before: &Self) -> Self {
        let Some(resources) = &answer.resources else {
            return Self {
                upbox,
                resources: before.resources.clone(),
                phase: before.phase,
            };
        };
        let phase = answer.status.as_ref().and_then(|it| text(it, "/phase"));
        Self {
            upbox,
            resources: resources.iter().map(|(key, it)| (&**key, it)).collect(),
            phase: phase.and_then(Phase::named),
        }
    }

    /// When each disk that is retired is deleted.
    pub fn deadlines(&self) -> impl Iterator<Item = Timestamp> {
        self.instances()
            .filter_map(|(key, _)| match self.fate(key) {
                Fate::Retired(delete_at) | Fate::RetiredWithBox(delete_at) => delete_at.time(),
                Fate::InUse | Fate::Gone => None,
            })
    }

    fn instances(&self) -> impl Iterator<Item = (&'a str, &'a Object)> {
        let resources = self.resources.iter().map(|(&key, &it)| (key, it));
        resources.filter(|(_, it)| it.kind() == ec2::Instance::KIND)
    }

    fn instance_in_use(&self) -> Option<(&'a str, &'a Object)> {
        self.instances()
            .find(|(key, _)| matches!(self.fate(key), Fate::InUse))
    }

    /// The Upbox's own `delete-at` counts only on a box that its set has stopped.
    fn set_deletes_at(&self) -> Option<&'a str> {
        let is_stopped = self.parameter(Parameter::Running) == Some(false.into());
        let is_retired = (is_stopped && self.upbox.owner().is_some())
            || self.upbox.annotation(annotation::RETIRED).is_some();
        (self.upbox.annotation(annotation::DELETE_AT)).filter(|_| is_retired)
    }

    fn fate(&self, key: &str) -> Fate<'a> {
        let Some(instance) = self.resources.get(key) else {
            return Fate::Gone;
        };
        let own = instance.annotation(annotation::DELETE_AT);
        match (own, self.set_deletes_at()) {
            (Some(own), _) => Fate::Retired(DeleteAt::read(own)),
            (None, Some(sets)) => Fate::RetiredWithBox(DeleteAt::read(sets)),
            (None, None) => Fate::InUse,
        }
    }

    /// Whether the instance is stopped, or on its way there.
    fn is_off(&self, id: &str) -> bool {
        let resources = self.resources.values();
        let mut states = resources.filter(|it| it.kind() == ec2::InstanceState::KIND);
        match states.find(|it| it.text("/spec/forProvider/instanceId") == Some(id)) {
            Some(state) => state.text("/spec/forProvider/state") == Some("stopped"),
            None => matches!(
                self.phase,
                Some(Phase::Stopping | Phase::Stopped | Phase::Expired)
            ),
        }
    }

    /// When an expiry deletes the disk in use, unless `keepFor` would hold it.
    fn deleted_by_expiry(&self) -> Option<Timestamp> {
        let (_, instance) = self.instance_in_use()?;
        let time = read::parse_time(self.parameter(Parameter::ExpiresAt)?.as_str()?)?;
        let keep_for = instance
            .annotation(annotation::KEEP_FOR)
            .and_then(read::parse_duration);
        let is_guarded = retirement::in_force(keep_for).is_positive();
        (self.parameter(Parameter::OnExpiry)? == OnExpiry::DELETE && !is_guarded).then_some(time)
    }

    /// With the default that the API server would fill in.
    fn parameter(&self, parameter: Parameter) -> Option<Value> {
        let given = self.upbox.map("/spec/parameters")?.get(parameter.name());
        let given = given.filter(|it| !it.is_null()).cloned();
        given.or(parameter.definition().default.map(Into::into))
    }
}

/// What becomes of each disk. `after` is `None` when the set deletes the box.
pub fn on_disks(before: &State, after: Option<&State>, now: Timestamp) -> Result<Vec<Effect>> {
    let cause = match after {
        Some(after) if after.instance_in_use().is_some() => Cause::Reset,
        Some(after) if after.set_deletes_at().is_none() => Cause::Expired,
        _ => Cause::NotListed,
    };
    let mut effects = Vec::new();
    for (key, instance) in before.instances() {
        let encoded = Struct::from_serde(&instance.value)?;
        let reader = Reader::default();
        let object = crossplane::Value::Object(reader.open(&encoded));
        if !has_disk(key, object, instance.scope()) {
            continue;
        }
        let instance_id = instance_id(instance).map(Into::into);
        let fate = after.map_or(Fate::Gone, |it| it.fate(key));
        effects.push(match (before.fate(key), fate) {
            (Fate::Retired(old) | Fate::RetiredWithBox(old), Fate::Gone) => Effect::DiskLost {
                cause: match old.time().is_some_and(|it| it <= now) {
                    true => Cause::TimeIsUp,
                    false => cause,
                },
                instance_id,
            },
            (_, Fate::Gone) => Effect::DiskLost { cause, instance_id },
            // A user who is listed again may be reset by the same file, and so not get the disk back.
            (Fate::InUse | Fate::RetiredWithBox(_), Fate::Retired(delete_at))
            | (Fate::InUse, Fate::RetiredWithBox(delete_at)) => Effect::Retired {
                cause,
                instance_id,
                until: delete_at.time().map(|it| it.to_string()),
            },
            (Fate::Retired(_) | Fate::RetiredWithBox(_), Fate::InUse) => {
                Effect::Restored { instance_id }
            }
            _ => continue,
        });
    }
    Ok(effects)
}

/// What becomes of the instance that the attendee is to use.
pub fn on_instance(before: &State, after: &State, held: &[String]) -> Vec<Effect> {
    let Some((key, wanted)) = after.instance_in_use() else {
        return Vec::new();
    };
    let Some(had) = before.resources.get(key) else {
        return vec![Effect::New];
    };
    if !matches!(before.fate(key), Fate::InUse) {
        return Vec::new();
    }
    let [old_type, new_type] = [had, wanted].map(|it| it.text("/spec/forProvider/instanceType"));
    let power = instance_id(had).and_then(|id| match (before.is_off(id), after.is_off(id)) {
        (false, true) => Some(Effect::Stopped),
        (true, false) => Some(Effect::Started),
        (false, false) if old_type != new_type => Some(Effect::Restarted {
            instance_type: new_type?.into(),
        }),
        _ => None,
    });

    let is_changed = |&&parameter: &&Parameter| {
        let is_said_otherwise = match parameter {
            Parameter::Running | Parameter::ResetCount => true,
            Parameter::Size | Parameter::InstanceType => {
                old_type == new_type || matches!(power, Some(Effect::Restarted { .. }))
            }
            _ => parameter.definition().effect == parameters::Effect::AtReset,
        };
        !is_said_otherwise
            && !held.iter().any(|it| it == parameter.name())
            && before.parameter(parameter) != after.parameter(parameter)
    };
    let changed = Parameter::ALL.iter().filter(is_changed);
    let parameters: Vec<_> = changed.map(|it| it.name().to_owned()).collect();
    let changed = (!parameters.is_empty()).then_some(Effect::Changed { parameters });
    let is_sooner = |&time: &Timestamp| before.deleted_by_expiry().is_none_or(|old| time < old);
    let due = after.deleted_by_expiry().filter(is_sooner);
    let due = due.map(|it| Effect::DueForDeletion { at: it.to_string() });
    [power, changed, due].into_iter().flatten().collect()
}

/// The Elastic IP and the name that a box loses while the box itself stays.
pub fn on_card(before: &State, after: &State) -> Vec<Effect> {
    // Another step may compose these kinds too.
    let ours = (before.resources.iter()).filter(|(_, it)| it.label(label::ID).is_some());
    let effects = ours.filter_map(|(key, had)| {
        let address = had.text("/status/atProvider/publicIp").map(Into::into);
        match (had.kind(), after.resources.get(key)) {
            (ec2::ElasticIp::KIND, None) => Some(Effect::AddressReleased { address }),
            (ec2::ElasticIp::KIND, Some(kept))
                if had.annotation(annotation::DELETE_AT).is_none() =>
            {
                let until = DeleteAt::read(kept.annotation(annotation::DELETE_AT)?).time();
                let until = until.map(|it| it.to_string());
                Some(Effect::AddressRetired { address, until })
            }
            (Record::KIND, None) => Some(Effect::NameDropped {
                host: had.text("/spec/forProvider/name")?.into(),
            }),
            _ => None,
        }
    });
    effects.collect()
}

/// The parameters that the box does not follow until a reset, a `sync` or a further edit.
pub fn held(answer: &Answer) -> Vec<String> {
    let held = (answer.problems.iter()).filter(|it| HOLDS_AN_EDIT.contains(&it.reason));
    // Several parameters give the user data, and the function cannot tell which has changed.
    let names = held.map(|it| {
        it.field
            .strip_prefix("spec.parameters.")
            .unwrap_or("user data")
    });
    names.map(Into::into).collect()
}
