//! The envelope of a managed resource, and all that differs between the provider's two APIs.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_with::skip_serializing_none;

use super::kinds::Role;
use crate::crossplane::{Metadata, Scope, Value};

pub type Tags<'a> = BTreeMap<&'a str, &'a str>;

/// Which API a box's resources are in, and whose credentials they use.
#[derive(Clone, Copy, Debug)]
pub struct Provider<'a> {
    pub scope: Scope<'a>,
    pub config_name: &'a str,
    /// Only the namespaced API has more than one kind.
    pub config_kind: &'a str,
}

impl<'a> Provider<'a> {
    pub fn manage<T>(
        self,
        role: Role,
        mut metadata: Metadata<'a>,
        for_provider: T,
    ) -> Managed<'a, T> {
        let namespaced = self.scope.is_namespaced();
        metadata.namespace = self.scope.namespace();
        Managed {
            api_version: role.api_version(self.scope),
            kind: role.kind(),
            metadata,
            spec: Spec {
                deletion_policy: (!namespaced).then_some("Delete"),
                for_provider,
                init_provider: None,
                management_policies: &["*"],
                provider_config_ref: ConfigRef {
                    kind: namespaced.then_some(self.config_kind),
                    name: self.config_name,
                },
            },
        }
    }

    pub fn block<T>(self, value: T) -> Block<T> {
        let in_list = !self.scope.is_namespaced();
        Block { value, in_list }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Managed<'a, T> {
    api_version: &'static str,
    kind: &'static str,
    #[serde(skip_serializing_if = "Metadata::is_empty")]
    metadata: Metadata<'a>,
    spec: Spec<'a, T>,
}

impl<T> Managed<'_, T> {
    /// Sets one flag of `spec.initProvider`, which is used at creation and never compared afterwards.
    pub fn at_creation(mut self, flag: Option<&'static str>) -> Self {
        self.spec.init_provider = flag.map(|it| BTreeMap::from([(it, true)]));
        self
    }

    /// Whether the provider may copy what it reads in AWS into the spec.
    pub fn late_initialized(mut self, is_allowed: bool) -> Self {
        if !is_allowed {
            self.spec.management_policies = &["Observe", "Create", "Update", "Delete"];
        }
        self
    }
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Spec<'a, T> {
    deletion_policy: Option<&'static str>,
    for_provider: T,
    init_provider: Option<BTreeMap<&'static str, bool>>,
    management_policies: &'static [&'static str],
    provider_config_ref: ConfigRef<'a>,
}

#[derive(Serialize)]
struct ConfigRef<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'a str>,
    name: &'a str,
}

/// A nested block: a list of one in the cluster-scoped API, an object in the namespaced one.
#[derive(Debug)]
pub struct Block<T> {
    value: T,
    in_list: bool,
}

impl<T: Serialize> Serialize for Block<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.in_list {
            true => [&self.value].serialize(serializer),
            false => self.value.serialize(serializer),
        }
    }
}

/// An observed block, in either form.
pub fn read_block(block: Value) -> Value {
    match block {
        Value::List(_) => block.items().next().unwrap_or_default(),
        _ => block,
    }
}
