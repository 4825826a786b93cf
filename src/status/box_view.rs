//! The one reading of an Upbox. The box's own step, its set and every command go by it.

use std::cell::OnceCell;
use std::net::IpAddr;

use jiff::{SignedDuration, Timestamp};

use super::conditions::EXPIRING_SOON;
use super::health::{Health, Synced};
use super::phase::Phase;
use super::retirement::DeleteAt;
use super::schema::{self, ProblemStatus, RetiredDisk};
use crate::aws::ec2;
use crate::crossplane::{KEY_ANNOTATION, Value};
use crate::names;
use crate::problem::Remedy;
use crate::spec::timetable::{Action, Change};
use crate::spec::{Parameter, layers, read};
use crate::xr::{BOX_KEY_PREFIX, annotation};

#[derive(Debug)]
pub struct BoxView<'a> {
    pub name: Option<&'a str>,
    /// The user whose name is in its key, if a set has composed it.
    pub first_user: Option<&'a str>,
    /// The name that this user has since been given.
    pub renamed_to: Option<&'a str>,
    pub email_digest: Option<&'a str>,
    pub phase: Phase,
    pub health: Health<'a>,
    /// This and the next two are checked, as they go into commands and ssh configs.
    pub instance_id: Option<&'a str>,
    pub public_ip: Option<&'a str>,
    pub host: Option<&'a str>,
    pub url: Option<&'a str>,
    /// Whether `public_ip` stands in for a stable address or a name that is yet to come.
    pub is_address_pending: bool,
    pub next_change: Option<NextChange<'a>>,
    pub running: Option<bool>,
    pub reset_count: u32,
    pub public_key: Option<&'a str>,
    pub parameters: Value<'a>,
    pub marks: Marks<'a>,
    pub deletion_began: Option<Timestamp>,
    has_retired_disk: bool,
    expires_at: Value<'a>,
    status: Value<'a>,
    qualified_user: OnceCell<String>,
}

/// The annotations that a set writes on a box for a time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks<'a> {
    pub delete_at: Option<&'a str>,
    pub retired: bool,
    pub running_unset: bool,
}

/// What a box's schedule does next.
#[derive(Clone, Copy, Debug)]
pub struct NextChange<'a> {
    pub action: Action,
    pub at: Timestamp,
    /// That time by the class's clocks, with their offset.
    pub text: &'a str,
}

impl<'a> NextChange<'a> {
    fn read(action: Value, time: Value<'a>) -> Option<Self> {
        let (action, at, text) = (action.text()?.parse().ok()?, time.time()?, time.text()?);
        Some(Self { action, at, text })
    }

    pub fn to_change(self) -> Change {
        let (action, at, offset) = (self.action, self.at, read::offset_in(self.text));
        Change { action, at, offset }
    }
}

impl<'a> BoxView<'a> {
    pub fn read(upbox: Value<'a>) -> Self {
        let [metadata, spec, status] = upbox.pick(["metadata", "spec", "status"]);
        Self::of(metadata, spec.get("parameters"), status)
    }

    /// An entry of a set's `status.boxes` has a box's own fields, and no conditions.
    pub fn in_set_status(entry: Value<'a>) -> Self {
        Self {
            name: entry.get("name").filled(),
            has_retired_disk: true,
            ..Self::of(Value::Null, Value::Null, entry)
        }
    }

