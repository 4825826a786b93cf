//! What applying one XR would compose, delete and complain of.

use std::rc::Rc;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::json;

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

    /// `set` is given when `xr` is one of its boxes.
    fn compose(
        &mut self,
        xr: &Object,
        set: Option<&Object>,
        cluster: &Cluster,
        now: Timestamp,
    ) -> Result<()> {
        let answer = call(xr, cluster, now)?;
        match set {
            Some(set) => self
                .findings
                .add_of_box(answer.problems, &answer.xr.as_box(), set),
            None => self.findings.add(answer.problems, xr),
        }
        let Some(resources) = answer.resources else {
            return Ok(());
        };

        let identity = xr.identity();
        for (key, observed) in cluster.composed_by(&identity) {
            if !resources.contains_key(key) {
                self.delete(key, observed, xr, cluster);
            }
        }
        match set {
            None => self.objects.push(head(&answer.xr)),
            Some(_) if is_live_but_unseen(xr, cluster) => {
                self.findings.add_unseen(xr.as_box().user())
            }
            Some(_) => {}
        }
        for composed in resources.into_values() {
            self.objects.push(composed.clone());
            if composed.is(Kind::Upbox) {
                self.compose(&composed, Some(xr), cluster, now)?;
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
        if observed.is(Kind::Upbox) && owner.kind == Kind::UpboxSet.name() {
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
fn head(xr: &Object) -> Object {
    let kind = json!({"apiVersion": xr.api_version(), "kind": xr.kind()});
    let mut head = Object::new(Rc::clone(&xr.file), kind);
    head.set(&["metadata"], "name", xr.name());
    if let Some(namespace) = xr.namespace() {
        head.set(&["metadata"], "namespace", namespace);
    }
    if let Some(status) = xr.json().get("status").filter(|it| !it.is_null()) {
        head.set(&[], "status", status.clone());
    }
    head
}
