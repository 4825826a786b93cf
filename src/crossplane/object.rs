//! What every Kubernetes object has: metadata, and conditions in its status.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::proto::{Resource, RunFunctionRequest};
use super::{Reader, Unread, Value};

/// Where Crossplane keeps a composed resource's composition resource name.
pub const KEY_ANNOTATION: &str = "crossplane.io/composition-resource-name";

/// While it is `true`, the object's controller leaves the object alone.
pub const PAUSED_ANNOTATION: &str = "crossplane.io/paused";

/// The prefix of the field manager that Crossplane uses for composed resources.
const COMPOSED_MANAGER: &str = "apiextensions.crossplane.io/composed";

/// Where a composite resource, and so all that it composes, lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope<'a> {
    Cluster,
    Namespace(&'a str),
}

impl<'a> Scope<'a> {
    pub fn of(namespace: Option<&'a str>) -> Self {
        namespace.map_or(Self::Cluster, Self::Namespace)
    }

    pub fn namespace(self) -> Option<&'a str> {
        match self {
            Self::Cluster => None,
            Self::Namespace(namespace) => Some(namespace),
        }
    }

    pub fn is_namespaced(self) -> bool {
        self != Self::Cluster
    }
}

impl<'a> Value<'a> {
    /// An RFC 3339 time, as Kubernetes writes it.
    pub(crate) fn time(self) -> Option<Timestamp> {
        self.text()?.parse().ok()
    }

    /// Older engines ignore a selector's namespace, so what they find must be checked.
    pub(crate) fn is_in(self, namespace: Option<&str>) -> bool {
        let actual = self.get("metadata").get("namespace").filled();
        namespace.is_none_or(|namespace| actual.unwrap_or("default") == namespace)
    }

    /// The value of one of this object's labels, unless it is empty.
    pub(crate) fn label(self, key: &str) -> Option<&'a str> {
        self.get("metadata").get("labels").get(key).filled()
    }

    /// The same of an annotation.
    pub(crate) fn annotation(self, key: &str) -> Option<&'a str> {
        self.get("metadata").get("annotations").get(key).filled()
    }

    /// The entry of this object's `ownerReferences` for what controls it.
    pub(crate) fn controller(self) -> Option<Self> {
        let mut owners = self.get("metadata").get("ownerReferences").items();
        owners.find(|it| it.get("controller").bool() == Some(true))
    }

    /// Whether Crossplane has applied this composed resource. One restored without `managedFields` has no trace of that.
    pub(crate) fn is_applied_by_crossplane(self) -> bool {
        let entries = self.get("metadata").get("managedFields").items();
        let mut managers = entries.filter_map(|it| it.get("manager").text());
        managers.any(|it| it.starts_with(COMPOSED_MANAGER))
    }

    /// Whether this object says that it is of another API group or kind. The version does not count.
    pub(crate) fn is_other_than(self, api_version: &str, kind: &str) -> bool {
        fn group(api_version: &[u8]) -> Option<&[u8]> {
            api_version.split(|&byte| byte == b'/').next()
        }
        let [its_api_version, its_kind] = self.find(["apiVersion", "kind"]).map(Unread::text_bytes);
        let api_version = api_version.as_bytes();
        its_kind.is_some_and(|it| it != kind.as_bytes())
            || its_api_version
                .is_some_and(|it| it != api_version && group(it) != group(api_version))
    }
}

impl Reader {
    /// The object inside a resource message; null if it has none.
    pub fn resource<'a>(&'a self, resource: &'a Resource) -> Value<'a> {
        let object = resource.resource.as_ref();
        object.map_or(Value::Null, |object| Value::Object(self.open(object)))
    }

    /// The observed XR; null if the request has none.
    pub(crate) fn xr<'a>(&'a self, request: &'a RunFunctionRequest) -> Value<'a> {
        let state = request.observed.as_ref();
        let xr = state.and_then(|state| state.composite.as_ref());
        xr.map_or(Value::Null, |xr| self.resource(xr))
    }
}

/// The metadata that a function sets on a composed resource.
#[skip_serializing_none]
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata<'a> {
    pub name: Option<&'a str>,
    pub namespace: Option<&'a str>,
    /// If the object's version differs by then, Crossplane abandons the reconcile and calls again.
    pub resource_version: Option<&'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<&'a str, &'a str>,
}

impl Metadata<'_> {
    pub fn is_empty(&self) -> bool {
        (self.name.or(self.namespace).or(self.resource_version)).is_none()
            && self.labels.is_empty()
            && self.annotations.is_empty()
    }
}

/// An observed condition.
#[derive(Clone, Copy, Debug, Default)]
pub struct Condition<'a> {
    /// `None` when the condition is absent or `Unknown`.
    pub status: Option<bool>,
    reason: Unread<'a>,
    /// The whole of it, for the fields that are seldom read.
    fields: Value<'a>,
}

impl<'a> Condition<'a> {
    pub fn reason(&self) -> &'a str {
        self.reason.read().text().unwrap_or_default()
    }

    pub fn message(&self) -> &'a str {
        self.fields.get("message").text().unwrap_or_default()
    }

    /// Whether it was set for the object's `metadata.generation`; `None` if either is not known.
    pub(crate) fn is_about(&self, generation: Value) -> Option<bool> {
        Some(self.fields.get("observedGeneration").whole()? >= generation.whole()?)
    }

    pub(crate) fn changed_at(&self) -> Option<Timestamp> {
        self.fields.get("lastTransitionTime").time()
    }

    pub fn is_true(&self) -> bool {
        self.status == Some(true)
    }

    pub fn is_false(&self) -> bool {
        self.status == Some(false)
    }
}

/// An object's `status.conditions`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions<'a>(pub Value<'a>);

impl<'a> Conditions<'a> {
    /// The conditions of these types, in one pass.
    #[inline(always)]
    pub fn pick<const N: usize>(self, types: [&str; N]) -> [Condition<'a>; N] {
        let mut found = [Condition::default(); N];
        for (kind, condition) in self.iter() {
            for (wanted, slot) in types.iter().zip(&mut found) {
                if wanted.as_bytes() == kind {
                    *slot = condition;
                }
            }
        }
        found
    }

    /// Each condition, after the bytes of its type.
    pub fn iter(self) -> impl Iterator<Item = (&'a [u8], Condition<'a>)> {
        self.0.items().filter_map(|fields| {
            let [kind, status, reason] = fields.find(["type", "status", "reason"]);
            let status = match status.text_bytes() {
                Some(b"True") => Some(true),
                Some(b"False") => Some(false),
                _ => None,
            };
            Some((
                kind.text_bytes()?,
                Condition {
                    status,
                    reason,
                    fields,
                },
            ))
        })
    }
}
