//! Passwords, spares and `sync`. `tests/boot` logs in; here a stand-in plays `ssh`.

use serde_json::json;
use testkit::local_ssh;
use testkit::provider::Kind;

use super::{assert_contains, problem};
use crate::class::{SEED, Site, public_key};
use crate::plane::api::text;
use crate::trainer::Trainer;

pub fn a_class_with_no_keys_gets_one_and_loses_it_again(site: Site) {
    let trainer = Trainer::new(site, "keyless");
    let (class, secret) = (&trainer.class, site.create_password_secret("keyless"));
    let parameters = json!({"passwordSecretRef": secret, "webTerminal": true, "spares": 1, "users": {"user-01": {}}});
    let keyless = class.manifest(0, parameters.clone());
    trainer.apply(&keyless);
    let (machine, address) = (class.machine("user-01"), class.address("spare-1").unwrap());
    assert_eq!(
        class.status()["boxes"]["spare-1"]["url"],
        format!("https://{address}")
    );
    assert!(class.managed(Kind::KeyPair).is_empty());

    let with_key = class.manifest(1, parameters);
    for (file, keys) in [
        (&with_key, public_key("user-01") + "\n"),
        (&keyless, String::new()),
    ] {
        // With no wait between the two, as a trainer types them.
        trainer.apply_without_waiting(file);
        if class.set()["spec"]["parameters"]["users"]["user-01"].is_null() {
            let status = class.wait_for("it is said", |it| problem(it, "MissingField").is_some());
            assert_contains(problem(&status, "MissingField").unwrap(), "apply it again");
            trainer.apply_without_waiting(file);
        }
        assert_eq!(trainer.sync(), "Synced 2 of 2 boxes.\n");
        assert_eq!(
            local_ssh::read(&trainer.folder(), &machine.id, ".ssh/authorized_keys"),
            keys
        );
        trainer.plan(file, 0, "2 unchanged. No disk is lost.");
    }
    class.wait_for("nothing is held", |it| {
        problem(it, "ResetRequired").is_none()
    });
    assert_eq!(class.machine("user-01"), machine);

    assert_contains(text(&machine.settings["userData"]), "$6$");
    let events = site.plane.api.get("/api/v1/events");
    let stored = json!([class.set(), class.boxes(), class.all_managed(), events]).to_string();
    assert!(!stored.contains(SEED));
}
