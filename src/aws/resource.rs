//! What every managed resource has, and when one counts as made.

use jiff::Timestamp;

use super::keys::Slot;
use super::kinds::Role;
use crate::crossplane::{Condition, Conditions, Scope, Value};
use crate::xr::label;

const EXTERNAL_NAME: &str = "crossplane.io/external-name";
const CREATE_PENDING: &str = "crossplane.io/external-create-pending";
/// The provider creates asynchronously, so this says only that it has asked AWS.
const CREATE_SUCCEEDED: &str = "crossplane.io/external-create-succeeded";

/// How far a resource has come. From `Creating` on, its fields are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existence {
    /// Only Kubernetes has it: the provider has not begun, or was refused. Any edit may go through.
    Requested,
    /// The provider has the values, and AWS may be acting on them. An edit of `env` that went
    /// through now would restart the new instance and install nothing.
    Creating,
    /// It has an id. After a restore from a backup, only its external name says so.
    Made,
}

#[derive(Debug)]
pub struct Resource<'a> {
    /// Without its generation.
    pub key: &'a str,
    pub role: Role,
    /// Zero for a role that outlives a reset.
    pub generation: u32,
    pub existence: Existence,
    /// `status.atProvider.id`.
    pub id: Option<&'a str>,
    /// All that ties it to AWS once the provider has restarted.
    pub external_name: Option<&'a str>,
    /// The provider's `Ready`, which is about existence alone. False also while the object is deleted.
    pub ready: Option<bool>,
    /// The false `LastAsyncOperation` or `Synced` condition.
    pub failure: Option<Condition<'a>>,
    pub object_name: Option<&'a str>,
    pub id_label: Option<&'a str>,
    pub region: Option<&'a str>,
    pub config_name: Option<&'a str>,
    pub config_kind: Option<&'a str>,
    /// The `networkId` that it selects its VPC or subnet by.
    pub network_id: Option<&'a str>,
    /// Whether the provider has chosen that VPC or subnet. It never chooses again.
    pub is_placed: bool,
    /// Whether it has the label or the selector that the function gives it after a reset.
    pub has_our_mark: bool,
    pub types: TypeCheck,
    creation_began: Value<'a>,
}

/// A managed resource's outer fields.
pub struct Parts<'a> {
    pub labels: Value<'a>,
    pub annotations: Value<'a>,
    pub spec: Value<'a>,
    pub for_provider: Value<'a>,
    pub init_provider: Value<'a>,
    pub at_provider: Value<'a>,
}

impl<'a> Resource<'a> {
    /// `None` for an object that another step has composed.
    pub fn of(key: &'a str, object: Value<'a>, scope: Scope) -> Option<(Self, Parts<'a>)> {
        let slot = Slot::of(key, object, scope)?;
        let [metadata, spec, status] = object.pick(["metadata", "spec", "status"]);
        let [name, labels, annotations, deleted_at] =
            metadata.pick(["name", "labels", "annotations", "deletionTimestamp"]);
        let [for_provider, init_provider, config] =
            spec.pick(["forProvider", "initProvider", "providerConfigRef"]);
        let [at_provider, conditions] = status.pick(["atProvider", "conditions"]);
        let [ready, last_operation, synced] =
            Conditions(conditions).pick(["Ready", "LastAsyncOperation", "Synced"]);
        let [external_name, pending, succeeded] =
            annotations.pick([EXTERNAL_NAME, CREATE_PENDING, CREATE_SUCCEEDED]);
        let [id_label, generation_label] = labels.pick([label::ID, label::GENERATION]);
        let [region, selector, selected] = match slot.role.definition().selector {
            Some([selector, selected]) => for_provider.pick(["region", selector, selected]),
            None => [for_provider.get("region"), Value::Null, Value::Null],
        };
        let [network_id, selected_generation] = selector
            .get("matchLabels")
            .pick([label::NETWORK_ID, label::GENERATION]);
        let [config_name, config_kind] = config.pick(["name", "kind"]);

        let lacks_fields = for_provider.object().is_none();
        let mut check = TypeCheck(lacks_fields.then_some("spec.forProvider"));
        let is_deleted = !deleted_at.is_null();
        let ready = if is_deleted {
            Some(false)
        } else {
            ready.status
        };
        let mut resource = Self {
            key: slot.key,
            role: slot.role,
            generation: slot.generation,
            existence: Existence::Requested,
            id: at_provider.get("id").filled(),
            external_name: external_name.filled(),
            ready,
            failure: [last_operation, synced]
                .into_iter()
                .find(|it| it.is_false()),
            object_name: name.filled(),
            id_label: id_label.filled(),
            region: check.text("region", region).filter(|it| !it.is_empty()),
            config_name: check.text("providerConfigRef.name", config_name),
            config_kind: check.text("providerConfigRef.kind", config_kind),
            network_id: check.text("network-id", network_id),
            is_placed: selected.filled().is_some(),
            has_our_mark: [id_label, generation_label, selected_generation]
                .iter()
                .any(|it| !it.is_null()),
            types: check,
            creation_began: if pending.is_null() {
                succeeded
            } else {
                pending
            },
        };
        resource.existence = resource.existence(synced);
        let parts = Parts {
            labels,
            annotations,
            spec,
            for_provider,
            init_provider,
            at_provider,
        };
        Some((resource, parts))
    }

    fn existence(&self, synced: Condition) -> Existence {
        let has_external_name = self.external_name.is_some();
        // A KeyPair gets its external name before it is created, and the other kinds after.
        if self.id.is_some() || (has_external_name && self.role != Role::KeyPair) {
            return Existence::Made;
        }
        let has_begun = has_external_name || self.is_placed || !self.creation_began.is_null();
        // During a new attempt the last one's failure stays on show, and only `Synced` is true again.
        match has_begun && (self.failure.is_none() || synced.is_true()) {
            true => Existence::Creating,
            false => Existence::Requested,
        }
    }

    pub fn is_begun(&self) -> bool {
        self.existence != Existence::Requested
    }

    /// It is in AWS, and the provider has not yet said how, as after a restore from a backup.
    pub fn is_unread(&self) -> bool {
        self.existence == Existence::Made && self.id.is_none()
    }

    /// Its id in AWS. After a restore from a backup, only the external name has it.
    pub fn known_id(&self) -> Option<&'a str> {
        self.id.or(self.external_name)
    }

    pub fn is_ready(&self) -> bool {
        self.ready == Some(true)
    }

    pub fn failed_with(&self, text: &str) -> bool {
        self.failure.is_some_and(|it| it.message().contains(text))
    }

    /// When the provider last began to create it. Unlike `creationTimestamp`, a backup keeps this.
    pub fn creation_began(&self) -> Option<Timestamp> {
        self.creation_began.time()
    }
}

/// Reads held fields, and notes the first that has the wrong type. If it passed for absent, the
/// response would take it off the resource.
#[derive(Debug)]
pub struct TypeCheck(pub Option<&'static str>);

impl TypeCheck {
    pub fn read<'a, T>(
        &mut self,
        path: &'static str,
        value: Value<'a>,
        read: fn(Value<'a>) -> Option<T>,
    ) -> Option<T> {
        let typed = read(value);
        if typed.is_none() && !value.is_null() {
            self.0.get_or_insert(path);
        }
        typed
    }

    pub fn text<'a>(&mut self, path: &'static str, value: Value<'a>) -> Option<&'a str> {
        self.read(path, value, Value::text)
    }
}
