//! `access`, `plan`, `sync` and the set agree with the box on its phase and its address.
#![cfg(unix)]

use std::collections::BTreeSet;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Day, LiveBox};
use testkit::local_ssh;
use testkit::provider::{Kind, items, text};

use crate::access::access;
use crate::plan::{self, PLAN};
use crate::support::Folder;
use crate::sync;

const STEPS: usize = 8;

/// A box's name, its phase and its address.
type Reading = [String; 3];

fn condition<'a>(live: &'a LiveBox, name: &str) -> &'a Value {
    let mut conditions = items(&live.scene.xr["status"]["conditions"]).iter();
    conditions
        .find(|it| it["type"] == name)
        .unwrap_or(&Value::Null)
}

/// What the box said in its last answer, which a Fatal keeps out of its status.
fn own_word(live: &LiveBox) -> Reading {
    let phase = text(&condition(live, "Active")["reason"]).replace("ExpiringSoon", "Running");
    let is_current = condition(live, "Synced")["status"] == "True" || phase == "Running";
    let address = Some(text(&live.scene.xr["status"]["publicIp"])).filter(|_| is_current);
    let name = text(&live.scene.xr["metadata"]["name"]);
    [name.into(), phase, address.unwrap_or_default().into()]
}

fn by_access(objects: &[Value]) -> BTreeSet<Reading> {
    let output = access(objects, "table");
    let cells = output
        .stdout
        .lines()
        .skip(1)
        .take_while(|it| !it.is_empty())
        .count();
    let sheet = access(objects, "csv").stdout;
    let mut sheet = csv::Reader::from_reader(sheet.as_bytes());
    let rows = Vec::from_iter(sheet.records().map(Result::unwrap));
    assert_eq!(cells, rows.len(), "{output:?}");
    rows.iter()
        .map(|row| [3, 4, 5].map(|it| row[it].into()))
        .collect()
}

/// The same as the cards have it: they leave out an address that is about to be replaced.
fn as_handed_out(live: &LiveBox) -> Reading {
    let [name, phase, address] = own_word(live);
    let is_pending = live.scene.xr["status"]["addressPending"] == true;
    [
        name,
        phase,
        if is_pending { String::new() } else { address },
    ]
}

/// With the controllers at any point of their work.
fn check_the_readers(day: &mut Day, seen: &mut Vec<String>) {
    day.boxes().for_each(|it| _ = it.reconcile());
    let status = day.class.reconcile().status;
    let objects = day.class.objects();
    let (all, of_the_set) = (by_access(&objects), by_access(&objects[..1]));
    // An invalid set with no boxes writes no status.
    let by_set = (status["boxes"].as_object().into_iter().flatten())
        .map(|(_, it)| ["name", "phase", "publicIp"].map(|field| text(&it[field]).into()));
    let by_set = BTreeSet::<Reading>::from_iter(by_set);
    let has_spoken = |it: &&LiveBox| condition(it, "Active").is_object();
    for live in day.class.boxes.values().filter(has_spoken) {
        let (word, handed_out) = (own_word(live), as_handed_out(live));
        assert!(by_set.contains(&word), "{word:?} {by_set:?}");
        assert!(all.contains(&handed_out), "{word:?} {all:?}");
        assert!(of_the_set.contains(&handed_out), "{word:?} {of_the_set:?}");
        seen.push(word[1].clone());
    }
    assert_eq!(
        by_access(std::slice::from_ref(&day.alone.scene.xr)),
        [as_handed_out(&day.alone)].into()
    );

    let folder = Folder::new();
    sync::run(&mut day.class, &folder, "sync class");
    for (id, address) in local_ssh::logins(folder.path()) {
        let is_it = |it: &LiveBox| {
            own_word(it)[1..] == ["Running", &address] && it.scene.xr["status"]["instanceId"] == id
        };
        assert!(day.class.boxes.values().any(is_it), "{id} at {address}");
        seen.push("login".into());
    }
}

/// The boxes can no longer write their status, and then some of them stop or get another address.
fn after_a_fatal(day: &Day) -> Day {
    let mut day = day.clone();
    for live in day.boxes() {
        let groups = live
            .scene
            .observed
            .values_mut()
            .filter(|it| it["kind"] == "SecurityGroup");
        groups.for_each(|it| it["spec"]["forProvider"]["description"] = json!(7));
    }
    day.power_off_by_hand();
    day.boxes()
        .for_each(|it| it.provide(|key| !key.starts_with("sg")));
    day
}

