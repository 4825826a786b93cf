//! Cards for attendees who are not in the room.

use std::fs;

use mail_parser::MessageParser;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Class, SEED, Scene, password_secret};

use crate::support::Folder;

const ACCENTED: &str = "Üser Ñúmero 01";

fn folder(class: &mut Class) -> Folder {
    Folder::new().with_objects(
        "in.json",
        &[class.objects(), vec![password_secret(SEED)]].concat(),
    )
}

fn class(users: Value) -> Class {
    let parameters =
        json!({"webTerminal": true, "openPorts": [8080, 8443, 5432, 3000], "users": users});
    Class::running(Scene::set(0).with_password().with(parameters))
}

fn password_in(card: &str) -> &str {
    card.lines()
        .find_map(|it| it.strip_prefix("Password: "))
        .unwrap()
}

#[test]
fn a_card_as_text_has_the_ports_in_their_order_and_links_only_pages() {
    let folder = folder(&mut class(
        json!({"user-01": {"displayName": ACCENTED}, "user-02": {}}),
    ));
    let card = folder
        .run("access in.json --user 'üser ñúmero 01' -o text --note Wi-Fi")
        .clean()
        .stdout;
    let expected = format!(
        "Lab box for {ACCENTED} (class)\n\nBrowser: https://203.0.113.1\nSSH: ssh ubuntu@203.0.113.1\nPassword: {}\n\
         Ports: http://203.0.113.1:8080 https://203.0.113.1:8443 5432/tcp http://203.0.113.1:3000\nDates: set up 1 Jan 2030\n\n\
         If the browser shows a security warning, choose Advanced (Safari: Show Details), then proceed to the site. \
         SSH hides the password as you type.\n\nWi-Fi\n",
        password_in(&card)
    );
    assert_eq!(card, expected);
    folder
        .run("access in.json --format text")
        .says(0, &["warning: this holds the passwords of 2 attendees"]);
}

#[test]
fn each_draft_goes_to_its_attendee_alone_with_their_card_alone() {
    let mut class = class(json!({
        ACCENTED: {"email": "user-01@example.org"},
        "user-02": {"email": "user-02@example.org", "displayName": "User\r\nBcc: other@example.org"},
        "user-03": {"email": "user-03@example.org, other@example.org"},
        "user-04": {"email": "user-04@example.org>\r\nBcc: <other@example.org"},
    }));
    let folder = folder(&mut class);
    let write = "access in.json --format eml --out-dir drafts";
    let output = folder.run(write).says(
        0,
        &["warning: user-03, user-04: the draft has no recipient"],
    );
    assert_eq!(
        output.stdout,
        "Wrote 4 drafts to drafts. Nothing is sent.\n"
    );
    for (user, to) in [
        (ACCENTED, Some("user-01@example.org")),
        ("user-02", Some("user-02@example.org")),
        ("user-03", None),
        ("user-04", None),
    ] {
        let file = folder.read(&format!("drafts/{user}.eml"));
        let mail = MessageParser::new().parse(&file).unwrap();
        let recipients = [mail.to(), mail.cc(), mail.bcc()]
            .into_iter()
            .flatten()
            .flat_map(|it| it.iter());
        assert_eq!(
            Vec::from_iter(recipients.filter_map(|it| it.address())),
            Vec::from_iter(to)
        );
        let card = folder
            .run(&format!("access in.json -f text -u '{user}'"))
            .stdout;
        assert_eq!(mail.body_text(0).unwrap().replace("\r\n", "\n"), card);
        assert_eq!((mail.subject(), mail.parts.len()), (card.lines().next(), 1));
    }

    // A draft from before has an address that the box has lost.
    class.wait(15);
    class.edit(json!({"users": {"user-02": {"running": false}}}));
    let folder = folder.with_objects(
        "in.json",
        &[class.objects(), vec![password_secret(SEED)]].concat(),
    );
    folder
        .run(&format!("{write} -u user-02"))
        .says(0, &["warning: user-02: no draft"]);
    assert_eq!(
        fs::read_dir(folder.path().join("drafts")).unwrap().count(),
        3
    );
    folder
        .run("access in.json -f eml")
        .says(2, &["error: --format eml and --out-dir"]);
}
