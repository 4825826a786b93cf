//! The requests: those in benches/requests, grown to size and settled under our function.

use std::{collections::BTreeMap, fmt, fs};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use fastrand::Rng;
use function_upbox::crossplane::Struct;
use function_upbox::crossplane::proto::{
    RequestMeta, Resource, Resources, RunFunctionRequest, RunFunctionResponse, State, Status,
};
use function_upbox::function::{self, Outcome};
use jiff::{Timestamp, ToSpan};
use prost::Message;
use serde_json::{Map, Value, json};

use crate::ROOT;

pub const SET_SIZES: [usize; 3] = [30, 300, 1000];

pub const USAGE_KEY: &str = "deletion-protection";

const POLICY: &str = "upbox-policy";

/// The user whose box is in both files.
const FIRST_USER: &str = "user-0001";

#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    Ed25519,
    Rsa4096,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Box,
    Set(usize, Keys),
    /// The same with every feature, and under a policy.
    FullBox,
    FullSet,
}

pub struct Workload {
    pub shape: Shape,
    /// An encoded RunFunctionRequest.
    pub request: Bytes,
    /// Only what the KCL program reads, as JSON.
    pub kcl_input: Bytes,
    /// The keys of the observed resources, sorted.
    pub resources: Vec<String>,
}

pub fn workloads() -> Result<Vec<Workload>> {
    let mut upbox = read("upbox.json")?;
    let box_response = settle(&mut upbox)?;
    let mut workloads = vec![workload(Shape::Box, &upbox)?];
    for keys in [Keys::Ed25519, Keys::Rsa4096] {
        for users in SET_SIZES {
            let set = set_of(users, keys, &json!({}), &box_response)?;
            workloads.push(workload(Shape::Set(users, keys), &set)?);
        }
    }

    let features = features()?;
    let mut upbox = box_built_with(&features)?;
    let box_response = settle(&mut upbox)?;
    workloads.push(workload(Shape::FullBox, &upbox)?);
    let set = set_of(SET_SIZES[0], Keys::Ed25519, &features, &box_response)?;
    workloads.push(workload(Shape::FullSet, &set)?);
    Ok(workloads)
}

/// A steady set with these further parameters, whose every box says what `box_response` does.
fn set_of(
    users: usize,
    keys: Keys,
    parameters: &Value,
    box_response: &RunFunctionResponse,
) -> Result<Value> {
    let mut set = read("upboxset-30.json")?;
    if *parameters != json!({}) {
        add_policy(&mut set)?;
        first_box(&mut set)["metadata"]["creationTimestamp"] = json!(Timestamp::now());
    }
    add_parameters(xr(&mut set), parameters)?;
    add_parameters(first_box(&mut set), parameters)?;
    record(first_box(&mut set), box_response)?;
    let mut set = grow(set, users, keys)?;
    let response = settle(&mut set)?;
    protect(&mut set, response)?;
    Ok(set)
}

/// Leaves the set and its Usage as Crossplane does.
fn protect(set: &mut Value, response: RunFunctionResponse) -> Result<()> {
    let usage = response
        .desired
        .and_then(|mut it| it.resources.remove(USAGE_KEY)?.resource);
    set["observed"]["resources"][USAGE_KEY]["resource"] = usage.context("no Usage")?.to_json()?;
    xr(set)["metadata"]["labels"]["crossplane.io/in-use"] = json!("true");
    Ok(())
}

/// The schedule's window is open while the benchmark runs.
fn features() -> Result<Value> {
    const ZONE: &str = "Europe/Berlin";
    let now = Timestamp::now().in_tz(ZONE)?;
    let clock = |hours: i64| (&now + hours.hours()).strftime("%H:%M").to_string();
    Ok(json!({
        "schedule": {"timeZone": ZONE, "start": clock(-2), "stop": clock(8)},
        "expiresAt": (&now + 5.days()).start_of_day()?.timestamp(),
        "passwordSecretRef": {"name": "passwords", "namespace": "labs"},
        "envSecretRef": {"name": "variables", "namespace": "labs", "delivery": "UserData"},
        "bootScript": "set -e\napt-get install --yes git\ngit clone https://example.org/lab.git /opt/lab\n",
        "webEditor": true,
        "stableAddress": true,
        "keepFor": "72h",
    }))
}

