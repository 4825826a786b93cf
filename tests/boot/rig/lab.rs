//! A class under the models of Crossplane and the provider, whose instances really boot.

use std::collections::BTreeMap;
use std::fs;
use std::process::Output;
use std::sync::atomic::{AtomicU32, Ordering};

use function_upbox::api::Reason;
use serde_json::{Value, json};
use testkit::boot::{Machine, Machines, Person, archive, network};
use testkit::crossplane::{Answer, Class, Scene};
use testkit::kubectl;
use testkit::programs::{in_target, run};
use testkit::provider::{Ec2, text};

pub struct Lab {
    pub class: Class,
    /// Their key is on every box.
    pub trainer: Person,
    machines: Machines,
}

fn accounts(class: &Class) -> Vec<&Ec2> {
    Vec::from_iter(class.boxes.values().map(|it| &it.provider.terraform.ec2))
}

impl Lab {
    /// The set of `scene`, whose instances have their disks and are not yet switched on.
    pub fn new(test: &'static str, scene: Scene) -> Self {
        static BOXES: AtomicU32 = AtomicU32::new(0);
        let trainer = Person::new(test, "trainer");
        let mut class = Class::new(scene.with(json!({"additionalPublicKeys": [trainer.key]})));
        class.reconcile();
        for live in class.boxes.values_mut() {
            (live.provider.terraform.ec2).count_from(BOXES.fetch_add(1, Ordering::Relaxed));
        }
        let answer = class.settle();
        let mut faults = answer.faults();
        faults.retain(|(reason, _)| *reason != Reason::SyncRequired);
        assert_eq!((faults, answer.is_ready()), (vec![], true));
        let mut machines = Machines::new(in_target(test));
        machines.make_disks(&accounts(&class));
        Self {
            class,
            trainer,
            machines,
        }
    }

    /// Each box has an archive and a mirror. That of the `served` users stalls once, and has the file that they expect.
    pub fn with_editor(test: &'static str, scene: Scene, served: &[&str]) -> Self {
        network::set_up();
        let users = served
            .iter()
            .map(|it| (*it, json!({"editorMirror": archive::start_mirror(true)})));
        let users = Value::from_iter(users);
        let parameters = json!({"webEditor": true, "editorMirror": archive::start_mirror(false), "users": users});
        let mut lab = Self::new(test, scene.with(parameters));
        for machine in lab.machines.by_id.values() {
            machine.write("etc/apt/sources.list", &archive::start(0));
        }
        for user in served {
            archive::pin_the_mirrors_editor(lab.machine(user));
        }
        lab
    }

    pub fn running(test: &'static str, scene: Scene) -> Self {
        let mut lab = Self::new(test, scene);
        lab.boot();
        lab
    }

    /// Switches each machine on or off as the model has it.
    pub fn switch(&mut self) {
        self.machines.make_disks(&accounts(&self.class));
        self.machines.switch(&accounts(&self.class));
    }

    pub fn boot(&mut self) {
        self.switch();
        let running = self.machines.by_id.values_mut().filter(|it| it.is_on());
        running.for_each(Machine::wait_for_cloud_init);
    }

    pub fn edit(&mut self, parameters: Value) -> Answer {
        let answer = self.class.edit(parameters);
        self.boot();
        answer
    }

    /// Stops the class and starts it again, once its first boot has had its time.
    pub fn restart(&mut self) {
        self.class.wait(15);
        self.edit(json!({"running": false}));
        assert!(self.machines.by_id.values().all(|it| !it.is_on()));
        self.edit(json!({"running": true}));
    }

    pub fn status(&mut self, user: &str, field: &str) -> String {
        text(&self.class.box_of(user).scene.xr["status"][field]).into()
    }

    pub fn address(&mut self, user: &str) -> String {
        self.status(user, "publicIp")
    }

    /// Makes the box's name lead to it.
    pub fn publish_name(&mut self, user: &str) {
        network::add_name(&self.status(user, "host"), &self.address(user));
    }

    pub fn machine(&mut self, user: &str) -> &mut Machine {
        let id = self.status(user, "instanceId");
        self.machines.by_id.get_mut(&id).unwrap()
    }

    /// Runs `command` on the box, as the trainer.
    #[track_caller]
    pub fn on(&mut self, user: &str, command: &str) -> String {
        let address = self.address(user);
        self.trainer.ssh(&address, command)
    }

    /// Saves the class and its Secrets as the trainer's `boxes.yaml`.
    pub fn save(&mut self) {
        let mut objects = self.class.objects();
        objects.extend(
            self.class
                .scene
                .cluster
                .iter()
                .filter(|it| it["kind"] == "Secret")
                .cloned(),
        );
        fs::write(
            self.trainer.home.join("boxes.yaml"),
            json!(objects).to_string(),
        )
        .unwrap();
    }

    /// A column of the user's row in `access --format csv`.
    pub fn printed(&mut self, user: &str, column: &str) -> String {
        self.save();
        let csv = run(&mut self
            .trainer
            .shell("function-upbox access boxes.yaml --format csv"));
        let rows = csv::Reader::from_reader(csv.as_bytes()).into_deserialize();
        let mut rows = rows.map(Result::<BTreeMap<String, String>, _>::unwrap);
        rows.find(|it| it["user"] == user).unwrap()[column].clone()
    }

    /// Runs a trainer's command that reads the cluster, and lets the class see what it wrote.
    pub fn with_cluster(&mut self, script: &str) -> Output {
        kubectl::serve(&mut self.class, &self.trainer.home);
        let output = self.trainer.shell(script).output().unwrap();
        kubectl::annotate(&mut self.class, &self.trainer.home);
        self.class.settle();
        output
    }
}
