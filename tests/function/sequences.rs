//! Random edits, faults and passing time, played against the models of Crossplane and the provider.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use function_upbox::internals::Place;
use jiff::Timestamp;
use serde_json::{Value, json};
use testkit::crossplane::edits::{MISTAKE, mend, random_edit};
use testkit::crossplane::{
    AMI, Answer, Class, DELETE_AT, SEED, Scene, password_secret, public_key, secret,
};
use testkit::provider::{Call, Kind, MISSING_TYPE, SOLD_OUT_TYPE, Version, text};

use crate::ttl::assert_nothing_is_due_within_the_ttl;

const STEPS: usize = 30;
const USERS: [&str; 2] = ["user-01", "user-02"];

/// What the trainer has asked of one box, read from the set independently of the function.
#[derive(Default)]
struct Asked {
    counts: BTreeSet<u64>,
    /// Whether the user has ever been left out.
    has_left: bool,
    /// Whether `keepFor` has ever been shorter than a sequence, which is under the default of 72 hours.
    may_lose_a_disk: bool,
    /// From the last spec with no mistake.
    delete_at: Option<Timestamp>,
    may_stop_from: Option<Timestamp>,
    types: BTreeSet<String>,
    /// Of each instance that the box has shown in its status, and so may have been used.
    generations: BTreeMap<String, u64>,
    /// Those of them that the box had when `delete_at` was due.
    expired: BTreeSet<String>,
    /// The Elastic IP that the box was last seen with.
    address: Option<Value>,
    /// Whether `delete_at` has been due, or `stableAddress` off, since the box got that address.
    may_lose_address: bool,
}

struct Wishes<'a> {
    set: &'a Value,
    user: &'a Value,
}

impl<'a> Wishes<'a> {
    fn of(scene: &'a Scene, user: &str) -> Option<Self> {
        let set = &scene.xr["spec"]["parameters"];
        Some(Self {
            set,
            user: set["users"].get(user)?,
        })
    }

    fn get(&self, name: &str) -> &Value {
        self.user.get(name).unwrap_or(&self.set[name])
    }

    fn has_mistake(&self) -> bool {
        [self.set, self.user]
            .iter()
            .flat_map(|it| it.as_object().unwrap())
            // The cluster-scoped API does not have that parameter.
            .any(|(name, value)| *value == MISTAKE && name != "providerConfigKind")
    }

    fn expiry(&self) -> Option<Timestamp> {
        self.get("expiresAt").as_str()?.parse().ok()
    }

    fn stop_from(&self) -> Option<Timestamp> {
        (*self.get("running") == false)
            .then_some(Timestamp::MIN)
            .or(self.expiry())
    }

    /// The schedules that are played are in UTC, and a user's has every part.
    fn is_asleep(&self, now: Timestamp) -> bool {
        let (schedule, clock) = (self.get("schedule"), now.strftime("%H:%M").to_string());
        let [start, stop] = ["start", "stop"].map(|it| text(&schedule[it]));
        let is_in_window = match start < stop {
            true => (start..stop).contains(&&*clock),
            false => !(stop..start).contains(&&*clock),
        };
        let kept_on = [self.set, self.user].map(|it| text(&it["keepOnUntil"]).parse::<Timestamp>());
        let is_kept_on = kept_on.into_iter().flatten().any(|it| now < it);
        schedule.is_object() && self.get("running").is_null() && !is_in_window && !is_kept_on
    }

    fn note(&self, asked: &mut Asked, now: Timestamp) {
        asked.may_lose_a_disk |= [self.set, self.user]
            .iter()
            .any(|it| it["keepFor"] == "0s" || it["keepFor"] == "90m");
        asked.may_lose_address |= *self.get("stableAddress") != true;
        if !self.has_mistake() {
            let count = [self.set, self.user]
                .iter()
                .filter_map(|it| it["resetCount"].as_u64())
                .sum();
            asked.counts.insert(count);
            asked.delete_at = self.expiry().filter(|_| self.get("onExpiry") == "Delete");
        }
        asked.may_stop_from = asked
            .may_stop_from
            .into_iter()
            .chain(self.stop_from())
            .chain(self.get("schedule").is_object().then_some(now))
            .min();
        asked.types.insert(format!(
            "t4g.{}",
            self.get("size").as_str().unwrap_or("small")
        ));
        asked
            .types
            .extend(self.get("instanceType").as_str().map(String::from));
    }
}

