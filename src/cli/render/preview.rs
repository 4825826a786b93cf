//! What applying one XR would compose, delete and complain of.

use std::rc::Rc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::cli::dry_run::{Cluster, Findings, call};
use crate::cli::object::Object;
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
        let answer = call(xr, cluster, now)?;
        self.findings.add(answer.problems, user);
        let Some(resources) = answer.resources else {
            return Ok(());
        };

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
            self.objects.push(head(xr, answer.status));
        }
        for composed in resources.into_values() {
            self.objects.push(composed.clone());
            if composed.our_kind() == Some(Kind::Upbox) {
                self.compose(&composed, composed.user(), cluster, now)?;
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
    let has_resources = |live: &Object| live.resource_refs().next().is_some();
    cluster.live(&identity).is_some_and(has_resources)
        && cluster.composed_by(&identity).next().is_none()
}

/// The XR as `crossplane render` prints it: its name and its new status.
fn head(xr: &Object, status: Option<Value>) -> Object {
    let mut head = Object {
        file: Rc::clone(&xr.file),
        value: json!({"apiVersion": xr.api_version(), "kind": xr.kind()}),
    };
    head.set(&["metadata"], "name", xr.name());
    if let Some(namespace) = xr.namespace() {
        head.set(&["metadata"], "namespace", namespace);
    }
    if let Some(status) = status {
        head.set(&[], "status", status);
    }
    head
}