/// Puts the XR under the example policy, whose `maxLifetime` counts from the XR's creation.
fn add_policy(request: &mut Value) -> Result<()> {
    let policy = include_str!("../../examples/shared-cluster/policy.yaml");
    request["requiredResources"][POLICY] = serde_saphyr::from_str(policy)?;
    xr(request)["metadata"]["creationTimestamp"] = json!(Timestamp::now());
    Ok(())
}

/// The running box, with the resources that these parameters would have built.
fn box_built_with(parameters: &Value) -> Result<Value> {
    let mut upbox = read("upbox.json")?;
    add_parameters(xr(&mut upbox), parameters)?;
    add_policy(&mut upbox)?;
    let value = base64_simd::STANDARD.encode_to_string("a value for the benchmark only");
    for (name, label, key) in [
        ("passwords", "password", "seed"),
        ("variables", "env", "TOKEN"),
    ] {
        let labels = json!({format!("upbox.aws.platform.upbound.io/{label}"): "true"});
        upbox["requiredResources"][format!("secret-labs/{name}")] = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "namespace": "labs", "labels": labels},
            "data": {key: value},
        });
    }

    let mut new = upbox.clone();
    xr(&mut new)["status"] = json!({});
    let network = xr(&mut new)["spec"]["parameters"]["networkId"].clone();
    let vpc_key = format!("vpc-{}", network.as_str().context("no networkId")?);
    new["requiredResources"][vpc_key] = vpc(&upbox).clone();
    for kind in ["Upbox", "UpboxSet"] {
        new["requiredResources"][format!("all-{kind}")] = Value::Null;
    }
    new["observed"]["resources"] = json!({});
    provide(&mut upbox, &new)?;
    // The function attaches the address in two further calls, once it and the instance exist.
    for _ in 0..2 {
        let built = upbox.clone();
        provide(&mut upbox, &built)?;
    }
    Ok(upbox)
}

/// Observes in `upbox` what `request` desires. A resource that the file lacks starts as a copy of a rule.
fn provide(upbox: &mut Value, request: &Value) -> Result<()> {
    let response = function::run(
        RunFunctionRequest::decode(encode(request)?)?,
        Timestamp::now(),
    );
    let observed = &mut upbox["observed"]["resources"];
    let instance = observed["instance"]["resource"]["status"]["atProvider"].clone();
    for (key, desired) in response.response.desired.unwrap_or_default().resources {
        let desired = desired.resource.unwrap_or_default().to_json()?;
        if observed[&key].is_null() {
            let mut new = observed["sgr-ssh"]["resource"].clone();
            new["spec"]["forProvider"] = json!({});
            if desired["kind"] == "EIP" {
                let id = "eipalloc-0123456789abcdef0";
                new["metadata"]["annotations"]["crossplane.io/external-name"] = json!(id);
                new["status"]["atProvider"] = json!({"id": id, "publicIp": instance["publicIp"]});
            }
            observed[&key]["resource"] = new;
        }
        let resource = &mut observed[&key]["resource"];
        json_patch::merge(resource, &desired);
    }
    Ok(())
}

fn add_parameters(xr: &mut Value, parameters: &Value) -> Result<()> {
    for (name, value) in parameters.as_object().into_iter().flatten() {
        managed(xr, "/f:spec/f:parameters")?[format!("f:{name}")] = field_set(value);
        xr["spec"]["parameters"][name] = value.clone();
    }
    Ok(())
}

fn xr(request: &mut Value) -> &mut Value {
    &mut request["observed"]["composite"]["resource"]
}

fn vpc(request: &Value) -> &Value {
    &request["extraResources"]["vpc"]["items"][0]["resource"]
}

fn read(file: &str) -> Result<Value> {
    let path = format!("{ROOT}/benches/requests/{file}");
    let mut request: Value = serde_json::from_slice(&fs::read(&path).context(path)?)?;
    // The shipped Compositions ask for a policy, and this cluster has none.
    request["requiredResources"][POLICY] = Value::Null;
    Ok(request)
}

fn first_box(set: &mut Value) -> &mut Value {
    &mut set["observed"]["resources"][format!("upbox-{FIRST_USER}")]["resource"]
}

