//! `roster` finds a header by the rows below it, and asks where there are two readings.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::roster::{
    names, roster, sheet_with_passwords as run, users, users_of_the_set, with_passwords,
};
use crate::support::Folder;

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
        let warning = (!header.is_empty()).then(|| {
            format!(
                "warning: in.csv:{}: taken as the header",
                header.lines().count()
            )
        });
        let output = run(&format!("{header}{rows}"), "--name-column B")
            .says(0, warning.as_deref().as_slice());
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
    let lines = [
        "warning: in.csv:2: taken as the header",
        "warning: in.csv:1: left out",
    ];
    run("a\nStudent\nb", "--name-column A").says(0, &lines);
}

#[test]
fn a_first_row_with_a_bad_answer_is_never_lost_in_silence() {
    for first in [
        "a,a@gmail .com",
        "a,a.gmail.com",
        "a,Royal Mail",
        "a,will send,none,unknown",
        "a,email me",
        "a,a at example.org,I have none",
    ] {
        let output = run(
            &format!("{first}\nb,b@example.org,K1,1001\nc,c@example.org,K2,1002"),
            "--name-column A",
        );
        assert!(
            output
                .stderr
                .starts_with("warning: in.csv:1: taken as the header"),
            "{first}"
        );
    }
    run("Ismail\nb", "--name-column A").says(
        2,
        &["error: in.csv: row 1 could be the header or a sign-up"],
    );
}

#[test]
fn a_header_may_have_dates_an_example_or_a_title_with_an_address_or_a_quote() {
    for sheet in [
        "Name,Email,11/03,12/03,13/03\na,a@example.org,,,\nb,b@example.org,,,",
        "Name,Email,11/03,12/03,13/03\na,a@example.org,1,1,0\nb,b@example.org,1,1,1",
        "Name,E-mail(@example.org)\na,a@example.org\nb,b@example.org",
        "Trainer,t@example.org\nName,Email\na,a@example.org\nb,b@example.org",
        "Bring a 15\" laptop\nName;Email\na;a@example.org\nb;b@example.org",
        "Nom,Courriel,Email du responsable\na,a@example.org,t@example.org\nb,b@example.org,u@example.org",
        "Registration Report\nTopic,ID,Scheduled,Minutes,# Registrants,# Cancelled,# Approved,# Denied\nLab,812 3456,2030-03-11,60,2,0,2,0\n\
         Attendee Details\nName,Email,Registration Time\na,a@example.org,2030-03-01\nb,b@example.org,2030-03-02",
    ] {
        let expected = json!({"a": {"email": "a@example.org"}, "b": {"email": "b@example.org"}});
        let output = run(sheet, "");
        assert_eq!(output.status, 0, "{output:?}");
        assert_eq!(users_of_the_set(&output), expected, "{sheet}");
    }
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
fn a_second_row_of_labels_in_an_unknown_language_is_asked_about() {
    let (sheet, flags) = (
        "Uczestnik,,Email\nImię,Nazwisko,\nUser,One,a@example.org",
        "--name-column A --name-column B",
    );
    let asked = run(sheet, flags);
    assert!(
        asked.status == 2 && asked.stderr.contains("and otherwise --header-row 1-2"),
        "{asked:?}"
    );
    let output = run(sheet, &format!("{flags} --header-row 1-2")).clean();
    assert_eq!(names(&users_of_the_set(&output)), ["User One"]);
}

#[test]
fn a_bar_between_spaces_is_no_separator() {
    assert_eq!(
        names(&users_of_the_set(&run("Name\na | Acme\nb", "").clean())),
        ["a | Acme", "b"]
    );
}

#[test]
fn an_address_that_everyone_shares_is_nobodys() {
    // The second word is not known, so only the cells tell.
    for label in ["Tutor", "Opiekun"] {
        let sheet = format!("Name,{label}\na,t@example.org\nb,t@example.org\nc,t@example.org");
        assert_eq!(
            users_of_the_set(&run(&sheet, "").clean()),
            json!({"a": {}, "b": {}, "c": {}})
        );
    }
}
