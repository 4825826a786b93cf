//! `roster` finds a header by the rows below it, and asks where there are two readings.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::roster::{keyed, names, roster, users, users_of_the_set, with_passwords};
use crate::support::{Folder, Output};

fn run(sheet: &str, flags: &str) -> Output {
    with_passwords(
        Folder::new().with("in.csv", keyed(sheet)),
        &format!("in.csv {flags}"),
    )
}

#[test]
fn an_address_with_mail_in_it_is_no_header() {
    for flags in ["", "--name-column C", "--name-column 'nombre completo'"] {
        let folder = Folder::new().with_fixture("spanish-form.csv");
        assert_eq!(
            users_of_the_set(&with_passwords(folder, &format!("spanish-form.csv {flags}")).clean()),
            json!({
                "alumna-01": {"email": "user-01@example.org"},
                "alumna-02": {"email": "user-02@example.org"},
                "alumna-03": {"email": "user-03@gmail.example.org"},
                "alumna-04": {"email": "user-04@example.org"},
            })
        );
    }
    let folder = Folder::new().with_fixture("no-header.csv");
    assert_eq!(
        users_of_the_set(&with_passwords(folder, "no-header.csv --name-column A").clean()),
        json!({"guest-01": {"email": "user-01@gmail.example.org"}, "guest-02": {"email": "user-02@example.org"}})
    );
}

#[test]
fn a_header_in_any_language_is_known_by_the_rows_below_it() {
    let rows = "2030/03/01 10:00,a,a@example.org,by mail\n2030/03/01 10:05,b,,Student";
    for header in [
        "タイムスタンプ,氏名,メールアドレス,備考\n",
        "Отметка времени,ФИО,Почта,Прочее\n",
        "Lista obecności\n\nData,Uczestnik,Poczta (np. a@example.org),Uwagi\n",
        "Kurs,2030\nData,Uczestnik,Poczta,Uwagi\n",
        "",
    ] {
        let output = run(&format!("{header}{rows}"), "--name-column B").clean();
        assert_eq!(
            users_of_the_set(&output),
            json!({"a": {"email": "a@example.org"}, "b": {}}),
            "{header}"
        );
    }
}

#[test]
fn a_header_that_one_cell_speaks_for_is_named() {
    let output = roster("Kto,Klucz\na,K1\nb,K2", "--name-column A");
    assert_eq!(
        output
            .says(0, &["warning: in.csv:1: taken as the header"])
            .stdout,
        users("a", "b")
    );
    run("a\nStudent\nb", "--name-column A").says(0, &["warning: in.csv:2: taken as the header"]);
}

#[test]
fn two_readings_stop_it_and_the_flag_settles_each() {
    for (sheet, question, answers) in [
        (
            "a\nb",
            "row 1 could be the header or a sign-up",
            [("0", &["a", "b"][..]), ("1", &["b"])],
        ),
        (
            "a,\nb,K1",
            "row 1 could be the header or a sign-up",
            [("0", &["a", "b"]), ("1", &["b"])],
        ),
        (
            "Spring\nRoom 4\na,K1",
            "row 2 could be the header or a sign-up",
            [("0", &["Spring", "Room 4", "a"]), ("2", &["a"])],
        ),
        (
            "a,x\nb,y\nc,c@example.org",
            "the header could be row 1 or 2",
            [("1", &["b", "c"]), ("2", &["c"])],
        ),
        (
            // Sorted, with the header among the rows.
            "a,a@example.org\nName,Email\nz,z@example.org",
            "row 2 looks like the header, but row 1 above it like a sign-up",
            [("0", &["a", "Name", "z"]), ("2", &["z"])],
        ),
        (
            "Name,ID,Lab\nPuntos posibles,,10\na,1001,7\nb,1002,",
            r#"row 2, "Puntos posibles", could be a sign-up or a part of the header"#,
            [("1", &["Puntos posibles", "a", "b"]), ("1-2", &["a", "b"])],
        ),
    ] {
        let asked = run(sheet, "--name-column A").says(2, &[&format!("error: in.csv: {question}")]);
        assert!(asked.stdout.is_empty() && asked.stderr.contains("--header-row"));
        for (row, expected) in answers {
            let output = run(sheet, &format!("--name-column A --header-row {row}"));
            assert_eq!(names(&users_of_the_set(&output)), expected, "{sheet}");
        }
    }
}

#[test]
fn a_reports_summary_and_a_repeated_header_are_no_attendees() {
    let sheet = "Topic,Host,Started\nLab,,2030-03-11,,trainer@example.org\n\nName,Email,Joined,Left\n\
                 a,a@example.org,9:00,9:30\nName,Email,Joined,Left\nb,b@example.org,9:05,9:30";
    let lines = [
        "warning: in.csv:2: left out: it stands above the header",
        "warning: in.csv:6: left out: it repeats the header",
    ];
    assert_eq!(
        names(&users_of_the_set(&run(sheet, "").says(0, &lines))),
        ["a", "b"]
    );
}

#[test]
fn a_header_of_two_rows_is_read_from_its_csv_too() {
    let output = run("Name,,Email\nFirst,Last,\nUser,One,a@example.org", "").clean();
    assert_eq!(
        users_of_the_set(&output),
        json!({"User One": {"email": "a@example.org"}})
    );
}

#[test]
fn an_address_that_everyone_shares_is_nobodys() {
    let output = run(
        "Name,Tutor\na,t@example.org\nb,t@example.org\nc,t@example.org",
        "",
    )
    .clean();
    assert_eq!(
        users_of_the_set(&output),
        json!({"a": {}, "b": {}, "c": {}})
    );
}
