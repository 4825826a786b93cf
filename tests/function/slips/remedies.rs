//! Following a set's remedy to the letter loses no other user's disk.

use serde_json::{Value, json};
use testkit::crossplane::{Class, OTHER_AMI, Scene};
use testkit::provider::{items, text};

use super::trainer::Trainer;

const STEPS: usize = 5;
const SETS_COUNT: &str = "spec.parameters.resetCount";

/// A reading of one message: its name, and the count that it says to give a field.
struct Remedy {
    name: &'static str,
    field: String,
    count: u64,
}

fn at<'a>(file: &'a mut Value, field: &str) -> &'a mut Value {
    field.split('.').skip(2).fold(file, |it, key| &mut it[key])
}

/// Each way to obey a message that speaks of a count, by one who knows nothing of boxes.
fn remedies(field: &str, message: &str, file: &Value) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    let mut add = |name, field: &str, count| {
        let field = field.to_owned();
        remedies.push(Remedy { name, field, count });
    };
    for (index, words) in message.match_indices("set it to ") {
        let (before, after) = (&message[..index], &message[index + words.len()..]);
        let count = after.split(' ').next().unwrap().parse().unwrap();
        // A message that quotes a path is about that path.
        let field = if before.contains("resetCount") {
            SETS_COUNT
        } else {
            field
        };
        add("keep", field, count);
        add("replace", field, count + 1);
    }
    for after in message.split("raise resetCount").skip(1) {
        let field = match after.starts_with(" in the user's own entry") {
            true => format!("{}.resetCount", entry_of(field)),
            false => SETS_COUNT.into(),
        };
        let count = at(&mut file.clone(), &field).as_u64().unwrap_or_default();
        add("raise", &field, count + 1);
    }
    remedies
}

/// `spec.parameters.users.NAME`.
fn entry_of(field: &str) -> String {
    Vec::from_iter(field.split('.').take(4)).join(".")
}

#[test]
fn no_remedy_loses_another_users_disk() {
    testkit::for_each_seed(10, &["keep", "replace", "raise"], |seed| {
        let start = json!({"resetCount": seed % 2, "users": {"user-01": {"resetCount": 1}}});
        let (mut trainer, mut seen) = (Trainer::new(seed, None, start), Vec::new());
        for _ in 0..STEPS {
            let (_, file) = trainer.next_file();
            trainer.apply(file.clone());
            let status = trainer.class.settle().status;
            let before = trainer.class.disks();
            for problem in items(&status["problems"]) {
                let [field, message] = ["field", "message"].map(|it| text(&problem[it]));
                assert!(!message.contains("spec."), "{message}");
                for remedy in remedies(field, message, &file) {
                    let mut class = trainer.class.clone();
                    *at(&mut class.scene.xr["spec"]["parameters"], &remedy.field) =
                        remedy.count.into();
                    class.settle();
                    let after = class.disks();
                    for (_, lost) in before.iter().filter(|(id, _)| !after.contains_key(id)) {
                        let entry = format!("spec.parameters.users.{}", lost.user);
                        assert!(
                            entry == entry_of(field) && remedy.name != "keep",
                            "{field}: {message}: {} lost a disk",
                            lost.user
                        );
                    }
                    seen.push(remedy.name.to_owned());
                }
            }
        }
        seen
    });
}

#[test]
fn under_upstreams_xrd_no_condition_points_at_the_whole_classs_count() {
    let mut scene = Scene::set(2).with(json!({"users": {"user-01": {"resetCount": 1}}}));
    scene.input = None;
    let mut class = Class::running(scene);
    let answer = class
        .edit(json!({"users": {"user-01": {"resetCount": null}, "user-02": {"amiId": OTHER_AMI}}}));
    let own = ["user-01", "user-02"]
        .map(|it| class.box_of(it).settle().message("SpecApplied").to_owned());
    assert!(
        own[0].ends_with("undo the edit that lowered it to keep the box"),
        "{own:?}"
    );
    assert!(
        own[1].contains("raise resetCount in the user's own entry"),
        "{own:?}"
    );
    let [one, other] = own;
    assert_eq!(
        answer.message("SpecApplied"),
        format!("spec.parameters.users.user-01: {one}. spec.parameters.users.user-02: {other}")
    );
    assert!(!one.contains("spec.") && !other.contains("spec."));
}
