//! Small files that stand for a great deal, and large ones, under a cap on memory and time.

use std::io::{Cursor, Write};

use rust_xlsxwriter::Workbook;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::roster::{keyed, names, users_in};
use crate::support::{Folder, Output};

/// 256 MiB of address space. The seconds of CPU are for a build with no optimisation, and only stop a runaway.
const CAPS: [&str; 2] = ["-v 262144", "-t 30"];

fn run(file: &str, bytes: impl AsRef<[u8]>, command: &str) -> Output {
    let folder = Folder::new().with(file, bytes);
    Output::of(&mut folder.limited(&CAPS, &format!("{command} {file}")), "")
}

#[track_caller]
fn assert_refused(file: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let command = if file.ends_with(".yaml") {
        "render"
    } else {
        "roster"
    };
    let output = run(file, bytes, command).says(2, &["error: "]);
    assert!(
        output.stderr.contains(file) && output.stderr.contains(cause),
        "{output:?}"
    );
}

/// A copy of `archive` with these files in place of its own.
fn repacked(archive: &[u8], parts: &[(&str, &str)]) -> Vec<u8> {
    let mut old = ZipArchive::new(Cursor::new(archive)).unwrap();
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..old.len() {
        let file = old.by_index(index).unwrap();
        let name = file.name().unwrap().into_owned();
        match parts.iter().find(|it| it.0 == name) {
            Some((_, text)) => {
                new.start_file(
                    name,
                    SimpleFileOptions::default().compression_level(Some(1)),
                )
                .unwrap();
                new.write_all(text.as_bytes()).unwrap();
            }
            None => new.raw_copy_file(file).unwrap(),
        }
    }
    new.finish().unwrap().into_inner()
}

fn xlsx(rows: &str, shared_text: &str) -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "x").unwrap();
    let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
    let strings = format!("<sst><si><t>{shared_text}</t></si></sst>");
    let parts = [
        ("xl/worksheets/sheet1.xml", &*sheet),
        ("xl/sharedStrings.xml", &strings),
    ];
    repacked(&workbook.save_to_buffer().unwrap(), &parts)
}

fn ods(rows: u64, columns: u64, text: &str) -> Vec<u8> {
    let content = format!(
        r#"<table:table table:name="S"><table:table-row table:number-rows-repeated="{rows}">
        <table:table-cell table:number-columns-repeated="{columns}"><text:p>{text}</text:p></table:table-cell>
        </table:table-row></table:table>"#
    );
    repacked(
        &std::fs::read("tests/cli/fixtures/stray-cell.ods").unwrap(),
        &[("content.xml", &content)],
    )
}

#[test]
fn a_stray_cell_in_the_last_row_is_read() {
    let bytes = std::fs::read("tests/cli/fixtures/stray-cell.ods").unwrap();
    let output =
        run("in.ods", bytes, "roster").says(0, &["warning: in.ods: row 1048576: left out"]);
    assert_eq!(names(&users_in(&output)), ["a"]);
}

#[test]
fn a_workbook_past_a_limit_is_refused() {
    let in_column = |column, rows| {
        String::from_iter(
            (1..=rows)
                .map(|it| format!(r#"<row r="{it}"><c r="{column}{it}" t="s"><v>0</v></c></row>"#)),
        )
    };
    assert_refused(
        "in.xlsx",
        xlsx(&in_column("ALL", 100_000), "x"),
        "over 1000000 cells",
    );
    assert_refused(
        "in.xlsx",
        xlsx(&in_column("A", 90_000), &"x".repeat(30_000)),
        "over 16 MiB of text",
    );
    assert_refused(
        "in.xlsx",
        xlsx(&in_column("A", 10_001), "x"),
        "over 10000 rows",
    );
    assert_refused("in.ods", ods(u64::MAX, 1, "x"), "over 10000 rows");
    assert_refused("in.ods", ods(u64::MAX, u64::MAX, "x"), "over 1000000 cells");
    assert_refused(
        "in.ods",
        ods(u64::MAX, 1, &"x".repeat(30_000)),
        "over 16 MiB of text",
    );
    assert_refused(
        "in.ods",
        ods(u64::MAX, u64::MAX, r#"<text:s text:c="4000000000"/>"#),
        "holds no sign-ups",
    );

    let styles = format!(
        "<styleSheet><cellXfs>{}</cellXfs></styleSheet>",
        "<xf/>".repeat(1_000_000)
    );
    assert_refused(
        "in.xlsx",
        repacked(&xlsx("", ""), &[("xl/styles.xml", &styles)]),
        "too many styles",
    );
    assert_refused(
        "in.xlsx",
        xlsx("", &" ".repeat(33 << 20)),
        "unpacks to over 32 MiB",
    );
}

#[test]
fn a_text_file_past_a_limit_is_refused() {
    assert_refused("in.csv", "Üser,b\n".repeat(900_000), "over 10000 rows");
    assert_refused("in.csv", keyed("a,K1\n").repeat(900_000), "over 16 MiB");
    assert_refused(
        "in.csv",
        format!("{}a\n", ",".repeat(999)).repeat(2000),
        "over 1000000 cells",
    );
    assert_refused("in.pub", " ".repeat(2 << 20), "over 1 MiB");
    assert_refused("in.yaml", " ".repeat(129 << 20), "over 128 MiB");
}

#[test]
fn aliases_of_nested_maps_are_refused() {
    for width in [2, 9] {
        let level = |n: usize| {
            let fields = (0..width).map(|key| format!("k{key}: {{a: {{b: *a{}}}}}", n - 1));
            format!("a{n}: &a{n} {{{}}}\n", Vec::from_iter(fields).join(", "))
        };
        let levels = String::from_iter((1..30).map(level));
        assert_refused(
            "in.yaml",
            format!("a0: &a0 {{}}\n{levels}"),
            "aliases expand to over 32 MiB",
        );
    }
}

#[test]
fn a_sheet_at_the_limit_is_read() {
    let rows = String::from_iter((1..10_000).map(|it| format!("user-{},K1\n", it % 1000)));
    let output = run("in.csv", keyed(&format!("Name,Key\n{rows}")), "roster");
    assert!(
        output
            .summary
            .contains("1000 added, 0 changed, 0 unchanged, 8999 left out"),
        "{}",
        output.summary
    );
}
