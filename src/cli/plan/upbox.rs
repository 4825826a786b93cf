//! Compares one box as it is with what the function would make of it.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::effect::{Cause, Effect};
use super::usage::BoxUsage;
use crate::aws::ec2::State;
use crate::aws::resource::Parts;
use crate::aws::{Resource, Role, keys, read_block};
use crate::cli::dry_run::zone_of;
use crate::cli::object::Object;
use crate::crossplane::Value;
use crate::problem::Reason::{self, CidrsKept, ResetRequired, SyncRequired};
use crate::problem::{Problem, Problems};
use crate::spec::read::OnExpiry;
use crate::spec::timetable::{Action, Expiry, Timetable};
use crate::spec::{self, Parameter, Parameters, layers};
use crate::status::retirement::DeleteAt;
use crate::status::{BoxView, Phase};
use crate::xr::annotation;

/// These are warnings: the file is valid, and the box takes the rest of it.
pub const HOLDS_AN_EDIT: [Reason; 3] = [ResetRequired, SyncRequired, CidrsKept];

/// An Upbox and its resources, before the apply or after it.
pub struct Snapshot<'a> {
    pub view: BoxView<'a>,
    spec: Parameters<'a>,
    /// By key.
    resources: BTreeMap<&'a str, (Resource<'a>, Parts<'a>)>,
}

/// What is to become of a disk or an address.
#[derive(Clone, Copy)]
enum Fate<'a> {
    InUse,
    Retired(DeleteAt<'a>),
    /// Its user has left.
    RetiredWithBox(DeleteAt<'a>),
    Gone,
}

impl<'a> Snapshot<'a> {
    pub fn of(upbox: &'a Object, resources: impl Iterator<Item = &'a Object>) -> Self {
        Self {
            view: upbox.as_box(),
            spec: upbox.spec(&Problems::default()).in_canonical_form(),
            resources: resources
                .filter_map(|it| it.key().zip(it.as_resource()))
                .collect(),
        }
    }

    /// When each disk that is retired is deleted.
    pub fn deadlines(&self) -> impl Iterator<Item = Timestamp> {
        self.all(Role::Instance)
            .filter_map(|(key, ..)| match self.fate(key) {
                Fate::Retired(delete_at) | Fate::RetiredWithBox(delete_at) => delete_at.time(),
                Fate::InUse | Fate::Gone => None,
            })
    }

    fn all(&self, role: Role) -> impl Iterator<Item = (&'a str, &Resource<'a>, &Parts<'a>)> {
        let own = (self.resources.iter()).filter(move |(_, it)| it.0.role == role);
        own.map(|(&key, (resource, parts))| (key, resource, parts))
    }

    fn instance_in_use(&self) -> Option<(&'a str, &Resource<'a>, &Parts<'a>)> {
        self.all(Role::Instance)
            .find(|(key, ..)| matches!(self.fate(key), Fate::InUse))
    }

    fn fate(&self, key: &str) -> Fate<'a> {
        let Some((_, parts)) = self.resources.get(key) else {
            return Fate::Gone;
        };
        let own = parts.annotations.get(annotation::DELETE_AT).filled();
        match (own, self.view.retired_by_set()) {
            (Some(own), _) => Fate::Retired(DeleteAt::read(own)),
            (None, Some(sets)) => Fate::RetiredWithBox(sets),
            (None, None) => Fate::InUse,
        }
    }

    /// Whether the instance is stopped, or on its way there.
    fn is_off(&self, id: &str) -> bool {
        let (view, mut states) = (&self.view, self.all(Role::State));
        let own = states.find(|(_, it, _)| keys::instance_of(it.role, it.key) == Some(id));
        let next_action = view.next_change.map(|it| it.action);
        match (own.map(|it| it.2.for_provider.get("state")), view.phase) {
            (Some(asked), _) => State::read(asked) == Some(State::Stopped),
            // One that was powered off by hand gets its InstanceState a reconcile later.
            (None, Phase::Stopped) => {
                view.running != Some(true) && next_action != Some(Action::Stop)
            }
            (None, phase) => matches!(phase, Phase::Stopping | Phase::Expired),
        }
    }

    /// With the expiry that the policy has given the box, or holds it to.
    fn timetable(&self) -> Timetable {
        let mut timetable = Timetable::of(&self.spec);
        if let Some(at) = self.view.expires_at() {
            let is_held = self.spec.expires_at != Ok(None) && self.spec.expires_at != Ok(Some(at));
            let action = self.spec.on_expiry.ok().flatten().filter(|_| !is_held);
            let action = action.unwrap_or(OnExpiry::Stop);
            timetable.expiry = Some(Expiry { at, action });
        }
        timetable
    }

    /// Only the box as it is `before` the apply knows the size of a disk that its image chose.
    pub fn usage(&self, before: Option<&Self>) -> BoxUsage {
        let gone_at = |key| match self.fate(key) {
            Fate::Retired(delete_at) | Fate::RetiredWithBox(delete_at) => delete_at.time(),
            // The address of a box that an expiry has retired goes with its disk.
            _ if self.instance_in_use().is_none() => self.deadlines().max(),
            Fate::InUse | Fate::Gone => self.deleted_by_expiry(),
        };
        let disks = self.all(Role::Instance).map(|(key, _, wanted)| {
            let in_aws = before.and_then(|it| Some(it.resources.get(key)?.1.at_provider));
            let size = |it: Value| {
                read_block(it.get("rootBlockDevice"))
                    .get("volumeSize")
                    .whole()
            };
            (
                size(wanted.for_provider).or(in_aws.and_then(size)),
                gone_at(key),
            )
        });
        let machine_type = self
            .instance_in_use()
            .and_then(|it| it.2.for_provider.get("instanceType").text());
        BoxUsage {
            instance: machine_type.map(|it| (it.into(), self.timetable())),
            disks: disks.collect(),
            address: self.all(Role::Address).next().map(|it| gone_at(it.0)),
            zone: zone_of(&self.spec, self.view.parameter(Parameter::ExpiresAt)),
        }
    }

    /// When an expiry deletes the disk in use.
    pub fn deleted_by_expiry(&self) -> Option<Timestamp> {
        let (.., instance) = self.instance_in_use()?;
        let expiry = (self.timetable().expiry).filter(|it| it.action == OnExpiry::Delete)?;
        let keep_for = layers::written_keep_for(instance.annotations.get(annotation::KEEP_FOR));
        expiry.at.checked_add(keep_for).ok()
    }
}

