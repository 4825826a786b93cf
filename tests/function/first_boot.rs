//! Which script a box gets, what it is told of a later edit, and the time that its first boot has.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, KEY, LiveBox, OTHER_KEY, Scene, incompressible};
use testkit::provider::Call::*;
use testkit::provider::{Version, text};

const LIMIT: usize = 16_384;

fn script(answer: &Answer) -> &str {
    text(&answer.for_provider("instance")["userData"])
}

fn with_script(script: &str) -> Answer {
    Scene::upbox().with(json!({"bootScript": script})).call()
}

#[test]
fn user_data_of_another_kind_is_refused_by_name() {
    let encoded = |bytes: &[u8]| base64_simd::STANDARD.encode_to_string(bytes);
    let long = encoded(b"#!/bin/bash\napt-get update\napt-get install -y docker.io git jq make\n");
    for (pasted, name) in [
        ("#cloud-config\nwrite_files: []".into(), "#cloud-config"),
        (
            "\u{feff}\r\n  #Cloud-Config \r\nruncmd: []".into(),
            "#cloud-config",
        ),
        ("## template: jinja\n#!/bin/sh".into(), "cloud-init's own"),
        (
            "#include-once\nhttps://example.org/a".into(),
            "cloud-init's own",
        ),
        ("Content-Type: multipart/mixed; boundary=x\n".into(), "MIME"),
        ("#cloud-config # lab\nruncmd: []".into(), "#cloud-config"),
        (
            "# Lab\n---\n# cloud-config\nruncmd: []".into(),
            "#cloud-config",
        ),
        ("#include https://example.org/a".into(), "cloud-init's own"),
        ("MIME-Version: 1.0\n".into(), "MIME"),
        (encoded(b"echo hello"), "base64"),
        (format!("{}\n{}\n", &long[..76], &long[76..]), "base64"),
        (encoded(b"\x1f\x8b\x08\0\0\0"), "base64"),
    ] {
        let answer = with_script(&pasted);
        assert_eq!(answer.faults(), [(InvalidValue, "bootScript")], "{pasted}");
        assert!(answer.said().contains(name), "{}", answer.said());
    }
    for script in [
        "true",
        "date\nsync\n",
        "reboot",
        "#include the tools\n# cloud-config has no loops\ngit",
        "#!/bin/sh\n#cloud-config\ngit",
        "cat <<E\n#cloud-config\nE",
    ] {
        assert_eq!(with_script(script).faults(), [], "{script}");
    }
}

#[test]
fn a_live_box_with_such_a_script_stays_as_it_is() {
    let mut live = LiveBox::running(Scene::upbox().with(json!({"bootScript": "true"})));
    let answer = live.edit(json!({"bootScript": "#cloud-config"}));
    assert_eq!(answer.faults(), [(InvalidValue, "bootScript")]);
    assert_eq!((answer.fatal(), live.take_calls()), (None, vec![]));
}

#[test]
fn with_everything_on_7_kb_are_left_for_the_trainers_script() {
    let scene = Scene::upbox().with_password().with_dns(Version::V2);
    let scene = scene.with_secret(&[("TOKEN", "value")]).with(json!({
        "webEditor": true,
        "stableAddress": true,
        "additionalPublicKeys": [KEY, OTHER_KEY],
        "anthropicApiKey": "k".repeat(108),
        "env": {"WORKSHOP": "Crossplane in a day"},
        "bootScript": "true",
    }));
    let answer = LiveBox::running(scene.clone()).settle();
    let script = script(&answer);
    assert!(script.contains("stable_address=") && script.contains(" sync editor="));
    assert!(!script.contains("${"), "the provider would evaluate this");
    assert!(script.len() <= LIMIT - 7 * 1024, "{}", script.len());

    let longest = scene.with(json!({"bootScript": format!("echo {}", incompressible(7 * 1024))}));
    assert_eq!(longest.call().faults(), [(SyncRequired, "envSecretRef")]);
}

/// Up to a kilobyte of text is taken to fit without a trial.
#[test]
fn with_everything_on_a_kilobyte_fits_however_much_quoting_it_needs() {
    let scene = Scene::upbox().with_password().with_dns(Version::V2);
    let scene = scene.with(json!({"webEditor": true, "stableAddress": true}));
    for piece in ["$", "'", "${", "\\'", "'!", "'$", "é MIME-Version:"] {
        let text = piece.repeat(1024 / piece.len());
        for parameters in [json!({"env": {"A": text}}), json!({"bootScript": text})] {
            let answer = LiveBox::running(scene.clone().with(parameters)).settle();
            assert_eq!(answer.faults(), [], "{piece}");
        }
    }
}

#[test]
fn a_script_gets_the_full_form_up_to_ec2s_limit_and_is_refused_past_it() {
    let call = |length| with_script(&format!("echo {}", incompressible(length)));
    let lengths = Vec::from_iter(10_000..LIMIT);
    let first_refused = lengths[lengths.partition_point(|&it| call(it).faults().is_empty())];
    let longest = call(first_refused - 1);
    assert!((LIMIT - 1000..=LIMIT).contains(&script(&longest).len()));
    assert!(script(&longest).contains("upbox-boot-script.service"));
    assert_eq!(
        call(first_refused).faults(),
        [(UserDataTooLarge, "spec.parameters")]
    );
    assert_eq!(call(LIMIT).faults(), [(UserDataTooLarge, "bootScript")]);
}