/// Gives the set this many users, each with a key of their own and a copy of the first box.
fn grow(mut set: Value, count: usize, keys: Keys) -> Result<Value> {
    let template = first_box(&mut set).to_string();
    let mut rng = Rng::with_seed(1);
    let (mut users, mut boxes, mut refs) = (json!({}), json!({}), Vec::new());
    for number in 1..=count {
        let user = format!("user-{number:04}");
        let key = format!("{} {user}@example.org", keys.generate(&mut rng));
        let mut upbox: Value = serde_json::from_str(&template.replace(FIRST_USER, &user))?;
        upbox["spec"]["parameters"]["publicKey"] = json!(key);
        users[&user] = json!({"publicKey": key});
        let name = &upbox["metadata"]["name"];
        refs.push(json!({"apiVersion": upbox["apiVersion"], "kind": "Upbox", "name": name}));
        boxes[format!("upbox-{user}")]["resource"] = upbox;
    }
    set["observed"]["resources"] = boxes;
    let xr = xr(&mut set);
    *managed(xr, "/f:spec/f:parameters/f:users")? = field_set(&users);
    xr["spec"]["parameters"]["users"] = users;
    xr["spec"]["resourceRefs"] = refs.into();
    Ok(set)
}

/// Runs our function once, and leaves its answer on the XR.
fn settle(request: &mut Value) -> Result<RunFunctionResponse> {
    let response = run(encode(request)?)?.response;
    record(xr(request), &response)?;
    Ok(response)
}

fn run(request: Bytes) -> Result<Outcome> {
    let outcome = function::run(RunFunctionRequest::decode(request)?, Timestamp::now());
    let problems = &outcome.problems;
    ensure!(problems.is_empty(), "a request has problems: {problems:?}");
    Ok(outcome)
}

/// Writes a response's status and conditions to an XR, as Crossplane and the API server do.
fn record(xr: &mut Value, response: &RunFunctionResponse) -> Result<()> {
    let desired = response.desired.as_ref();
    let desired = desired.and_then(|state| state.composite.as_ref()?.resource.as_ref());
    let desired = desired.context("the response has no XR")?.to_json()?;
    for (field, value) in desired["status"].as_object().context("no status")? {
        managed(xr, "/f:status")?[format!("f:{field}")] = field_set(value);
        xr["status"][field] = value.clone();
    }
    let conditions = xr["status"]["conditions"].as_array_mut();
    let conditions = conditions.context("the XR has no conditions")?;
    for condition in &response.conditions {
        let is_true = condition.status() == Status::ConditionTrue;
        ensure!(is_true, "not a steady state: {condition:?}");
        let mut stored = json!({
            "type": condition.r#type,
            "status": "True",
            "reason": condition.reason,
            "lastTransitionTime": "2026-01-05T09:00:00Z",
        });
        if !condition.message().is_empty() {
            stored["message"] = condition.message().into();
        }
        conditions.push(stored);
    }
    Ok(())
}

/// The part of an object's `managedFields` at this JSON pointer.
fn managed<'a>(object: &'a mut Value, pointer: &str) -> Result<&'a mut Value> {
    let managers = object["metadata"]["managedFields"].as_array_mut();
    let mut managers = managers.into_iter().flatten();
    let found = managers.find_map(|manager| manager["fieldsV1"].pointer_mut(pointer));
    found.with_context(|| format!("nothing manages {pointer}"))
}

/// How `managedFields` lists a value.
fn field_set(value: &Value) -> Value {
    let mut set = json!({});
    for (field, value) in value.as_object().into_iter().flatten() {
        set["."] = json!({});
        set[format!("f:{field}")] = field_set(value);
    }
    set
}

fn workload(shape: Shape, json: &Value) -> Result<Workload> {
    let request = encode(json)?;
    run(request.clone())?;
    let xr = &json["observed"]["composite"]["resource"];
    let kcl_input = json!({
        "name": xr["metadata"]["name"],
        "parameters": xr["spec"]["parameters"],
        "region": vpc(json)["spec"]["forProvider"]["region"],
    });
    let mut resources: Vec<_> = observed(json)?.keys().cloned().collect();
    resources.sort();
    Ok(Workload {
        shape,
        request,
        kcl_input: kcl_input.to_string().into(),
        resources,
    })
}

