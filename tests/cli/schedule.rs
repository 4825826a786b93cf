//! What the commands make of a schedule, a stable address and a name. Scenes begin on Tuesday,
//! 1 January 2030, at 10:00 in Berlin.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Scene};
use testkit::provider::{DOMAIN, Version, ZONE_ID};

use crate::access::access;
use crate::plan::{PLAN, file, folder};
use crate::support::{Edit, Folder, Output, set, upbox};

fn hours() -> Value {
    json!({"timeZone": "Europe/Berlin", "start": "08:30", "stop": "19:00"})
}

fn scene() -> Scene {
    Scene::set_of(&["José Núñez", "user-02"]).with(json!({"schedule": hours(), "keepFor": "72h"}))
}

fn plan_at(class: &mut Class, edit: Value, time: &str) -> Output {
    folder(class, file(class, edit)).run(&format!("{PLAN} --now '{time}'"))
}

fn render(xr: Value, flags: &str) -> Output {
    let folder = Folder::new().with_objects("in.json", &[xr]);
    folder.run(&format!("render in.json --region eu-west-1 {flags}"))
}

#[test]
fn access_shows_the_name_and_the_next_change_by_the_clocks_of_the_class() {
    let overrides = json!({"users": {"user-02": {"keepOnUntil": "2030-01-01 23:00"}}});
    let objects = Class::running(scene().with_dns(Version::V2).with(overrides)).objects();
    let table = "\
USER         PHASE     SSH                                     PROBLEM   NEXT CHANGE
José Núñez   Running   ssh ubuntu@jose-nunez.lab.example.org   -         stops Tue 1 Jan 19:00 UTC+01
user-02      Running   ssh ubuntu@user-02.lab.example.org      -         stops Tue 1 Jan 23:00 UTC+01
";
    // The set alone, and the boxes alone.
    for objects in [&objects[..1], &objects[1..3]] {
        assert_eq!(access(objects, "table").clean().stdout, table);
        let csv = access(objects, "csv").clean().stdout;
        let end = r#","user-02.lab.example.org","Stop","2030-01-01T23:00:00+01:00","","","","""#;
        assert!(csv.trim_end().ends_with(end), "{csv}");
        let config = access(objects, "ssh-config").clean().stdout;
        assert!(config.contains("  HostName jose-nunez.lab.example.org\n"));
    }
}

#[test]
fn the_cards_and_the_ssh_config_are_the_same_by_night_and_the_cards_after_a_reset() {
    for scene in [
        scene().with_dns(Version::V2),
        scene().with(json!({"stableAddress": true})),
    ] {
        let mut class = Class::running(scene);
        let print = |class: &mut Class| {
            ["html", "ssh-config"].map(|format| access(&class.objects(), format).clean().stdout)
        };
        let first = print(&mut class);
        assert_eq!(first[0].matches("ssh ubuntu@").count(), 2);
        for phase in ["Stopped", "Running"] {
            let answer = class.wait(12 * 60);
            assert_eq!(answer.status["boxes"]["user-02"]["phase"], phase);
            assert_eq!(print(&mut class), first);
        }
        // The ssh config names the instance, whose host key is new.
        class.edit(json!({"resetCount": 1}));
        let [cards, config] = print(&mut class);
        assert!(cards == first[0] && config != first[1]);
    }
}

#[test]
fn an_expired_box_gets_no_command_on_its_card_although_it_has_a_name() {
    let expiry = json!({"users": {"user-02": {"expiresAt": "2030-01-01T10:00:00Z"}}});
    let mut class = Class::running(scene().with_dns(Version::V2).with(expiry));
    class.wait(60);
    let cards = access(&class.objects(), "html").clean().stdout;
    assert!(cards.contains("ubuntu@jose-nunez.") && !cards.contains("ubuntu@user-02."));
}

#[test]
fn a_host_or_a_time_that_is_not_one_is_left_out() {
    let status = json!({
        "phase": "Running", "publicIp": "203.0.113.1", "host": "a\n  ProxyCommand b",
        "nextAction": "Stop", "nextChange": "=1+1",
    });
    let objects = [upbox().with("/status", status)];
    for format in ["table", "csv", "ssh-config", "html"] {
        let printed = access(&objects, format).clean().stdout;
        assert!(
            printed.contains("203.0.113.1")
                && !printed.contains("Proxy")
                && !printed.contains("1+1"),
            "{printed}"
        );
    }
}

#[test]
fn plan_says_what_happens_at_a_time_with_or_without_an_offset() {
    let mut class = Class::running(scene().with(json!({"stableAddress": true})));
    let night = "\
José Núñez   stopped
user-02      stopped
note: the schedule next starts the box at 2030-01-02T08:30:00+01:00
Plan: 2 stopped, 0 unchanged. No disk is lost.
";
    for time in ["2030-01-01 19:00", "2030-01-01T18:00:00Z", "2030-1-1 7pm"] {
        assert_eq!(plan_at(&mut class, json!({}), time).clean().stdout, night);
    }
    assert_eq!(
        plan_at(&mut class, json!({}), "2030-01-01 18:59")
            .clean()
            .stdout,
        "note: the schedule next stops the box at 2030-01-01T19:00:00+01:00\nPlan: 2 unchanged. No disk is lost.\n"
    );
}

