//! Valid edits that nobody meant: what `plan` says of each, what it does, and how it is taken back.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use testkit::crossplane::DELETE_AT;
use testkit::programs::run;
use testkit::provider::{Kind, Managed};

use super::{assert_contains, problem};
use crate::class::{Site, public_key};
use crate::plane::api::{is_true, items, text};
use crate::trainer::Trainer;

const SAFE: &str = "No disk is lost.";

/// A class of two with nothing set, its file, and each user's instance.
fn start<'a>(site: Site<'a>, name: &'a str) -> (Trainer<'a>, Value, BTreeMap<String, String>) {
    let trainer = Trainer::new(site, name);
    let file = trainer.class.manifest(2, json!({}));
    trainer.plan(&file, 0, &format!("2 new, 0 unchanged. {SAFE}"));
    trainer.apply(&file);
    let instances = trainer.running();
    assert_eq!(instances.len(), 2);
    (trainer, file, instances)
}

fn edited(file: &Value, parameters: Value) -> Value {
    let mut file = file.clone();
    json_patch::merge(&mut file["spec"]["parameters"], &parameters);
    file
}

fn assert_retired<'a>(trainer: &Trainer, instances: impl IntoIterator<Item = &'a String>) {
    assert!(is_true(&trainer.class.status(), "Retired"));
    for id in instances {
        trainer.wait_for_instance(id, json!("stopped"));
    }
}

pub fn a_reset_count_at_the_level_of_the_set(site: Site) {
    let (trainer, file, before) = start(site, "indented");
    let slip = edited(&file, json!({"resetCount": 1}));
    trainer.plan(&slip, 3, "2 retired, 2 new, 0 unchanged.");
    trainer.apply(&slip);
    let after = trainer.running();
    assert!(before.iter().all(|(user, id)| after[user] != *id));
    assert_retired(&trainer, before.values());

    trainer.plan(&file, 3, "2 retired, 2 restored, 0 unchanged.");
    trainer.apply(&file);
    assert_eq!(trainer.running(), before);
    assert_retired(&trainer, after.values());
}

pub fn a_respelt_name_and_a_stale_copy(site: Site) {
    let (trainer, file, before) = start(site, "respelt");
    let entry = &file["spec"]["parameters"]["users"]["user-02"];
    let respelt = edited(&file, json!({"users": {"user-02": null, "usr-02": entry}}));
    trainer.plan(&respelt, 0, &format!("1 renamed, 1 unchanged. {SAFE}"));
    trainer.apply(&respelt);
    assert_eq!(trainer.running()["usr-02"], before["user-02"]);
    trainer.apply(&file);
    assert_eq!(trainer.running(), before);

    let stale = edited(&file, json!({"users": {"user-02": null}}));
    trainer.plan(&stale, 3, "1 retired, 1 unchanged.");
    trainer.apply(&stale);
    assert_retired(&trainer, [&before["user-02"]]);
    trainer.apply(&file);
    assert_eq!(trainer.running(), before);
    assert!(!is_true(&trainer.class.status(), "Retired"));
}

pub fn last_months_file(site: Site) {
    let (mut trainer, file, before) = start(site, "last-month");
    // A client-side apply knows the earlier file only from a client-side apply.
    trainer.is_server_side = false;
    trainer.apply(&file);
    let others =
        json!({"user-01": null, "user-02": null, "user-03": {"publicKey": public_key("user-03")}});
    let slip = edited(&file, json!({"users": others}));
    trainer.plan(&slip, 3, "2 retired, 1 new, 0 unchanged.");
    trainer.apply(&slip);
    assert_retired(&trainer, before.values());
    let events = site.plane.api.get("/api/v1/events?fieldSelector=reason=DeletionScheduled,type=Warning,involvedObject.name=last-month");
    let [warning] = items(&events["items"]) else {
        panic!("not one Warning: {events}");
    };
    assert_contains(
        text(&warning["message"]),
        "user-01, user-02 (no longer listed)",
    );

    trainer.plan(&file, 3, "1 retired, 2 restored, 0 unchanged.");
    trainer.apply(&file);
    assert_eq!(trainer.running(), before);
}

pub fn a_past_expiry_with_delete(site: Site) {
    let (trainer, file, before) = start(site, "past");
    let expiry = json!({"expiresAt": format!("{:.0}", Timestamp::now()), "onExpiry": "Delete"});
    let slip = edited(&file, expiry);
    trainer.plan(&slip, 3, "2 retired, 0 unchanged.");
    trainer.apply(&slip);
    assert_eq!(trainer.running(), [].into());
    assert_retired(&trainer, before.values());

    trainer.plan(&file, 0, &format!("2 restored, 0 unchanged. {SAFE}"));
    trainer.apply(&file);
    assert_eq!(trainer.running(), before);
}

pub fn a_retired_disk_goes_at_its_time(site: Site) {
    let (trainer, file, before) = start(site, "due");
    trainer.apply(&edited(
        &file,
        json!({"users": {"user-01": {"resetCount": 1}, "user-02": null}}),
    ));
    assert_retired(&trainer, before.values());

    let instances = trainer.class.resources_of("user-01");
    let now = format!("{DELETE_AT}={:.0}", Timestamp::now());
    for (object, kind) in [
        (&instances["instance"], "instance"),
        (&trainer.class.upbox("user-02"), "upbox"),
    ] {
        let group = text(&object["apiVersion"]).split('/').next().unwrap();
        let name = format!("{kind}.{group}/{}", text(&object["metadata"]["name"]));
        run(trainer
            .kubectl()
            .args(["annotate", "--overwrite", &name, &now]));
    }
    for id in before.values() {
        trainer.wait_for_instance(id, Value::Null);
    }
    trainer.class.wait_for("nothing is retired", |it| {
        !is_true(it, "Retired") && is_true(it, "Ready")
    });
    assert_eq!(Vec::from_iter(trainer.running().into_keys()), ["user-01"]);
}