    #[inline]
    fn of(metadata: Value<'a>, parameters: Value<'a>, status: Value<'a>) -> Self {
        use Parameter::{PublicKey, ResetCount, Running};
        use annotation::{DELETE_AT, EMAIL_DIGEST, RETIRED, RUNNING_UNSET, USER};

        let [name, annotations, generation, deletion_began] =
            metadata.pick(["name", "annotations", "generation", "deletionTimestamp"]);
        #[rustfmt::skip]
        let marks = [KEY_ANNOTATION, USER, EMAIL_DIGEST, DELETE_AT, RETIRED, RUNNING_UNSET];
        let [key, user, email_digest, delete_at, retired, running_unset] = annotations.pick(marks);
        let wanted = [Running, ResetCount, PublicKey];
        let [running, reset_count, public_key] = parameters.pick(wanted.map(Parameter::name));
        #[rustfmt::skip]
        let [conditions, instance_id, public_ip, host, url, pending, next_change, next_action, expires_at] = status.pick([
            "conditions", "instanceId", "publicIp", "host", "url", "addressPending", "nextChange", "nextAction", "expiresAt",
        ]);
        let (health, [active, has_retired]) = Health::read(conditions, generation);

        let [has_instance, has_address] = [instance_id, public_ip].map(|it| it.filled().is_some());
        // The condition comes first: upstream's XRD has no `status.phase`, and a Fatal leaves it as it was.
        let reported = match active.reason() {
            EXPIRING_SOON => Some(Phase::Running),
            reason => reason.parse().ok(),
        };
        let phase = match reported.or_else(|| status.get("phase").text()?.parse().ok()) {
            _ if !deletion_began.is_null() => Phase::Deleting,
            // Crossplane writes the status before the conditions, so a reset takes the instance first.
            Some(Phase::Running) if reported.is_some() && !has_address => Phase::Creating,
            Some(Phase::Running) if instance_id.text() == Some("") => Phase::Creating,
            Some(phase) => phase,
            // Upstream's function has composed it.
            None => match (health.ready.is_true(), has_instance, has_address) {
                (false, ..) => Phase::Creating,
                (true, _, true) => Phase::Running,
                (true, true, false) => Phase::Stopped,
                (true, false, false) => Phase::Waiting,
            },
        };
        // With a Fatal, a box says Running only while it has the address in its status. An address
        // that it has lost may be a stranger's by now, and its name still leads there.
        let is_stale = matches!(health.synced, Synced::Failed(_)) && reported.is_some();
        let is_lost = phase == Phase::Deleting || (is_stale && phase != Phase::Running);
        let unless_lost = |it: Value<'a>| it.filled().filter(|_| !is_lost);
        let running_unset = running_unset.filled().is_some();
        Self {
            name: name.filled(),
            first_user: key.text().and_then(|it| it.strip_prefix(BOX_KEY_PREFIX)),
            renamed_to: user.filled(),
            email_digest: email_digest.filled(),
            phase,
            health,
            instance_id: instance_id.text().filter(|it| ec2::is_instance_id(it)),
            public_ip: unless_lost(public_ip).filter(|it| it.parse::<IpAddr>().is_ok()),
            host: unless_lost(host).filter(|it| names::is_host(it)),
            url: unless_lost(url),
            is_address_pending: pending.bool() == Some(true),
            next_change: NextChange::read(next_action, next_change),
            running: running.bool().filter(|&it| !(it && running_unset)),
            reset_count: reset_count.whole().unwrap_or_default(),
            public_key: public_key.filled(),
            parameters,
            marks: Marks {
                delete_at: delete_at.filled(),
                retired: retired.filled().is_some(),
                running_unset,
            },
            deletion_began: deletion_began.time(),
            // A Fatal makes the condition Unknown, and the status then still has the disks.
            has_retired_disk: !has_retired.reason().is_empty() && !has_retired.is_false(),
            expires_at,
            status,
            qualified_user: OnceCell::new(),
        }
    }

