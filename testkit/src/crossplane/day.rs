//! A class and a box alone through a bad day: mistakes in any field, things that go missing, and a
//! provider that is slow and reads only when it must.

use fastrand::Rng;
use function_upbox::internals::Place;
use serde_json::{Value, json};

use super::edits::{MISTAKE, mend, random_edit};
use super::{AMI, Class, KEY, LiveBox, Scene, public_key};
use crate::provider::{Kind, SOLD_OUT_TYPE, Version};

const USERS: [&str; 3] = ["user-01", "user-02", "walk-in"];
const TIMING: [&str; 4] = ["running", "schedule", "keepOnUntil", "onExpiry"];

#[derive(Clone)]
pub struct Day {
    pub class: Class,
    /// It gets each edit that the set gets.
    pub alone: LiveBox,
    pub rng: Rng,
    /// The `data` of a policy that does not go missing.
    pub policy: Value,
    surroundings: Vec<Value>,
}

impl Day {
    /// Both run, with a schedule, an expiry, a name, a password and, for most seeds, a stable address.
    pub fn new(seed: u64) -> Self {
        let with_everything = |scene: Scene| {
            let scene = scene.with_dns(Version::V2).with_password().with(json!({
                "schedule": {"timeZone": "UTC", "start": "08:00", "stop": "12:00"},
                "expiresAt": scene_time(30 * 60),
                "keepFor": ([None, Some("90m"), Some("0s")][seed as usize % 3]),
                "stableAddress": !seed.is_multiple_of(4),
                "additionalPublicKeys": [public_key("trainer")],
            }));
            scene.in_both_apis()[seed as usize % 2].clone()
        };
        let class = Class::running(with_everything(Scene::set_of(&USERS[..2])));
        Self {
            surroundings: class.scene.cluster.clone(),
            alone: LiveBox::running(with_everything(Scene::upbox())),
            rng: Rng::with_seed(seed),
            policy: Value::Null,
            class,
        }
    }

    pub fn boxes(&mut self) -> impl Iterator<Item = &mut LiveBox> {
        self.class.boxes.values_mut().chain([&mut self.alone])
    }

    /// One to three things happen, and the controllers get only so far with each.
    pub fn go_on(&mut self) {
        for _ in 0..self.rng.u8(1..4) {
            self.act();
            self.share_surroundings();
            let mut rng = self.rng.fork();
            for _ in 0..rng.u8(..5) {
                if rng.bool() {
                    self.class.reconcile();
                }
                for live in self.boxes() {
                    live.reconcile();
                    live.step(|_| rng.u8(..3) == 0);
                }
            }
        }
    }

    /// Lets every controller finish. That takes 20 minutes, as a new box has 15 for its first boot.
    pub fn rest(&mut self) {
        for minutes in [1, 1, 17, 1] {
            self.class.wait(minutes);
            self.alone.wait(minutes);
        }
    }

    fn act(&mut self) {
        let (set, rng) = (&mut self.class.scene, &mut self.rng);
        let user = rng.choice(USERS).unwrap();
        let (name, value) = random_edit(rng, set, &[Place::Set, Place::User]);
        let required = rng
            .choice(["company", "owner", "networkId", "amiId"])
            .unwrap();
        let wrong = rng.choice([json!(MISTAKE), Value::Null]);
        let ago = set.after(-rng.i64(0..50)).to_string();
        let edit = match rng.u8(..36) {
            0..6 => json!({name: value}),
            6..8 => json!({name: MISTAKE}),
            8 => json!({required: wrong}),
            9 => json!({"instanceType": SOLD_OUT_TYPE}),
            10 => json!({"expiresAt": ago}),
            11..14 => json!({"users": {user: {name: value}}}),
            14 => json!({"users": {user: {"publicKey": wrong}}}),
            15..19 => json!({"users": {user: null}}),
            19 => json!({"users": {user: {"publicKey": public_key(user)}}}),
            20 => json!({"users": Value::from_iter(USERS.map(|it| (it, Value::Null)))}),
            21 => {
                println!("things go missing");
                return set.cluster.retain(|_| rng.bool());
            }
            22 | 23 => return self.power_off_by_hand(),
            24..29 => return set.now = set.after(rng.i64(1..600)),
            // A mistake in another of the times must not put the expiry off.
            29 | 30 => json!({rng.choice(TIMING).unwrap(): MISTAKE, "expiresAt": ago}),
            _ => return self.mend_everything(),
        };
        println!("at {}: {edit}", set.now);
        set.edit(edit.clone());
        self.alone.scene.edit(edit);
    }

    /// The provider sees it at its next poll.
    pub fn power_off_by_hand(&mut self) {
        let mut rng = self.rng.fork();
        for live in self.boxes().filter(|_| rng.bool()) {
            let ec2 = &mut live.provider.terraform.ec2;
            let running = ec2
                .all(Kind::Instance)
                .find(|it| it.settings["instanceState"] == "running");
            if let Some(id) = running.map(|it| it.id.clone()) {
                println!("{id} is powered off");
                ec2.set_state(&id, "stopped");
                live.provider.poll();
            }
        }
    }

    fn mend_everything(&mut self) {
        println!("all is mended");
        self.class.scene.cluster.clone_from(&self.surroundings);
        let later = self.class.scene.after(30 * 60).to_string();
        let users = Value::from_iter(
            USERS[..2]
                .iter()
                .map(|&it| (it, json!({"publicKey": public_key(it)}))),
        );
        for scene in [&mut self.class.scene, &mut self.alone.scene] {
            mend(&mut scene.xr["spec"]["parameters"]);
            scene.edit(json!({
                "company": "acme", "owner": "training", "networkId": "lab-network", "amiId": AMI,
                "instanceType": null, "running": null, "expiresAt": later, "users": users, "publicKey": KEY,
            }));
        }
    }

    pub fn share_surroundings(&mut self) {
        self.class.scene.set_policy(self.policy.clone());
        self.class.share_surroundings();
        self.alone.scene.now = self.class.scene.now;
        self.alone
            .scene
            .cluster
            .clone_from(&self.class.scene.cluster);
    }
}

fn scene_time(minutes: i64) -> String {
    Scene::upbox().after(minutes).to_string()
}