#[test]
fn plan_notes_a_schedule_that_does_nothing_or_spoils_the_cards() {
    let mut class = Class::running(scene());
    let edit = json!({"users": {"user-02": {"running": true, "stableAddress": true}}});
    let printed = plan_at(&mut class, edit, "2030-01-01 12:00").clean().stdout;
    for note in [
        "note: user-02: running is set, so the schedule does nothing\n",
        "note: José Núñez: each start gives a new address, as there is no stableAddress or dns\n",
    ] {
        assert!(printed.contains(note), "{printed}");
    }
    let yesterday = json!({"schedule": {"until": "2030-01-01"}});
    let printed = plan_at(&mut class, yesterday, "2030-01-02 12:00")
        .clean()
        .stdout;
    assert!(printed.contains("note: the schedule has no further start or stop\n"));
}

#[test]
fn plan_names_each_address_that_would_be_retired_or_released_and_exits_3() {
    for (keep_for, effect, when) in [
        (
            json!(null),
            "address retired",
            " until 2030-01-04T11:00:00Z",
        ),
        (json!("0s"), "address released", ""),
    ] {
        let mut class =
            Class::running(scene().with(json!({"stableAddress": true, "keepFor": keep_for})));
        let address = class.settle().status["boxes"]["user-02"]["publicIp"].take();
        let edit = json!({"users": {"user-02": {"stableAddress": false}}});
        let printed = plan_at(&mut class, edit, "2030-01-01 12:00")
            .says(3, &[])
            .stdout;
        let line = format!("user-02   {effect}{when} ({})", address.as_str().unwrap());
        assert!(printed.starts_with(&line), "{printed}");
        assert!(printed.contains(&format!("1 {effect}")), "{printed}");
    }
}

#[test]
fn plan_names_each_name_that_would_be_dropped() {
    let mut class = Class::running(scene().with_dns(Version::V2));
    let edit = json!({"users": {"user-02": {"dns": {"name": "trainer"}}}});
    let printed = plan_at(&mut class, edit, "2030-01-01 12:00").clean().stdout;
    let line = "user-02   name dropped (user-02.lab.example.org); changed: dns\n";
    assert!(printed.starts_with(line), "{printed}");
}

#[test]
fn plan_says_nothing_of_another_steps_address_or_of_running_for_a_user_who_is_back() {
    let mut class = Class::running(scene());
    let whole = file(&class, json!({}));
    class.box_of("José Núñez").later_step = |desired| {
        let theirs = json!({"apiVersion": "ec2.aws.upbound.io/v1beta1", "kind": "EIP", "spec": {"forProvider": {"tags": {}}}});
        desired.insert("elastic-ip".into(), theirs);
    };
    class.edit(json!({"users": {"user-02": null}}));
    let output = folder(&mut class, whole).run(&format!("{PLAN} --now '2030-01-01 12:00'"));
    let printed = output.clean().stdout;
    assert!(
        printed.contains("1 restored") && !printed.contains("running is set"),
        "{printed}"
    );
}

#[test]
fn render_shows_the_next_change_as_of_a_time() {
    let xr = upbox().with_parameter("schedule", hours());
    for (time, action, change) in [
        ("2030-03-30 12:00", "Stop", "2030-03-30T19:00:00+01:00"),
        ("2030-03-30 19:00", "Start", "2030-03-31T08:30:00+02:00"),
    ] {
        let status = &render(xr.clone(), &format!("--now '{time}'"))
            .clean()
            .documents()[0]["status"];
        assert_eq!(
            [&status["nextAction"], &status["nextChange"]],
            [action, change]
        );
    }
}

#[test]
fn render_shows_a_new_class_after_its_expiry_as_expired() {
    let xr = set(1).with_parameter("expiresAt", "2130-01-01T00:00:00Z");
    let output = render(xr, "--now 2130-01-02T00:00:00Z").clean();
    assert!(output.of_kind("Instance").is_empty() && output.of_kind("Upbox").len() == 1);
}

#[test]
fn a_time_that_could_be_anywhere_is_refused() {
    let error =
        "error: in.json: Upbox solo has no valid schedule.timeZone, so --now needs an offset";
    render(upbox(), "--now '2030-03-11 08:30'").says(2, &[error]);
    let output = render(upbox(), "--now tomorrow");
    assert!(output.status == 2 && output.stderr.contains("give a date and a time"));
}

#[test]
fn render_shows_the_address_and_the_record_and_names_a_misspelt_part() {
    let xr = set(1)
        .with_parameter("stableAddress", true)
        .with_parameter("dns", json!({"zoneId": ZONE_ID, "domain": DOMAIN}))
        .with_parameter("schedule", hours().with("/day", "Mon"));
    let warning = "warning: in.json: UpboxSet class: spec.parameters.schedule.day: unknown field; did you mean days?";
    let output = render(xr, "").says(0, &[warning]);
    assert_eq!(output.of_kind("EIP").len(), 1);
    assert_eq!(
        output.of_kind("Record")[0]["spec"]["forProvider"]["name"],
        "user-01.lab.example.org"
    );
}
