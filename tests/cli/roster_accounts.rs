//! The property that `roster` accounts for every row, and removes nobody.

use fastrand::Rng;
use pretty_assertions::assert_eq;
use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};
use strum::VariantArray;
use testkit::crossplane::public_key;
use testkit::for_each_seed;

use crate::support::{Edit, Folder, set};

/// The time, the name, the email, the key and the status.
type Cells = [String; 5];

const HEADERS: [[&str; 5]; 4] = [
    ["Timestamp", "Your name", "Email", "SSH key", "Status"],
    [
        "Marca temporal",
        "Nombre completo",
        "Correo",
        "Clave pública",
        "Estado",
    ],
    ["タイムスタンプ", "氏名", "メールアドレス", "公開鍵", "出欠"],
    [""; 5],
];

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
enum Kind {
    New,
    Known,
    /// The set has them without their email.
    KnownByName,
    AnswersTwice,
    Declined,
    /// The set has them from before.
    KnownAndDeclined,
    Hidden,
    BadKey,
    /// The set has them, and they keep their key.
    KnownWithBadKey,
    NoName,
    Total,
    EmptyRow,
    /// Only the set has them.
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Added,
    Changed,
    Unchanged,
    LeftOut,
    Refused,
}

#[derive(Default)]
struct Case {
    /// Each with whether it is hidden, and what is to become of it.
    rows: Vec<(Cells, bool, Option<Fate>)>,
    before: Value,
    after: Value,
    absent: Vec<String>,
}

impl Case {
    fn add(&mut self, kind: Kind, number: usize) {
        use {Fate::*, Kind::*};

        let name = format!("Üser {number:02}");
        let domain = ["example.org", "gmail.example.org"][number % 2];
        let (email, key) = (
            format!("user-{number}@{domain}"),
            public_key(&format!("user-{number}")),
        );
        let entry = json!({"publicKey": key, "email": email});
        let row = |name: &str, key: &str, status: &str| {
            ["2030-03-01 10:00", name, &email, key, status].map(String::from)
        };
        let good = row(&name, &key, "confirmed");
        let (cells, fate) = match kind {
            New | AnswersTwice => (good.clone(), Some(Added)),
            Known => (good.clone(), Some(Unchanged)),
            KnownByName => (good.clone(), Some(Changed)),
            Declined | KnownAndDeclined => (row(&name, &key, "declined"), Some(LeftOut)),
            Hidden => (good.clone(), Some(LeftOut)),
            BadKey | KnownWithBadKey => (row(&name, "ask me by mail", "confirmed"), Some(Refused)),
            NoName => (row("", &key, "confirmed"), Some(Refused)),
            Total => (["", "Total", "", "", ""].map(String::from), Some(LeftOut)),
            EmptyRow | Gone => (Cells::default(), None),
        };
        if kind == AnswersTwice {
            self.rows.push((good, false, Some(LeftOut)));
        }
        self.rows.push((cells, kind == Hidden, fate));
        match kind {
            Known | KnownAndDeclined | KnownWithBadKey | Gone => self.before[&name] = entry.clone(),
            KnownByName => self.before[&name] = json!({"publicKey": key}),
            _ => {}
        }
        if !self.before[&name].is_null() || fate == Some(Added) {
            self.after[&name] = entry;
        }
        self.absent
            .extend(matches!(kind, KnownAndDeclined | Gone).then(|| format!("\"{name}\"")));
    }
}

