//! Seeded histories of boxes and sets, in both APIs and on both providers.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::frames::Frame;
use crate::provider::{Model, Version};
use crate::support::edits::{mend, random_edit, random_key};
use crate::support::{Class, Dialect, LiveBox, Scene, secret};

const HISTORIES: u64 = 320;
const EDITS: usize = 6;
const USERS: [&str; 4] = ["user-01", "user-02", "User_03", "üser 04"];

pub fn all() -> impl Iterator<Item = Vec<Frame>> {
    (0..HISTORIES).map(|seed| {
        let rng = &mut Rng::with_seed(seed);
        let is_set = seed % 2 == 1;
        let mut scene = if is_set {
            Scene::set(2)
        } else {
            Scene::upbox()
        };
        let mut version = Version::V2;
        match seed / 2 % 4 {
            0 | 1 => scene = scene.in_namespace("labs"),
            2 => {}
            // An older cluster, under upstream's XRDs and Compositions or under ours.
            _ => {
                (version, scene.dialect) = (Version::V1, Dialect::V1);
                scene.input.take_if(|_| rng.bool());
            }
        }
        scene.cluster.push(secret(&[("B", "first")]));
        for _ in 0..rng.u8(..10) {
            edit(&mut scene, rng);
        }
        scene.edit(json!({"networkId": "lab-network"}));
        mend(&mut scene.xr["spec"]["parameters"]);
        match is_set {
            true => of_set(scene, version, rng),
            false => of_box(scene, version, rng),
        }
    })
}

fn edit(scene: &mut Scene, rng: &mut Rng) {
    let is_set = scene.xr["kind"] == "UpboxSet";
    let (user, key) = (rng.choice(USERS).unwrap(), random_key(rng));
    let (name, value) = random_edit(rng, scene);
    let parameters = match (rng.u8(..24), is_set) {
        (0, _) => json!({"company": rng.choice(["acme", "Acme Labs"])}),
        (1, _) => json!({"owner": rng.choice(["training", "helpers"])}),
        (2, false) => json!({"publicKey": key}),
        (2, true) => json!({"users": {user: null}}),
        (3, true) => json!({"zones": rng.choice([json!(["a", "b"]), json!(["c"]), Value::Null])}),
        (4..12, true) => json!({"users": {user: {"publicKey": key, name: value}}}),
        _ => json!({name: value}),
    };
    scene.edit(parameters);
}

/// What happens between two looks at a class.
fn act(scene: &mut Scene, rng: &mut Rng) {
    if rng.bool() {
        mend(&mut scene.xr["spec"]["parameters"]);
    }
    match rng.u8(..10) {
        0 | 1 => scene.now = scene.after(rng.i64(1..150)),
        2 => scene.cluster[1] = secret(&[("B", &rng.u8(..2).to_string())]),
        _ => (0..rng.u8(1..3)).for_each(|_| edit(scene, rng)),
    }
}

/// A frame before each edit, one just after it, and one while it is being carried out.
fn of_box(scene: Scene, version: Version, rng: &mut Rng) -> Vec<Frame> {
    let mut live = LiveBox::on(Model::new(version), scene);
    let mut frames = Vec::new();
    let mut record = |live: &LiveBox| {
        let exists = |it: &Value| it["status"]["atProvider"]["id"].is_string();
        let core = live.scene.observed.values();
        let mut core = core.filter(|it| it["kind"] == "Instance" || it["kind"] == "KeyPair");
        if !live.scene.observed.is_empty() && core.all(exists) {
            frames.push(Frame::of(&live.scene));
        }
    };
    for _ in 0..EDITS {
        live.settle();
        record(&live);
        act(&mut live.scene, rng);
        record(&live);
        for _ in 0..rng.u8(1..5) {
            live.reconcile();
            live.step(|_| rng.u8(..4) > 0);
        }
        record(&live);
    }
    frames
}

fn of_set(scene: Scene, version: Version, rng: &mut Rng) -> Vec<Frame> {
    let mut class = Class::new(scene);
    class.version = version;
    let mut frames = Vec::new();
    for _ in 0..EDITS {
        class.settle();
        frames.push(Frame::of(&class.scene));
        act(&mut class.scene, rng);
        frames.push(Frame::of(&class.scene));
    }
    frames
}
