//! `roster` on sheets that would leak a key, or lose or rename a user.

use pretty_assertions::assert_eq;

use crate::roster::{keyed, roster, users};
use crate::support::Folder;

const BODY_LINE: &str = "QyNTUxOQAAACBub3QgYSByZWFsIGtleSwgb25seSBpdHMgc2hhcGUgaGVyZQAAAJgAAAAA";

#[test]
fn a_private_key_without_quotes_is_one_error_that_quotes_none_of_it() {
    let body = format!("{BODY_LINE}\n{BODY_LINE}\nAQID");
    let keys = [
        format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{body}\n-----END OPENSSH PRIVATE KEY-----"),
        format!("-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{body}"),
        format!("PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 3\n{body}\nPrivate-MAC: 00"),
    ];
    for key in keys {
        let output = roster(&format!("Name,Key\na,K1\nc,{key}\nb,K2\n"), "");
        let output = output.says(1, &[r#"error: in.csv:3: "c": PrivateKeyGiven"#]);
        assert_eq!(output.stdout, users("a", "b"));
        let lines = key.lines().filter(|it| !it.is_empty()).count();
        assert!(
            output.summary.contains(&format!("{lines} refused")),
            "{output:?}"
        );
    }
}

#[test]
fn a_lone_line_of_a_key_is_hidden_as_a_name_and_as_a_header() {
    for sheet in [format!("Name,Key\n{BODY_LINE}\n"), format!("{BODY_LINE}\n")] {
        let errors = roster(&sheet, "").stderr;
        assert!(
            errors.contains("(encoded text)") && !errors.contains("QyNT"),
            "{errors}"
        );
    }
}

#[test]
fn a_byte_that_cannot_be_decoded_costs_only_the_row_whose_name_has_it() {
    let sheet = keyed("\u{feff}Name,Key,Note\nJos#,K1,\na,K1,caf#\nb,K2,\n");
    let bytes = Vec::from_iter(sheet.bytes().map(|it| if it == b'#' { 0xe9 } else { it }));
    let output = Folder::new().with("in.csv", bytes).run("roster in.csv");
    let error = "error: in.csv:2: \"Jos\u{fffd}\": the name is garbled";
    assert_eq!(output.says(1, &[error]).stdout, users("a", "b"));
}

#[test]
fn a_quote_that_swallows_rows_is_named_by_its_line() {
    for (rows, error) in [
        ("c,\"K1\nd,hello\ne,SHA256:abc", "a quote is never closed"),
        ("c,K1,\"see you\nd,hello\n", "a quote is never closed"),
        ("c,\"K1\nd,\"hello\"\n", "a cell runs on over other rows"),
    ] {
        let output = roster(&format!("Name,Key,Note\na,K1\nb,K2\n{rows}"), "");
        assert_eq!(output.stdout, users("a", "b"));
        output.says(1, &[&format!("error: in.csv:4: {error}")]);
    }
}

#[test]
fn columns_chosen_by_place_do_not_make_a_bad_row_the_header() {
    let errors = [
        r#"error: in.csv:2: "c": "#,
        "error: in.csv:3: the row has more cells",
    ];
    let run = |start| {
        let sheet = format!("{start}\nd,hello,x\na,K1\nb,K2\n");
        roster(&sheet, "--name-column A --key-column B")
    };
    let output = run("Name,Key\nc,ssh-ed25519 AAAAC3Nz").says(1, &errors);
    assert_eq!(output.stdout, users("a", "b"));
    run("Wer,Was\nc,none").says(2, &["error: in.csv: the header could be row 1 or 3"]);
}

#[test]
fn a_separator_that_shifts_the_name_into_an_empty_column_is_a_bad_row() {
    let output = roster("Key,Name,Team\nK1,laptop,a,\n", "");
    assert_eq!(output.stdout.trim(), "users: {}");
    output.says(1, &["error: in.csv:2: the row has more cells"]);
}
