//! `extend`, on the file that `new` writes.

use jiff::{SignedDuration, Timestamp};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, Scene};
use testkit::for_each_seed;

use crate::support::{Edit, Folder, KEY_1, KEY_2, documents, set};

/// 11 to 15 March 2130, 08:00 to 19:00 in Berlin, with `user-01` and `spare-1`.
pub fn class_file() -> Folder {
    let folder = Folder::new()
        .with("trainer.pub", KEY_2)
        .with("user-01.pub", KEY_1);
    let new = "new spring --ami ami-0123456789abcdef0 --from 2130-03-11 --until 2130-03-15 --time-zone Europe/Berlin";
    folder
        .run(&format!(
            "{new} --passwords --key trainer.pub -o class.yaml"
        ))
        .clean();
    folder
        .run("roster user-01.pub --set class.yaml --write")
        .clean();
    folder
}

pub fn parameters(folder: &Folder) -> Value {
    documents(&folder.read("class.yaml"))[0]["spec"]["parameters"].take()
}

#[test]
fn it_counts_from_the_next_stop_or_from_now_and_moves_the_expiry_if_need_be() {
    for (now, length, kept_on, expiry) in [
        ("12 10:00", "1h", "12T20:00", "15T19:00"),
        ("12 19:05", "1h", "12T20:05", "15T19:00"),
        ("12 07:45", "1h", "12T08:45", "15T19:00"),
        ("15 18:59", "1H30m", "15T20:30", "15T20:30"),
        ("17 09:00", "2h", "17T11:00", "17T11:00"),
    ] {
        let folder = class_file();
        let comments = folder.read("class.yaml").matches('#').count();
        let output = folder
            .run(&format!("extend class.yaml {length} --now '2130-03-{now}'"))
            .clean();
        let parameters = parameters(&folder);
        let expected = [kept_on, expiry].map(|it| json!(format!("2130-03-{it}:00+01:00")));
        assert_eq!(
            [&parameters["keepOnUntil"], &parameters["expiresAt"]],
            expected.each_ref()
        );
        assert_eq!(
            output.stdout.contains("and expires then"),
            kept_on == expiry
        );
        assert_eq!(output.stdout.contains("12 19:00 ("), now == "12 07:45");
        assert_eq!(folder.read("class.yaml").matches('#').count(), comments);
    }
}

#[test]
fn a_user_who_was_extended_alone_is_not_cut_short_by_it_later() {
    let folder = class_file();
    let extend = |flags: &str| {
        folder
            .run(&format!(
                "extend class.yaml {flags} --now '2130-03-15 18:00'"
            ))
            .clean()
            .stdout
    };
    let said = extend("1h -u SPARE-1");
    assert!(
        said.starts_with(
            "spare-1 is on until Wed 2130-03-15 20:00 (Europe/Berlin), and expires then.\n"
        ),
        "{said}"
    );
    assert_eq!(
        parameters(&folder)["expiresAt"],
        "2130-03-15T19:00:00+01:00"
    );
    extend("1h");
    extend("2h");
    assert_eq!(
        parameters(&folder)["users"]["spare-1"]["expiresAt"],
        "2130-03-15T22:00:00+01:00"
    );
    folder.run("render class.yaml --region eu-west-1").clean();
}

#[test]
fn what_it_cannot_extend_is_said_and_the_file_stays() {
    let expiring = set(1).with_parameter("expiresAt", "2130-01-01T00:00:00Z");
    for (set, arguments, error) in [
        (
            set(1),
            "1h",
            "error: class.json: neither a schedule nor an expiry",
        ),
        (
            expiring.clone().with_parameter("running", false),
            "1h",
            "error: class.json: running is false",
        ),
        (
            set(1).with_parameter("expiresAt", "Friday"),
            "1h",
            "error: class.json: its schedule or one of its times is invalid",
        ),
        (
            expiring.clone(),
            "1h -u nobody",
            "error: nobody is called nobody",
        ),
        (
            expiring.clone(),
            "1h --context lab",
            "error: --cards, -n, --context and --kubeconfig are for --up",
        ),
        (expiring.clone(), "0s", "error: give a duration"),
    ] {
        let folder = Folder::new().with("class.json", set.to_string());
        folder
            .run(&format!("extend class.json {arguments}"))
            .says(2, &[error]);
        assert_eq!(folder.read("class.json"), set.to_string());
    }
    let set = expiring.with_parameter("users/user-01/expiresAt", "2129-01-01T00:00:00Z");
    let folder = Folder::new().with("class.json", set.to_string());
    folder
        .run("extend class.json 1h")
        .says(0, &["warning: user-01: not kept on"]);
}

/// The days are those on which Berlin's clocks go back.
#[test]
fn the_box_runs_until_the_time_that_it_prints_and_never_stops_sooner_than_before() {
    for_each_seed(30, &["Running", "Stopped", "Expired"], |seed| {
        let start: Timestamp = "2030-10-25T00:00:00Z".parse().unwrap();
        let schedule = json!({"timeZone": "Europe/Berlin", "start": "08:00", "stop": "23:30"});
        let mut random = fastrand::Rng::with_seed(seed);
        let after = |minutes| start + SignedDuration::from_mins(minutes);
        let (now, length) = (after(random.i64(60..4000)), random.i64(2..300));
        let scene = Scene::set(1)
            .with(json!({"schedule": schedule, "expiresAt": after(random.i64(600..4000))}));
        let mut class = Class::running(scene.starting_at(start + SignedDuration::from_mins(420)));
        let now = now.max(class.scene.now);
        class.wait(now.duration_since(class.scene.now).as_mins());
        let phase = |class: &mut Class| class.box_of("user-01").scene.xr["status"]["phase"].clone();
        let stop = class.box_of("user-01").scene.xr["status"]["nextChange"]
            .as_str()
            .map(|it| it.parse::<Timestamp>().unwrap());
        let before = phase(&mut class);
        let from = stop.filter(|_| before == "Running").unwrap_or(now);

        let folder = Folder::new().with("class.yaml", class.scene.manifest().to_string());
        let user = ["", "-u user-01"][random.usize(..2)];
        folder
            .run(&format!("extend class.yaml {length}m {user} --now {now}"))
            .clean();
        class.edit(parameters(&folder));
        assert_eq!(phase(&mut class), "Running");
        class.wait(from.duration_since(now).as_mins() + length - 1);
        assert_eq!(phase(&mut class), "Running");
        class.wait(2);
        let hour = class.scene.now.in_tz("Europe/Berlin").unwrap().time();
        let is_in_hours =
            (jiff::civil::time(8, 0, 0, 0)..jiff::civil::time(23, 30, 0, 0)).contains(&hour);
        assert!(is_in_hours || phase(&mut class) != "Running");
        vec![before.as_str().unwrap().into()]
    });
}
