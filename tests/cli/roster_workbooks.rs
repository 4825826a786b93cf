//! `roster` reads a workbook as a spreadsheet shows it.

use std::fs;

use pretty_assertions::assert_eq;
use rust_xlsxwriter::{Format, Formula, Workbook};
use serde_json::json;

use crate::roster::{
    keyed, names, roster, set_with_passwords, users_in, users_of_the_set, with_passwords,
};
use crate::support::{Folder, KEY_1, read};

const SHEET: &str = "Name,Key\nÜser 1,K1\n,\nÜser 2,hello";

/// Each sheet is a name and its CSV. A cell of digits becomes a number, as in Excel.
pub fn workbook(sheets: &[(&str, &str)]) -> Workbook {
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

pub fn saved(mut workbook: Workbook) -> Folder {
    Folder::new().with("in.XLSX", workbook.save_to_buffer().unwrap())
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
    let note = r#"note: in.XLSX: reading sheet "Answers""#;
    let sheets = [
        ("Notes", "Room,4"),
        ("Answers", SHEET),
        ("Last year", "Name,Key\nold,K2"),
    ];
    saved(workbook(&sheets[..2]))
        .run("roster in.XLSX")
        .says(1, &[note, error]);

    let folder = saved(workbook(&sheets));
    let question = r#"error: in.XLSX: choose the sheet of sign-ups with --sheet. The sheets are "Notes", "Answers", "Last year""#;
    folder.run("roster in.XLSX").says(2, &[question]);
    folder
        .run("roster in.XLSX --sheet answers")
        .says(1, &[error]);

    let mut book = workbook(&sheets);
    book.worksheet_from_index(2).unwrap().set_hidden(true);
    saved(book).run("roster in.XLSX").says(1, &[note, error]);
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

/// LibreOffice saved both. They have a header of two rows, a comment on a cell, a hidden sheet, a status
/// that is merged over two rows, a name that is a formula, and a formula that gives empty text.
#[test]
fn both_formats_are_read_as_they_are_shown() {
    for file in ["as-shown.xlsx", "as-shown.ods"] {
        let lines = [
            r#"row 4: "User Two": left out: the row is hidden"#,
            r#"row 5: "User Three": left out: the name is struck through"#,
            r#"row 6: "User Four": left out: the status is "cancelled""#,
            r#"row 7: "User Five": left out: the status is "cancelled""#,
        ];
        let mut lines = lines.map(|it| format!("warning: {file}: {it}")).to_vec();
        lines.push(format!(
            r#"error: {file}: row 9: "13": text in the name is struck through"#
        ));
        let output = with_passwords(
            Folder::new().with_fixture(file),
            &format!("{file} --id-column id"),
        );
        assert_eq!(
            users_of_the_set(&output.says(1, &Vec::from_iter(lines.iter().map(String::as_str)))),
            json!({
                "0007": {"email": "user-01@example.org", "displayName": "User Öne & co"},
                "0012": {"email": "user-06@example.org", "displayName": "User Six  Seven"},
            })
        );
    }
}

#[test]
fn a_row_that_a_filter_hides_is_left_out_and_named() {
    let output = Folder::new()
        .with_fixture("hidden-rows.xlsx")
        .run("roster hidden-rows.xlsx");
    let warning = r#"warning: hidden-rows.xlsx: row 3: "user-02": left out: the row is hidden"#;
    assert_eq!(
        names(&users_in(&output.says(0, &[warning]))),
        ["user-01", "user-03"]
    );
}

#[test]
fn a_name_that_spans_first_and_last_joins_them() {
    let output = with_passwords(
        Folder::new().with_fixture("merged-header.xlsx"),
        "merged-header.xlsx",
    );
    assert_eq!(
        names(&users_of_the_set(&output.clean())),
        ["Guest One", "Guest Two", "Visitor Three"]
    );

    let mut book = workbook(&[("a", "Key\nK1,User,One")]);
    let sheet = book.worksheet_from_index(0).unwrap();
    sheet
        .merge_range(0, 1, 0, 2, "Name", &Format::new())
        .unwrap();
    saved(book).run("roster in.XLSX").says(
        2,
        &["error: in.XLSX: the names could be in column B or B+C"],
    );
}

#[test]
fn a_formula_with_no_result_is_named_by_its_cell() {
    let error = "error: formula-names.xlsx: row 3: cell A3 is a formula with no saved result";
    let output = with_passwords(
        Folder::new().with_fixture("formula-names.xlsx"),
        "formula-names.xlsx",
    );
    assert_eq!(
        names(&users_of_the_set(&output.says(1, &[error]))),
        ["user-01"]
    );

    // This library saves 0 for a result that it is not given.
    let mut book = workbook(&[("a", "Name,Key\n,K1\n,K2\n,K3")]);
    let sheet = book.worksheet_from_index(0).unwrap();
    sheet.write(1, 0, Formula::new("B9")).unwrap();
    sheet
        .write(2, 0, Formula::new("B9").set_result("#REF!"))
        .unwrap();
    sheet
        .write(3, 0, Formula::new("B9").set_result("user-03"))
        .unwrap();
    let errors = [
        "error: in.XLSX: row 2: cell A2 is a formula",
        r##"error: in.XLSX: row 3: "#REF!": the name is a formula's error"##,
    ];
    assert_eq!(
        names(&users_in(
            &saved(book).run("roster in.XLSX").says(1, &errors)
        )),
        ["user-03"]
    );
}

#[test]
fn an_id_is_one_user_with_its_zeros_and_without() {
    let mut book = workbook(&[("a", "ID,Name\n,User One\n123456789012345,User Two")]);
    let (sheet, zeros) = (
        book.worksheet_from_index(0).unwrap(),
        Format::new().set_num_format("0000"),
    );
    sheet.write_with_format(1, 0, 7, &zeros).unwrap();
    let folder = saved(book)
        .with("set.json", set_with_passwords().to_string())
        .with(
            "saved.csv",
            "ID,Name\n0007,User One\n123456789012345,User Two",
        )
        .with(
            "opened.csv",
            "ID,Name\n7,User One\n123456789012345,User Two",
        );
    let run = |file| {
        folder.run(&format!(
            "roster {file} --id-column id --set set.json --write"
        ))
    };
    run("in.XLSX");
    assert!(folder.read("set.json").contains(r#""0007": {"#));
    for file in ["saved.csv", "opened.csv"] {
        assert_eq!(
            run(file).clean().stdout,
            "Users: 0 added, 0 changed, 2 in all.\n"
        );
    }
}

#[test]
fn a_sheet_that_raises_a_question_or_has_an_unknown_header_does_not_leave_the_choice_to_another() {
    let question = "error: in.XLSX: choose the sheet of sign-ups with --sheet";
    for sheets in [
        [
            ("2030", "Name,Login,Key\na,b,K1"),
            ("2029", "Name,Key\nold,K2"),
        ],
        [("a", "Kto,Key\na,K1\nb,K2"), ("Trainer", "Name,Key\nt,K3")],
    ] {
        saved(workbook(&sheets))
            .run("roster in.XLSX")
            .says(2, &[question]);
    }
}

#[test]
fn an_id_is_one_user_however_a_spreadsheet_shows_it() {
    let sheet = "ID,Key\n0007,K1\n7,K1\n1234567,K2\n\"1,234,567\",K2\n1.23E+06,K3";
    let lines = [
        "warning: in.csv:3: ",
        "warning: in.csv:5: ",
        r#"error: in.csv:6: "1.23E+06": a spreadsheet has rounded"#,
    ];
    assert_eq!(
        names(&users_in(&roster(sheet, "--id-column id").says(1, &lines))).len(),
        2
    );

    let mut book = workbook(&[("a", "ID,Key\n,K1\n,K2")]);
    for (format, row) in ["0.00E+00".into(), "0".repeat(200_000)]
        .into_iter()
        .zip(1..)
    {
        let (sheet, format) = (
            book.worksheet_from_index(0).unwrap(),
            Format::new().set_num_format(format),
        );
        sheet
            .write_with_format(row, 0, 1_234_560 + row, &format)
            .unwrap();
    }
    let output = saved(book).run("roster in.XLSX --id-column id").clean();
    assert_eq!(names(&users_in(&output)), ["1234561", "1234562"]);
}
