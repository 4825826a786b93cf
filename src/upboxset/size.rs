//! Whether Kubernetes can store the set, once Crossplane and this step have added to it.
//!
//! A set that fits when it is applied can outgrow etcd afterwards, and all that its trainer would
//! see is "etcdserver: request is too large".

use super::plan::PlannedSet;
use crate::crossplane::Reply;
use crate::problem::{Invalid, Parsed, Problems, Reason};
use crate::spec::Parameter;
use crate::status::schema::{SetStatus, UserStatus};
use crate::step::Call;

/// etcd's default limit on a request, less room for the set's conditions and its other fields.
const MAX_BYTES: usize = (1536 - 32) << 10;

/// A box's entry in `resourceRefs`, and its user's in `managedFields`, without the two names.
const BYTES_PER_BOX: usize = 120;

/// A key of the status with its punctuation, both there and in `managedFields`.
const BYTES_PER_FIELD: usize = 28;

const BYTES_PER_DISK: usize = 100;

const NEAR_THE_LIMIT: &str = "near the 1.5 MiB that Kubernetes stores";
const REMEDY: &str =
    "put new users in another set, or use Ed25519 keys, which are a seventh the size of RSA-4096";

/// The size of the set without the boxes and the problems of its status.
#[derive(Clone, Copy)]
pub struct Size(usize);

impl Size {
    /// Refuses a set that has no room to list its new boxes, as Crossplane could not make them.
    pub fn of(call: &Call, plan: &PlannedSet, problems: &Problems) -> Parsed<Self> {
        let annotations = call.xr().get("metadata").get("annotations");
        let written = [call.spec.get("parameters"), annotations].map(|it| it.encoded_len());
        let listed = (plan.listed.iter()).filter_map(|it| Some((it.user, it.name.as_deref()?)));
        let retired = (plan.retired.iter()).filter_map(|it| Some((it.user, it.observed.name?)));
        let boxes = (listed.chain(retired)).map(|(user, name)| {
            user.len()
                .saturating_add(name.len())
                .saturating_add(BYTES_PER_BOX)
        });
        let bytes = boxes.chain(written).fold(0, usize::saturating_add);

        let grows = || (plan.listed.iter()).any(|it| it.name.is_some() && it.observed.is_none());
        if bytes > MAX_BYTES && grows() {
            let message = format_args!(
                "brings the set {NEAR_THE_LIMIT}, so it has no room for its new boxes; {REMEDY}"
            );
            problems.add(Reason::SetTooLarge, Parameter::Users, message);
            return Err(Invalid);
        }
        Ok(Self(bytes))
    }

    /// Takes out of `status` what the set has no room for: first its boxes, each of which has a
    /// status of its own, and then the last of its problems.
    pub fn fit(self, status: &mut SetStatus, reply: &mut Reply) {
        let mut room = Some(MAX_BYTES.saturating_sub(self.0));
        let mut take = |bytes| {
            room = room.and_then(|it| it.checked_sub(bytes));
            room.is_some()
        };
        (status.problems).retain(|it| take(text_bytes([it.reason, it.field, it.message])));
        let mut boxes = status.boxes.iter().flatten();
        if !boxes.all(|(user, it)| take(stored_bytes(user, it))) {
            status.boxes = None;
            let message = format!(
                "the set is {NEAR_THE_LIMIT}, so it leaves status.boxes out; its boxes work, and `access` reads them. Before it grows further, {REMEDY}"
            );
            reply.warn("StatusShortened", message);
        }
    }
}

fn stored_bytes(user: &str, status: &UserStatus) -> usize {
    let UserStatus {
        name,
        phase,
        public_ip,
        ssh,
        url,
        host,
        next_change,
        next_action,
        problem,
        delete_at,
        retired_disks,
        address_pending,
    } = status;
    let time = delete_at.map(|_| "2030-01-31T18:00:00Z");
    let owned = [ssh.as_deref(), url.as_deref(), next_change.as_deref(), time];
    let borrowed = [
        Some(user),
        *name,
        *phase,
        *public_ip,
        *host,
        *next_action,
        *problem,
        address_pending.then_some("true"),
    ];
    let disks = retired_disks.len().saturating_mul(BYTES_PER_DISK);
    text_bytes(owned.into_iter().chain(borrowed).flatten()).saturating_add(disks)
}

fn text_bytes<'a>(fields: impl IntoIterator<Item = &'a str>) -> usize {
    let sizes = (fields.into_iter()).map(|it| it.len().saturating_add(BYTES_PER_FIELD));
    sizes.fold(0, usize::saturating_add)
}