fn play(seed: u64) -> Vec<String> {
    use Kind::*;

    let mut random = Rng::with_seed(seed);
    let is_workbook = random.bool();
    let count = random.usize(..20);
    let drawn = (0..count).map(|_| *random.choice(Kind::VARIANTS).unwrap());
    let kinds = Vec::from_iter(
        [New]
            .into_iter()
            .chain(drawn)
            .filter(|&it| is_workbook || it != Hidden),
    );
    let mut case = Case {
        before: json!({}),
        ..Case::default()
    };
    kinds
        .iter()
        .zip(1..)
        .for_each(|(&kind, number)| case.add(kind, number));

    let language = random.usize(..HEADERS.len());
    let header = HEADERS[language].map(String::from);
    case.rows.insert(0, (header, false, None));
    if random.bool() && language != 3 {
        case.rows.insert(
            0,
            (
                ["Workshop, by mail", "", "", "", ""].map(String::from),
                false,
                None,
            ),
        );
    }
    let mut order = [0, 1, 2, 3, 4];
    random.shuffle(&mut order);
    let place_of = |field| order.iter().position(|&it| it == field).unwrap() + 1;
    let flags = match language {
        0 | 1 => String::new(),
        _ => format!(
            "--name-column {} --status-column {}",
            place_of(1),
            place_of(4)
        ),
    };
    let rows = case
        .rows
        .iter()
        .map(|(cells, is_hidden, _)| (order.map(|it| cells[it].as_str()), *is_hidden));
    let (file, place, bytes) = match is_workbook {
        true => ("in.xlsx", "in.xlsx: row ", workbook(rows)),
        false => ("in.csv", "in.csv:", text(rows, &mut random)),
    };
    let before = set(0).with_parameter("users", case.before.clone());
    let folder = Folder::new()
        .with(file, bytes)
        .with("set.json", before.to_string());
    let run = || folder.run(&format!("roster {file} --set set.json --write {flags}"));
    let output = run();

    let fates = [
        Fate::Added,
        Fate::Changed,
        Fate::Unchanged,
        Fate::LeftOut,
        Fate::Refused,
    ];
    let [added, changed, unchanged, left_out, refused] =
        fates.map(|fate| case.rows.iter().filter(|it| it.2 == Some(fate)).count());
    let rest = format!(
        "{left_out} left out, {refused} refused, {} in all.\n",
        case.rows.iter().flat_map(|it| it.2).count()
    );
    assert_eq!(
        output.summary,
        format!("Rows: {added} added, {changed} changed, {unchanged} unchanged, {rest}"),
        "{output:?}"
    );
    assert_eq!(output.status, i32::from(refused > 0));
    for ((.., fate), number) in case.rows.iter().zip(1..) {
        let has_line = |is_it: &dyn Fn(&str) -> bool| output.stderr.lines().any(is_it);
        let is_left_out = has_line(&|it| {
            it.starts_with(&format!("warning: {place}{number}: ")) && it.contains(": left out: ")
                || it.contains(&format!("repeats {place}{number},"))
        });
        let is_refused = has_line(&|it| it.starts_with(&format!("error: {place}{number}: ")));
        assert_eq!(
            [is_left_out, is_refused],
            [Fate::LeftOut, Fate::Refused].map(|it| *fate == Some(it)),
            "row {number}: {output:?}"
        );
    }
    let absent = output
        .stderr
        .lines()
        .find_map(|it| it.split_once("until you remove them: "));
    assert_eq!(absent.map_or("", |it| it.1), case.absent.join(", "));
    let written: Value = serde_json::from_str(&folder.read("set.json")).unwrap();
    assert_eq!(written["spec"]["parameters"]["users"], case.after);

    let settled = added + changed + unchanged;
    assert_eq!(
        run().summary,
        format!("Rows: 0 added, 0 changed, {settled} unchanged, {rest}")
    );
    let seen = kinds.iter().map(|it| format!("{it:?}"));
    seen.chain([format!("{file} {language}")]).collect()
}

fn workbook<'a>(rows: impl Iterator<Item = ([&'a str; 5], bool)>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    for ((cells, is_hidden), row) in rows.zip(0..) {
        sheet.write_row(row, 0, cells).unwrap();
        if is_hidden {
            sheet.set_row_hidden(row).unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

fn text<'a>(rows: impl Iterator<Item = ([&'a str; 5], bool)>, random: &mut Rng) -> Vec<u8> {
    let ends = [
        csv::Terminator::CRLF,
        csv::Terminator::Any(b'\n'),
        csv::Terminator::Any(b'\r'),
    ];
    let mut writer = csv::WriterBuilder::new()
        .delimiter(random.choice(*b",;\t").unwrap())
        .terminator(random.choice(ends).unwrap())
        .quote_style(
            random
                .choice([csv::QuoteStyle::Always, csv::QuoteStyle::Necessary])
                .unwrap(),
        )
        .from_writer(Vec::new());
    rows.for_each(|(cells, _)| writer.write_record(cells).unwrap());
    writer.into_inner().unwrap()
}

#[test]
fn every_row_is_accounted_for_and_nobody_is_removed() {
    let expected = [
        "Hidden",
        "Gone",
        "KnownWithBadKey",
        "AnswersTwice",
        "in.csv 1",
        "in.csv 3",
        "in.xlsx 2",
        "in.xlsx 3",
    ];
    for_each_seed(100, &expected, play);
}
