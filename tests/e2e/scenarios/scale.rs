//! What a class costs the control plane, and how soon it follows an edit or the clock.

use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testkit::programs::{Process, in_repository};
use testkit::provider::Kind;

use super::say;
use crate::class::{Class, Site, all_ready, user};
use crate::plane::api::{condition, items};
use crate::plane::install::FUNCTION_PORT;

const CLASS: usize = 30;
const LARGEST_CLASS: usize = 1000;
const MAX_WRITES_PER_BOX_AND_HOUR: f64 = 60.0;

/// The circuit breaker's cooldown, and the polling that goes with it.
const UNTIL_SETTLED: Duration = Duration::from_mins(7);
const COUNTED: Duration = Duration::from_mins(40);
const HOUR: Duration = Duration::from_hours(1);

#[derive(Clone, Copy, Debug)]
pub enum Settled {
    RunningWithABadKey,
    Asleep,
    /// With passwords, the editor and stable addresses, under the example policy.
    Full,
}

/// Counts a settled class's writes. The schedule then stops or starts it, with no event to announce that.
pub fn writes(site: Site, settled: Settled) {
    let class = site.class("quiet");
    site.create_network("quiet");
    let parameters = match settled {
        Settled::RunningWithABadKey | Settled::Asleep => json!({}),
        Settled::Full => {
            let policy = in_repository("examples/shared-cluster/policy.yaml");
            site.plane
                .kubectl(&["apply", "--filename", policy.to_str().unwrap()]);
            json!({
                "passwordSecretRef": site.create_password_secret("passwords"),
                "webEditor": true,
                "stableAddress": true,
            })
        }
    };
    class.apply(CLASS, parameters);
    class.wait_until_ready(CLASS);
    let clock = |time: Timestamp| time.strftime("%H:%M").to_string();
    let minute = Timestamp::from_second(Timestamp::now().as_second() / 60 * 60).unwrap();
    let (past, due) = (minute - HOUR, minute + UNTIL_SETTLED * 2 + COUNTED);
    let hours =
        |start, stop| json!({"timeZone": "UTC", "start": clock(start), "stop": clock(stop)});
    let (before, after) = match settled {
        Settled::RunningWithABadKey => {
            let users = json!({"user-01": {"publicKey": "ssh-ed25519 AAAA"}});
            class.edit(json!({"schedule": hours(past, due), "users": users}));
            ("running", "stopped")
        }
        Settled::Full => {
            class.edit(json!({"schedule": hours(past, due)}));
            ("running", "stopped")
        }
        Settled::Asleep => {
            class.edit(json!({"schedule": hours(due, past)}));
            ("stopped", "running")
        }
    };
    site.wait_until_protected(&class.path(), true);
    sleep(UNTIL_SETTLED);
    assert_eq!(instances(site, before), CLASS);

    let start = site.plane.api.writes();
    sleep(COUNTED);
    let box_hours = CLASS as f64 * COUNTED.div_duration_f64(HOUR);
    let writes = (site.plane.api.writes().all - start.all) / box_hours;
    say(&format!(
        "{settled:?}: {writes:.0} writes for each box and hour"
    ));

    let delay = delay_until(site, due, after, CLASS);
    say(&format!(
        "all are {after} {delay:#} after the scheduled time"
    ));
    assert!(writes <= MAX_WRITES_PER_BOX_AND_HOUR);
}

/// Adds a user at moments on both sides of the circuit breaker's cooldown. Then the class expires.
pub fn walk_ins(site: Site) {
    let class = site.running_class("open", CLASS);
    let start = Instant::now();
    let moments = [0, 15, 40, 90, 240, 275, 295, 315, 345, 720];
    for (size, moment) in (CLASS + 1..).zip(moments) {
        sleep(Duration::from_secs(moment).saturating_sub(start.elapsed()));
        let responsive = condition(&class.status(), "Responsive")["status"].clone();
        let (at, added) = (start.elapsed(), Instant::now());
        class.add_user(&user(size));
        class.wait_until_ready(size);
        let time = added.elapsed();
        say(&format!(
            "at {at:.0?}, Responsive={responsive}: ready in {time:.1?}"
        ));
    }
    let due = Timestamp::from_second(Timestamp::now().as_second() + 420).unwrap();
    class.edit(json!({"expiresAt": due.to_string()}));
    let delay = delay_until(site, due, "stopped", CLASS + moments.len());
    say(&format!("all are stopped {delay:#} after the expiry"));
}

