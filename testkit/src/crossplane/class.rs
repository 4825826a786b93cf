//! An UpboxSet and its boxes under models of Crossplane and the provider.

use std::collections::BTreeMap;
use std::mem;

use serde_json::{Value, json};

use super::apply::Applier;
use super::{Answer, LiveBox, Scene, patch};
use crate::provider::{KEY_ANNOTATION, Model, Version, text};

#[derive(Clone, Debug)]
pub struct Class {
    pub scene: Scene,
    /// Every box that exists, by composition resource name.
    pub boxes: BTreeMap<String, LiveBox>,
    /// The provider of each new box.
    pub version: Version,
    /// What the next step of the set's pipeline does to the desired resources.
    pub later_step: fn(&mut BTreeMap<String, Value>),
    applier: Applier,
}

fn key(object: &Value) -> &str {
    text(&object["metadata"]["annotations"][KEY_ANNOTATION])
}

impl Class {
    pub fn new(scene: Scene) -> Self {
        Self {
            scene,
            boxes: BTreeMap::new(),
            version: Version::V2,
            later_step: |_| {},
            applier: Applier::default(),
        }
    }

    /// A class that runs, with no call to EC2 on record.
    pub fn running(scene: Scene) -> Self {
        let mut class = Self::new(scene);
        assert!(class.settle().is_ready());
        class.boxes.values_mut().for_each(|it| _ = it.take_calls());
        class
    }

    /// One reconcile of the set.
    pub fn reconcile(&mut self) -> Answer {
        self.observe();
        let answer = self.applier.reconcile(&mut self.scene, self.later_step);
        let mut before = mem::take(&mut self.boxes);
        let objects = self.scene.observed.values().chain(&self.scene.unlisted);
        for upbox in objects.filter(|it| it["kind"] == "Upbox") {
            let new = || LiveBox::on(Model::new(self.version), Scene::of(Value::Null));
            let mut live = before.remove(key(upbox)).unwrap_or_else(new);
            live.scene.xr = upbox.clone();
            self.boxes.insert(key(upbox).into(), live);
        }
        self.share_surroundings();
        answer
    }

    /// Lets the set see its boxes as they are now. Returns whether any has changed.
    pub fn observe(&mut self) -> bool {
        let mut has_changed = false;
        for object in (self.scene.observed.values_mut()).chain(&mut self.scene.unlisted) {
            if let Some(live) = self.boxes.get(key(object)) {
                has_changed |= mem::replace(object, live.scene.xr.clone()) != *object;
            }
        }
        has_changed
    }

    /// Gives the boxes the set's clock, VPCs and Secrets, its own among them.
    pub fn share_surroundings(&mut self) {
        let composed = self.scene.observed.values().chain(&self.scene.unlisted);
        let secrets = composed.filter(|it| it["kind"] == "Secret");
        let cluster = Vec::from_iter(self.scene.cluster.iter().chain(secrets).cloned());
        for live in self.boxes.values_mut() {
            (live.scene.now, live.scene.cluster) = (self.scene.now, cluster.clone());
            live.scene.input.clone_from(&self.scene.input);
        }
    }

    /// Runs every controller until none writes anything.
    pub fn settle(&mut self) -> Answer {
        for _ in 0..8 {
            self.observe();
            let before = (self.scene.xr.clone(), self.scene.observed.clone());
            let answer = self.reconcile();
            self.boxes.values_mut().for_each(|live| _ = live.settle());
            if !self.observe() && (&before.0, &before.1) == (&self.scene.xr, &self.scene.observed) {
                return answer;
            }
        }
        panic!("the class does not settle: {:#?}", self.scene);
    }

    pub fn edit(&mut self, parameters: Value) -> Answer {
        self.scene.edit(parameters);
        self.settle()
    }

    /// Lets time pass with no controller at work, and then settles.
    pub fn wait(&mut self, minutes: i64) -> Answer {
        self.scene.now = self.scene.after(minutes);
        self.settle()
    }

    /// Brings the set and its boxes back from a backup.
    pub fn restore(&mut self) {
        self.share_surroundings();
        self.scene.restore();
        self.boxes.values_mut().for_each(LiveBox::restore);
    }

    /// The same, from a backup with no `managedFields`: what the set leaves out then stays on a box.
    pub fn restore_without_owners(&mut self) {
        self.restore();
        self.applier.forget_ownership(self.scene.observed.values());
    }

    /// What `kubectl get upboxset,upbox,managed` lists after a client-side apply of the set.
    pub fn objects(&mut self) -> Vec<Value> {
        self.observe();
        let mut set = self.scene.xr.clone();
        let applied = self.scene.manifest().to_string();
        set["metadata"]["annotations"] =
            json!({"kubectl.kubernetes.io/last-applied-configuration": applied});
        let scenes = [&self.scene]
            .into_iter()
            .chain(self.boxes.values().map(|it| &it.scene));
        let composed = scenes.flat_map(|it| it.observed.values().chain(&it.unlisted));
        let mut objects = Vec::from_iter([set].into_iter().chain(composed.cloned()));
        // Tests find the boxes by their places, right after the set.
        objects.sort_by_key(|it| it["kind"] == "Usage" || it["kind"] == "Secret");
        objects
    }

    /// Has two boxes say that they are one user's, which no set can compose.
    pub fn confuse(&mut self, user: &str, with: &str) {
        let annotations = json!({"upbox.aws.platform.upbound.io/user": with});
        patch(
            &mut self.box_of(user).scene.xr,
            json!({"metadata": {"annotations": annotations}}),
        );
    }

    pub fn box_of(&mut self, user: &str) -> &mut LiveBox {
        self.boxes.get_mut(&format!("upbox-{user}")).unwrap()
    }
}
