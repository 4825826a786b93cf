//! `plan` names exactly the disks that the function then drops or retires.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::crossplane::{Class, patch};
use testkit::programs::function_binary;
use testkit::provider::{items, text};

use super::trainer::Trainer;

const STEPS: i64 = 6;
/// No sum of these is a `keepFor`, so no disk's time comes while `plan` reads the real clock.
const MINUTES_BETWEEN_EDITS: i64 = 50;

/// Each is an effect, a box's name and an instance's id.
type Harm = BTreeSet<[String; 3]>;

/// Runs the real command. Returns the disks that it names, and notes each effect and cause in `seen`.
fn plan(class: &mut Class, parameters: &Value, seen: &mut Vec<String>) -> Option<Harm> {
    let (mut file, folder) = (class.scene.manifest(), TempDir::new().unwrap());
    file["spec"]["parameters"] = parameters.clone();
    for (name, content) in [
        ("class.json", file),
        ("live.json", json!(class.objects())),
        ("vpc.json", json!(class.scene.cluster)),
    ] {
        fs::write(folder.path().join(name), content.to_string()).unwrap();
    }
    let output = Command::new(function_binary())
        .args("plan class.json -o live.json -e vpc.json --format json".split(' '))
        .current_dir(folder.path())
        .output()
        .unwrap();
    // A newcomer to a class that has expired has no box to reset until that is mended.
    if output.status.code() == Some(2)
        && String::from_utf8_lossy(&output.stderr).contains("would wait")
    {
        return None;
    }
    let plan: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let mut harm = Harm::new();
    for attendee in items(&plan["plans"][0]["attendees"]) {
        for it in items(&attendee["effects"]) {
            let effect = text(&it["effect"]);
            if ["diskLost", "retired"].contains(&effect) {
                harm.insert(
                    [effect, text(&attendee["box"]), text(&it["instanceId"])].map(Into::into),
                );
                seen.push(format!("{effect} {}", text(&it["cause"])));
            }
        }
    }
    assert_eq!(output.status.code() == Some(3), !harm.is_empty());
    Some(harm)
}

/// Applies the file, and looks at EC2.
fn harm_done(trainer: &mut Trainer, file: Value) -> Harm {
    let before = trainer.class.disks();
    trainer.apply(file);
    trainer.class.settle();
    let after = trainer.class.disks();
    let harmed = before.into_iter().filter_map(|(id, disk)| {
        let effect = match after.get(&id) {
            None => "diskLost",
            Some(it) if it.delete_at.is_some() && disk.delete_at.is_none() => "retired",
            Some(it) if it.has_own_time && !disk.has_own_time => "retired",
            Some(_) => return None,
        };
        Some([effect.into(), id.box_name, id.instance_id])
    });
    harmed.collect()
}

#[test]
fn plan_names_exactly_the_disks_that_are_then_lost_or_retired() {
    let expected = [
        "diskLost notListed",
        "diskLost reset",
        "diskLost expired",
        "diskLost timeIsUp",
        "retired notListed",
        "retired reset",
        "retired expired",
    ];
    testkit::for_each_seed(14, &expected, |seed| {
        let past = SignedDuration::from_mins(3 * MINUTES_BETWEEN_EDITS);
        let start = Timestamp::now() - past;
        let guard = |is_on: bool| json!(if is_on { "2h" } else { "0s" });
        let mut trainer = Trainer::new(seed, Some(start), json!({"keepFor": guard(seed % 2 == 0)}));
        for _ in 0..3 {
            let (_, file) = trainer.next_file();
            harm_done(&mut trainer, file);
            trainer.class.scene.now = trainer.class.scene.after(MINUTES_BETWEEN_EDITS);
        }

        let mut seen = Vec::new();
        for _ in 0..STEPS {
            let (_, mut file) = trainer.next_file();
            if trainer.rng.u8(..4) == 0 {
                patch(
                    &mut file,
                    json!({"keepFor": trainer.rng.choice([guard(true), guard(false), Value::Null])}),
                );
            }
            let named = plan(&mut trainer.class, &file, &mut seen);
            let done = harm_done(&mut trainer, file);
            if let Some(named) = named {
                assert_eq!(named, done);
            }
        }
        seen
    });
}