/// What becomes of each disk. `after` is `None` when the set deletes the box.
pub fn on_disks(before: &Snapshot, after: Option<&Snapshot>, now: Timestamp) -> Vec<Effect> {
    let cause = match after {
        Some(after) if after.instance_in_use().is_some() => Cause::Reset,
        Some(after) if after.view.retired_by_set().is_none() => Cause::Expired,
        _ => Cause::NotListed,
    };
    let disks = before
        .all(Role::Instance)
        .filter(|(_, it, _)| it.is_begun());
    let effects = disks.filter_map(|(key, instance, _)| {
        let instance_id = instance.known_id().map(Into::into);
        let later = after.map_or(Fate::Gone, |it| it.fate(key));
        let is_due = |it: DeleteAt| it.time().is_some_and(|it| it <= now);
        Some(match (before.fate(key), later) {
            (Fate::Retired(old) | Fate::RetiredWithBox(old), Fate::Gone) if is_due(old) => {
                let cause = Cause::TimeIsUp;
                Effect::DiskLost { cause, instance_id }
            }
            (_, Fate::Gone) => Effect::DiskLost { cause, instance_id },
            // A user who is listed again may be reset by the same file, and so not get the disk back.
            (Fate::InUse | Fate::RetiredWithBox(_), Fate::Retired(delete_at))
            | (Fate::InUse, Fate::RetiredWithBox(delete_at)) => Effect::Retired {
                cause,
                instance_id,
                until: delete_at.time(),
            },
            (Fate::Retired(_) | Fate::RetiredWithBox(_), Fate::InUse) => {
                Effect::Restored { instance_id }
            }
            _ => return None,
        })
    });
    effects.collect()
}