struct Game {
    class: Class,
    rng: Rng,
    asked: BTreeMap<&'static str, Asked>,
    /// By hand, with the user whose instance it was.
    terminated: BTreeSet<(&'static str, String)>,
    /// What the provider may refuse after a mishap, before the function can mend it.
    passing_refusals: BTreeSet<String>,
    seen: BTreeSet<&'static str>,
}

impl Game {
    fn act(&mut self) {
        let (scene, rng) = (&mut self.class.scene, &mut self.rng);
        let user = rng.choice(USERS).unwrap();
        let is_listed = Wishes::of(scene, user).is_some();
        let (name, value) = random_edit(rng, scene, &[Place::Set, Place::User]);
        match rng.u8(..24) {
            20.. => return self.mishap(user),
            0..8 => scene.edit(json!({name: value})),
            8..12 if is_listed => scene.edit(json!({"users": {user: {name: value}}})),
            12 if rng.u8(..3) == 0 => scene.edit(json!({"users": {user: null}})),
            8..14 => {
                // No two users share a key, which would make one the other under a new name.
                let key = public_key(&format!("{user}-{}", rng.bool()));
                scene.edit(json!({"users": {user: {"publicKey": key}}}));
            }
            14..17 => scene.now = scene.after(rng.i64(1..90)),
            17 => {
                let all = [
                    Scene::set(0).cluster.remove(0),
                    secret(&[("B", &rng.u8(..).to_string())]),
                    password_secret(&SEED.repeat(rng.usize(1..3))),
                ];
                replace_surroundings(scene, all.into_iter().filter(|_| rng.u8(..3) > 0));
            }
            _ => mend(&mut scene.xr["spec"]["parameters"]),
        }
        self.class.share_surroundings();
    }

    /// Something that no edit of the trainer's asked for.
    fn mishap(&mut self, user: &'static str) {
        let boxes = self.class.boxes.values().map(|it| &it.scene);
        let is_all_listed = boxes
            .chain([&self.class.scene])
            .all(|it| it.unlisted.is_empty());
        let live = self.class.boxes.get_mut(&format!("upbox-{user}"));
        self.seen.insert(match (self.rng.u8(..7), live) {
            // With neither a status nor `resourceRefs`, nothing says what an XR had composed.
            (0, _) if is_all_listed => {
                // A backup from the middle of a creation would lose that resource, whatever we do.
                self.class
                    .boxes
                    .values_mut()
                    .for_each(|it| it.provide(|_| true));
                self.class.restore();
                self.passing_refusals
                    .insert("associate_public_ip_address".into());
                "restore"
            }
            (1, _) if self.class.scene.xr["status"]["total"].is_number() => {
                self.class.observe();
                self.class.scene.drop_resource_refs();
                "replaced set"
            }
            (2, Some(live)) if live.scene.xr["status"]["id"].is_string() => {
                live.scene.drop_resource_refs();
                "replaced box"
            }
            (3, Some(live)) => {
                live.set_state(self.rng.choice(["shutting-down", "terminated"]).unwrap());
                live.provider.poll();
                self.terminated.insert((user, live.instance_id()));
                self.passing_refusals
                    .insert("primary_network_interface".into());
                // An instance that loses its Elastic IP while it shuts down gets no other address.
                if live.scene.observed.contains_key("elastic-ip") {
                    self.passing_refusals
                        .insert("associate_public_ip_address".into());
                }
                "termination by hand"
            }
            (4, Some(live)) => {
                live.later_step = add_foreign_resources;
                self.class.later_step = add_foreign_resources;
                "foreign resource"
            }
            _ => {
                let refused = self.rng.choice([SOLD_OUT_TYPE, MISSING_TYPE]);
                self.class.scene.edit(json!({"instanceType": refused}));
                "size that AWS refuses"
            }
        });
    }

    fn reconcile_set(&mut self) {
        let before: Vec<_> = self.class.boxes.keys().cloned().collect();
        let answer = self.class.reconcile();
        assert_nothing_is_due_within_the_ttl(&self.class.scene);
        // While it takes its boxes back, a set reads nothing of its spec.
        if answer.fatal().is_some() || answer.response.conditions.is_empty() {
            return;
        }
        for user in USERS {
            match Wishes::of(&self.class.scene, user) {
                Some(wishes) => {
                    let key = format!("upbox-{user}");
                    assert!(
                        !before.contains(&key) || self.class.boxes.contains_key(&key),
                        "{user} lost a box"
                    );
                    wishes.note(self.asked.entry(user).or_default(), self.class.scene.now);
                }
                None if self.class.boxes.contains_key(&format!("upbox-{user}")) => {
                    self.asked.entry(user).or_default().has_left = true;
                }
                None => {
                    let asked = self.asked.remove(user);
                    let keep_for = &self.class.scene.xr["spec"]["parameters"]["keepFor"];
                    let may_go =
                        asked.is_none_or(|it| it.may_lose_a_disk || it.generations.is_empty());
                    assert!(may_go || keep_for == "90m", "{user}'s box went too soon");
                }
            }
        }
    }

