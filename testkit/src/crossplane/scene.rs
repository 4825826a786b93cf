//! What Crossplane holds for one XR, and its loop of calls to a function.

use std::collections::BTreeMap;

use function_upbox::crossplane::Struct;
use function_upbox::crossplane::proto::resource_selector::Match;
use function_upbox::crossplane::proto::{
    RequestMeta, Resource, ResourceSelector, Resources, RunFunctionRequest, State,
};
use function_upbox::function;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{AMI, Answer, CREATED, KEY, patch, public_key};
use crate::provider::{DOMAIN, Version, ZONE_ID};

/// Which requirement fields Crossplane knows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    V1,
    V2,
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub xr: Value,
    pub observed: BTreeMap<String, Value>,
    /// What the XR has composed and no longer lists in its `resourceRefs`.
    pub unlisted: Vec<Value>,
    /// What can be looked up, such as VPCs, Secrets, CRDs and the policy.
    pub cluster: Vec<Value>,
    pub input: Option<Value>,
    pub dialect: Dialect,
    pub now: Timestamp,
}

pub fn vpc(network: &str, region: &str) -> Value {
    json!({
        "apiVersion": "ec2.aws.upbound.io/v1beta1",
        "kind": "VPC",
        "metadata": {"name": format!("{network}-{region}"), "labels": {"networks.aws.platform.upbound.io/network-id": network}},
        "spec": {"forProvider": {"region": region}},
    })
}

/// The Secret `labs/lab-env`.
pub fn secret(data: &[(&str, &str)]) -> Value {
    let data = data
        .iter()
        .map(|(key, value)| (*key, base64_simd::STANDARD.encode_to_string(value)));
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "lab-env", "namespace": "labs", "uid": "uid-of-the-secret", "labels": {"upbox.aws.platform.upbound.io/env": "true"}},
        "data": Value::from_iter(data),
    })
}

/// The admin's policy, with this `data`.
pub fn policy(data: Value) -> Value {
    json!({
        "apiVersion": "apiextensions.crossplane.io/v1beta1",
        "kind": "EnvironmentConfig",
        "metadata": {"name": "upbox-policy"},
        "data": data,
    })
}

/// Public, and so for tests only.
pub const SEED: &str = "test-only-seed-0123456789abcdef";

/// The Secret `labs/lab-password`.
pub fn password_secret(seed: &str) -> Value {
    let mut secret = secret(&[("seed", seed)]);
    secret["metadata"]["name"] = "lab-password".into();
    secret["metadata"]["labels"] = json!({"upbox.aws.platform.upbound.io/password": "true"});
    secret
}

fn resource(object: &Value) -> Resource {
    Resource {
        resource: Struct::from_serde(object).ok(),
        ..Resource::default()
    }
}

impl Scene {
    pub fn of(xr: Value) -> Self {
        Self {
            xr,
            observed: BTreeMap::new(),
            unlisted: Vec::new(),
            cluster: vec![vpc("lab-network", "eu-west-1")],
            input: Some(json!({"extendedStatus": true, "policy": true})),
            dialect: Dialect::V2,
            now: CREATED.parse::<Timestamp>().unwrap() + SignedDuration::from_hours(1),
        }
    }

    fn of_kind(kind: &str, name: &str) -> Self {
        Self::of(json!({
            "apiVersion": "aws.platform.upbound.io/v1alpha1",
            "kind": kind,
            "metadata": {"name": name, "uid": "uid-of-the-xr", "creationTimestamp": CREATED},
            "spec": {"parameters": {"company": "acme", "owner": "training", "networkId": "lab-network", "amiId": AMI}},
        }))
    }

    pub fn upbox() -> Self {
        Self::of_kind("Upbox", "solo").with(json!({"publicKey": KEY}))
    }

    /// A set of `user-01` and onwards.
    pub fn set(users: usize) -> Self {
        let users =
            (1..=users).map(|number| (format!("user-{number:02}"), json!({"publicKey": KEY})));
        Self::of_kind("UpboxSet", "class").with(json!({"users": Value::from_iter(users)}))
    }

    /// A set whose users each have a key of their own.
    pub fn set_of(users: &[&str]) -> Self {
        let users = users
            .iter()
            .map(|&it| (it, json!({"publicKey": public_key(it)})));
        Self::set(0).with(json!({"users": Value::from_iter(users)}))
    }

    /// Moves the clock, and the XR's creation with it. The commands read the real clock.
    pub fn starting_at(mut self, now: Timestamp) -> Self {
        self.now = Timestamp::from_second(now.as_second()).unwrap();
        self.xr["metadata"]["creationTimestamp"] = json!(self.after(-60).to_string());
        self
    }

