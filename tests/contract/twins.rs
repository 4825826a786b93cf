//! One box, played on the model and on the real provider at once. Each step fails if they disagree.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use function_upbox::api::Reason;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, LiveBox, Scene, patch};
use testkit::provider::{Call, Managed, Model, Plan, Terraform, Version, text};

use crate::fields;
use crate::moto::Moto;
use crate::real::Real;

/// Where a scenario runs.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub version: Version,
    pub real: &'a Real,
    pub moto: &'a Moto,
    pub namespace: Option<&'a str>,
}

impl<'a> Site<'a> {
    /// A box that is not yet applied, with a name and a network of its own.
    pub fn new_box(self, parameters: Value) -> Twins<'a> {
        static BOXES: AtomicUsize = AtomicUsize::new(0);
        let name = format!("box-{:04}", BOXES.fetch_add(1, Ordering::Relaxed));
        let mut scene = Scene::upbox().with_dns(self.version).with_password();
        scene = scene
            .with(json!({"dns": null, "passwordSecretRef": null}))
            .with(parameters);
        scene.xr["metadata"]["name"] = json!(name);
        if let Some(namespace) = self.namespace {
            scene = scene.in_namespace(namespace);
        }
        Twins {
            model: LiveBox::on(Model::new(self.version), scene.clone()),
            real: LiveBox::on(self.real, scene),
            site: self,
            name,
            calls_seen: 0,
        }
    }

    pub fn running_box(self, parameters: Value) -> Twins<'a> {
        let mut twins = self.new_box(parameters);
        twins.settle().is("Running", &[Call::Launch]);
        twins
    }
}

pub struct Twins<'a> {
    pub model: LiveBox,
    pub real: LiveBox<&'a Real>,
    pub site: Site<'a>,
    name: String,
    calls_seen: usize,
}

/// What came of one step on the real provider.
pub struct Outcome {
    pub answer: Answer,
    calls: Vec<Call>,
    /// The reason of each event on the way.
    pub events: Vec<String>,
}

impl Outcome {
    /// Keeps the first of each call. How often a refused one is tried is only the model's choice.
    pub fn without_retries(mut self) -> Self {
        let mut distinct = Vec::new();
        for call in self.calls {
            if !distinct.contains(&call) {
                distinct.push(call);
            }
        }
        self.calls = distinct;
        self
    }

    /// The box is ready in `phase` with no problem, and EC2 was asked exactly `calls`.
    #[track_caller]
    pub fn is(self, phase: &str, calls: &[Call]) -> Self {
        assert!(self.answer.is_ready(), "{:?}", self.answer.problems);
        self.has(phase, calls, &[])
    }

    #[track_caller]
    pub fn has(self, phase: &str, calls: &[Call], faults: &[(Reason, &str)]) -> Self {
        let actual = (
            text(&self.answer.status["phase"]),
            &*self.calls,
            &*self.answer.faults(),
        );
        assert_eq!(actual, (phase, calls, faults), "{:?}", self.answer.problems);
        self
    }
}

impl Twins<'_> {
    /// Lets both come to rest, and compares all that they did.
    #[track_caller]
    pub fn settle(&mut self) -> Outcome {
        let (mut events, mut said) = (Vec::new(), BTreeSet::new());
        let answer = self.real.settle_watching(|answer| {
            events.extend(answer.events().iter().map(|it| it.1.to_owned()));
            said.extend(answer.problems.iter().map(|it| it.message.clone()));
        });
        let (modelled, modelled_calls) = (self.model.settle(), self.model.take_calls());
        let calls = self.site.moto.calls(&self.name).split_off(self.calls_seen);
        self.calls_seen += calls.len();

        let replacements = [
            &self.model.provider.replacements,
            &self.real.provider.replacements,
        ];
        assert_eq!(
            (
                &modelled.status["phase"],
                modelled.faults(),
                modelled.is_ready(),
                modelled_calls,
                replacements[0]
            ),
            (
                &answer.status["phase"],
                answer.faults(),
                answer.is_ready(),
                calls.clone(),
                replacements[1]
            ),
            "the model, then the real provider, which met these problems on the way: {said:?}",
        );
        fields::assert_agree(&self.model.scene.observed, &self.real.scene.observed);
        Outcome {
            answer,
            calls,
            events,
        }
    }

    #[track_caller]
    pub fn edit(&mut self, parameters: Value) -> Outcome {
        self.change(|scene| scene.edit(parameters.clone()))
    }

    #[track_caller]
    pub fn change(&mut self, change: impl Fn(&mut Scene)) -> Outcome {
        change(&mut self.model.scene);
        change(&mut self.real.scene);
        self.settle()
    }

    #[track_caller]
    pub fn tamper(&mut self, keys: &[&str], change: Value) -> Outcome {
        self.change(|scene| {
            keys.iter()
                .for_each(|&key| patch(scene.observed.get_mut(key).unwrap(), change.clone()))
        })
    }

    #[track_caller]
    pub fn poll(&mut self) -> Outcome {
        self.model.provider.poll();
        self.real.provider.poll();
        self.settle()
    }

    #[track_caller]
    pub fn restore(&mut self) -> Outcome {
        self.model.restore();
        self.real.restore();
        self.settle()
    }

    /// Deletes the real box's resources, as deleting the Upbox does.
    #[track_caller]
    pub fn delete(mut self) {
        for object in self.real.scene.observed.values_mut() {
            object["metadata"]["deletionTimestamp"] = json!(self.real.scene.now.to_string());
        }
        self.real.provide(|_| true);
        assert_eq!(json!(self.real.scene.observed), json!({}));
    }

    /// Changes the instance's state behind the provider's back.
    pub fn set_state(&mut self, state: &str) {
        self.model.set_state(state);
        self.site.moto.set_state(&self.real.instance_id(), state);
    }

    /// A poll finds nothing to do, and the provider was asked to replace only these since the last look.
    #[track_caller]
    pub fn assert_no_drift(&mut self, refused: &[&str]) {
        self.real.provider.operations.clear();
        let outcome = self.poll();
        assert_eq!(
            (&self.real.provider.operations, outcome.calls),
            (&vec![], vec![])
        );
        self.model.provider.replacements.clear();
        assert_eq!(
            Vec::from_iter(std::mem::take(&mut self.real.provider.replacements)),
            refused
        );
    }

    /// What the real provider last read of a resource.
    pub fn in_aws(&self, key: &str) -> Value {
        let managed = Managed::new(self.real.scene.observed[key].clone()).unwrap();
        managed.state()
    }

    /// What each would plan if the function sent `change`. They must agree.
    #[track_caller]
    pub fn plan(&mut self, key: &str, change: Value) -> Plan {
        fn plan(live: &mut LiveBox<impl Terraform>, key: &str, change: &Value) -> Plan {
            let managed = Managed::new(live.scene.observed[key].clone()).unwrap();
            let state = managed.state();
            let mut config = managed.config(Some(&state));
            patch(&mut config, change.clone());
            live.provider
                .terraform
                .plan(managed.kind, &state, &config)
                .unwrap()
        }
        let real = plan(&mut self.real, key, &change);
        assert_eq!(
            plan(&mut self.model, key, &change),
            real,
            "the model, then the real provider: {change}"
        );
        real
    }
}
