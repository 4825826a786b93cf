//! Properties that hold whatever is done to a request.

use fastrand::Rng;
use function_upbox::internals::Parameter;
use prost::Message;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, ECDSA_KEY, LiveBox, OTHER_AMI, OTHER_KEY, Scene, secret};

const CASES: u64 = 600;
const SECRET: &str = "hidden-value-01";

fn with_secrets(scene: Scene) -> Scene {
    let mut scene = scene.with(json!({
        "anthropicApiKey": SECRET, "env": {"A": SECRET}, "diskGiB": 20, "encryptDisk": true,
        "envSecretRef": {"name": "lab-env", "namespace": "labs"}, "additionalPublicKeys": [ECDSA_KEY],
    }));
    scene.cluster.push(secret(&[("B", SECRET)]));
    scene
}

fn junk(rng: &mut Rng) -> Value {
    let private = format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}");
    let choices = [
        Value::Null,
        json!(""),
        json!("x"),
        json!("b"),
        json!(true),
        json!(false),
        json!(-1),
        json!(0.5),
        json!(1e300),
        json!([]),
        json!({}),
        json!([null]),
        json!([[{}]]),
        json!({"a": {"b": 1}}),
        json!("é".repeat(300)),
        json!(OTHER_AMI),
        json!(OTHER_KEY),
        json!("m7g.large"),
        json!(private),
        json!([private]),
        json!(format!("'{SECRET}' ")),
        json!({format!("A={SECRET}"): SECRET}),
    ];
    rng.choice(choices).unwrap()
}

/// Removes or replaces one value anywhere inside `value`.
fn damage(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::Object(map) if !map.is_empty() && rng.u8(..12) > 0 => {
            let key = map.keys().nth(rng.usize(..map.len())).unwrap().clone();
            if rng.u8(..8) == 0 {
                _ = map.remove(&key)
            } else {
                damage(&mut map[&key], rng)
            }
        }
        Value::Array(items) if !items.is_empty() && rng.bool() => {
            damage(rng.choice(items).unwrap(), rng)
        }
        _ => *value = junk(rng),
    }
}

/// Leaves its type alone: with another, it would be another step's resource.
fn damage_composed(object: &mut Value, rng: &mut Rng) {
    let before = object.clone();
    damage(object, rng);
    for field in ["apiVersion", "kind"] {
        if object[field].is_string() {
            object[field] = before[field].clone();
        }
    }
}

fn damage_xr_or_cluster(scene: &mut Scene, rng: &mut Rng) {
    // Valid values of the first ask for rules to go; those of the rest become names, which are public.
    let is_fair =
        |name: &&str| !["allowedCidrs", "company", "owner", "users", "tags"].contains(name);
    for _ in 0..rng.usize(1..4) {
        match (rng.u8(..4), scene.xr.pointer_mut("/spec/parameters")) {
            (0 | 1, Some(Value::Object(parameters))) => {
                let names: Vec<_> = Parameter::ALL
                    .iter()
                    .map(|it| it.name())
                    .filter(is_fair)
                    .collect();
                parameters.insert(rng.choice(names).unwrap().into(), junk(rng));
            }
            (2, _) => damage(rng.choice(&mut scene.cluster).unwrap(), rng),
            _ => damage(&mut scene.xr, rng),
        }
    }
}

/// All but what can change in place.
fn held(resource: &Value) -> Value {
    let mut spec = resource["spec"].clone();
    let settings = spec["forProvider"].as_object_mut().unwrap();
    settings.retain(|key, _| key != "associatePublicIpAddress");
    json!([
        resource["apiVersion"],
        resource["metadata"]["name"],
        settings,
        spec["providerConfigRef"]
    ])
}

fn assert_explained(answer: &Answer, seed: u64) {
    assert!(
        answer.fatal().is_none_or(|_| !answer.problems.is_empty()),
        "seed {seed}: a Fatal with no problem"
    );
    assert!(
        answer
            .problems
            .iter()
            .all(|it| !it.field.is_empty() && it.message.contains(';')),
        "seed {seed}: no remedy in {:?}",
        answer.problems
    );
}

#[test]
fn damage_to_a_live_boxs_xr_or_vpc_is_fatal_or_keeps_every_resource_and_held_field() {
    let live = LiveBox::running(with_secrets(Scene::upbox()));
    let before = live.scene.call().resources;
    let mut kept = 0;
    for seed in 0..CASES {
        let mut scene = live.scene.clone();
        damage_xr_or_cluster(&mut scene, &mut Rng::with_seed(seed));
        let answer = scene.call();
        assert_explained(&answer, seed);
        assert!(
            !answer.said().contains(SECRET),
            "seed {seed}: {}",
            answer.said()
        );
        if answer.fatal().is_none() {
            kept += 1;
            for (key, resource) in &before {
                assert_eq!(
                    answer.resources.get(key).map(held),
                    Some(held(resource)),
                    "seed {seed}: {key}"
                );
            }
        }
    }
    assert!((CASES / 2..CASES).contains(&kept), "{kept} were not Fatal");
}

