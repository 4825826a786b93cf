//! What is known of the cluster: what exists, and what can be looked up.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;

use super::inputs::{Inputs, VPC, can_be_required};
use super::stand_in;
use crate::aws::route53;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::kubectl::Kubectl;
use crate::cli::object::{self, Identity, Object};
use crate::crossplane::proto::ResourceSelector;
use crate::crossplane::proto::resource_selector::Match;
use crate::xr::{Kind, annotation};

const CRD: &str = route53::CRD.1;

#[derive(Debug, Default)]
pub struct Cluster {
    /// Upboxes and UpboxSets as they are now.
    live: HashMap<Identity, Object>,
    /// Those of the files, which are applied together.
    applied: Vec<Object>,
    /// Composed resources by owner, then by key.
    composed: HashMap<Identity, BTreeMap<String, Object>>,
    required: BTreeMap<Identity, Object>,
    /// The Secrets that the dry run's own calls have composed.
    made: RefCell<Vec<Object>>,
    elsewhere: Elsewhere,
}

/// Where to turn for a VPC or a Secret that no file holds.
#[derive(Debug, Default)]
pub enum Elsewhere {
    #[default]
    Nowhere,
    /// With its region.
    StandInVpc(String),
    Kubectl(Kubectl),
}

impl Cluster {
    pub fn new(
        inputs: Inputs,
        elsewhere: Elsewhere,
        composites: &[Object],
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let mut cluster = Self {
            elsewhere,
            applied: composites.into(),
            ..Self::default()
        };
        for object in inputs.observed {
            cluster.observe(object, composites, diagnostics);
        }
        inputs.required.into_iter().for_each(|it| cluster.offer(it));
        cluster
    }

    /// One that has these XRs, and nothing to look up.
    pub fn with_only(xrs: impl Iterator<Item = Object>) -> Self {
        let mut cluster = Self::default();
        xrs.for_each(|it| cluster.observe(it, &[], &mut Diagnostics::default()));
        cluster
    }

    fn observe(&mut self, object: Object, composites: &[Object], diagnostics: &mut Diagnostics) {
        if can_be_required(&object) {
            return self.offer(object);
        }
        if object.our_kind().is_some() {
            self.live.insert(object.identity(), object.clone());
        }
        let Some(key) = object.key().map(str::to_owned) else {
            return;
        };
        if let Some(owner) = object.owner().or_else(|| only_owner(&object, composites)) {
            self.composed.entry(owner).or_default().insert(key, object);
        } else if !composites
            .iter()
            .any(|it| it.identity() == object.identity())
        {
            let (file, identity) = (&object.file, object.identity());
            diagnostics.warning(format_args!(
                "{file}: skipped {identity}: it needs metadata.ownerReferences to say whose it is"
            ));
        }
    }

    fn offer(&mut self, mut object: Object) {
        if object.is_secret() {
            encode_string_data(&mut object);
            // An apply keeps the UID, and the receipts of `sync` depend on it.
            let stored = self.required.get(&object.identity());
            if let Some(uid) = stored.and_then(|it| it.text("/metadata/uid")) {
                object.set(&["metadata"], "uid", uid);
            }
        }
        self.required.insert(object.identity(), object);
    }

    /// Lets later calls find a Secret that this one has composed.
    pub fn store(&self, secret: Object) {
        self.made.borrow_mut().push(secret);
    }

