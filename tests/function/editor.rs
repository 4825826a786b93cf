//! `webEditor` and `editorMirror`. `tests/boot` runs the editor itself.

use function_upbox::api::Reason::*;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Class, LiveBox, Scene};
use testkit::provider::text;

const MIRROR: &str = "https://mirror.example.org/editor";
const RULE: &str = "sgr-tcp-443-0.0.0.0_0";

fn scene(parameters: Value) -> Scene {
    Scene::upbox().with_password().with(parameters)
}

fn script(answer: &Answer) -> &str {
    text(&answer.for_provider("instance")["userData"])
}

#[test]
fn the_release_is_pinned_for_both_architectures_whatever_its_source() {
    for (mirror, folder) in [
        (
            Value::Null,
            "https://github.com/coder/code-server/releases/download/v4.114.0",
        ),
        (json!(MIRROR), MIRROR),
        (json!(format!(" {MIRROR}/\n")), MIRROR),
        (json!("HTTP://10.0.0.5:8081"), "HTTP://10.0.0.5:8081"),
    ] {
        let answer = scene(json!({"webEditor": true, "editorMirror": mirror})).call();
        // The checksums are those of conda-forge's recipe for this release.
        let expected = format!(
            "\neditor_release={folder}/code-server-4.114.0\n\
             editor_amd64=97e4e828e2252ec261b6cb427eb6f1cd16196aea4ca346d6d2d1a34c9c246d86\n\
             editor_arm64=ea917040a25881503ad314700b946f76b3bce9110c350b1f1cbbba6b8433ad47\n"
        );
        assert!(script(&answer).contains(&expected), "{}", script(&answer));
    }
}

#[test]
fn a_mirror_that_is_no_folders_url_is_refused_and_not_repeated() {
    for (mirror, cause) in [
        ("mirror.example.org", "is not a URL"),
        ("https://", "is not a URL"),
        ("https:///editor", "is not a URL"),
        ("file:///etc", "is not a URL"),
        (
            "https://user:hunter2@mirror.example.org",
            "no login or query",
        ),
        (
            "https://mirror.example.org/a?token=hunter2",
            "no login or query",
        ),
        ("https://mirror.example.org/$(reboot)", "is not a URL"),
        (
            &format!("{MIRROR}/{}", "a".repeat(512)),
            "at most 512 bytes",
        ),
        (
            &format!("{MIRROR}/code-server-4.114.0-linux-arm64.tar.gz"),
            "names a file",
        ),
    ] {
        let answer = scene(json!({"webEditor": true, "editorMirror": mirror})).call();
        assert_eq!(
            answer.faults(),
            [(InvalidValue, "editorMirror")],
            "{mirror}"
        );
        let said = answer.said();
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn it_needs_a_password_and_takes_a_rule_for_each_range() {
    let answer = Scene::upbox().with(json!({"webEditor": true})).call();
    assert_eq!(answer.faults(), [(InvalidValue, "webEditor")]);

    let cidrs = Value::from_iter((0..31).map(|it| format!("198.51.100.{it}")));
    let answer = scene(json!({"webEditor": true, "allowedCidrs": cidrs})).call();
    assert_eq!(answer.faults(), [(TooManyRules, "allowedCidrs")]);
}

#[test]
fn no_edit_disturbs_a_live_box_and_each_that_it_cannot_follow_is_named() {
    let (editor, terminal) = (json!({"webEditor": true}), json!({"webTerminal": true}));
    let both = json!({"webEditor": true, "webTerminal": true});
    let held = |field| Some((ResetRequired, field));
    for (built, edit, fault, is_open) in [
        (&editor, json!({}), None, true),
        (&editor, terminal.clone(), None, true),
        (&both, json!({"webTerminal": false}), None, true),
        (&editor, json!({"webEditor": false}), None, false),
        (
            &both,
            json!({"webEditor": null, "webTerminal": null}),
            None,
            false,
        ),
        // It is still served there.
        (&both, json!({"webEditor": false}), held("webEditor"), true),
        (
            &editor,
            json!({"editorMirror": MIRROR}),
            held("editorMirror"),
            true,
        ),
        (
            &editor,
            json!({"webEditor": "yes please"}),
            Some((WrongType, "webEditor")),
            true,
        ),
        (&terminal, json!({"editorMirror": MIRROR}), None, true),
        (
            &terminal,
            json!({"webEditor": true, "webTerminal": null}),
            held("webEditor"),
            true,
        ),
        (&json!({}), editor.clone(), held("webEditor"), false),
    ] {
        let mut live = LiveBox::running(scene(built.clone()));
        let before = live.settle();
        let answer = live.edit(edit.clone());
        assert_eq!(answer.faults(), Vec::from_iter(fault), "{built} {edit}");
        let open = [
            answer.keys().contains(&RULE),
            answer.status["url"].is_string(),
        ];
        assert_eq!(open, [is_open; 2], "{built} {edit}");
        assert_eq!(
            (script(&answer), live.take_calls()),
            (script(&before), vec![])
        );
    }
}

#[test]
fn a_box_that_awaits_sync_keeps_both_in_its_stamp() {
    let scene = scene(json!({"webEditor": true})).with_secret(&[("TOKEN", "value")]);
    let answer = LiveBox::running(scene).settle();
    assert_eq!(answer.faults(), [(SyncRequired, "envSecretRef")]);
    // Spelt out, as boxes that exist have it.
    let stamp = script(&answer).lines().nth(1).unwrap();
    assert!(
        stamp.ends_with(" terminal sync editor=e3b0c44298fc1c14"),
        "{stamp}"
    );
}

#[test]
fn one_user_gets_it_by_a_reset() {
    let mut class = Class::running(Scene::set(2).with_password());
    let answer = class.edit(json!({"users": {"user-02": {"webEditor": true, "resetCount": 1}}}));
    let urls = ["user-01", "user-02"].map(|it| answer.status["boxes"][it]["url"].is_string());
    assert_eq!((answer.faults(), urls), (vec![], [false, true]));
}