    /// The XR as a trainer's file has it.
    pub fn manifest(&self) -> Value {
        let mut manifest = json!({});
        let (xr, metadata) = (&self.xr, &self.xr["metadata"]);
        let fields = json!({
            "apiVersion": xr["apiVersion"],
            "kind": xr["kind"],
            "metadata": {"name": metadata["name"], "namespace": metadata["namespace"]},
        });
        patch(&mut manifest, fields);
        manifest["spec"] = xr["spec"].clone();
        manifest
    }

    /// As it is, and in a namespace.
    pub fn in_both_apis(self) -> [Self; 2] {
        [self.clone(), self.in_namespace("labs")]
    }

    pub fn with(mut self, parameters: Value) -> Self {
        self.edit(parameters);
        self
    }

    /// Moves the XR and its VPC to the namespaced APIs.
    pub fn in_namespace(mut self, namespace: &str) -> Self {
        let moved =
            |api_version| json!({"apiVersion": api_version, "metadata": {"namespace": namespace}});
        patch(&mut self.xr, moved("aws.m.platform.upbound.io/v1alpha1"));
        patch(&mut self.cluster[0], moved("ec2.aws.m.upbound.io/v1beta1"));
        self
    }

    /// Sets `keepFor: 0s`, so that what an edit deletes goes at once.
    pub fn keeping_nothing(self) -> Self {
        self.with(json!({"keepFor": "0s"}))
    }

    /// Sets `envSecretRef`, in a cluster that has the Secret.
    pub fn with_secret(mut self, data: &[(&str, &str)]) -> Self {
        self.cluster.push(secret(data));
        self.with(json!({"envSecretRef": {"name": "lab-env", "namespace": "labs"}}))
    }

    /// Sets `passwordSecretRef`, in a cluster that has the Secret.
    pub fn with_password(mut self) -> Self {
        self.cluster.push(password_secret(SEED));
        self.with(json!({"passwordSecretRef": {"name": "lab-password", "namespace": "labs"}}))
    }

    /// Sets `dns`, in a cluster that has that version of provider-aws-route53.
    pub fn with_dns(mut self, version: Version) -> Self {
        let object = |properties| json!({"properties": properties});
        let fields = match version {
            Version::V1 => json!({"name": {}, "region": {}}),
            Version::V2 => json!({"name": {}}),
        };
        let schema = object(json!({"spec": object(json!({"forProvider": object(fields)}))}));
        for group in ["aws", "aws.m"] {
            self.cluster.push(json!({
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": format!("records.route53.{group}.upbound.io")},
                "spec": {"versions": [{"name": "v1beta1", "served": true, "schema": {"openAPIV3Schema": schema}}]},
                "status": {"conditions": [{"type": "Established", "status": "True"}]},
            }));
        }
        self.with(json!({"dns": {"zoneId": ZONE_ID, "domain": DOMAIN}}))
    }

    /// Under a Composition whose step does not ask for the policy.
    pub fn ignoring_policy(mut self) -> Self {
        self.input = Some(json!({"extendedStatus": true}));
        self
    }

    pub fn with_policy(mut self, data: Value) -> Self {
        self.set_policy(data);
        self
    }

    /// Replaces the admin's policy. Null deletes it.
    pub fn set_policy(&mut self, data: Value) {
        self.cluster.retain(|it| it["kind"] != "EnvironmentConfig");
        self.cluster.extend((!data.is_null()).then(|| policy(data)));
    }

    pub fn edit(&mut self, parameters: Value) {
        patch(&mut self.xr["spec"]["parameters"], parameters);
    }

    /// What `kubectl replace` does beside the edit: it drops `resourceRefs` and keeps the status.
    pub fn drop_resource_refs(&mut self) {
        let observed = std::mem::take(&mut self.observed);
        self.unlisted.extend(observed.into_values());
    }

    /// Creates every object anew from a backup, which has no status.
    pub fn restore(&mut self) {
        let fresh =
            json!({"metadata": {"creationTimestamp": format!("{:.0}", self.now)}, "status": null});
        let objects = self.observed.values_mut().chain([&mut self.xr]);
        objects.for_each(|it| patch(it, fresh.clone()));
    }

    /// Removes each deleted object that no finalizer holds. Returns whether there was one.
    pub fn collect_garbage(&mut self) -> bool {
        let stays = |it: &Value| {
            it["metadata"]["deletionTimestamp"].is_null()
                || it["metadata"]["finalizers"][0].is_string()
        };
        let count = self.observed.len() + self.unlisted.len();
        self.observed.retain(|_, it| stays(it));
        self.unlisted.retain(stays);
        self.observed.len() + self.unlisted.len() < count
    }

