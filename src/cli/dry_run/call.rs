//! Calls the function for one XR, and answers its requirements.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::cluster::Cluster;
use crate::cli::object::{Object, text};
use crate::crossplane::proto::Capability::{Capabilities, Conditions, RequiredResources};
use crate::crossplane::proto::{RequestMeta, Resource, Resources, RunFunctionRequest, State};
use crate::crossplane::{KEY_ANNOTATION, Struct};
use crate::function::{self, Outcome};
use crate::problem::Problem;
use crate::status::conditions::{ACTIVE, RETIRED};
use crate::xr::Kind;

/// Crossplane gives up after as many.
const MAX_CALLS: usize = 6;

/// What Crossplane would do with the function's last response.
#[derive(Debug)]
pub struct Answer {
    /// By key. `None` after a Fatal, when Crossplane touches nothing.
    pub resources: Option<BTreeMap<String, Object>>,
    /// As Crossplane would leave it.
    pub xr: Object,
    pub problems: Vec<Problem>,
}

pub fn call(xr: &Object, cluster: &Cluster, now: Timestamp) -> Result<Answer> {
    let mut request = first_request(xr, cluster, now)?;
    let first = answer(request.clone(), xr, cluster, now)?;
    // A class makes its seed in one reconcile, and its boxes use it in the next.
    let mut resources = first.resources.iter().flatten();
    let is_new = |key| cluster.composed(&xr.identity(), key).is_none();
    let Some((key, secret)) = resources.find(|(key, it)| it.is_secret() && is_new(key)) else {
        return Ok(first);
    };
    cluster.store(secret.clone());
    let observed = request.observed.get_or_insert_default();
    (observed.resources).insert(key.clone(), resource(secret.json())?);
    answer(request, xr, cluster, now)
}

fn answer(
    request: RunFunctionRequest,
    xr: &Object,
    cluster: &Cluster,
    now: Timestamp,
) -> Result<Answer> {
    let outcome = last_outcome(request, cluster, now)?;
    let mut after = cluster.apply(xr, now);
    let is_fatal = outcome.is_fatal();
    let desired = outcome.response.desired.unwrap_or_default();
    let mut resources = BTreeMap::new();
    for (key, resource) in desired.resources {
        let object = composed(&key, json(resource)?, xr, cluster);
        resources.insert(key, object);
    }
    if !is_fatal {
        let composite = json(desired.composite.unwrap_or_default())?;
        after.set(&[], "status", composite.get("status").cloned());
    }
    Ok(Answer {
        resources: (!is_fatal).then_some(resources),
        xr: after,
        problems: outcome.problems,
    })
}

/// Calls until the requirements stop changing, as Crossplane does.
fn last_outcome(
    mut request: RunFunctionRequest,
    cluster: &Cluster,
    now: Timestamp,
) -> Result<Outcome> {
    let mut asked = None;
    for _ in 0..MAX_CALLS {
        let outcome = function::run(request.clone(), now);
        let asks_nothing = outcome.response.requirements.is_none();
        if outcome.response.requirements == asked || (outcome.is_fatal() && asks_nothing) {
            return Ok(outcome);
        }
        asked = outcome.response.requirements;
        request.required_resources.clear();
        for (key, selector) in asked.iter().flat_map(|it| &it.resources) {
            let found = cluster.find(selector)?;
            let items = found.iter().map(resource).collect::<Result<_>>()?;
            let answers = &mut request.required_resources;
            answers.insert(key.clone(), Resources { items });
        }
    }
    bail!("the function's requirements did not settle in {MAX_CALLS} calls")
}

fn first_request(xr: &Object, cluster: &Cluster, now: Timestamp) -> Result<RunFunctionRequest> {
    let resources = cluster
        .composed_by(&xr.identity())
        .map(|(key, object)| Ok((key.into(), resource(&observed(object))?)))
        .collect::<Result<_>>()?;
    let capabilities = [Capabilities, RequiredResources, Conditions];
    let input = json!({
        "apiVersion": "upbox.fn.crossplane.io/v1alpha1",
        "kind": "Input",
        "extendedStatus": true,
        "policy": true,
    });
    Ok(RunFunctionRequest {
        meta: Some(RequestMeta {
            tag: String::new(),
            capabilities: capabilities.map(Into::into).into(),
        }),
        observed: Some(State {
            composite: Some(resource(cluster.apply(xr, now).json())?),
            resources,
        }),
        input: Some(Struct::from_serde(&input)?),
        ..Default::default()
    })
}

/// A set repeats what its boxes last complained of. That dates from before the
/// edit, and each box gets a call of its own here, so the set is not shown it.
fn observed(object: &Object) -> Value {
    let mut value = object.json().clone();
    if object.is(Kind::Upbox)
        && let Some(Value::Array(conditions)) = value.pointer_mut("/status/conditions")
    {
        conditions.retain(|it| matches!(text(it, "/type"), Some("Ready" | ACTIVE | RETIRED)));
    }
    value
}

fn resource(value: &Value) -> Result<Resource> {
    Ok(Resource {
        resource: Some(Struct::from_serde(value)?),
        ..Default::default()
    })
}

fn json(resource: Resource) -> Result<Value> {
    Ok(resource.resource.unwrap_or_default().to_json()?)
}

/// A desired resource with what Crossplane adds to tell whose it is.
fn composed(key: &str, desired: Value, xr: &Object, cluster: &Cluster) -> Object {
    // Fixes the order of the first fields, whichever of them the function set.
    let first = json!({"apiVersion": null, "kind": null, "metadata": null});
    let mut object = Object::new(Rc::clone(&xr.file), first);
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