fn all_are(phase: &str, size: usize) -> impl Fn(&Value) -> bool {
    move |set| {
        let boxes = set["status"]["boxes"].as_object().into_iter().flatten();
        boxes.filter(|(_, it)| it["phase"] == phase).count() == size
            && all_ready(&set["status"], size)
    }
}

pub fn until_ready(site: Site, size: usize) -> Class {
    let class = site.class("large");
    site.create_network("large");
    let apply = || class.apply(size, json!({}));
    stage(&class, size, "ready", apply, all_are("Running", size));
    assert_eq!(instances(site, "running"), size);
    class
}

pub fn a_whole_life(site: Site, size: usize, function: &Process) {
    let class = until_ready(site, size);
    let stop = || class.edit(json!({"running": false}));
    stage(&class, size, "stopped", stop, all_are("Stopped", size));
    assert_eq!(instances(site, "stopped"), size);
    let start = || class.edit(json!({"running": true}));
    stage(&class, size, "started", start, all_are("Running", size));
    assert_eq!(instances(site, "running"), size);
    if size == LARGEST_CLASS {
        let walk_in = || class.add_user(&user(size + 1));
        stage(&class, size, "one more refused", walk_in, |set| {
            condition(&set["status"], "Valid")["reason"] == "TooManyUsers"
        });
    }
    class.lift_protection();
    let delete = [
        "delete",
        "upboxset/large",
        "--cascade=foreground",
        "--wait=false",
    ];
    stage(
        &class,
        size,
        "deleted",
        || _ = site.plane.kubectl(&delete),
        Value::is_null,
    );
    assert_eq!(instances(site, "running"), 0);
    say(&format!(
        "the function: {} calls, {:.1?} of CPU, {} KiB at the peak",
        site.plane.calls(FUNCTION_PORT),
        function.cpu_time(),
        function.peak_memory_kib(),
    ));
}

/// Each retired box that changes during one of the set's reconciles makes Crossplane abandon it.
pub fn a_walk_in_while_many_retire(site: Site) {
    let (size, leaving) = (400, 350);
    let class = until_ready(site, size);
    let users = Value::from_iter((1..=leaving).map(|number| (user(number), Value::Null)));
    let edits = || {
        class.edit(json!({"users": users}));
        sleep(Duration::from_secs(10));
        class.add_user(&user(size + 1));
    };
    stage(&class, size, "retired, and one more ready", edits, |set| {
        all_ready(&set["status"], size - leaving + 1) && set["status"]["retired"] == leaving
    });
    assert_eq!(instances(site, "stopped"), leaving);
}

/// Says how long it takes, and how many writes for each box, from `act` until the set is `done`.
fn stage(
    class: &Class,
    size: usize,
    name: &str,
    act: impl FnOnce(),
    done: impl Fn(&Value) -> bool,
) {
    let plane = class.site.plane;
    let (start, before) = (Instant::now(), plane.api.writes());
    act();
    let mut largest = 0;
    let look = || {
        sleep(Duration::from_secs(5));
        let set = class.set();
        largest = largest.max(set.to_string().len());
        let conditions = items(&set["status"]["conditions"]);
        json!({"done": done(&set), "ready": set["status"]["ready"], "conditions": conditions})
    };
    plane.wait_within(HOUR, name, look, |it| it["done"] == true);
    let after = plane.api.writes();
    say(&format!(
        "{name}: {:.0?}, {:.1} writes a box, {:.1} of them Crossplane's, a set of {} KB",
        start.elapsed(),
        (after.all - before.all) / size as f64,
        (after.crossplane - before.crossplane) / size as f64,
        largest / 1000,
    ));
}

/// How long after `due` the last of `count` instances is in `state`.
fn delay_until(site: Site, due: Timestamp, state: &str, count: usize) -> SignedDuration {
    let early = Timestamp::now().duration_until(due) - SignedDuration::from_secs(1);
    sleep(early.try_into().unwrap());
    assert_eq!(instances(site, state), 0, "too soon");
    let look = || json!(instances(site, state));
    site.plane.wait_for(state, look, |it| *it == count);
    SignedDuration::from_secs(Timestamp::now().duration_since(due).as_secs())
}

fn instances(site: Site, state: &str) -> usize {
    let aws = site.plane.provider.ec2();
    let all = aws.all(Kind::Instance);
    all.filter(|it| it.settings["instanceState"] == state)
        .count()
}
