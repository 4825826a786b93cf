//! `dns`: a box's record, and the names that a set gives.

use std::collections::{BTreeMap, BTreeSet};

use function_upbox::api::Reason::*;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, LiveBox, Scene, public_key};
use testkit::provider::Call::*;
use testkit::provider::{DOMAIN, Kind, TAKEN_NAME, Version, ZONE_ID, text};

const HOST: &str = "solo.lab.example.org";
const RECORD: &str = "dns-Z0123456789-solo.lab.example.org";

fn named() -> Scene {
    Scene::upbox().with_dns(Version::V2)
}

fn resolve(live: &LiveBox, host: &str) -> Value {
    json!(live.provider.terraform.ec2.resolve(host))
}

fn names(answer: &Answer) -> BTreeMap<&str, &str> {
    let boxes = answer.status["boxes"].as_object().unwrap().iter();
    let name = |host| str::strip_suffix(host, ".lab.example.org");
    boxes
        .filter_map(|(user, it)| Some((user.as_str(), name(text(&it["host"]))?)))
        .collect()
}

fn entry(user: &str) -> Value {
    json!({"publicKey": public_key(user)})
}

#[test]
fn the_name_follows_the_box_with_or_without_a_stable_address() {
    for is_stable in [false, true] {
        for scene in named()
            .with(json!({"stableAddress": is_stable}))
            .in_both_apis()
        {
            let mut live = LiveBox::running(scene);
            for edit in [
                json!({"running": false}),
                json!({"running": true}),
                json!({"resetCount": 1}),
            ] {
                live.scene.edit(edit);
                let answer = live.settle_watching(|it| {
                    assert_eq!(it.status["ssh"], format!("ssh ubuntu@{HOST}"))
                });
                let address = Some(text(&answer.status["publicIp"])).filter(|it| !it.is_empty());
                assert!(answer.is_ready() && answer.status["host"] == HOST);
                assert_eq!(resolve(&live, HOST), address.unwrap_or("192.0.2.1"));
            }
        }
    }
}

#[test]
fn a_box_is_not_ready_until_route_53_has_its_new_address() {
    let mut live = LiveBox::stopped(named());
    live.scene.edit(json!({"running": true}));
    for _ in 0..5 {
        live.reconcile();
        live.provide(|key| key != RECORD);
    }
    let answer = live.reconcile();
    assert!(answer.status["phase"] == "Running" && !answer.is_ready());
}

#[test]
fn a_record_has_a_region_only_where_the_provider_wants_one() {
    for (version, region) in [
        (Version::V1, json!("eu-west-1")),
        (Version::V2, json!(null)),
    ] {
        let mut live = LiveBox::new(Scene::upbox().with_dns(version).ignoring_policy());
        assert_eq!(live.scene.run(live.scene.request()).ttl(), None);
        let first = live.reconcile();
        let settled = live.settle();
        assert!(settled.response.requirements.is_none());
        for (answer, ttl) in [(first, 60), (settled, 59)] {
            let record = answer.for_provider(RECORD);
            assert_eq!(
                (&record["region"], &record["ttl"], &record["type"]),
                (&region, &json!(ttl), &json!("A"))
            );
        }
    }
}

#[test]
fn with_no_provider_a_box_says_so_and_still_stops_and_expires() {
    let breaks: [fn(&mut Value); 3] = [
        |crd| crd["metadata"]["name"] = json!("other"),
        |crd| crd["status"] = json!({}),
        |crd| crd["spec"]["versions"][0]["served"] = json!(false),
    ];
    for remove in breaks {
        let mut scene = named().keeping_nothing();
        scene.cluster[1..].iter_mut().for_each(remove);
        let mut live = LiveBox::running(scene);
        let answer = live.settle();
        assert_eq!(answer.faults(), [(ProviderNotFound, "dns")]);
        assert!(!answer.is_ready() && !answer.keys().contains(&RECORD));
        assert_eq!(
            answer.status["ssh"],
            format!("ssh ubuntu@{}", text(&answer.status["publicIp"]))
        );

        live.edit(
            json!({"running": false, "expiresAt": "2030-01-01T10:00:00Z", "onExpiry": "Delete"}),
        );
        live.wait(60);
        assert_eq!(live.take_calls(), [Stop, Terminate]);
        live.scene.cluster = named().cluster;
        assert_eq!(live.settle().status["host"], HOST);
    }
}