fn observed(request: &Value) -> Result<&Map<String, Value>> {
    let resources = request["observed"]["resources"].as_object();
    resources.context("no observed resources")
}

/// Maps go in random order, as Go sends them. The VPC is left out: a running box asks for none.
fn encode(request: &Value) -> Result<Bytes> {
    let mut rng = Rng::with_seed(2);
    let mut resource = |json: &Value| -> Result<Resource> {
        let mut object = json["resource"].clone();
        shuffle(&mut object, &mut rng);
        Ok(Resource {
            resource: Some(Struct::from_serde(&object)?),
            ..Default::default()
        })
    };
    // Encoded messages merge when they are joined, which lets us order the resources.
    let mut parts = vec![State {
        composite: Some(resource(&request["observed"]["composite"])?),
        ..Default::default()
    }];
    for (key, json) in observed(request)? {
        let resources = [(key.clone(), resource(json)?)].into();
        parts.push(State {
            resources,
            ..Default::default()
        });
    }
    Rng::with_seed(3).shuffle(&mut parts[1..]);
    let state: Vec<_> = parts.iter().flat_map(State::encode_to_vec).collect();

    let mut required_resources = BTreeMap::new();
    for (key, object) in request["requiredResources"]
        .as_object()
        .into_iter()
        .flatten()
    {
        let found = (!object.is_null()).then(|| resource(&json!({"resource": object})));
        let items = Vec::from_iter(found.transpose()?);
        required_resources.insert(key.clone(), Resources { items });
    }
    let input = json!({
        "apiVersion": "upbox.fn.crossplane.io/v1alpha1",
        "kind": "Input",
        "extendedStatus": true,
        "policy": true,
    });
    let mut bytes = RunFunctionRequest {
        meta: Some(RequestMeta {
            tag: request["meta"]["tag"].as_str().context("no tag")?.into(),
            // All five, as Crossplane v2.4 has them.
            capabilities: (1..=5).collect(),
        }),
        desired: Some(State::default()),
        input: Some(Struct::from_serde(&input)?),
        context: Some(Struct::default()),
        required_resources,
        ..Default::default()
    }
    .encode_to_vec();
    const OBSERVED_FIELD: u32 = 2;
    prost::encoding::bytes::encode(OBSERVED_FIELD, &state, &mut bytes);
    Ok(bytes.into())
}

fn shuffle(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| shuffle(item, rng)),
        Value::Object(object) => {
            let mut entries: Vec<_> = std::mem::take(object).into_iter().collect();
            rng.shuffle(&mut entries);
            object.extend(entries);
            object.values_mut().for_each(|value| shuffle(value, rng));
        }
        _ => {}
    }
}

impl Keys {
    /// Random bytes in the form of a public key. No private key belongs to them.
    fn generate(self, rng: &mut Rng) -> String {
        let mut random = |count| (0..count).map(|_| rng.u8(..)).collect::<Vec<_>>();
        let (algorithm, numbers) = match self {
            Self::Ed25519 => ("ssh-ed25519", vec![random(32)]),
            Self::Rsa4096 => {
                let modulus = [vec![0, 0xc1], random(510), vec![0x01]].concat();
                ("ssh-rsa", vec![vec![1, 0, 1], modulus])
            }
        };
        let mut blob = Vec::new();
        for field in [algorithm.into()].into_iter().chain(numbers) {
            blob.extend((field.len() as u32).to_be_bytes());
            blob.extend(field);
        }
        let blob = base64_simd::STANDARD.encode_to_string(blob);
        format!("{algorithm} {blob}")
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (users, keys) = match *self {
            Self::Box => return f.write_str("One box"),
            Self::FullBox => return f.write_str("One box, full"),
            Self::FullSet => return write!(f, "Set of {}, full", SET_SIZES[0]),
            Self::Set(users, keys) => (users, keys),
        };
        match users {
            ..1000 => write!(f, "Set of {users}")?,
            _ => write!(f, "Set of {},{:03}", users / 1000, users % 1000)?,
        }
        match keys {
            Keys::Ed25519 => Ok(()),
            Keys::Rsa4096 => f.write_str(", RSA-4096"),
        }
    }
}