    /// The time this many minutes from now.
    pub fn after(&self, minutes: i64) -> Timestamp {
        self.now + SignedDuration::from_mins(minutes)
    }

    /// The first request of a reconcile. It says at once if there is no policy, so that one call shows the rest.
    pub fn request(&self) -> RunFunctionRequest {
        let has_policy = self
            .cluster
            .iter()
            .any(|it| it["kind"] == "EnvironmentConfig");
        let reads_policy = self.input.iter().any(|it| it["policy"] == true);
        let none_found =
            (reads_policy && !has_policy).then(|| ("upbox-policy".into(), Resources::default()));
        RunFunctionRequest {
            extra_resources: none_found.into_iter().collect(),
            meta: Some(RequestMeta {
                tag: "tag-01".into(),
                ..RequestMeta::default()
            }),
            observed: Some(State {
                composite: Some(resource(&self.xr)),
                resources: self
                    .observed
                    .iter()
                    .map(|(key, object)| (key.clone(), resource(object)))
                    .collect(),
            }),
            input: self
                .input
                .as_ref()
                .map(|input| Struct::from_serde(input).unwrap()),
            ..RunFunctionRequest::default()
        }
    }

    pub fn run(&self, request: RunFunctionRequest) -> Answer {
        Answer::from(function::run(request, self.now))
    }

    pub fn call(&self) -> Answer {
        self.call_through(self.request(), |request| self.run(request))
    }

    /// Calls again with what was asked for, until the requirements stop changing.
    pub fn call_through(
        &self,
        mut request: RunFunctionRequest,
        mut function: impl FnMut(RunFunctionRequest) -> Answer,
    ) -> Answer {
        let mut asked = None;
        for _ in 0..3 {
            let answer = function(request.clone());
            let mut requirements = answer.response.requirements.clone();
            if let (Dialect::V1, Some(requirements)) = (self.dialect, &mut requirements) {
                requirements.resources.clear();
            }
            if answer.fatal().is_some() || requirements == asked {
                return answer;
            }
            let wanted = requirements
                .as_ref()
                .expect("requirements are repeated once answered");
            request.extra_resources = self.find(&wanted.extra_resources);
            request.required_resources = self.find(&wanted.resources);
            asked = requirements;
        }
        panic!("the requirements did not settle in three calls");
    }

    fn find(&self, selectors: &BTreeMap<String, ResourceSelector>) -> BTreeMap<String, Resources> {
        let found = selectors.iter().map(|(key, selector)| {
            let items = self
                .cluster
                .iter()
                .chain(self.observed.values())
                .chain(&self.unlisted)
                .filter(|it| selects(selector, it))
                .map(resource)
                .collect();
            (key.clone(), Resources { items })
        });
        found.collect()
    }

    /// Writes what Crossplane writes to the XR.
    pub fn record(&mut self, answer: &Answer) {
        let mut conditions = answer.conditions();
        let truth = |is_true| if is_true { "True" } else { "False" };
        conditions.push(json!({"type": "Synced", "status": truth(answer.fatal().is_none()), "message": answer.fatal()}));
        let before = self.xr["status"]["conditions"].clone();
        if answer.fatal().is_none() {
            conditions.push(json!({"type": "Ready", "status": truth(answer.is_ready())}));
            self.xr["status"] = answer.status.clone();
        }
        // A condition that the answer lacks stays. A Fatal makes it Unknown, unless it is Crossplane's own.
        for old in before.as_array().into_iter().flatten() {
            if conditions.iter().all(|it| it["type"] != old["type"]) {
                conditions.push(match answer.fatal() {
                    Some(_) if old["type"] != "Ready" && old["type"] != "Responsive" => {
                        json!({"type": old["type"], "status": "Unknown", "reason": "FatalError"})
                    }
                    _ => old.clone(),
                });
            }
        }
        self.xr["status"]["conditions"] = conditions.into();
    }
}

/// Ignores the namespace, as older engines do, so that the function's own check is tested.
fn selects(selector: &ResourceSelector, object: &Value) -> bool {
    let metadata = &object["metadata"];
    let matches = match selector.r#match.as_ref().unwrap() {
        Match::MatchName(name) => metadata["name"] == **name,
        Match::MatchLabels(it) => it
            .labels
            .iter()
            .all(|(key, value)| metadata["labels"][key] == **value),
    };
    matches && object["kind"] == *selector.kind && object["apiVersion"] == *selector.api_version
}
