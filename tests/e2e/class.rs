//! One UpboxSet and its network, as a scenario edits and inspects them.

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use testkit::provider::{IMAGES, KEY_ANNOTATION, Kind, Resource};

use crate::plane::api::{is_true, text};
use crate::plane::{ControlPlane, PATIENCE};

pub use testkit::crossplane::public_key;

pub const NETWORK_LABEL: &str = "networks.aws.platform.upbound.io/network-id";
pub const SEED: &str = "test-only-seed-0123456789abcdef";
const REGION: &str = "eu-west-1";

/// Where a scenario runs: in the cluster-scoped API, or in a namespace.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub plane: &'a ControlPlane,
    pub namespace: Option<&'a str>,
}

impl<'a> Site<'a> {
    pub fn cluster(plane: &'a ControlPlane) -> Self {
        Self {
            plane,
            namespace: None,
        }
    }

    pub fn new_namespace(plane: &'a ControlPlane, namespace: &'a str) -> Self {
        plane.kubectl(&["create", "namespace", namespace]);
        Self {
            plane,
            namespace: Some(namespace),
        }
    }

    pub fn class(self, name: &'a str) -> Class<'a> {
        Class { site: self, name }
    }

    /// A class on a network of its own, with every box running.
    pub fn running_class(self, name: &'a str, size: usize) -> Class<'a> {
        self.class(name).running(size, json!({}))
    }

    /// Makes a Secret with [`SEED`], and returns the `passwordSecretRef` that names it.
    pub fn create_password_secret(self, name: &str) -> Value {
        let namespace = self.namespace.unwrap_or("default");
        let labels = json!({"upbox.aws.platform.upbound.io/password": "true"});
        self.plane.apply(&json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "namespace": namespace, "labels": labels},
            "stringData": {"seed": SEED},
        }));
        self.secret_ref(name)
    }

    /// A VPC and a public subnet, both labelled `id`.
    pub fn create_network(self, id: &str) {
        self.plane.apply(&json!({
            "apiVersion": self.aws_api(Kind::Vpc),
            "kind": "VPC",
            "metadata": self.metadata(id, json!({NETWORK_LABEL: id})),
            "spec": {"forProvider": {"region": REGION, "cidrBlock": "10.0.0.0/16"}},
        }));
        self.create_subnet(id, &format!("{REGION}a"));
    }

    pub fn create_subnet(self, id: &str, zone: &str) {
        self.wait_for_subnet(&self.apply_subnet(id, zone));
    }

    /// Returns its path.
    pub fn apply_subnet(self, id: &str, zone: &str) -> String {
        let name = format!("{id}-{zone}");
        self.plane.apply(&json!({
            "apiVersion": self.aws_api(Kind::Subnet),
            "kind": "Subnet",
            "metadata": self.metadata(&name, json!({NETWORK_LABEL: id, "access": "public", "zone": zone})),
            "spec": {"forProvider": {
                "region": REGION,
                "availabilityZone": zone,
                "cidrBlock": "10.0.0.0/20",
                "vpcIdSelector": {"matchLabels": {NETWORK_LABEL: id}},
            }},
        }));
        let subnets = self.collection(&self.aws_api(Kind::Subnet), "subnets");
        format!("{subnets}/{name}")
    }

    pub fn wait_for_subnet(self, path: &str) {
        let status = || self.plane.api.get(path)["status"].take();
        self.plane
            .wait_for("the subnet is ready", status, |it| is_true(it, "Ready"));
    }

    #[track_caller]
    pub fn wait_until_protected(self, path: &str, is_protected: bool) {
        let labels = || self.plane.api.get(path)["metadata"]["labels"].take();
        let what = format!("{path} is protected: {is_protected}");
        self.plane.wait_for(&what, labels, |it| {
            it["crossplane.io/in-use"].is_string() == is_protected
        });
    }

    /// Returns once the API server would let the set or the box be deleted.
    pub fn lift_protection(self, path: &str) {
        let patch = json!({"spec": {"parameters": {"deletionProtection": false}}});
        self.plane.api.merge(path, &patch).unwrap();
        self.wait_until_protected(path, false);
    }

    /// A reference to a Secret that is where a trainer's are.
    pub fn secret_ref(self, name: &str) -> Value {
        match self.namespace {
            Some(_) => json!({"name": name}),
            None => json!({"name": name, "namespace": "default"}),
        }
    }

    pub fn vpc_path(self, id: &str) -> String {
        format!("{}/{id}", self.collection(&self.aws_api(Kind::Vpc), "vpcs"))
    }

    fn upbox_api(self) -> &'static str {
        match self.namespace {
            None => "aws.platform.upbound.io/v1alpha1",
            Some(_) => "aws.m.platform.upbound.io/v1alpha1",
        }
    }

    fn aws_api(self, kind: Kind) -> String {
        match self.namespace {
            None => format!("{}.aws.upbound.io/v1beta1", kind.service()),
            Some(_) => format!("{}.aws.m.upbound.io/v1beta1", kind.service()),
        }
    }

    fn metadata(self, name: &str, labels: Value) -> Value {
        json!({"name": name, "namespace": self.namespace, "labels": labels})
    }

    fn collection(self, api: &str, plural: &str) -> String {
        match self.namespace {
            None => format!("/apis/{api}/{plural}"),
            Some(namespace) => format!("/apis/{api}/namespaces/{namespace}/{plural}"),
        }
    }
}

