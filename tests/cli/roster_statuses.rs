//! Who of those whom an export lists gets a box.

use pretty_assertions::assert_eq;

use crate::roster::{names, users_of_the_set, with_passwords};
use crate::support::{Folder, Output};

fn run(sheet: &str, flags: &str) -> Output {
    with_passwords(
        Folder::new().with("in.csv", sheet),
        &format!("in.csv {flags}"),
    )
}

#[test]
fn guests_who_are_not_coming_are_left_out_and_named() {
    let run = |flags| {
        with_passwords(
            Folder::new().with_fixture("guest-statuses.csv"),
            &format!("guest-statuses.csv {flags}"),
        )
    };
    let lines = [
        r#"warning: guest-statuses.csv:3: "User Two": left out: the status is "declined""#,
        r#"warning: guest-statuses.csv:4: "User Three": left out: the status is "invited""#,
        r#"warning: guest-statuses.csv:5: "User Four": left out: the status is "waitlist""#,
        r#"warning: guest-statuses.csv:6: "User Five": left out: the status is "pending_approval""#,
    ];
    assert_eq!(
        names(&users_of_the_set(&run("").says(0, &lines))),
        ["User One"]
    );
    let output = run("--status Approved --status 'pending approval'").says(0, &lines[..3]);
    assert_eq!(names(&users_of_the_set(&output)), ["User One", "User Five"]);
    assert_eq!(
        names(&users_of_the_set(&run("--no-status").clean())).len(),
        5
    );
}

#[test]
fn a_gradebooks_own_rows_are_left_out_and_named() {
    let lines = [
        "warning: gradebook.csv:2: left out: it names no attendee",
        r#"warning: gradebook.csv:3: "Points Possible": left out"#,
        r#"warning: gradebook.csv:6: "Student, Test": left out"#,
    ];
    let output = with_passwords(Folder::new().with_fixture("gradebook.csv"), "gradebook.csv")
        .says(0, &lines);
    assert_eq!(
        names(&users_of_the_set(&output)),
        ["One, User", "Two, User"]
    );
}

#[test]
fn a_column_of_statuses_is_known_by_its_header_or_its_cells() {
    for (header, [yes, no], flags) in [
        ("Attendee Status", ["Checked In", "Not Attending"], ""),
        ("Will you attend?", ["Yes", "No"], ""),
        ("Estado", ["Confirmada", "Cancelada"], ""),
        ("Anmeldung", ["bestätigt", "storniert"], ""),
        ("Notes", ["", "cancelled"], ""),
        ("Obecność", ["tak", "nie"], "--status-column B --status tak"),
    ] {
        let output = run(&format!("Name,{header}\na,{yes}\nb,{no}"), flags);
        let output = output.says(0, &[r#"warning: in.csv:3: "b": left out: the status is"#]);
        assert_eq!(names(&users_of_the_set(&output)), ["a"], "{header}");
    }
    for header in [
        "Employment status",
        "Will you attend the dinner?",
        "Have you attended before?",
    ] {
        run(&format!("Name,{header}\na,Yes\nb,No"), "").clean();
    }
}

#[test]
fn an_unknown_status_is_asked_about_with_flags_that_work() {
    for (status, flags) in [
        ("Maybe later", "--status yes --status 'Maybe later'"),
        ("", "--status yes --status ''"),
    ] {
        let sheet = format!("Name,RSVP\na,yes\nb,{status}\nc,no\nTotal,3");
        let question = format!(
            r#"error: in.csv: who gets a box is unclear with the status "{status}" in column B; name each status that gets one, as in {flags},"#
        );
        run(&sheet, "").says(2, &[&question]);
        assert_eq!(names(&users_of_the_set(&run(&sheet, flags))), ["a", "b"]);
    }
    run("Name\na", "--status yes").says(
        2,
        &["error: in.csv: no header says which column holds the statuses"],
    );
}

#[test]
fn a_persons_last_status_counts() {
    let sheet = "Name,Email,RSVP\na,a@example.org,yes\nb,b@example.org,no\na,a@example.org,no\nb,b@example.org,yes";
    let lines = [
        r#"warning: in.csv:2: "a": left out: row 4 is theirs too, with the status "no""#,
        r#"warning: in.csv:3: "b": left out"#,
        r#"warning: in.csv:4: "a": left out"#,
    ];
    assert_eq!(
        names(&users_of_the_set(&run(sheet, "").says(0, &lines))),
        ["b"]
    );
}
