//! Who of those whom an export lists gets a box.

use pretty_assertions::assert_eq;

use crate::roster::{names, sheet_with_passwords as run, users_of_the_set, with_passwords};
use crate::support::Folder;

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
fn a_column_of_statuses_is_known_by_its_header_or_a_flag() {
    for (header, [yes, no], flags) in [
        ("Attendee Status", ["Checked In", "Not Attending"], ""),
        ("Will you attend?", ["Yes", "No"], ""),
        ("Estado", ["Confirmada", "Cancelada"], ""),
        (
            "Can you attend the workshop?",
            ["\"Yes, I'll be there\"", "\"Sorry, can't make it\""],
            "",
        ),
        ("Cancelled?", ["", "yes"], ""),
        ("Waitlist", ["no", "x"], ""),
        ("Anmeldung", ["bestätigt", "storniert"], "--status-column B"),
        ("Notes", ["", "cancelled"], "--status ''"),
        ("Obecność", ["tak", "nie"], "--status-column B --status tak"),
    ] {
        let output = run(&format!("Name,{header}\na,{yes}\nb,{no}"), flags);
        let output = output.says(0, &[r#"warning: in.csv:3: "b": left out: the status is"#]);
        assert_eq!(names(&users_of_the_set(&output)), ["a"], "{header}");
    }
    for header in [
        "Employment status",
        "Will you attend the dinner?",
        "Will you attend (dinner)?",
        "Have you attended before?",
    ] {
        run(&format!("Name,{header}\na,Yes\nb,No"), "").clean();
    }
}

#[test]
fn a_column_that_only_looks_like_statuses_is_asked_about() {
    let sheet = "Name,Photo consent,Company\na,Accepted,Annulus\nb,Declined,Cancellara";
    run(sheet, "").says(2, &["error: in.csv: column B may say who is not coming; choose one with --status-column, or pass --no-status"]);
    assert_eq!(
        names(&users_of_the_set(&run(sheet, "--no-status").clean())),
        ["a", "b"]
    );
}

#[test]
fn those_below_the_heading_of_a_waiting_list_are_left_out() {
    let lines = [
        r#"warning: in.csv:4: "Waiting list": left out"#,
        r#"warning: in.csv:5: "b": left out: row 4 starts the list "Waiting list""#,
    ];
    let output = run(
        "Name,Email\na,a@example.org\n\nWaiting list,\nb,b@example.org",
        "",
    )
    .says(0, &lines);
    assert_eq!(names(&users_of_the_set(&output)), ["a"]);
}

#[test]
fn an_unknown_status_is_asked_about_and_never_suggested() {
    for status in ["Maybe later", ""] {
        let sheet = format!("Name,RSVP\na,yes\nb,{status}\nc,no\nTotal,3");
        let question = format!(
            r#"error: in.csv: who gets a box is unclear with the status "{status}" in column B; name each status that gets one, as in --status yes --status STATUS,"#
        );
        run(&sheet, "").says(2, &[&question]);
        let output = run(&sheet, &format!("--status yes --status '{status}'"));
        assert_eq!(names(&users_of_the_set(&output)), ["a", "b"]);
    }
    run("Name\na", "--status yes").says(
        2,
        &["error: in.csv: no header says which column holds the statuses"],
    );
}

#[test]
fn a_persons_last_status_counts() {
    for (later, is_withdrawn) in [
        ("User One,a@example.org,no", true),
        ("user one,,cancelled", true),
        ("User M. One,a@example.org,cancelled", true),
        ("Other One,a@example.org,cancelled", false),
        ("User One,b@example.org,cancelled", false),
        ("User One,a@example.org,refunded", false),
    ] {
        let output = run(
            &format!("Name,Email,RSVP\nb,,no\nUser One,a@example.org,yes\n{later}\nb,,yes"),
            "",
        );
        let line = r#"in.csv:3: "User One": left out: row 4 is theirs too"#;
        assert_eq!(output.stderr.contains(line), is_withdrawn, "{later}");
        assert_eq!(
            names(&users_of_the_set(&output)),
            ["User One", "b"][usize::from(is_withdrawn)..]
        );
    }
}