    /// The resources that `owner` has composed, by key.
    pub fn composed_by(&self, owner: &Identity) -> impl Iterator<Item = (&str, &Object)> + use<'_> {
        let composed = self.composed.get(owner).into_iter().flatten();
        composed.map(|(key, object)| (key.as_str(), object))
    }

    pub fn composed(&self, owner: &Identity, key: &str) -> Option<&Object> {
        self.composed.get(owner)?.get(key)
    }

    pub fn live(&self, identity: &Identity) -> Option<&Object> {
        self.live.get(identity)
    }

    /// The XR's `creationTimestamp` once it is applied.
    pub fn created(&self, xr: &Object, now: Timestamp) -> Option<String> {
        const CREATED: &str = "/metadata/creationTimestamp";
        let identity = xr.identity();
        let live = self.live(&identity).unwrap_or(xr);
        let oldest_resource = || {
            let composed = self.composed_by(&identity);
            composed.map(|(_, object)| object.text(CREATED)).min()
        };
        match live.text(CREATED).map(Some).or_else(oldest_resource) {
            Some(created) => created.map(str::to_owned),
            // Under `--now` it is applied today, so an expiry before that time is no mistyped year.
            None => Some(format!("{:.0}", now.min(Timestamp::now()))),
        }
    }

    /// The XR as the API server would hold it once applied: with its age, its status and its receipts.
    pub fn apply(&self, xr: &Object, now: Timestamp) -> Object {
        let live = self.live(&xr.identity()).unwrap_or(xr);
        let mut applied = xr.clone();
        applied.set(&["metadata"], "creationTimestamp", self.created(xr, now));
        applied.set(&[], "status", live.json().get("status").cloned());
        // Such as the receipt of `sync`.
        let annotations = live.map("/metadata/annotations").into_iter().flatten();
        for (key, value) in annotations.filter(|(key, _)| annotation::is_from_a_command(key)) {
            applied.set(&["metadata", "annotations"], key, value.clone());
        }
        applied
    }

    /// Everything that a requirement could select.
    pub fn offered(&self) -> impl Iterator<Item = &Object> {
        self.required.values()
    }

    /// Answers one of the function's requirements. It asks for all of a kind only to count boxes.
    pub fn find(&self, selector: &ResourceSelector) -> Result<Vec<Value>> {
        if matches!(&selector.r#match, Some(Match::MatchLabels(it)) if it.labels.is_empty()) {
            let mut all =
                BTreeMap::from_iter(self.live.iter().map(|(key, it)| (key.clone(), it.clone())));
            all.extend(
                self.applied
                    .iter()
                    .map(|it| (it.identity(), self.apply(it, Timestamp::now()))),
            );
            let all = all.into_values().filter(|it| selects(selector, it));
            return Ok(all.map(Object::into_json).collect());
        }
        let made = self.made.borrow();
        let given = (self.required.values().chain(&*made)).filter(|it| selects(selector, it));
        let given: Vec<_> = given.map(|object| object.json().clone()).collect();
        Ok(
            match (&self.elsewhere, selector.kind.as_str(), &selector.r#match) {
                (Elsewhere::StandInVpc(region), VPC, Some(Match::MatchLabels(wanted)))
                    if given.is_empty() =>
                {
                    vec![stand_in::vpc(selector, &wanted.labels, region)]
                }
                (Elsewhere::Kubectl(kubectl), VPC | "Secret", _) if given.is_empty() => {
                    kubectl.select(selector)?
                }
                (Elsewhere::Kubectl(kubectl), CRD, Some(Match::MatchName(name))) => {
                    Vec::from_iter(kubectl.serves(name)?.then(stand_in::record_crd))
                }
                (_, CRD, _) => vec![stand_in::record_crd()],
                _ => given,
            },
        )
    }

    /// Whether what cannot be found is truly not there, rather than missing from the files.
    pub fn is_read_live(&self) -> bool {
        matches!(self.elsewhere, Elsewhere::Kubectl(_))
    }
}

/// Files for `crossplane render` name no owners, as it takes a single XR.
fn only_owner(object: &Object, composites: &[Object]) -> Option<Identity> {
    let [xr] = composites else { return None };
    let composes_boxes = xr.is(Kind::UpboxSet);
    let is_box = object.is(Kind::Upbox);
    (composes_boxes == is_box).then(|| xr.identity())
}

fn selects(selector: &ResourceSelector, object: &Object) -> bool {
    let label = |key| object.map("/metadata/labels")?.get(key)?.as_str();
    let is_match = match &selector.r#match {
        Some(Match::MatchName(name)) => object.name() == Some(name),
        Some(Match::MatchLabels(wanted)) => {
            let mut wanted = wanted.labels.iter();
            wanted.all(|(key, value)| label(key) == Some(value))
        }
        None => true,
    };
    let namespace = selector.namespace.as_deref();
    is_match
        && object.kind() == selector.kind
        && object.group() == object::group(&selector.api_version)
        && namespace.is_none_or(|namespace| object.namespace() == Some(namespace))
}

/// The API server moves a Secret's `stringData` to `data`, so the function never sees it.
fn encode_string_data(secret: &mut Object) {
    let plain = secret.map_mut(&[]).and_then(|it| it.remove("stringData"));
    let Some(Value::Object(plain)) = plain else {
        return;
    };
    for (key, value) in plain {
        let encode = |text: &str| base64_simd::STANDARD.encode_to_string(text).into();
        let encoded = value.as_str().map(encode).unwrap_or(value);
        secret.set(&["data"], &key, encoded);
    }
}