#[test]
fn damage_to_an_observed_resource_is_fatal_or_keeps_every_resource() {
    let mut live = LiveBox::running(with_secrets(Scene::upbox()));
    live.edit(json!({"running": false, "openPorts": [80], "deletionProtection": false}));
    for seed in 0..CASES {
        let (mut scene, mut rng) = (live.scene.clone(), Rng::with_seed(seed));
        for _ in 0..rng.usize(1..6) {
            let resource = scene
                .observed
                .values_mut()
                .nth(rng.usize(..live.scene.observed.len()));
            damage_composed(resource.unwrap(), &mut rng);
        }
        let answer = scene.call();
        assert_explained(&answer, seed);
        assert!(
            answer.fatal().is_some() || answer.resources.keys().eq(scene.observed.keys()),
            "seed {seed}"
        );
    }
}

#[test]
fn damage_to_a_live_set_is_fatal_or_keeps_the_box_of_every_listed_user() {
    let class = Class::running(with_secrets(Scene::set(3)));
    for seed in 0..CASES {
        let (mut scene, mut rng) = (class.scene.clone(), Rng::with_seed(seed));
        damage_xr_or_cluster(&mut scene, &mut rng);
        damage_composed(scene.observed.get_mut("upbox-user-02").unwrap(), &mut rng);
        let answer = scene.call();
        assert_explained(&answer, seed);
        let is_listed = |user: &&str| scene.xr["spec"]["parameters"]["users"].get(user).is_some();
        let is_kept = |user| answer.resources.contains_key(&format!("upbox-{user}"));
        assert!(
            answer.fatal().is_some()
                || ["user-01", "user-02", "user-03"]
                    .into_iter()
                    .filter(is_listed)
                    .all(is_kept),
            "seed {seed}"
        );
    }
}

#[test]
fn no_secret_is_said_of_a_damaged_new_box_or_set() {
    for seed in 0..CASES {
        let mut scene = with_secrets(if seed % 2 == 0 {
            Scene::upbox()
        } else {
            Scene::set(2)
        });
        let (name, parameters) = (
            scene.xr["metadata"].clone(),
            scene.xr["spec"]["parameters"].clone(),
        );
        damage_xr_or_cluster(&mut scene, &mut Rng::with_seed(seed));
        // Whatever is typed as a name is public.
        let names_are_intact = scene.xr["metadata"] == name
            && ["company", "owner", "users"]
                .iter()
                .all(|key| scene.xr["spec"]["parameters"][key] == parameters[key]);
        let answer = scene.call();
        assert_explained(&answer, seed);
        assert!(
            !names_are_intact || !answer.said().contains(SECRET),
            "seed {seed}: {}",
            answer.said()
        );
    }
}

#[test]
fn a_response_fed_back_as_observed_state_settles_at_once() {
    let starts = [
        LiveBox::new(with_secrets(Scene::upbox())),
        LiveBox::running(with_secrets(Scene::upbox())),
    ];
    for seed in 0..CASES {
        let mut live = starts[seed as usize % 2].clone();
        damage_xr_or_cluster(&mut live.scene, &mut Rng::with_seed(seed));
        // Stopping takes two steps by design, and the API server guards the rest.
        if !live.scene.xr.is_object() || live.scene.xr["spec"]["parameters"]["running"] == false {
            continue;
        }
        live.scene.xr["status"] = json!({});
        let (first, second) = (live.reconcile(), live.reconcile());
        assert_eq!(
            (&first.resources, first.conditions()),
            (&second.resources, second.conditions()),
            "seed {seed}"
        );
        assert!(
            second.fatal().is_some() || second.events().is_empty(),
            "seed {seed}"
        );
    }
}

#[test]
fn equal_requests_give_equal_bytes_in_whatever_order_their_fields_come() {
    fn shuffle(value: &mut Value, rng: &mut Rng) {
        if let Value::Object(map) = value {
            let mut entries: Vec<_> = std::mem::take(map).into_iter().collect();
            rng.shuffle(&mut entries);
            entries
                .iter_mut()
                .for_each(|(_, value)| shuffle(value, rng));
            map.extend(entries);
        }
    }
    let maps = json!({"tags": {"a": "1", "b": "2", "c": "3"}, "env": {"C": "1", "D": "2"}});
    for seed in 0..CASES / 4 {
        let mut scene = with_secrets(if seed % 2 == 0 {
            Scene::upbox()
        } else {
            Scene::set(3)
        })
        .with(maps.clone());
        let mut rng = Rng::with_seed(seed);
        damage_xr_or_cluster(&mut scene, &mut rng);
        let first = scene.call().response.encode_to_vec();
        // Go writes a map's entries in another order each time.
        shuffle(&mut scene.xr, &mut rng);
        assert!(
            first == scene.call().response.encode_to_vec(),
            "seed {seed}"
        );
    }
}
