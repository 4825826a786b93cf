//! What Crossplane v2 does with a pipeline's desired resources.

use std::collections::BTreeMap;
use std::mem;

use serde_json::{Value, json};

use super::{Answer, Scene, USAGE_KEY, patch};
use crate::provider::{KEY_ANNOTATION, text};

#[derive(Clone, Debug, Default)]
pub struct Applier {
    /// The fields of each object, by its UID, that only Crossplane owns.
    applied: BTreeMap<String, Value>,
    /// Those that it wrote before a restore. It owns one again once it has applied it.
    ownerless: BTreeMap<String, Value>,
}

impl Applier {
    /// A backup that `kubectl get` made has no `managedFields`, so nobody owns what is in `objects`.
    pub fn forget_ownership<'a>(&mut self, objects: impl Iterator<Item = &'a Value>) {
        for object in objects {
            let uid = text(&object["metadata"]["uid"]).to_owned();
            let applied = self
                .applied
                .insert(uid.clone(), Value::Null)
                .unwrap_or_default();
            if applied.is_object() {
                patch(self.ownerless.entry(uid).or_default(), applied);
            }
        }
    }

    /// Calls the function and then `later_step`, and applies what they want unless it is Fatal.
    pub fn reconcile(
        &mut self,
        scene: &mut Scene,
        later_step: fn(&mut BTreeMap<String, Value>),
    ) -> Answer {
        let answer = scene.call();
        scene.record(&answer);
        if answer.fatal().is_none() {
            let mut desired = answer.resources.clone();
            desired.extend(answer.usage.clone().map(|it| (USAGE_KEY.into(), it)));
            later_step(&mut desired);
            self.apply(scene, &desired);
        }
        answer
    }

    /// Deletes what is observed and not `desired`, and applies the rest, server side.
    fn apply(&mut self, scene: &mut Scene, desired: &BTreeMap<String, Value>) {
        let mut before = mem::take(&mut scene.observed);
        for (key, desired) in desired {
            let observed = before.remove(key);
            let desired = with_metadata(key, desired, observed.as_ref(), &scene.xr);
            let is_same = |it: &Value| {
                it["kind"] == desired["kind"]
                    && it["metadata"]["name"] == desired["metadata"]["name"]
            };
            let unlisted = scene.unlisted.extract_if(.., |it| is_same(it)).next();
            let mut object = observed.or(unlisted).unwrap_or_else(|| {
                let (uid, now) = (format!("uid-{}", self.applied.len()), scene.now);
                json!({"metadata": {"uid": uid, "creationTimestamp": format!("{now:.0}")}})
            });
            let uid = text(&object["metadata"]["uid"]).to_owned();
            let ownerless = self.ownerless.get(&uid).cloned().unwrap_or_default();
            let owned = self.applied.entry(uid).or_default();
            withdraw(&mut object, owned);
            let mut others = object.clone();
            withdraw(&mut others, &ownerless);
            *owned = unshared(&desired, &others);
            patch(&mut object, desired);
            scene.observed.insert(key.clone(), object);
        }
        for mut object in before.into_values() {
            object["metadata"]["deletionTimestamp"] = json!(format!("{:.0}", scene.now));
            scene.unlisted.push(object);
        }
        scene.collect_garbage();
    }
}

/// An observed object keeps its name, and a generated one is the same each time.
fn with_metadata(key: &str, desired: &Value, observed: Option<&Value>, xr: &Value) -> Value {
    let owner = &xr["metadata"];
    let root = owner["labels"]["crossplane.io/composite"].as_str();
    let name = observed.unwrap_or(desired)["metadata"]["name"].as_str();
    let mut object = desired.clone();
    let metadata = json!({
        "name": name.map_or(format!("{}-{key}", text(&owner["name"])), Into::into),
        "annotations": {KEY_ANNOTATION: key},
        "labels": {"crossplane.io/composite": root.unwrap_or(text(&owner["name"]))},
        "ownerReferences": [{"apiVersion": xr["apiVersion"], "kind": xr["kind"], "name": owner["name"], "uid": owner["uid"], "controller": true}],
    });
    patch(&mut object, json!({"metadata": metadata}));
    object
}

/// Takes out of `object` the fields of an earlier apply. What others wrote beside them stays.
fn withdraw(object: &mut Value, applied: &Value) {
    let (Some(object), Some(applied)) = (object.as_object_mut(), applied.as_object()) else {
        return;
    };
    for (field, value) in applied {
        let Some(present) = object.get_mut(field) else {
            continue;
        };
        withdraw(present, value);
        if present.as_object().is_none_or(|rest| rest.is_empty()) {
            object.remove(field);
        }
    }
}

/// The part of `desired` that `object` lacks. A value that another writer has set too is shared,
/// and stays when Crossplane gives it up.
fn unshared(desired: &Value, object: &Value) -> Value {
    let Some(fields) = desired.as_object() else {
        return desired.clone();
    };
    let own = fields
        .iter()
        .filter(|&(field, value)| object[field] != *value);
    own.map(|(field, value)| (field, unshared(value, &object[field])))
        .collect()
}