#[test]
fn a_restore_or_a_replace_never_takes_the_name_from_a_running_box() {
    let mishaps: [fn(&mut LiveBox); 2] = [
        |live| live.restore(),
        |live| live.scene.drop_resource_refs(),
    ];
    for is_stable in [false, true] {
        for mishap in mishaps {
            let mut live = LiveBox::running(named().with(json!({"stableAddress": is_stable})));
            let address = resolve(&live, HOST);
            mishap(&mut live);
            let answer = live
                .settle_watching(|it| assert_eq!(it.for_provider(RECORD)["records"][0], address));
            assert!(answer.is_ready());
        }
    }
}

#[test]
fn a_new_name_replaces_the_record_and_a_wrong_one_leaves_it_following_the_box() {
    let mut live = LiveBox::running(named());
    let answer = live.edit(json!({"dns": {"name": " Demo ", "zoneId": "/hostedzone/z0123456789", "domain": "Lab.Example.org."}}));
    assert_eq!(answer.status["host"], "demo.lab.example.org");
    assert_eq!(resolve(&live, HOST), json!(null));

    let answer = live.edit(json!({"dns": {"domain": "https://lab.example.org"}, "running": false}));
    assert_eq!(answer.faults(), [(InvalidValue, "dns.domain")]);
    assert_eq!(resolve(&live, "demo.lab.example.org"), "192.0.2.1");

    live.scene.drop_resource_refs();
    assert!(live.edit(json!({"dns": null})).is_ready());
    assert_eq!(live.provider.terraform.ec2.all(Kind::Record).count(), 0);
}

#[test]
fn a_name_that_cannot_be_had_is_explained_and_the_box_is_reached_by_its_address() {
    for (dns, fault, remedy) in [
        (
            json!({"name": TAKEN_NAME}),
            (CloudError, "dns"),
            "another dns.name",
        ),
        (
            json!({"zoneId": "Z404"}),
            (CloudError, "dns"),
            "give as zoneId",
        ),
        (
            json!({"domain": "example.com"}),
            (InvalidValue, "dns.domain"),
            "zone's own domain",
        ),
        (
            json!({"zoneId": DOMAIN}),
            (InvalidValue, "dns.zoneId"),
            "list-hosted-zones",
        ),
        (
            json!({"zoneId": null}),
            (MissingField, "dns.zoneId"),
            ZONE_ID,
        ),
        (
            json!({"name": HOST}),
            (InvalidValue, "dns.name"),
            "without the domain",
        ),
        (
            json!({"domain": "${x}.org"}),
            (InvalidValue, "dns.domain"),
            DOMAIN,
        ),
    ] {
        let answer = LiveBox::running(named().with(json!({"dns": dns}))).settle();
        assert_eq!(answer.faults(), [fault]);
        assert!(
            answer.said().contains(remedy) && !answer.is_ready(),
            "{}",
            answer.said()
        );
        assert_eq!(
            answer.status["ssh"],
            format!("ssh ubuntu@{}", text(&answer.status["publicIp"]))
        );
    }
}

#[test]
fn a_set_gives_each_user_a_name_that_can_be_read_and_typed() {
    let long = format!("user-{}", "x".repeat(80));
    let expected = BTreeMap::from([
        ("user-01", "user-01"),
        ("Üser 01", "user-01-3"),
        ("user 01 2", "user-01-2"),
        ("Ùsér Ñ'Große", "user-ngrosse"),
        ("u\u{308}ser.02@example.org", "user-02-example-org"),
        ("Юзер 03", "iuzer-03"),
        ("用户 04", "yong-hu-04"),
        ("!!!", "user"),
        (&long, &long[..58]),
    ]);
    let users = Vec::from_iter(expected.keys().copied());
    let mut class = Class::running(Scene::set_of(&users).with_dns(Version::V2));
    let answer = class.settle();
    assert_eq!(names(&answer), expected);
    assert_eq!(
        answer.status["boxes"]["user-01"]["ssh"],
        "ssh ubuntu@user-01.lab.example.org"
    );
}

