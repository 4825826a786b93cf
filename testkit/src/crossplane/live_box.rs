//! An Upbox under a model of Crossplane, and a provider.

use std::collections::BTreeMap;
use std::mem;

use serde_json::{Value, json};

use super::apply::Applier;
use super::{Answer, Scene, network, patch};
use crate::provider::{Call, Kind, Managed, Model, Provider, Terraform, Version, text};

/// More than any edit needs, with each operation taking two reconciles.
const MAX_ROUNDS: usize = 60;

#[derive(Clone, Debug)]
pub struct LiveBox<T = Model> {
    pub scene: Scene,
    pub provider: Provider<T>,
    /// What the next step of the pipeline does to the desired resources.
    pub later_step: fn(&mut BTreeMap<String, Value>),
    applier: Applier,
    /// VPCs and subnets, made when a selector first asks for them.
    pub network: Vec<Managed>,
}

impl LiveBox {
    pub fn new(scene: Scene) -> Self {
        Self::on(Model::new(Version::V2), scene)
    }

    /// A box that runs, with no call to EC2 on record.
    pub fn running(scene: Scene) -> Self {
        let mut live = Self::new(scene);
        assert_eq!(live.settle().status["phase"], "Running");
        assert_eq!(live.take_calls(), [Call::Launch]);
        live
    }

    /// The same, stopped by `running: false`.
    pub fn stopped(scene: Scene) -> Self {
        let mut live = Self::running(scene);
        live.edit(json!({"running": false}));
        assert_eq!(live.take_calls(), [Call::Stop]);
        live
    }

    /// What EC2 was asked since the last look. Panics if the function caused a fault.
    pub fn take_calls(&mut self) -> Vec<Call> {
        let ec2 = &mut self.provider.terraform.ec2;
        assert!(ec2.faults.is_empty(), "{:?}", ec2.faults);
        ec2.calls.drain(..).map(|(_, call)| call).collect()
    }

    /// Changes the instance's state behind the provider's back.
    pub fn set_state(&mut self, state: &str) {
        let id = self.instance_id();
        self.provider.terraform.ec2.set_state(&id, state);
    }

    /// Moves the instance to another security group and deletes its own, as at the console.
    pub fn delete_group(&mut self) {
        let (id, ec2) = (self.instance_id(), &mut self.provider.terraform.ec2);
        ec2.leave_group(&id);
        let group = ec2.all(Kind::SecurityGroup).next().unwrap().id.clone();
        ec2.delete(&group).unwrap();
    }
}

impl<T: Terraform> LiveBox<T> {
    pub fn on(terraform: T, scene: Scene) -> Self {
        Self {
            scene,
            provider: Provider::new(terraform),
            later_step: |_| {},
            applier: Applier::default(),
            network: Vec::new(),
        }
    }

    /// One reconcile of the XR: deletes what the pipeline leaves out, and applies the rest.
    pub fn reconcile(&mut self) -> Answer {
        self.applier.reconcile(&mut self.scene, self.later_step)
    }

    /// Gives one reconcile to each resource that is due and whose key `pick` accepts. Returns
    /// whether any of them got anywhere.
    pub fn step(&mut self, mut pick: impl FnMut(&str) -> bool) -> bool {
        let mut has_moved = false;
        for index in 0..self.objects().count() {
            let object = self.objects().nth(index).unwrap().clone();
            let Some(mut managed) = Managed::new(object) else {
                continue;
            };
            if !self.provider.is_due(&managed) || !pick(managed.key()) {
                continue;
            }
            network::provide_for(&managed, &mut self.network, &mut self.provider.terraform);
            let siblings: Vec<_> = self.objects().cloned().filter_map(Managed::new).collect();
            let was_busy = self.provider.is_busy(&managed);
            let all = siblings.iter().chain(&self.network);
            self.provider.reconcile(&mut managed, all, self.scene.now);
            has_moved |= was_busy || self.provider.is_busy(&managed);

            let scene = &mut self.scene;
            let mut objects = scene.observed.values_mut().chain(&mut scene.unlisted);
            let object = objects.nth(index).unwrap();
            has_moved |= mem::replace(object, managed.object) != *object;
        }
        has_moved | self.scene.collect_garbage()
    }

    /// Lets the provider work on the resources whose keys `pick` accepts, until it rests.
    pub fn provide(&mut self, pick: impl Fn(&str) -> bool) {
        self.provider.retry();
        assert!((0..MAX_ROUNDS).any(|_| !self.step(&pick)), "it never rests");
    }

    /// Runs both controllers until neither has anything to do.
    pub fn settle(&mut self) -> Answer {
        self.settle_watching(|_| {})
    }

    /// As [`Self::settle`], showing each of the function's answers to `watch`.
    pub fn settle_watching(&mut self, mut watch: impl FnMut(&Answer)) -> Answer {
        self.provider.retry();
        let mut has_retried = false;
        for _ in 0..MAX_ROUNDS {
            let before = (self.scene.xr.clone(), self.scene.observed.clone());
            let answer = self.reconcile();
            watch(&answer);
            if self.step(|_| true)
                || (&before.0, &before.1) != (&self.scene.xr, &self.scene.observed)
            {
                continue;
            }
            // A resource may have failed only because another was not there yet.
            if mem::replace(&mut has_retried, true) || !self.provider.retry() {
                return answer;
            }
        }
        panic!("the box does not settle: {}", json!(self.scene.observed));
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

    /// The provider reads every resource again, as it does every ten minutes.
    pub fn poll(&mut self) -> Answer {
        self.provider.poll();
        self.settle()
    }

    /// Changes an observed resource behind the function's back.
    pub fn tamper(&mut self, key: &str, change: Value) {
        patch(self.scene.observed.get_mut(key).unwrap(), change);
    }

    /// Brings the box back from a backup, which has no status, under a new provider process.
    pub fn restore(&mut self) {
        self.scene.restore();
        self.provider.restart();
        self.applier.forget_ownership(self.scene.observed.values());
    }

    /// The id of the instance that the provider last read, or an empty one.
    pub fn instance_id(&self) -> String {
        let mut objects = self.scene.observed.values();
        let instance = objects.find(|it| Kind::of(it) == Some(Kind::Instance));
        text(&instance.unwrap_or(&json!(null))["status"]["atProvider"]["id"]).into()
    }

    fn objects(&self) -> impl Iterator<Item = &Value> {
        self.scene.observed.values().chain(&self.scene.unlisted)
    }
}
