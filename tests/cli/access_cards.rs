//! What `access` prints of a person and of the class's terms.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Scene};
use testkit::provider::{DOMAIN, OVER_QUOTA_TAG, TAKEN_NAME, Version, ZONE_ID};

use crate::access::access;
use crate::support::{Edit, Folder};

/// What a reader sees of each card.
fn cards(page: &str) -> Vec<String> {
    let seen = |card: &str| {
        let texts = card
            .split('<')
            .filter_map(|it| Some(it.split_once('>')?.1.trim()));
        Vec::from_iter(texts.filter(|it| !it.is_empty())).join("|")
    };
    page.split("<article").skip(1).map(seen).collect()
}

fn class(parameters: Value) -> Vec<Value> {
    Class::running(Scene::set_of(&["Üser 01", "user-02"]).with(parameters)).objects()
}

#[test]
fn a_card_has_the_dates_the_hours_the_end_the_ports_and_the_note() {
    let objects = class(json!({
        "schedule": {"timeZone": "Europe/Berlin", "start": "8:30", "stop": "19:00", "days": "Mon-Wed,Fri", "from": "2030-01-01", "until": "2030-01-04"},
        "expiresAt": "2030-01-04T18:00:00Z",
        "openPorts": [22, 80, 8080, "53/udp", "30000-32767"],
        "users": {"user-02": {"displayName": "User <2>", "schedule": {"stop": "24:00"}, "openPorts": [443], "onExpiry": "Delete"}},
    }));
    let hint = "ssh ubuntu@203.0.113.1|Run this on the computer that holds your SSH key.";
    let expected = [
        format!(
            "class|user-02|1–4 Jan 2030|User &lt;2&gt;|{hint}|Ports|https://203.0.113.1|Hours|Mon–Wed, Fri 08:30–24:00 Europe/Berlin|Ends|Fri 4 Jan 2030 19:00 CET. Your files are then deleted.|&lt;b&gt;Wi-Fi"
        ),
        format!(
            "class|1–4 Jan 2030|Üser 01|{hint}|Ports|http://203.0.113.1|http://203.0.113.1:8080|53/udp|30000–32767/tcp|Hours|Mon–Wed, Fri 08:30–19:00 Europe/Berlin|Ends|Fri 4 Jan 2030 19:00 CET|&lt;b&gt;Wi-Fi"
        ),
    ];
    // The set alone says the same as the set with its boxes.
    for objects in [&objects[..1], &objects[..]] {
        assert_eq!(
            cards(&access(objects, "html --note '<b>Wi-Fi'").clean().stdout),
            expected
        );
    }
    access(&objects, "table --note x").says(2, &["error: --note is for --format html"]);
}

#[test]
fn a_class_with_no_schedule_is_dated_by_its_set_up_and_ends_by_the_offset_given() {
    let set = class(json!({"expiresAt": "2030-01-04T18:00:00-05:00"})).remove(0);
    let set = set.with("/metadata/creationTimestamp", "2029-12-31T12:00:00Z");
    let card = cards(&access(&[set], "html").clean().stdout).remove(0);
    assert!(card.starts_with("class|set up 31 Dec 2029|"), "{card}");
    assert!(
        card.ends_with("|Ends|Fri 4 Jan 2030 18:00 UTC-05"),
        "{card}"
    );
}

#[test]
fn each_class_starts_a_sheet() {
    let set = class(json!({})).remove(0);
    let page = access(&[set.clone(), set.with("/metadata/name", "other")], "html").stdout;
    let sheets = Vec::from_iter(page.split("<section>").skip(1).map(|it| cards(it).len()));
    assert_eq!(sheets, [2, 2]);
}

#[test]
fn the_display_name_ends_the_csv_and_the_table() {
    let entry = json!({"email": "=a@example.org", "displayName": "User 2"});
    let objects = class(json!({"users": {"user-02": entry}}));
    let line = |format| {
        access(&objects, format)
            .clean()
            .stdout
            .lines()
            .nth(1)
            .unwrap()
            .to_owned()
    };
    assert!(line("csv").ends_with(r#","'=a@example.org","User 2""#));
    assert!(line("table").ends_with("   User 2"));
    assert!(!access(&objects, "html").stdout.contains("example.org"));
}

#[test]
fn a_short_alias_is_given_only_in_a_standalone_file_and_where_it_is_one_persons() {
    let users = [
        "Üser 01",
        "user.02",
        "Üser 02",
        "localhost",
        "acme-training-localhost",
        "*",
    ];
    let objects = Class::running(Scene::set_of(&users)).objects();
    // A file that is included would hide the trainer's own host of that name.
    for (flag, expected) in [("--standalone", &["user", "user-01"][..]), ("", &[])] {
        let config = access(&objects, &format!("ssh-config {flag}"))
            .clean()
            .stdout;
        let hosts = config.lines().filter_map(|it| it.strip_prefix("Host "));
        let short = Vec::from_iter(hosts.filter_map(|it| Some(it.split_once(' ')?.1)));
        assert_eq!(short, expected);
    }
}

#[test]
fn under_upstreams_xrd_a_stopped_box_reads_stopped() {
    let mut class = Class::running(Scene::set_of(&["user-01"]));
    class.edit(json!({"running": false}));
    let mut upbox = class.objects().remove(1);
    let status = upbox["status"].as_object_mut().unwrap();
    status.retain(|field, _| ["conditions", "instanceId", "publicIp"].contains(&&**field));
    let only_ready = json!([{"type": "Ready", "status": "True"}]);
    let expired = json!([{"type": "Active", "status": "False", "reason": "Expired"}]);
    for (upbox, phase) in [
        (upbox.clone(), "Stopped"),
        (
            upbox.clone().with("/status/conditions", only_ready),
            "Stopped",
        ),
        (upbox.with("/status/conditions", expired), "Expired"),
    ] {
        let table = Folder::new()
            .pipe(&upbox.to_string(), "access -")
            .clean()
            .stdout;
        assert!(table.contains(&format!("user-01   {phase} ")), "{table}");
    }
}

#[test]
fn a_card_has_no_address_that_only_stands_in_for_the_lasting_one() {
    let over_quota = json!({"tags": {OVER_QUOTA_TAG: "true"}});
    let taken_name = json!({"stableAddress": false, "dns": {"name": TAKEN_NAME, "zoneId": ZONE_ID, "domain": DOMAIN}});
    let scene = Scene::set_of(&["user-01", "user-02", "user-03"]).with_dns(Version::V2);
    let parameters = json!({"dns": null, "stableAddress": true, "users": {"user-02": over_quota, "user-03": taken_name}});
    let mut class = Class::new(scene.with(parameters));
    class.settle();
    let objects = class.objects();
    // The set alone, and the boxes alone.
    for objects in [&objects[..1], &objects[1..4]] {
        let warning = "warning: no address is printed for user-02, user-03: ";
        for format in ["html", "csv"] {
            let output = access(objects, format).says(0, &[warning]).stdout;
            assert_eq!(output.matches("ssh ubuntu@2").count(), 1, "{output}");
        }
        let cards = access(objects, "html").stdout;
        assert_eq!(
            cards
                .matches("does not have its lasting address yet")
                .count(),
            2
        );
        assert_eq!(
            access(objects, "table")
                .stdout
                .matches("ssh ubuntu@2")
                .count(),
            3
        );
    }
}