    /// The name by which the trainer knows the box: its user's, or its own if it has no set.
    pub fn user(&self) -> &'a str {
        (self.renamed_to.or(self.first_user).or(self.name)).unwrap_or_default()
    }

    /// What it is called once its user has left and someone else has that name.
    pub fn qualified_user(&self) -> &str {
        let name = self.name.unwrap_or_default();
        let qualify = || format!("{} ({name})", self.unqualified_user());
        self.qualified_user.get_or_init(qualify)
    }

    pub fn unqualified_user(&self) -> &'a str {
        let user = self.user();
        let stem = || (user.strip_suffix(')')?.strip_suffix(self.name?))?.strip_suffix(" (");
        stem().unwrap_or(user)
    }

    /// Its name in DNS, or else its address.
    pub fn host_or_address(&self) -> Option<&'a str> {
        self.host.or(self.public_ip)
    }

    /// The same, if someone can log in there now or once it has started.
    pub fn destination(&self) -> Option<&'a str> {
        self.host_or_address().filter(|_| !self.phase.is_over())
    }

    /// At the hour, a box that is ready may still be so for the hour before.
    pub fn late_since(&self, now: Timestamp) -> Option<Timestamp> {
        self.next_change.map(|it| it.at).filter(|&it| it <= now)
    }

    /// When its set deletes it, as its user has left. The set also stops it, which tells its annotation
    /// from one that `kubectl annotate --all` has put on a box in use.
    pub fn retired_by_set(&self) -> Option<DeleteAt<'a>> {
        let is_stopped = self.first_user.is_some() && self.running == Some(false);
        let time = (self.marks.delete_at).filter(|_| is_stopped || self.marks.retired);
        time.map(DeleteAt::read)
    }

    /// Whether it has, or has had, an instance. A box that is starting again is `Creating` too.
    pub fn has_run(&self) -> bool {
        !matches!(self.phase, Phase::Waiting | Phase::Creating) || self.instance_id.is_some()
    }

    pub fn has_something_retired(&self) -> bool {
        self.has_retired_disk || self.marks.delete_at.is_some()
    }

    /// When it says that its present disk is deleted.
    pub fn disk_deleted_at(&self) -> Option<Timestamp> {
        self.retired("deleteAt").time()
    }

    /// The expiry in force, of a box alone or of one whose parameters may not tell it.
    pub fn expires_at(&self) -> Option<Timestamp> {
        self.expires_at.time()
    }

    pub fn has_expired_with_a_disk(&self) -> bool {
        self.phase == Phase::Expired && self.instance_id.is_some()
    }

    /// When the stable address that it has given up is released.
    pub fn address_released_at(&self) -> Option<Timestamp> {
        self.retired("releaseAt").time()
    }

    /// The disks that resets have replaced, and that it still keeps.
    pub fn retired_disks(&self) -> impl Iterator<Item = RetiredDisk<'a>> + use<'a> {
        self.retired("retiredDisks").items().filter_map(|disk| {
            let [count, id, time] = disk.pick(["resetCount", "instanceId", "deleteAt"]);
            Some(RetiredDisk {
                reset_count: count.whole()?,
                instance_id: id.filled(),
                delete_at: time.time(),
            })
        })
    }

    /// Most boxes have nothing retired, and a set need not search the status of those.
    fn retired(&self, field: &str) -> Value<'a> {
        match self.has_retired_disk {
            true => self.status.get(field),
            false => Value::Null,
        }
    }

    /// If its count is lower than it was built with: what its user's own must be, beside the `shared` one.
    pub fn remedy_for_low_count(&self, shared: Option<u32>) -> Option<Remedy> {
        let built_with = self.status.get("resetCount").whole()?;
        built_with
            .checked_sub(shared?)
            .map(Remedy::RestoreUsersCount)
    }

    /// Its id, and the digest of the password that follows from it, if it was built with one.
    pub fn password(&self) -> [Option<&'a str>; 2] {
        self.status
            .pick(["id", "passwordDigest"])
            .map(Value::filled)
    }

    /// One that is back from a backup has yet to say, and counts.
    pub fn may_have_password(&self) -> bool {
        let [digest, phase] = self.status.pick(["passwordDigest", "phase"]);
        let asks_for_one = !self.parameter(Parameter::PasswordSecretRef).is_null();
        digest.filled().is_some()
            || (asks_for_one && phase.is_null() && self.phase != Phase::Waiting)
    }

    /// One by one, where the XRD has room for them. `health` is current even when these are not.
    pub fn problems(&self) -> impl Iterator<Item = ProblemStatus<'a>> + use<'a> {
        schema::problems_in(self.status)
    }

    pub fn parameter(&self, parameter: Parameter) -> Value<'a> {
        self.parameters.get(parameter.name())
    }

    /// A set never passes a mistyped time on, so one that its box has was accepted before.
    pub fn has_expiry(&self, time: Timestamp) -> bool {
        self.parameter(Parameter::ExpiresAt).time() == Some(time)
    }

    pub fn keep_for(&self) -> SignedDuration {
        layers::written_keep_for(self.parameter(Parameter::KeepFor))
    }
}