    /// Each controller may or may not get its turn, so every interleaving comes up.
    fn run_some_controllers(&mut self) {
        if self.rng.u8(..4) > 0 {
            self.reconcile_set();
        }
        for live in self.class.boxes.values_mut() {
            for _ in 0..self.rng.u8(..6) {
                live.reconcile();
                live.step(|_| self.rng.u8(..4) > 0);
            }
            assert_nothing_is_due_within_the_ttl(&live.scene);
        }
    }

    fn check_that_all_was_asked_for(&mut self) {
        let now = self.class.scene.now;
        let is_due = |time: Option<Timestamp>| time.is_some_and(|time| time <= now);
        for (user, asked) in &mut self.asked {
            let Some(live) = self.class.boxes.get_mut(&format!("upbox-{user}")) else {
                continue;
            };
            let refused = live
                .provider
                .replacements
                .difference(&self.passing_refusals)
                .next();
            assert_eq!(refused, None, "{user}");
            let ec2 = &mut live.provider.terraform.ec2;
            assert_eq!(ec2.faults, [].into(), "{user}");
            // A deletion takes a while, and an extension that comes meanwhile is too late.
            if is_due(asked.delete_at) {
                asked.expired.extend(asked.generations.keys().cloned());
            }
            asked.may_lose_address |= is_due(asked.delete_at);
            let mut addresses = ec2.all(Kind::Eip).map(|it| it.settings["publicIp"].clone());
            let address = addresses.next();
            assert_eq!(addresses.next(), None, "{user} has two addresses");
            drop(addresses);
            if asked.address.is_some() && asked.address != address {
                assert!(
                    asked.may_lose_address && asked.may_lose_a_disk,
                    "{user} lost the address"
                );
                asked.may_lose_address = false;
                self.seen.insert("released address");
            }
            asked.address = address;
            let mut calls = ec2.calls.drain(..).peekable();
            while let Some((id, call)) = calls.next() {
                let is_resize = matches!(calls.peek(), Some((_, Call::Resize(_))));
                self.seen.insert(match (&call, asked.generations.get(&id)) {
                    (Call::Launch | Call::Start, _) => "start",
                    (Call::Terminate, _) if self.terminated.contains(&(user, id.clone())) => {
                        "termination of a dying instance"
                    }
                    (Call::Terminate, None) => "termination of an unused instance",
                    (Call::Terminate, _) if !asked.may_lose_a_disk => {
                        panic!("{user}'s disk went too soon")
                    }
                    (Call::Terminate, Some(its)) if asked.counts.iter().any(|it| it != its) => {
                        "reset"
                    }
                    (Call::Terminate, _) if asked.expired.contains(&id) => "deletion",
                    (Call::Stop, _) if is_resize => "resize",
                    (Call::Stop, _) if is_due(asked.may_stop_from) => "stop",
                    (Call::Stop, _) if asked.has_left || asked.counts.len() > 1 => "retirement",
                    (Call::Resize(to), _) if asked.types.contains(to) => "resize",
                    _ => panic!("nobody asked for {call:?} of {user}"),
                });
            }
            drop(calls);
            let id = &live.scene.xr["status"]["instanceId"];
            if let Some(instance) = ec2.find(Kind::Instance, id) {
                let name = text(&instance.settings["tags"]["Name"]);
                let generation = name.rsplit_once("-r").map_or(0, |it| it.1.parse().unwrap());
                asked.generations.insert(instance.id.clone(), generation);
            }
        }
    }

    /// A minute later, so that the function may have the provider read again. There is no poll.
    fn settle(&mut self) -> Answer {
        self.class.scene.now = self.class.scene.after(1);
        self.reconcile_set();
        self.reconcile_set();
        let answer = self.class.settle();
        self.check_that_all_was_asked_for();
        answer
    }