#[test]
fn a_script_that_fits_only_compressed_gets_the_full_form_too() {
    let long = "apt-get install -y git\n".repeat(LIMIT / 23);
    for scene in [Scene::upbox(), Scene::upbox().with_password()] {
        let live = LiveBox::running(scene.with(json!({"bootScript": long, "env": {"A": "b"}})));
        let answer = live.scene.call();
        assert_eq!(answer.faults(), []);
        for part in ["upbox-boot-script.service", "| gunzip)", "export A="] {
            assert!(script(&answer).contains(part), "{part}");
        }
    }
}

/// A box that runs, and was built with `user_data`.
fn built_with(parameters: Value, user_data: &str) -> LiveBox {
    let mut live = LiveBox::new(Scene::upbox().with(parameters));
    live.reconcile();
    live.tamper(
        "instance",
        json!({"spec": {"forProvider": {"userData": user_data}}}),
    );
    live.provide(|key| key != "instance");
    live.provide(|_| true);
    let answer = live.settle();
    assert_eq!((script(&answer), answer.faults()), (user_data, vec![]));
    assert_eq!(live.take_calls(), [Launch]);
    live
}

#[test]
fn a_box_keeps_the_script_of_another_release_and_only_an_edit_is_reported() {
    let parameters = json!({"env": {"A": "b"}, "bootScript": "make"});
    let short = "#!/bin/bash\n\
        echo 'export A=b' >> /home/ubuntu/.zshrc\necho 'export A=b' >> /home/ubuntu/.bashrc\n\
        boot=$(mktemp)\nprintf '%s\\n' make > \"$boot\"\nchmod 700 \"$boot\"\n\"$boot\"";
    // The stamp is spelt out, as boxes that exist have it.
    let later = "#!/bin/bash\n# upbox b33e212bb6f65299 bb714e1ca03a6c4f - -\nsomething new\n";
    for script in [short, later] {
        let live = built_with(parameters.clone(), script);
        for (edit, names_sync) in [
            (json!({"env": {"A": "c"}}), true),
            (json!({"env": null}), true),
            (json!({"additionalPublicKeys": [OTHER_KEY]}), true),
            (json!({"bootScript": "make all"}), false),
            (json!({"bootScript": null}), false),
        ] {
            let mut live = live.clone();
            let answer = live.edit(edit.clone());
            assert_eq!(
                answer.faults(),
                [(
                    ResetRequired,
                    if names_sync {
                        "spec.parameters"
                    } else {
                        "bootScript"
                    }
                )],
                "{edit}"
            );
            let remedy = answer.problems[0].message.split("; ").nth(1).unwrap();
            assert_eq!(
                remedy.starts_with("run `function-upbox sync solo`"),
                names_sync,
                "{edit}"
            );
            assert_eq!((self::script(&answer), live.take_calls()), (script, vec![]));
        }
    }
}

#[test]
fn a_new_box_has_fifteen_minutes_for_its_script_before_its_first_stop() {
    let night = json!({"schedule": {"timeZone": "UTC", "start": "20:00", "stop": "21:00"}});
    for stop in [json!({"running": false}), night] {
        let scene = Scene::upbox().with(json!({"bootScript": "make"}));
        let mut live = LiveBox::running(scene.with(stop));
        let waiting = live.wait(14);
        assert!(!waiting.is_ready() && waiting.ttl() <= Some(60));
        assert!(waiting.message("Active").contains("15 minutes"));
        assert_eq!(live.take_calls(), []);

        assert!(live.wait(1).is_ready());
        assert_eq!(live.take_calls(), [Stop]);
        live.edit(json!({"resetCount": 1}));
        assert!(!live.take_calls().contains(&Stop));
    }
}

#[test]
fn expiry_does_not_wait_for_the_first_boot_nor_does_a_box_with_no_script() {
    let mut live = LiveBox::running(Scene::upbox().with(json!({"bootScript": "make"})));
    live.edit(json!({"expiresAt": live.scene.now.to_string()}));
    assert_eq!(live.take_calls(), [Stop]);
    // Nor is it started again for the rest of that time.
    live.edit(json!({"expiresAt": null, "running": false}));
    assert_eq!(live.take_calls(), []);

    let mut live = LiveBox::new(Scene::upbox().with(json!({"env": {"A": "b"}, "running": false})));
    assert!(live.settle().is_ready());
    assert_eq!(live.take_calls(), [Launch, Stop]);
}

#[test]
fn a_script_that_leaves_no_room_for_a_very_long_name_is_refused_with_its_reason() {
    let call = |user: &str, length| {
        let mut scene =
            Scene::upbox().with(json!({"bootScript": format!("echo {}", incompressible(length))}));
        scene.xr["metadata"]["annotations"] = json!({"upbox.aws.platform.upbound.io/user": user});
        scene.call()
    };
    let lengths = Vec::from_iter(10_000..LIMIT);
    let longest =
        lengths[lengths.partition_point(|&it| call("user-01", it).faults().is_empty()) - 1];
    assert_eq!(
        call(&"'".repeat(200), longest).faults(),
        [(UserDataTooLarge, "spec.parameters")]
    );
}