/// What becomes of the instance that the attendee is to use.
pub fn on_instance(before: &Snapshot, after: &Snapshot, held: &[String]) -> Vec<Effect> {
    let Some((key, _, wanted)) = after.instance_in_use() else {
        return Vec::new();
    };
    let is_sooner = |&time: &Timestamp| before.deleted_by_expiry().is_none_or(|old| time < old);
    let due = (after.deleted_by_expiry().filter(is_sooner)).map(|at| Effect::DueForDeletion { at });
    let (instance, had) = match (before.resources.get(key), before.fate(key)) {
        (None, _) => return [Effect::New].into_iter().chain(due).collect(),
        (Some(had), Fate::InUse) => had,
        (Some(_), _) => return Vec::from_iter(due),
    };
    let [old_type, new_type] = [had, wanted].map(|it| it.for_provider.get("instanceType").text());
    let is_off = |it: &Snapshot| instance.known_id().map(|id| it.is_off(id));
    let is_told_to_stop = |it: &Snapshot| it.view.running == Some(false);
    let power = match is_off(before).zip(is_off(after)) {
        Some((false, true)) if before.view.phase != Phase::Stopped => Some(Effect::Stopped),
        Some((true, false)) => Some(Effect::Started),
        // A new box is stopped too, but only after its first boot.
        Some((false, false)) if is_told_to_stop(after) && !is_told_to_stop(before) => {
            Some(Effect::Stopped)
        }
        Some((false, false)) if old_type != new_type => new_type.map(|it| Effect::Restarted {
            instance_type: it.into(),
        }),
        _ => None,
    };

    let is_changed = |&&parameter: &&Parameter| {
        let is_said_otherwise = match (parameter, parameter.definition().effect) {
            (Parameter::Running | Parameter::ResetCount, _) => true,
            (Parameter::Size | Parameter::InstanceType, _) => {
                old_type == new_type || matches!(power, Some(Effect::Restarted { .. }))
            }
            (_, effect) => matches!(effect, spec::Effect::AtReset(_) | spec::Effect::BySync),
        };
        !is_said_otherwise
            && !held.iter().any(|it| it == parameter.name())
            && !before.spec.agree_on(&after.spec, parameter)
    };
    let changed = Parameter::ALL.iter().filter(is_changed);
    let parameters: Vec<_> = changed.map(|it| it.name().to_owned()).collect();
    let changed = (!parameters.is_empty()).then_some(Effect::Changed { parameters });
    [power, changed, due].into_iter().flatten().collect()
}

/// `after` is `None` when the set deletes the box.
pub fn lost_address_and_dns(before: &Snapshot, after: Option<&Snapshot>) -> Vec<Effect> {
    let fate = |key| after.map_or(Fate::Gone, |it| it.fate(key));
    let addresses = before.all(Role::Address).filter_map(|(key, _, had)| {
        let address = had.at_provider.get("publicIp").filled().map(Into::into);
        match (before.fate(key), fate(key)) {
            (_, Fate::Gone) => Some(Effect::AddressReleased { address }),
            (Fate::InUse, Fate::Retired(delete_at) | Fate::RetiredWithBox(delete_at)) => {
                let until = delete_at.time();
                Some(Effect::AddressRetired { address, until })
            }
            _ => None,
        }
    });
    let dropped = before
        .all(Role::Record)
        .filter(|(key, ..)| matches!(fate(key), Fate::Gone));
    let hosts = dropped.filter_map(|(key, ..)| Some(keys::zone_and_host(key)?.1.into()));
    addresses
        .chain(hosts.map(|host| Effect::NameDropped { host }))
        .collect()
}

/// The parameters that the box does not follow until a reset, a `sync` or a further edit.
pub fn held(before: &Snapshot, after: &Snapshot, problems: &[Problem]) -> Vec<String> {
    // The function cannot tell which of the keys and variables differs. The edit shows it, if it is this one.
    let is_synced = |it: &Parameter| it.can_be_synced() && *it != Parameter::PublicKey;
    let synced = Parameter::ALL.iter().copied().filter(is_synced);
    let edited = Vec::from_iter(synced.filter(|&it| !before.spec.agree_on(&after.spec, it)));
    let mut names = Vec::new();
    let holds = |it: &&Problem| {
        HOLDS_AN_EDIT.contains(&it.reason)
            || (it.reason == Reason::RefusedByPolicy && it.field != "spec.parameters")
    };
    for problem in problems.iter().filter(holds) {
        match problem.field.strip_prefix("spec.parameters.") {
            Some(name) => names.push(name),
            None if edited.is_empty() => names.push("keys or variables"),
            None => names.extend(edited.iter().map(|it| it.name())),
        }
    }
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(Into::into).collect()
}
