//! Whatever else is invalid or missing, no instance runs past its schedule or its expiry.

use jiff::Timestamp;
use serde_json::Value;
use testkit::crossplane::{Day, LiveBox};
use testkit::provider::text;

use crate::ttl::assert_nothing_is_due_within_the_ttl;

const STEPS: usize = 12;

/// Why a box must be off, read from the file with none of the function's code. `layers` are a box's
/// parameters, or a set's and then a user's.
fn why_off(layers: &[&Value], now: Timestamp) -> Option<&'static str> {
    let given = |name| {
        layers
            .iter()
            .map(move |it| &it[name])
            .filter(|it| !it.is_null())
    };
    let time = |it: &Value| text(it).parse::<Timestamp>().ok();
    if given("expiresAt")
        .next_back()
        .and_then(time)
        .is_some_and(|it| it <= now)
    {
        return Some("expiry");
    }
    let (schedule, clock) = (
        given("schedule").next_back()?,
        now.strftime("%H:%M").to_string(),
    );
    let [start, stop] = ["start", "stop"].map(|it| text(&schedule[it]));
    let is_in_window = match start < stop {
        true => (start..stop).contains(&&*clock),
        false => !(stop..start).contains(&&*clock),
    };
    let is_asleep = !is_in_window
        && given("schedule").all(Value::is_object)
        && given("running").next().is_none()
        && given("keepOnUntil").all(|it| time(it).is_some_and(|it| it <= now));
    is_asleep.then_some("schedule")
}

fn check(live: &LiveBox, why: Option<&str>, holder: &Value, seen: &mut Vec<String>) {
    assert_nothing_is_due_within_the_ttl(&live.scene);
    let Some(why) = why else { return };
    let disks = live.disks();
    assert!(
        disks.values().all(|it| !it.is_running),
        "past its {why} at {}: {holder} {}",
        live.scene.now,
        live.scene.xr
    );
    let conditions = holder["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten();
    let faults = conditions.filter(|it| it["type"] == "Valid" && it["status"] == "False");
    let faults = faults.filter(|_| !disks.is_empty());
    seen.extend(
        faults.map(|it| format!("{} {why} {}", text(&holder["kind"]), text(&it["reason"]))),
    );
}

#[test]
fn no_instance_runs_past_its_schedule_or_its_expiry() {
    let expected = [
        "Upbox expiry WrongType",
        "Upbox schedule WrongType",
        "Upbox schedule MissingField",
        "UpboxSet expiry WrongType",
        "UpboxSet schedule WrongType",
        "UpboxSet schedule MissingField",
    ];
    testkit::for_each_seed(10, &expected, |seed| {
        let (mut day, mut seen) = (Day::new(seed), Vec::new());
        for _ in 0..STEPS {
            day.go_on();
            day.rest();
            let (alone, set, now) = (
                &day.alone.scene.xr,
                &day.class.scene.xr,
                day.class.scene.now,
            );
            check(
                &day.alone,
                why_off(&[&alone["spec"]["parameters"]], now),
                alone,
                &mut seen,
            );
            let shared = &set["spec"]["parameters"];
            for (key, live) in &day.class.boxes {
                let why = why_off(&[shared, &shared["users"][&key["upbox-".len()..]]], now);
                let own = why_off(&[&live.scene.xr["spec"]["parameters"]], now);
                check(live, why.or(own), set, &mut seen);
            }
        }
        seen
    });
}
