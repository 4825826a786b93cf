//! `roster` on exports that are shaped like those of form and ticket services, and on workbooks.

use std::fs;

use pretty_assertions::assert_eq;
use rust_xlsxwriter::Workbook;
use serde_json::json;

use crate::roster::{keyed, roster, users_in};
use crate::support::{Folder, KEY_1, KEY_2, read};

const SHEET: &str = "Name,Key\nÜser 1,K1\n,\nÜser 2,hello";

/// Each sheet is a name and its CSV. A cell of digits becomes a number, as in Excel.
fn workbook(sheets: &[(&str, &str)]) -> Workbook {
    let mut workbook = Workbook::new();
    for (name, text) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (line, row) in keyed(text).lines().zip(0..) {
            for (cell, column) in line.split(',').zip(0..) {
                match cell.parse::<f64>() {
                    Ok(number) => sheet.write(row, column, number).unwrap(),
                    Err(_) => sheet.write(row, column, cell).unwrap(),
                };
            }
        }
    }
    workbook
}

fn saved(mut workbook: Workbook) -> Folder {
    Folder::new().with("in.XLSX", workbook.save_to_buffer().unwrap())
}

#[test]
fn each_services_export_gives_the_same_users_as_csv_and_as_a_workbook() {
    let expected = json!({
        "Üser 01": {"publicKey": KEY_1, "email": "a@example.org"},
        "User 02": {"publicKey": KEY_2, "email": "b@example.org"},
    });
    for sheet in [
        // Google Forms, from the form and from its sheet
        "Timestamp,Username,Your name,SSH public key\nt,a@example.org,Üser 01,K1\nt,b@example.org,User 02,K2",
        "Timestamp,Email Address,First and last name,SSH public key\nt,a@example.org,Üser 01,K1\nt,b@example.org,User 02,K2",
        // Microsoft Forms, signed in and not
        "ID,Start time,Email,Name,Last modified time,SSH public key\n1,t,a@example.org,Üser 01,,K1\n2,t,b@example.org,User 02,,K2",
        "ID,Email,Name,Name2,Email2,SSH public key\n1,anonymous,,Üser 01,a@example.org,K1\n2,anonymous,,User 02,b@example.org,K2",
        // Eventbrite
        "Order #,Buyer First Name,Buyer Last Name,Buyer Email,First Name,Last Name,Email,Attendee #,Attendee Status,SSH public key\n\
         9,X,Y,x@example.org,Üser 01,,a@example.org,101,Attending,K1\n9,X,Y,x@example.org,,User 02,b@example.org,102,Attending,K2",
    ] {
        let from_workbook = saved(workbook(&[("Sheet1", sheet)])).run("roster in.XLSX");
        for output in [roster(sheet, ""), from_workbook] {
            assert_eq!(users_in(&output.clean()), expected, "{sheet}");
        }
    }
}

#[test]
fn nobody_is_named_by_ticket_number_unless_that_is_asked_for() {
    let sheet = read("tests/cli/fixtures/ticket-numbers.csv");
    let names = |output| Vec::from_iter(users_in(&output).as_object().unwrap().keys().cloned());
    assert_eq!(names(roster(&sheet, "").clean()), ["User 01", "User 02"]);
    let by_ticket =
        saved(workbook(&[("a", &sheet)])).run("roster in.XLSX --id-column 'Attendee #'");
    assert_eq!(names(by_ticket.clean()), ["1234567001", "1234567002"]);
}

/// LibreOffice made the file from the example.
#[test]
fn an_ods_file_gives_what_its_csv_does() {
    let folder = Folder::new()
        .with(
            "in.ods",
            fs::read("tests/cli/fixtures/sign-ups.ods").unwrap(),
        )
        .with("in.csv", read("examples/roster/sign-ups.csv"));
    assert_eq!(
        folder.run("roster in.ods").clean(),
        folder.run("roster in.csv")
    );
}

#[test]
fn a_bad_row_of_a_workbook_is_named_by_its_number_and_a_far_cell_is_harmless() {
    let mut book = workbook(&[("a", SHEET)]);
    book.worksheet_from_index(0)
        .unwrap()
        .write(1_048_575, 16_383, "x")
        .unwrap();
    let error = r#"error: in.XLSX: row 4: "Üser 2": InvalidPublicKey"#;
    let output = saved(book).run("roster in.XLSX").says(1, &[error]);
    assert_eq!(users_in(&output), json!({"Üser 1": {"publicKey": KEY_1}}));
}

#[test]
fn the_sheet_of_sign_ups_is_found_or_asked_for() {
    let error = r#"error: in.XLSX: sheet "Answers": row 4: "#;
    let sheets = [
        ("Notes", "Room,4"),
        ("Answers", SHEET),
        ("Last year", "Name,Key\nold,K2"),
    ];
    saved(workbook(&sheets[..2]))
        .run("roster in.XLSX")
        .says(1, &[error]);

    let folder = saved(workbook(&sheets));
    let question = r#"error: in.XLSX: choose the sheet of sign-ups with --sheet. The sheets are "Notes", "Answers", "Last year""#;
    folder.run("roster in.XLSX").says(2, &[question]);
    folder
        .run("roster in.XLSX --sheet answers")
        .says(1, &[error]);

    let mut book = workbook(&sheets);
    book.worksheet_from_index(2).unwrap().set_hidden(true);
    saved(book).run("roster in.XLSX").says(1, &[error]);
}

#[test]
fn a_file_that_is_no_workbook_is_refused() {
    let bytes = workbook(&[("a", SHEET)]).save_to_buffer().unwrap();
    let folder = Folder::new()
        .with("text.xlsx", SHEET)
        .with("cut.xlsx", &bytes[..bytes.len() / 2])
        .with("excel.ods", &bytes);
    for file in ["text.xlsx", "cut.xlsx", "excel.ods"] {
        let error = format!("error: cannot read the workbook {file}: ");
        folder.run(&format!("roster {file}")).says(2, &[&error]);
    }
}

#[test]
fn a_workbook_that_unpacks_past_the_limit_is_refused_unread() {
    let mut bytes = workbook(&[("a", SHEET)]).save_to_buffer().unwrap();
    // A file's size stands 24 bytes into its entry in the zip's directory.
    let entry = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&(129_u32 << 20).to_le_bytes());
    let error = "error: cannot read the workbook in.xlsx: it unpacks to over 128 MiB";
    Folder::new()
        .with("in.xlsx", bytes)
        .run("roster in.xlsx")
        .says(2, &[error]);
}

#[test]
fn names_that_may_be_tickets_are_warned_of() {
    roster("Attendee,Prénom,Key\nT-1001,a,K1", "")
        .says(0, &["warning: in.csv: users are named by column A"]);
}
