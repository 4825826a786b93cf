//! A live class that the last release built moves to this version, by the steps of `CHANGELOG.md`.

use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use pretty_assertions::assert_eq;
use serde_json::json;
use testkit::programs::function_binary;
use testkit::provider::{DOMAIN, ZONE_ID};

use super::migration::identities;
use super::secrets::env_secret;
use super::{assert_contains, deletion};
use crate::class::Site;
use crate::plane::api::is_true;
use crate::plane::install::{FUNCTION, FUNCTION_PORT};
use crate::plane::registry::{self, REPOSITORY, VERSION};
use crate::plane::{ControlPlane, folder_from};
use crate::trainer::Trainer;

const LAST_VERSION: &str = "v0.1.0";
const OLD_FUNCTION_PORT: u16 = 9453;

pub fn no_box_notices_the_upgrade(site: Site, configuration: &str) {
    let (plane, release) = (site.plane, folder_from("LAST_RELEASE"));
    let old_binary = release.join("function-upbox");
    registry::publish(&release, &old_binary, LAST_VERSION, &Once::new());
    // This goes first, as Crossplane would meet the dependency with the newest version.
    set_function(plane, LAST_VERSION);
    let old_function = plane.serve(&old_binary, &[FUNCTION], OLD_FUNCTION_PORT);
    plane.set_configuration(&format!("{REPOSITORY}/{configuration}:{LAST_VERSION}"));
    plane.wait_for_apis();
    plane.install_route_53();

    plane.apply(&env_secret(
        site.namespace.unwrap_or("default"),
        "example-token",
    ));
    let plain = site.running_class("plain", 2);
    let users = json!({"user-02": {"stableAddress": true, "allowedCidrs": ["198.51.100.0/24"]}});
    let full = site.class("full").running(
        3,
        json!({
            "users": users,
            "keepFor": "24h",
            "envSecretRef": site.secret_ref("lab-env"),
            "passwordSecretRef": site.create_password_secret("seed"),
            "webTerminal": true,
            "bootScript": "true",
        }),
    );
    full.edit(json!({"users": {"user-01": {"resetCount": 1}, "user-03": null}}));
    full.wait_for("two disks are retired", |it| {
        let boxes = &it["boxes"];
        boxes["user-03"]["phase"] == "Retired"
            && !boxes["user-01"]["retiredDisks"].is_null()
            && is_true(it, "Ready")
    });
    // This comes last, as the model refuses that release's updates of a record.
    full.edit(json!({"dns": {"zoneId": ZONE_ID, "domain": format!("full.{DOMAIN}")}}));
    full.wait_for("both have names", |it| {
        ["user-01", "user-02"]
            .iter()
            .all(|user| it["boxes"][user]["host"].is_string())
            && is_true(it, "Ready")
    });
    let classes = [plain, full];
    let settle = || {
        classes
            .iter()
            .for_each(|it| it.wait_until_quiet_for(Duration::from_secs(4)))
    };
    settle();
    let before = classes.map(|it| (identities(&it), it.status()["boxes"].take()));
    let cards = |binary: &Path| classes.map(|it| values_on(&Trainer::of(it).cards(binary, "html")));
    let old_cards = cards(&old_binary);
    assert_contains(&old_cards[1], "user-01 | https://user-01.full.");
    let is_password = |it: &str| it.len() == 19 && it.matches('-').count() == 3;
    assert!(old_cards[1].split(" | ").any(is_password));
    let calls = plane.provider.ec2().calls.len();

    set_function(plane, VERSION);
    let _function = plane.serve(&function_binary(), &[FUNCTION], FUNCTION_PORT);
    drop(old_function);
    // A settled box is next reconciled in ten minutes, so this asks for it now.
    let compose_again = |annotation| {
        let calls = plane.calls(FUNCTION_PORT);
        let all = ["--all", "--all-namespaces", annotation];
        plane.kubectl(&[&["annotate", "upboxes,upboxsets"], &all[..]].concat());
        plane.wait_for(
            "each box and set has been composed",
            || json!(plane.calls(FUNCTION_PORT) - calls),
            |it| it.as_u64() >= Some(7),
        );
        settle();
        for class in &classes {
            class.wait_for("it is synced, with no problem", |it| {
                is_true(it, "Synced") && it["problems"].is_null()
            });
        }
    };
    compose_again("old-xrds=composed");
    plane.apply_install_file(configuration);
    plane.wait_for_configuration();
    for class in &classes {
        deletion::assert_class_and_configuration_are_protected(class);
    }
    compose_again("new-xrds=composed");
    for class in &classes {
        class.wait_for("two boxes run", |it| it["running"] == 2);
    }
    assert_eq!(
        classes.map(|it| (identities(&it), it.status()["boxes"].take())),
        before
    );
    assert_eq!(cards(&function_binary()), old_cards);
    assert_eq!(plane.provider.ec2().calls.len(), calls);
}

/// The names, addresses, commands and passwords, by which a printed card stays true in any layout.
fn values_on(cards: &str) -> String {
    let tags = cards.split('<').filter_map(|it| it.split_once('>'));
    let values = tags.filter(|(tag, text)| ["bdi", "code", "dd"].contains(tag) && !text.is_empty());
    Vec::from_iter(values.map(|it| it.1)).join(" | ")
}

fn set_function(plane: &ControlPlane, version: &str) {
    plane.apply(&json!({
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "Function",
        "metadata": {"name": FUNCTION},
        "spec": {"package": format!("{REPOSITORY}/function-upbox:{version}")},
    }));
}
