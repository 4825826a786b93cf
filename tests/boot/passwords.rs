//! Logging in with the password that `access` prints.

use serde_json::json;
use testkit::boot::Person;
use testkit::crossplane::{SEED, Scene};

use crate::rig::Lab;

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn a_boxs_own_password_logs_in_and_no_other() {
    let script = "useradd student && echo student:student | chpasswd";
    let scene = Scene::set(0)
        .with_password()
        .with(json!({"spares": 2, "bootScript": script}));
    let mut lab = Lab::running("passwords", scene);
    let walk_in = Person::new("passwords", "walk-in");
    let [own, other] = ["spare-1", "spare-2"].map(|it| lab.printed(it, "password"));
    let address = lab.address("spare-1");

    // A classroom shares one address, so nobody's typos may shut the others out.
    for wrong in [
        &other,
        "",
        SEED,
        &own.to_uppercase(),
        &own[1..],
        &own.replace('-', ""),
    ] {
        assert!(!walk_in.can_log_in_with(wrong, &address, "-o NumberOfPasswordPrompts=1"));
    }
    assert!(walk_in.can_log_in_with(&own, &address, ""));
    assert!(walk_in.can_log_in_with(&other, &lab.address("spare-2"), ""));
    assert!(!walk_in.can_log_in_with("student", &address, "-o User=student"));

    let many_keys = (0..8)
        .map(|it| format!("key-{it}"))
        .inspect(|it| _ = walk_in.new_key(it));
    let many_keys = String::from_iter(many_keys.map(|it| format!(" -i .ssh/{it}")));
    assert!(walk_in.can_log_in_with(&own, &address, &many_keys));

    let search = format!(
        "sudo grep -rlF -e {own} -e {SEED} /etc /var/lib/cloud /var/lib/upbox /var/log/cloud* || true"
    );
    assert_eq!(lab.on("spare-1", &search), "");

    lab.edit(json!({"users": {"spare-1": {"resetCount": 1}}}));
    assert!(walk_in.can_log_in_with(&own, &lab.address("spare-1"), ""));
}