    /// With every fault mended, the class becomes ready and each box is on or off as asked.
    fn finish(&mut self) {
        let scene = &mut self.class.scene;
        mend(&mut scene.xr["spec"]["parameters"]);
        replace_surroundings(
            scene,
            [
                Scene::set(0).cluster.remove(0),
                secret(&[("B", "last")]),
                password_secret(SEED),
            ],
        );
        for user in USERS {
            scene.edit(json!({"amiId": AMI, "networkId": "lab-network", "users": {user: {"publicKey": public_key(user), "networkId": null}}}));
        }
        scene.edit(json!({"additionalPublicKeys": [public_key("trainer")]}));
        for (user, id) in &self.terminated {
            if let Some(live) = self.class.boxes.get_mut(&format!("upbox-{user}")) {
                live.provider.terraform.ec2.set_state(id, "terminated");
            }
        }
        let mut answer = self.settle();
        if answer.said().contains("InvalidExpiry") {
            // A box was added, or the set was restored, after an expiry that no box had yet.
            let later = json!("2031-01-01T00:00:00Z");
            let users = Value::from_iter(USERS.map(|user| (user, json!({"expiresAt": later}))));
            self.class
                .scene
                .edit(json!({"expiresAt": later, "users": users}));
            answer = self.settle();
        }
        for user in USERS {
            // Only the trainer can take back a size that AWS refuses.
            let live = self.class.boxes.get(&format!("upbox-{user}"));
            let objects = live.iter().flat_map(|it| it.scene.observed.values());
            let mut objects =
                objects.filter(|it| text(&it["metadata"]["annotations"][DELETE_AT]).is_empty());
            let sent = objects.find_map(|it| it["spec"]["forProvider"]["instanceType"].as_str());
            let remedy = match sent {
                Some(SOLD_OUT_TYPE) => json!({"instanceType": "t4g.micro"}),
                Some(MISSING_TYPE) => json!({"instanceType": "m7g.large"}),
                _ => continue,
            };
            self.class.scene.edit(json!({"users": {user: remedy}}));
            answer = self.settle();
        }
        // A new box has 15 minutes before its first stop, and the schedule may turn meanwhile.
        for _ in 0..2 {
            self.class.scene.now = self.class.scene.after(15);
            answer = self.settle();
        }
        assert!(
            answer.is_ready() && answer.events().is_empty(),
            "{}",
            answer.status
        );

        for user in USERS {
            let wishes = Wishes::of(&self.class.scene, user).unwrap();
            let is_off = wishes
                .stop_from()
                .is_some_and(|time| time <= self.class.scene.now)
                || wishes.is_asleep(self.class.scene.now);
            let has_dns = !wishes.get("dns").is_null();
            let is_stable = *wishes.get("stableAddress") == true;
            let ec2 = &self.class.box_of(user).provider.terraform.ec2;
            let instances = ec2.all(Kind::Instance);
            let running: Vec<_> = instances
                .filter(|it| it.settings["instanceState"] == "running")
                .collect();
            assert_eq!(running.len(), usize::from(!is_off), "{user}");
            let status = &answer.status["boxes"][user];
            let stable = ec2
                .all(Kind::Eip)
                .next()
                .map(|it| text(&it.settings["publicIp"]));
            let Some(instance) = running.first() else {
                assert!(
                    status["ssh"].is_null() || has_dns || stable.is_some(),
                    "{user}"
                );
                continue;
            };
            let address = ec2.address_of(instance).unwrap();
            assert_eq!(status["publicIp"], address, "{user}");
            assert!(!is_stable || stable == Some(&address), "{user}");
            assert_eq!(
                ec2.resolve(text(&status["host"])),
                has_dns.then_some(&*address),
                "{user}"
            );
        }
    }
}

/// The cluster's kinds stay.
fn replace_surroundings(scene: &mut Scene, objects: impl IntoIterator<Item = Value>) {
    (scene.cluster).retain(|it| it["kind"] == "CustomResourceDefinition");
    scene.cluster.extend(objects);
}

/// Under keys that look like those of a box's or a set's own resources.
fn add_foreign_resources(desired: &mut BTreeMap<String, Value>) {
    for key in ["instance-r53", "sg-r7", "state-i-00", "upbox-logs"] {
        let record = json!({"apiVersion": "route53.aws.upbound.io/v1beta1", "kind": "Record"});
        desired.insert(key.into(), record);
    }
}

#[test]
fn nothing_is_lost_or_restarted_unasked_and_every_sequence_settles() {
    let expected = [
        "deletion",
        "released address",
        "reset",
        "resize",
        "stop",
        "retirement",
        "restore",
        "replaced set",
        "replaced box",
        "termination by hand",
        "foreign resource",
        "size that AWS refuses",
    ];
    testkit::for_each_seed(24, &expected, |seed| {
        let version = if seed % 4 == 0 {
            Version::V1
        } else {
            Version::V2
        };
        let mut scene = Scene::set_of(&USERS).with_dns(version);
        if seed % 2 == 1 {
            scene = scene.keeping_nothing();
        }
        if seed % 3 == 0 {
            scene.edit(json!({"zones": ["a", "b"]}));
        }
        scene.edit(match seed % 5 < 2 {
            true => json!({"stableAddress": true}),
            false => json!({"dns": null}),
        });
        let mut game = Game {
            class: Class::new(scene),
            rng: Rng::with_seed(seed),
            asked: BTreeMap::new(),
            terminated: BTreeSet::new(),
            passing_refusals: BTreeSet::new(),
            seen: BTreeSet::new(),
        };
        game.class.version = version;
        for step in 0..STEPS {
            // Among so many parameters, chance alone rarely gives an address up.
            if step == STEPS / 2 && seed % 5 == 0 {
                game.class.scene.edit(json!({"stableAddress": null}));
            }
            game.run_some_controllers();
            game.check_that_all_was_asked_for();
            game.act();
        }
        game.finish();
        game.seen.into_iter().map(String::from).collect()
    });
}
