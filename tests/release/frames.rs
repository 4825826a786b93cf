//! The format of `answers.jsonl.gz`: a line for each history, which lists the JSON patches that
//! lead from one frame to the next. It holds whole requests, so it outlives any change of the models.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use function_upbox::api::Reason;
use json_patch::Patch;
use serde::{Deserialize, Serialize};
use serde_json::{Deserializer, Value, json};
use testkit::crossplane::{Answer, Dialect, Scene, patch};

const FILE: &str = "answers.jsonl.gz";

/// One reconcile.
#[derive(Serialize, Deserialize)]
pub struct Frame {
    now: String,
    is_crossplane_v1: bool,
    input: Option<Value>,
    xr: Value,
    observed: BTreeMap<String, Value>,
    cluster: Vec<Value>,
    pub answer: Recorded,
}

/// What is kept of an answer.
#[derive(Serialize, Deserialize)]
pub struct Recorded {
    /// `None` for a Fatal.
    pub resources: Option<BTreeMap<String, Value>>,
    pub reset_required: BTreeSet<String>,
}

impl From<Answer> for Recorded {
    fn from(answer: Answer) -> Self {
        let problems = answer.problems.iter();
        let held = problems.filter(|it| it.reason == Reason::ResetRequired);
        Self {
            reset_required: held.map(|it| it.field.clone()).collect(),
            resources: answer.fatal().is_none().then_some(answer.resources),
        }
    }
}

impl Recorded {
    /// Whether applying it would change nothing.
    pub fn is_at_rest(&self, scene: &Scene) -> bool {
        self.resources.as_ref().is_none_or(|resources| {
            let changes = |(desired, observed): (&Value, &Value)| {
                let mut applied = observed.clone();
                patch(&mut applied, desired.clone());
                // A set owns all of a box's parameters, so one that it leaves out goes.
                applied != *observed
                    || applied["spec"]["parameters"] != desired["spec"]["parameters"]
            };
            resources.keys().eq(scene.observed.keys())
                && !resources.values().zip(scene.observed.values()).any(changes)
        })
    }

    /// The keys of the observed Instances and Upboxes that it keeps.
    pub fn disks<'a>(&'a self, scene: &'a Scene) -> impl Iterator<Item = &'a String> {
        let holders = scene
            .observed
            .iter()
            .filter(|(_, it)| it["kind"] == "Instance" || it["kind"] == "Upbox");
        let keys = holders.map(|(key, _)| key);
        keys.filter(|&key| {
            self.resources
                .as_ref()
                .is_none_or(|it| it.contains_key(key))
        })
    }
}

impl Frame {
    pub fn of(scene: &Scene) -> Self {
        Self {
            now: scene.now.to_string(),
            is_crossplane_v1: scene.dialect == Dialect::V1,
            input: scene.input.clone(),
            xr: scene.xr.clone(),
            observed: scene.observed.clone(),
            cluster: scene.cluster.clone(),
            answer: scene.call().into(),
        }
    }

    pub fn scene(&self) -> Scene {
        Scene {
            now: self.now.parse().unwrap(),
            dialect: match self.is_crossplane_v1 {
                true => Dialect::V1,
                false => Dialect::V2,
            },
            input: self.input.clone(),
            observed: self.observed.clone(),
            cluster: self.cluster.clone(),
            ..Scene::of(self.xr.clone())
        }
    }
}

pub fn write(folder: &Path, histories: impl Iterator<Item = Vec<Frame>>) {
    let file = File::create(folder.join(FILE)).unwrap();
    let mut file = GzEncoder::new(file, Compression::best());
    for history in histories {
        let mut last = Value::Null;
        let patches = history.iter().map(|frame| {
            let before = std::mem::replace(&mut last, json!(frame));
            json_patch::diff(&before, &last)
        });
        writeln!(file, "{}", json!(Vec::from_iter(patches))).unwrap();
    }
    file.finish().unwrap();
}

pub fn read(folder: &Path) -> impl Iterator<Item = Vec<Frame>> {
    let file = GzDecoder::new(File::open(folder.join(FILE)).unwrap());
    let histories = Deserializer::from_reader(BufReader::new(file)).into_iter::<Vec<Patch>>();
    histories.map(|patches| {
        let mut frame = Value::Null;
        let next = |patch: Patch| {
            json_patch::patch(&mut frame, &patch).unwrap();
            Frame::deserialize(&frame).unwrap()
        };
        patches.unwrap().into_iter().map(next).collect()
    })
}