/// Its name is also its `owner` and its `networkId`, so classes share nothing.
#[derive(Clone, Copy)]
pub struct Class<'a> {
    pub site: Site<'a>,
    pub name: &'a str,
}

impl Class<'_> {
    /// The set, with users `user-01` to `size`, and any further `parameters`.
    pub fn manifest(&self, size: usize, mut parameters: Value) -> Value {
        parameters["company"] = json!("acme");
        parameters["owner"] = json!(self.name);
        parameters["networkId"] = json!(self.name);
        parameters["amiId"] = json!(IMAGES[0]);
        for user in (1..=size).map(user) {
            parameters["users"][&user]["publicKey"] = json!(public_key(&user));
        }
        json!({
            "apiVersion": self.site.upbox_api(),
            "kind": "UpboxSet",
            "metadata": self.site.metadata(self.name, json!({})),
            "spec": {"parameters": parameters},
        })
    }

    pub fn apply(&self, size: usize, parameters: Value) {
        self.site.plane.apply(&self.manifest(size, parameters));
    }

    pub fn running(self, size: usize, parameters: Value) -> Self {
        self.site.create_network(self.name);
        self.apply(size, parameters);
        self.wait_until_ready(size);
        self
    }

    /// Merges `parameters` into the set's; a null takes one out.
    pub fn edit(&self, parameters: Value) {
        let patch = json!({"spec": {"parameters": parameters}});
        self.site.plane.api.merge(&self.path(), &patch).unwrap();
    }

    pub fn add_user(&self, user: &str) {
        self.edit(json!({"users": {user: {"publicKey": public_key(user)}}}));
    }

    pub fn lift_protection(&self) {
        self.site.lift_protection(&self.path());
    }

    /// A box alone with the class's name and network, and its path.
    pub fn lone_box(&self, parameters: Value) -> (Value, String) {
        let mut upbox = self.manifest(0, parameters);
        upbox["kind"] = json!("Upbox");
        upbox["spec"]["parameters"]["publicKey"] = json!(public_key(&user(1)));
        (upbox, self.path().replace("upboxsets", "upboxes"))
    }

    pub fn set(&self) -> Value {
        self.site.plane.api.get(&self.path())
    }

    pub fn status(&self) -> Value {
        self.set()["status"].take()
    }

    pub fn boxes(&self) -> Vec<Value> {
        self.members(self.site.upbox_api(), "upboxes")
    }

    /// A user's Upbox, or null.
    pub fn upbox(&self, user: &str) -> Value {
        let key = format!("upbox-{user}");
        self.boxes()
            .into_iter()
            .find(|it| resource_key(it) == key)
            .unwrap_or_default()
    }

    pub fn managed(&self, kind: Kind) -> Vec<Value> {
        self.members(&self.site.aws_api(kind), &kind.plural())
    }

    pub fn all_managed(&self) -> Vec<Value> {
        let composed = Kind::ALL
            .into_iter()
            .filter(|it| !matches!(it, Kind::Vpc | Kind::Subnet));
        composed.flat_map(|kind| self.managed(kind)).collect()
    }

    pub fn annotate_instances(&self, annotations: &Value) {
        let all = self
            .site
            .collection(&self.site.aws_api(Kind::Instance), "instances");
        for instance in self.managed(Kind::Instance) {
            let path = format!("{all}/{}", instance["metadata"]["name"].as_str().unwrap());
            let patch = json!({"metadata": {"annotations": annotations}});
            self.site.plane.api.merge(&path, &patch).unwrap();
        }
    }

    /// A user's managed resources by their composition resource names.
    pub fn resources_of(&self, user: &str) -> Value {
        let uid = self.upbox(user)["metadata"]["uid"].take();
        let all = self.all_managed().into_iter();
        let owned = all.filter(|it| it["metadata"]["ownerReferences"][0]["uid"] == uid);
        owned.map(|it| (resource_key(&it).to_owned(), it)).collect()
    }

    /// A user's instance, as AWS would hold it.
    #[track_caller]
    pub fn machine(&self, user: &str) -> Resource {
        let id = self.upbox(user)["status"]["instanceId"].take();
        let machine = self
            .site
            .plane
            .provider
            .ec2()
            .find(Kind::Instance, &id)
            .cloned();
        machine.unwrap_or_else(|| panic!("{user} has no instance"))
    }

    /// Where AWS would let a user's instance be reached.
    #[track_caller]
    pub fn address(&self, user: &str) -> Option<String> {
        self.site
            .plane
            .provider
            .ec2()
            .address_of(&self.machine(user))
    }

    /// The name of each box and managed resource that is not being deleted, by UID.
    pub fn inventory(&self) -> BTreeMap<String, String> {
        let objects = [self.boxes(), self.all_managed()].concat();
        let metadata = objects.iter().map(|object| &object["metadata"]);
        let alive = metadata.filter(|it| it["deletionTimestamp"].is_null());
        alive
            .map(|it| (text(&it["uid"]).into(), text(&it["name"]).into()))
            .collect()
    }

    /// Waits for the set's status to be `done`, and returns it.
    #[track_caller]
    pub fn wait_for(&self, what: &str, done: impl FnMut(&Value) -> bool) -> Value {
        self.site.plane.wait_for(what, || self.status(), done)
    }

    #[track_caller]
    pub fn wait_until_ready(&self, size: usize) -> Value {
        self.wait_for(&format!("all {size} boxes are ready"), |status| {
            all_ready(status, size)
        })
    }

    #[track_caller]
    pub fn wait_for_phase(&self, user: &str, phase: &str) -> Value {
        self.wait_for(&format!("{user} is {phase}"), |it| {
            it["boxes"][user]["phase"] == phase
        })
    }

    /// Waits until nothing of the class has been written for `quiet`.
    #[track_caller]
    pub fn wait_until_quiet_for(&self, quiet: Duration) {
        let mut last_change = (Value::Null, Instant::now());
        let versions = || {
            let objects = [vec![self.set()], self.boxes(), self.all_managed()].concat();
            let metadata = objects.iter().map(|object| &object["metadata"]);
            metadata
                .map(|it| (text(&it["name"]), it["resourceVersion"].clone()))
                .collect()
        };
        // A write shows in a version however late it is looked at, so a slow look misses none.
        let look_slowly = || {
            thread::sleep(Duration::from_secs(2));
            versions()
        };
        let limit = quiet + PATIENCE;
        self.site
            .plane
            .wait_within(limit, "the writes stop", look_slowly, |versions: &Value| {
                if *versions != last_change.0 {
                    last_change = (versions.clone(), Instant::now());
                }
                last_change.1.elapsed() >= quiet
            });
    }

    pub fn path(&self) -> String {
        format!(
            "{}/{}",
            self.site.collection(self.site.upbox_api(), "upboxsets"),
            self.name
        )
    }

    fn members(&self, api: &str, plural: &str) -> Vec<Value> {
        let collection = self.site.collection(api, plural);
        // Version 0 reads the API server's cache, which costs it far less than reading etcd.
        let path = format!(
            "{collection}?resourceVersion=0&labelSelector=crossplane.io/composite={}",
            self.name
        );
        let mut members = self.site.plane.api.list(&path);
        members.sort_by_key(|it| text(&it["metadata"]["name"]).to_owned());
        members
    }
}

pub fn all_ready(status: &Value, size: usize) -> bool {
    status["total"] == size && status["ready"] == size && is_true(status, "Ready")
}

pub fn user(number: usize) -> String {
    format!("user-{number:02}")
}

fn resource_key(object: &Value) -> &str {
    text(&object["metadata"]["annotations"][KEY_ANNOTATION])
}