/// The address of each instance that runs in EC2, after its box's name.
fn running(class: &Class) -> BTreeSet<[String; 2]> {
    let of = |live: &LiveBox| {
        let (ec2, name) = (
            &live.provider.terraform.ec2,
            text(&live.scene.xr["metadata"]["name"]),
        );
        let running = ec2
            .all(Kind::Instance)
            .filter(|it| it.settings["instanceState"] == "running");
        Vec::from_iter(running.map(|it| [name.into(), ec2.address_of(it).unwrap()]))
    };
    class.boxes.values().flat_map(of).collect()
}

/// The Elastic IP that EC2 holds for a box, unless it is given up.
fn stable_address(live: &LiveBox) -> Option<&str> {
    let mut addresses = live.provider.terraform.ec2.all(Kind::Eip);
    let in_use = addresses
        .next()
        .filter(|_| live.scene.xr["status"]["releaseAt"].is_null());
    in_use?.settings["publicIp"].as_str()
}

/// At rest the box's word is EC2's, and `plan` says which boxes an edit stops or starts, and which
/// addresses it gives up.
fn check_at_rest(class: &mut Class, edit: Value, seen: &mut Vec<String>) {
    let (before, words) = (
        running(class),
        Vec::from_iter(class.boxes.values().map(own_word)),
    );
    let said = words.iter().filter(|it| it[1] == "Running");
    assert_eq!(
        BTreeSet::from_iter(said.map(|it| [it[0].clone(), it[2].clone()])),
        before
    );

    let arguments = format!("{PLAN} --format json --now {}", class.scene.now);
    let file = plan::file(class, edit.clone());
    let output = plan::folder(class, file).run(&arguments);
    let Ok(plan) = serde_json::from_str::<Value>(&output.stdout) else {
        return assert!(output.stderr.contains("would wait"), "{output:?}");
    };
    let mut later = class.clone();
    let is_refused = later.edit(edit).said().contains("CloudError");
    let after = running(&later);
    let attendees = items(&plan["plans"][0]["attendees"]);
    for (key, live) in &class.boxes {
        let is_it = |it: &&Value| it["box"] == live.scene.xr["metadata"]["name"];
        let effects = attendees
            .iter()
            .filter(is_it)
            .flat_map(|it| items(&it["effects"]));
        let named = effects.filter_map(|it| it["address"].as_str()).next();
        let given_up = stable_address(live)
            .filter(|_| later.boxes.get(key).and_then(stable_address).is_none());
        assert_eq!(named, given_up, "{key}: {plan}");
        seen.extend(named.map(|_| "address".into()));
    }
    // No plan can tell whether AWS will start a box.
    for [name, ..] in words.iter().filter(|_| !is_refused) {
        let effects = attendees
            .iter()
            .filter(|it| it["box"] == **name)
            .flat_map(|it| items(&it["effects"]));
        let mut effects = effects.map(|it| text(&it["effect"]));
        let done = match [&before, &after].map(|it| it.iter().any(|it| it[0] == *name)) {
            [true, false] => Some("stopped"),
            [false, true] => Some("started"),
            _ => None,
        };
        assert_eq!(
            effects.find(|it| ["stopped", "started"].contains(it)),
            done,
            "{name}: {plan} {words:?}"
        );
        seen.extend(done.map(String::from));
    }
}

#[test]
fn every_reader_agrees_with_the_box() {
    let expected = [
        "Creating", "Running", "Stopping", "Stopped", "Expired", "Retired", "login", "address",
        "stopped", "started",
    ];
    testkit::for_each_seed(6, &expected, |seed| {
        let (mut day, mut seen) = (Day::new(seed), Vec::new());
        for _ in 0..STEPS {
            day.go_on();
            check_the_readers(&mut day, &mut seen);
            day.rest();
            check_the_readers(&mut after_a_fatal(&day), &mut seen);
            let running = day.rng.choice([Some(true), Some(false), None]);
            let mut edit = json!({"running": running});
            if day.rng.bool() {
                edit["stableAddress"] = json!(false);
            }
            check_at_rest(&mut day.class, edit, &mut seen);
        }
        seen
    });
}
