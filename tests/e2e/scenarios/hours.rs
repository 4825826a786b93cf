//! A schedule, and the address and the name that outlast it.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp, Unit, ZonedDateTime};
use serde_json::{Value, json};
use testkit::programs::run;
use testkit::provider::{DOMAIN, Kind, ZONE_ID};

use super::{assert_contains, problem, say};
use crate::class::{Class, Site};
use crate::plane::api::text;
use crate::plane::kubectl_timeout;
use crate::trainer::Trainer;

/// Fourteen hours ahead of UTC, so its date is mostly another.
const ZONE: &str = "Pacific/Kiritimati";
const MINUTE: SignedDuration = SignedDuration::from_mins(1);
const USERS: [&str; 3] = ["user-01", "user-02", "user-03"];

pub fn a_class_sleeps_and_wakes_and_its_cards_stay_true(site: Site) {
    let trainer = Trainer::new(site, "hours");
    let class = &trainer.class;
    let users = json!({"user-01": {"stableAddress": true}});
    let mut file = class.manifest(3, json!({"dns": dns(class), "users": users}));
    trainer.apply(&file);
    let machines = USERS.map(|user| class.machine(user).id);
    let before = USERS.map(|user| class.address(user));

    // The next whole minute that is at least a quarter of one away.
    let soon = Timestamp::now() + SignedDuration::from_secs(45);
    let dusk = soon.in_tz(ZONE).unwrap().round(Unit::Minute).unwrap();
    let dawn = &dusk + MINUTE * 2;
    let clock = |time: &ZonedDateTime| time.strftime("%H:%M").to_string();
    let parameters = &mut file["spec"]["parameters"];
    parameters["schedule"] = json!({"timeZone": ZONE, "start": clock(&dawn), "stop": clock(&dusk)});
    parameters["users"]["user-03"]["keepOnUntil"] = dawn.datetime().to_string().into();
    trainer.apply(&file);
    let cards = trainer.access("html");
    assert_contains(&cards, &format!("ssh ubuntu@{}", host(class, "user-02")));
    assert_contains(&cards, &format!("{}–{} {ZONE}", clock(&dawn), clock(&dusk)));

    wait_for_change(class, &dusk, ["stopped", "stopped", "running"]);
    class.wait_for_phase("user-02", "Stopped");
    trainer.wait();
    assert_eq!(resolve(class, "user-01"), before[0]);
    assert_eq!(resolve(class, "user-02").unwrap(), "192.0.2.1");
    assert_eq!(trainer.access("html"), cards);
    let starts = format!("starts {} UTC+14", dawn.strftime("%a %-d %b %H:%M"));
    assert_contains(&trainer.access("table"), &starts);
    for object in ["upboxset/hours", "upbox/acme-hours-user-01"] {
        let row = run(trainer.kubectl().args(["get", object]));
        assert_contains(&row, &dawn.strftime("Start   %FT%T+14:00").to_string());
    }

    wait_for_change(class, &dawn, ["running"; 3]);
    class.wait_for_phase("user-02", "Running");
    trainer.wait();
    assert_eq!(trainer.access("html"), cards);
    assert_eq!(USERS.map(|user| class.machine(user).id), machines);
    let after = USERS.map(|user| class.address(user));
    assert!(after[0] == before[0] && after[1] != before[1] && after[2] == before[2]);
    assert_eq!(USERS.map(|user| resolve(class, user)), after);

    class.lift_protection();
    let delete = ["delete", "upboxset/hours", "--cascade=foreground"];
    run(trainer.kubectl().args(delete).arg(kubectl_timeout()));
    let aws = site.plane.provider.ec2();
    let mut elastic_ips = aws.all(Kind::Eip);
    assert!(elastic_ips.all(|it| it.settings["publicIp"].as_str() != before[0].as_deref()));
    assert_eq!(resolve(class, "user-01"), None);
}

pub fn with_no_route_53_a_class_still_stops_and_expires(site: Site) {
    let trainer = Trainer::new(site, "nameless");
    let class = &trainer.class;
    class.apply(2, json!({"dns": dns(class)}));
    class.wait_for_phase("user-01", "Running");
    let status = class.wait_for_phase("user-02", "Running");
    let message = problem(&status, "ProviderNotFound").unwrap();
    assert_contains(message, "install provider-aws-route53");
    let command = format!("ssh ubuntu@{}", class.address("user-02").unwrap());
    assert_eq!(status["boxes"]["user-02"]["ssh"], command);

    let expiry = Timestamp::now() + SignedDuration::from_secs(10);
    class.edit(json!({"users": {
        "user-01": {"schedule": {"timeZone": ZONE, "start": 8, "stop": 18, "from": "2130-01-01"}},
        "user-02": {"expiresAt": expiry.to_string()},
    }}));
    class.wait_for_phase("user-01", "Stopped");
    class.wait_for_phase("user-02", "Expired");
    assert_eq!(
        [class.address("user-01"), class.address("user-02")],
        [None, None]
    );

    site.plane.install_route_53();
    let status = class.wait_until_ready(2);
    assert_eq!(status["boxes"]["user-01"]["host"], host(class, "user-01"));
}

/// Waits until the instances are in these states, which must be within a minute of `time`.
#[track_caller]
fn wait_for_change(class: &Class, time: &ZonedDateTime, expected: [&str; 3]) {
    let (time, plane) = (time.timestamp(), class.site.plane);
    let ids = USERS.map(|user| json!(class.machine(user).id));
    let states = || -> Value {
        let aws = plane.provider.ec2();
        let instances = ids.iter().map(|id| aws.find(Kind::Instance, id).unwrap());
        instances
            .map(|it| it.settings["instanceState"].clone())
            .collect()
    };
    let before = states();
    let limit = Duration::try_from(Timestamp::now().duration_until(time + MINUTE)).unwrap();
    plane.wait_within(limit, &format!("{expected:?} at {time}"), states, |it| {
        assert!(*it == before || Timestamp::now() >= time, "{it} too early");
        *it == json!(expected)
    });
    let delay = Timestamp::now().duration_since(time).as_secs();
    say(&format!("hours: {expected:?} {delay} s after the time"));
}

fn dns(class: &Class) -> Value {
    json!({"zoneId": ZONE_ID, "domain": format!("{}.{DOMAIN}", class.name)})
}

fn host(class: &Class, user: &str) -> String {
    format!("{user}.{}", text(&dns(class)["domain"]))
}

fn resolve(class: &Class, user: &str) -> Option<String> {
    let aws = class.site.plane.provider.ec2();
    aws.resolve(&host(class, user)).map(String::from)
}
