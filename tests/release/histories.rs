//! Seeded histories of boxes and sets, in both APIs and on both providers.

use fastrand::Rng;
use function_upbox::internals::Place;
use serde_json::{Value, json};
use testkit::crossplane::edits::{mend, random_edit};
use testkit::crossplane::{Class, Dialect, KEY, LiveBox, OTHER_KEY, Scene, secret};
use testkit::provider::{Model, Version};

use crate::frames::Frame;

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
        // Every cluster has the seed and Route 53, and half of the classes start with all that lasts.
        scene = scene.with_password().with_dns(version);
        scene.edit(match seed / 8 % 2 {
            0 => json!({"passwordSecretRef": null, "dns": null}),
            _ => json!({"keepFor": "90m", "stableAddress": true, "webTerminal": true}),
        });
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
    let place = match (scene.xr["kind"] == "UpboxSet", rng.u8(..3)) {
        (false, _) => Place::Upbox,
        (true, 0) => Place::User,
        (true, _) => Place::Set,
    };
    let (name, value) = random_edit(rng, scene, &[place]);
    let (user, key) = (rng.choice(USERS).unwrap(), rng.choice([KEY, OTHER_KEY]));
    scene.edit(match (place, rng.u8(..8)) {
        (Place::User, 0) => json!({"users": {user: null}}),
        (Place::User, _) => json!({"users": {user: {"publicKey": key, name: value}}}),
        _ => json!({name: value}),
    });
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