#[test]
fn a_name_stays_with_its_box_through_arrivals_renames_and_retirement() {
    let scene = Scene::set_of(&["Üser 01", "Üser 02"]).with_dns(Version::V2);
    let mut class = Class::running(scene.with(json!({"keepFor": "72h"})));
    let answer = class.edit(json!({"users": {
        "user-01": entry("user-01"),
        "Üser 02": null,
        "Úser 02": entry("Úser 02"),
    }}));
    let expected = [
        ("Üser 01", "user-01"),
        ("user-01", "user-01-2"),
        ("Úser 02", "user-02-2"),
        ("Üser 02", "user-02"),
    ];
    assert_eq!(names(&answer), expected.into());

    let answer = class.edit(json!({"users": {"Üser 01": null, "user-09": entry("Üser 01"), "Üser 02": entry("Üser 02")}}));
    assert_eq!(
        (names(&answer)["user-09"], names(&answer)["Üser 02"]),
        ("user-01", "user-02")
    );
}

#[test]
fn a_user_may_choose_a_name_that_is_free() {
    let mut class = Class::running(Scene::set(2).with_dns(Version::V2));
    let choose = |name| json!({"users": {"user-01": {"dns": {"name": name}}}});
    let answer = class.edit(choose("User-02"));
    assert_eq!(answer.faults(), [(NameConflict, "users.user-01.dns.name")]);
    assert_eq!(
        names(&answer),
        [("user-01", "user-01"), ("user-02", "user-02")].into()
    );
    assert_eq!(names(&class.edit(choose("trainer")))["user-01"], "trainer");

    let answer = class.edit(json!({"dns": {"name": "all"}}));
    assert_eq!(answer.faults(), [(InvalidValue, "dns.name")]);
    assert_eq!(
        names(&answer),
        [("user-01", "trainer"), ("user-02", "user-02")].into()
    );
}

#[test]
fn whoever_comes_and_goes_no_two_boxes_share_a_name_and_none_changes() {
    let pool = [
        "user 01",
        "Üser 01",
        "Úser-01",
        "ùser.01",
        "üser-01-2",
        "ûser 01 2",
        "ūser 01 3",
        "…",
        "¿?",
    ];
    let mut rng = fastrand::Rng::with_seed(14);
    for _ in 0..20 {
        let scene = Scene::set_of(&["user-99"]).with_dns(Version::V2);
        let mut class = Class::new(scene.with(json!({"keepFor": "72h"})));
        let mut given = BTreeMap::new();
        for _ in 0..8 {
            for user in rng.choose_multiple(pool, 3) {
                class
                    .scene
                    .edit(json!({"users": {user: rng.bool().then(|| entry(user))}}));
            }
            for (key, upbox) in class.reconcile().resources {
                let name = text(&upbox["spec"]["parameters"]["dns"]["name"]).to_owned();
                assert_eq!(*given.entry(key).or_insert(name.clone()), name);
            }
            assert_eq!(
                BTreeSet::from_iter(given.values()).len(),
                given.len(),
                "{given:?}"
            );
        }
    }
}

/// The model of the provider refuses a new address with the same TTL, as v1.17 to v2.5 do.
#[test]
fn a_record_that_such_a_provider_has_left_at_an_old_address_gets_the_right_one() {
    let mut live = LiveBox::running(named());
    live.edit(json!({"running": false}));
    let stuck = live.scene.observed[RECORD]["spec"]["forProvider"]["ttl"].clone();
    live.scene.edit(json!({"running": true}));
    for _ in 0..6 {
        live.reconcile();
        live.provide(|key| key != RECORD);
    }
    live.tamper(RECORD, json!({"spec": {"forProvider": {"ttl": stuck}}}));
    live.provide(|_| true);
    assert_eq!(resolve(&live, HOST), "192.0.2.1");

    let answer = live.settle();
    assert_eq!(
        (resolve(&live, HOST), answer.faults()),
        (answer.status["publicIp"].clone(), vec![])
    );
}