/// Until the circuit breaker opens, each change starts a reconcile. So the next comes while Crossplane holds an older time.
pub fn no_reconcile_puts_back_a_deletion_time_that_was_moved(site: Site) {
    let users = json!({"user-01": {"stableAddress": true}});
    let class = site.class("moved").running(2, json!({"users": users}));
    let old = Managed::new(class.resources_of("user-01")["instance"].take()).unwrap();
    let address = Managed::new(class.managed(Kind::Eip).remove(0)).unwrap();
    let upbox = (class.path()).replace("upboxsets/moved", "upboxes/acme-moved-user-02");
    let slip = json!({"user-01": {"resetCount": 1, "stableAddress": null}, "user-02": null});
    class.edit(json!({"users": slip}));

    let (api, paths) = (&site.plane.api, [old.path(), address.path(), upbox]);
    let time_on = |path| api.get(path)["metadata"]["annotations"][DELETE_AT].take();
    for path in &paths {
        (site.plane).wait_for("it is retired", || time_on(path), Value::is_string);
    }
    let mut last = String::new();
    // Twenty seconds, as other scenarios may keep Crossplane's workers for half of that.
    for year in 2100..2200 {
        last = format!("{year}-01-01T00:00:00Z");
        let later = json!({"metadata": {"annotations": {DELETE_AT: last}}});
        for path in &paths {
            api.merge(path, &later).unwrap();
        }
        thread::sleep(Duration::from_millis(200));
        for path in &paths {
            assert_eq!(time_on(path), last, "{path}");
        }
    }
    class.wait_for("it shows the last time", |it| {
        let boxes = &it["boxes"];
        is_true(it, "Ready")
            && boxes["user-01"]["retiredDisks"][0]["deleteAt"] == last
            && boxes["user-02"]["deleteAt"] == last
    });
}

pub fn a_stale_copy_drops_the_address_and_the_allowed_ranges(site: Site) {
    let trainer = Trainer::new(site, "dropped");
    let stale = trainer.class.manifest(1, json!({}));
    let file = edited(
        &stale,
        json!({"stableAddress": true, "allowedCidrs": ["198.51.100.0/24"], "bootScript": "true"}),
    );
    trainer.apply(&file);
    let (class, before) = (&trainer.class, trainer.running());
    let (address, inventory) = (class.address("user-01").unwrap(), class.inventory());
    // The provider was kept waiting until the script could be told which address to wait for.
    assert_contains(
        text(&class.machine("user-01").settings["userData"]),
        &address,
    );

    trainer.apply(&edited(&stale, json!({"bootScript": "true"})));
    class.wait_for("both are kept", |it| {
        is_true(it, "Retired") && problem(it, "CidrsKept").is_some()
    });
    trainer.apply(&file);
    class.wait_for("all is well", |it| {
        !is_true(it, "Retired") && it["problems"].is_null()
    });
    assert_eq!((trainer.running(), class.inventory()), (before, inventory));
    assert_eq!(class.address("user-01"), Some(address));
}

pub fn a_second_set_is_told_who_has_the_name(site: Site) {
    let (trainer, mut file, before) = start(site, "first");
    file["metadata"]["name"] = json!("second");
    trainer.plan(&file, 1, &format!("0 unchanged. {SAFE}"));
    site.plane.apply(&file);
    let status = site
        .class("second")
        .wait_for("it is refused", |it| problem(it, "NameConflict").is_some());
    assert_contains(
        problem(&status, "NameConflict").unwrap(),
        "taken by the UpboxSet first;",
    );
    assert_eq!(trainer.running(), before);
}

/// A patched field stays, and one that an earlier file had goes.
pub fn plan_knows_which_fields_an_apply_leaves(site: Site) {
    for (name, is_server_side) in [("server-side", true), ("client-side", false)] {
        let trainer = Trainer {
            is_server_side,
            ..Trainer::new(site, name)
        };
        let file = trainer.class.manifest(1, json!({"keepFor": "0s"}));
        trainer.apply(&edited(&file, json!({"running": false})));
        let patch = r#"--patch={"spec":{"parameters":{"onExpiry":"Delete"}}}"#;
        run(trainer
            .kubectl()
            .args(["patch", "upboxset", name, "--type=merge", patch]));

        trainer.wait();

        let plan = trainer.plan(&file, 0, &format!("1 started, 0 unchanged. {SAFE}"));
        assert_contains(&plan, "and keeps it: onExpiry\n");
        trainer.apply(&file);
        let id = &trainer.running()["user-01"];

        let slip = edited(
            &file,
            json!({"expiresAt": format!("{:.0}", Timestamp::now())}),
        );
        trainer.plan(&slip, 3, "1 DISK LOST, 0 unchanged.");
        trainer.apply(&slip);
        trainer.wait_for_instance(id, Value::Null);
    }
}
