//! A trainer in a hurry, who applies one valid file after another.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};
use testkit::crossplane::{AMI, Class, OTHER_AMI, Scene, patch, public_key};
use testkit::provider::Version;

pub struct Trainer {
    pub class: Class,
    pub rng: Rng,
    /// The parameters of every file that was applied.
    files: Vec<Value>,
    last_user: usize,
}

impl Trainer {
    /// With a class of three that runs since `start`. The seed chooses the API and the provider.
    pub fn new(seed: u64, start: Option<Timestamp>, parameters: Value) -> Self {
        let scene = Scene::set_of(&["user-01", "user-02", "user-03"]).with(parameters);
        let [cluster, namespaced] = scene.in_both_apis();
        let (scene, version) = match seed % 3 {
            0 => (cluster, Version::V1),
            1 => (cluster, Version::V2),
            _ => (namespaced, Version::V2),
        };
        let start = start.unwrap_or(scene.now);
        let mut class = Class::new(scene.starting_at(start));
        class.version = version;
        assert!(class.settle().is_ready());
        Self {
            files: vec![class.scene.xr["spec"]["parameters"].clone()],
            class,
            rng: Rng::with_seed(seed),
            last_user: 3,
        }
    }

    pub fn file(&self) -> Value {
        self.class.scene.xr["spec"]["parameters"].clone()
    }

    /// No controller has seen the file when this returns.
    pub fn apply(&mut self, file: Value) {
        println!("at {}: {file}", self.class.scene.now);
        self.files.push(file.clone());
        self.class.scene.xr["spec"]["parameters"] = file;
    }

    /// The present file with one edit, and that edit's name.
    pub fn next_file(&mut self) -> (&'static str, Value) {
        let mut file = self.file();
        let users = file["users"].as_object().unwrap().clone();
        let (user, entry) = self.rng.choice(&users).unwrap();
        let raised = |holder: &Value| holder["resetCount"].as_u64().unwrap_or_default() + 1;
        let (name, edit) = match self.rng.u8(..15) {
            0 => ("class-wide reset", json!({"resetCount": raised(&file)})),
            1 | 2 => (
                "reset",
                json!({"users": {user: {"resetCount": raised(entry)}}}),
            ),
            3 => (
                "count taken out",
                json!({"resetCount": null, "users": {user: {"resetCount": null}}}),
            ),
            4 => {
                let spellings = [user.to_uppercase(), format!("{user}x")];
                let to = self
                    .rng
                    .choice(spellings)
                    .filter(|it| !users.contains_key(it));
                let to = to.unwrap_or(format!("{user}y"));
                ("respelt name", json!({"users": {user: null, to: entry}}))
            }
            5 => {
                file["users"] = Value::from_iter([self.newcomer(), self.newcomer()]);
                ("last month's file", json!({}))
            }
            6 | 13 => return ("stale copy", self.rng.choice(&self.files).unwrap().clone()),
            7 if users.len() > 1 => ("user left out", json!({"users": {user: null}})),
            7 | 8 => (
                "walk-in",
                json!({"users": Value::from_iter([self.newcomer()])}),
            ),
            9 => {
                let time = format!("{:.0}", self.class.scene.after(-30));
                let expiry = json!({"expiresAt": time, "onExpiry": "Delete"});
                let edits = [json!({"users": {user: expiry}}), expiry];
                ("past expiry", self.rng.choice(edits).unwrap())
            }
            10 => (
                "no expiry",
                json!({"expiresAt": null, "users": {user: {"expiresAt": null}}}),
            ),
            11 => ("stop or start", json!({"running": self.rng.bool()})),
            12 => (
                "resize",
                json!({"size": self.rng.choice(["micro", "large"])}),
            ),
            _ => {
                let image = json!({"amiId": self.rng.choice([AMI, OTHER_AMI])});
                let edits = [json!({"users": {user: image}}), image];
                ("held edit", self.rng.choice(edits).unwrap())
            }
        };
        patch(&mut file, edit);
        (name, file)
    }

    fn newcomer(&mut self) -> (String, Value) {
        self.last_user += 1;
        let user = format!("user-{:02}", self.last_user);
        let entry = json!({"publicKey": public_key(&user)});
        (user, entry)
    }
}
