//! What applying one XR would compose, delete and complain of.

use std::rc::Rc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::call::call;
use super::cluster::Cluster;
use super::findings::Findings;
use crate::cli::object::{self, Object};
use crate::crossplane::KEY_ANNOTATION;
use crate::crossplane::proto::{Resource, State};
use crate::xr::Kind;

#[derive(Debug, Default)]
pub struct Preview {
    /// The XR's status, then its resources. Each box of a set is followed by its own.
    pub objects: Vec<Object>,
    pub deletions: Vec<String>,
    pub findings: Findings,
}

impl Preview {
    pub fn of(xr: &Object, cluster: &Cluster, now: Timestamp) -> Result<Self> {
        let mut preview = Self::default();
        let composed = preview.compose(xr, None, cluster, now);
        composed.with_context(|| format!("{}: {}", xr.file, xr.identity()))?;
        Ok(preview)
    }

    /// `user` is given when `xr` is a box in a set.
    fn compose(
        &mut self,
        xr: &Object,
        user: Option<&str>,
        cluster: &Cluster,
        now: Timestamp,
    ) -> Result<()> {
        let outcome = call(xr, cluster, now)?;
        let is_fatal = outcome.is_fatal();
        self.findings.add(outcome.problems, user);
        if is_fatal {
            // Crossplane touches nothing after a Fatal.
            return Ok(());
        }
        let State {
            composite,
            resources,
        } = outcome.response.desired.unwrap_or_default();

        let identity = xr.identity();
        for (key, observed) in cluster.composed_by(&identity) {
            if !resources.contains_key(key) {
                self.delete(key, observed, xr, cluster);
            }
        }
        if is_live_but_unseen(xr, cluster) && user.is_some() {
            self.findings.add_unseen(user);
        }
        if user.is_none() {
            self.objects.push(head(xr, json(composite.as_ref())?));
        }
        for (key, desired) in &resources {
            let composed = composed(key, json(Some(desired))?, xr, cluster);
            self.objects.push(composed.clone());
            if composed.our_kind() == Some(Kind::Upbox) {
                self.compose(&composed, Some(object::user_of(key)), cluster, now)?;
            }
        }
        Ok(())
    }

    fn delete(&mut self, key: &str, observed: &Object, owner: &Object, cluster: &Cluster) {
        let (identity, owner) = (observed.identity(), owner.identity());
        let mut deletion = format!("{identity} ({key} of {owner})");
        if is_live_but_unseen(observed, cluster) {
            deletion.push_str(" and its EC2 resources, which are not among the observed ones");
        }
        self.deletions.push(deletion);
        // Kubernetes deletes a box's resources with it.
        if observed.our_kind() == Some(Kind::Upbox) && owner.kind == Kind::UpboxSet.name() {
            for (key, resource) in cluster.composed_by(&identity) {
                self.delete(key, resource, observed, cluster);
            }
        }
    }
}

/// Whether the XR is observed but none of its resources is.
fn is_live_but_unseen(xr: &Object, cluster: &Cluster) -> bool {
    let identity = xr.identity();
    let has_resources = |live: &Object| {
        let legacy = live.list("/spec/resourceRefs");
        let mut references = legacy.chain(live.list("/spec/crossplane/resourceRefs"));
        references.next().is_some()
    };
    cluster.live(&identity).is_some_and(has_resources)
        && cluster.composed_by(&identity).next().is_none()
}

fn json(resource: Option<&Resource>) -> Result<Value> {
    let fields = resource.and_then(|it| it.resource.clone());
    Ok(fields.unwrap_or_default().to_json()?)
}

/// The XR as `crossplane render` prints it: its name and its new status.
fn head(xr: &Object, desired: Value) -> Object {
    let mut head = Object {
        file: Rc::clone(&xr.file),
        value: json!({"apiVersion": xr.api_version(), "kind": xr.kind()}),
    };
    head.set(&["metadata"], "name", xr.name());
    if let Some(namespace) = xr.namespace() {
        head.set(&["metadata"], "namespace", namespace);
    }
    if let Some(status) = desired.get("status") {
        head.set(&[], "status", status.clone());
    }
    head
}

/// A desired resource with what Crossplane adds to tell whose it is.
fn composed(key: &str, desired: Value, xr: &Object, cluster: &Cluster) -> Object {
    let mut object = Object {
        file: Rc::clone(&xr.file),
        // Fixes the order of the first fields, whichever of them the function set.
        value: json!({"apiVersion": null, "kind": null, "metadata": null}),
    };
    if let (Some(fields), Value::Object(desired)) = (object.map_mut(&[]), desired) {
        fields.extend(desired);
    }
    let observed = cluster.composed(&xr.identity(), key);
    if let Some(name) = observed.and_then(Object::name) {
        object.set(&["metadata"], "name", name);
    }
    if let Some(namespace) = xr.namespace() {
        object.set(&["metadata"], "namespace", namespace);
    }
    object.set(&["metadata", "annotations"], KEY_ANNOTATION, key);
    let owner = json!({
        "apiVersion": xr.api_version(),
        "kind": xr.kind(),
        "name": xr.name(),
        "controller": true,
    });
    object.set(&["metadata"], "ownerReferences", vec![owner]);
    object
}
