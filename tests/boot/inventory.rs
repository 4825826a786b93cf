//! The ssh config and the Ansible inventory that `access` prints.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::Scene;
use testkit::programs::run;

use crate::rig::Lab;

const USER: &str = "user-02";

#[test]
#[ignore = "needs a root to boot: run scripts/boot"]
fn the_ssh_config_and_the_inventory_reach_the_boxes_whatever_their_addresses() {
    let mut scene = Scene::set_of(&["{{ 6 * 7 }} Núñez", USER]).with(json!({"owner": "workshop"}));
    scene.xr["metadata"]["name"] = json!("workshop");
    let mut lab = Lab::running("guide", scene);
    // Only the trainer's own config knows of this key.
    let move_key = "mv .ssh/id_ed25519 .ssh/work; echo 'IdentityFile ~/.ssh/work' > .ssh/config";
    run(&mut lab.trainer.shell(move_key));
    let log_in = |lab: &mut Lab| {
        let output = lab.with_cluster(
            "function-upbox access workshop --format ssh-config --standalone > ssh-config && ssh -F ssh-config user-02 uptime",
        );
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
        .shell("function-upbox access workshop --format ansible > inventory.yaml"));
    let listed = run(&mut lab
        .trainer
        .shell("ansible-inventory -i inventory.yaml --list"));
    let listed: Value = serde_json::from_str(&listed).unwrap();
    assert_eq!(listed["set_workshop"]["hosts"].as_array().unwrap().len(), 2);
    assert_eq!(
        listed["_meta"]["hostvars"]["acme-workshop-user-02"]["ansible_host"],
        *stable
    );
    // With no connection kept open, as it would outlive the test.
    let ping = "ANSIBLE_SSH_ARGS= ansible user_02 -i inventory.yaml -m ping 2>&1";
    let pinged = run(&mut lab.trainer.shell(ping));
    assert_eq!(pinged.matches("\"ping\": \"pong\"").count(), 1, "{pinged}");
    assert!(
        pinged.contains("acme-workshop-user-02 | SUCCESS") && !pinged.contains("group names"),
        "{pinged}"
    );
}
