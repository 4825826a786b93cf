//! The commands of the trainer's guide that reach a box. The end-to-end test runs the others.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::Scene;
use testkit::programs::{in_repository, run};

use crate::rig::{Lab, Person};

const USER: &str = "user-02";

/// The guide's one line that starts with `start`.
fn line(start: &str) -> String {
    let page = fs::read_to_string(in_repository("docs/trainer-guide.md")).unwrap();
    let lines = page.lines().map(|it| it.trim_start_matches("$ "));
    let lines = lines.map(|it| it.split("    # ").next().unwrap());
    let mut lines = Vec::from_iter(lines.filter(|it| it.starts_with(start)));
    lines.dedup();
    assert_eq!(lines.len(), 1, "{start}: {lines:?}");
    // There is no real kubectl here to find the plugin.
    lines[0].replace("kubectl upbox", "function-upbox")
}

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn the_guides_ssh_config_and_inventory_reach_the_boxes_whatever_their_addresses() {
    let mut scene = Scene::set_of(&["{{ 6 * 7 }} Núñez", USER]).with(json!({"owner": "workshop"}));
    scene.xr["metadata"]["name"] = json!("workshop");
    let mut lab = Lab::running("guide", scene);
    // Only the trainer's own config knows of this key.
    let move_key = "mv .ssh/id_ed25519 .ssh/work; echo 'IdentityFile ~/.ssh/work' > .ssh/config";
    run(&mut lab.trainer.shell(move_key));
    let log_in = |lab: &mut Lab| {
        let script = [
            line("kubectl upbox access workshop --format ssh-config"),
            line("ssh -F"),
        ];
        let output = lab.with_cluster(&script.join(" && "));
        assert!(
            String::from_utf8_lossy(&output.stdout).contains("load average"),
            "{output:?}"
        );
        run(&mut lab
            .trainer
            .shell("cut -d ' ' -f 1 .ssh/known_hosts | sort -u"))
    };

    let (first, known) = (lab.address(USER), log_in(&mut lab));
    lab.restart();
    assert_ne!(lab.address(USER), first);
    assert_eq!(log_in(&mut lab), known, "the host key is known already");
    lab.edit(json!({"users": {USER: {"stableAddress": true}}}));
    lab.machine(USER).stop();
    lab.boot();
    let stable = lab.address(USER);
    log_in(&mut lab);
    lab.edit(json!({"users": {USER: {"resetCount": 1}}}));
    assert_eq!(lab.address(USER), stable);
    log_in(&mut lab);

    // Without --standalone, it may be included.
    let include = "function-upbox access workshop -f ssh-config > .ssh/class; sed -i '1i Include class' .ssh/config";
    run(&mut lab.trainer.shell(&format!(
        "{include}; ssh acme-workshop-{USER} true; sed -i 1d .ssh/config"
    )));

    run(&mut lab
        .trainer
        .shell(&line("kubectl upbox access workshop --format ansible")));
    let listed = run(&mut lab
        .trainer
        .shell("ansible-inventory -i inventory.yaml --list"));
    let listed: Value = serde_json::from_str(&listed).unwrap();
    assert_eq!(listed["set_workshop"]["hosts"].as_array().unwrap().len(), 2);
    assert_eq!(
        listed["_meta"]["hostvars"]["acme-workshop-user-02"]["ansible_host"],
        *stable
    );
    let pinged = run(&mut lab
        .trainer
        .shell(&line("ansible all -i inventory.yaml -m ping")));
    assert_eq!(pinged.matches("\"ping\": \"pong\"").count(), 2, "{pinged}");
    run(&mut lab
        .trainer
        .shell(&line("ansible all -i inventory.yaml -m shell")));
    run(&mut lab
        .trainer
        .shell(&line("ansible all -i inventory.yaml -m fetch")));
    assert!(
        lab.trainer
            .home
            .join("collected/acme-workshop-user-02/tmp/work.tgz")
            .exists()
    );
    // Ansible keeps its connections open for a minute.
    run(&mut lab
        .trainer
        .shell("for it in .ansible/cp/*; do ssh -S $it -O exit any; done"));

    let attendee = Person::new("guide", "attendee");
    lab.edit(json!({"users": {USER: {"publicKey": attendee.key}}}));
    assert!(
        lab.with_cluster(&line("kubectl upbox sync"))
            .status
            .success()
    );
    assert!(attendee.can_log_in(&stable));
}
