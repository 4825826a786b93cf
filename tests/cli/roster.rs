//! `roster` on sheets and folders.

use pretty_assertions::assert_eq;
use serde_json::Value;

use crate::support::{Edit, Folder, KEY_1, KEY_2, KEY_3, Output, read, set, utf16};

/// `K1` to `K3` stand for keys.
pub fn keyed(sheet: &str) -> String {
    sheet
        .replace("K1", KEY_1)
        .replace("K2", KEY_2)
        .replace("K3", KEY_3)
}

pub fn roster(sheet: &str, flags: &str) -> Output {
    let folder = Folder::new().with("in.csv", keyed(sheet));
    folder.run(&format!("roster in.csv {flags}"))
}

pub fn users_in(output: &Output) -> Value {
    output.documents().remove(0)["users"].take()
}

pub fn set_with_passwords() -> Value {
    set(0).with_parameter("passwordSecretRef/name", "seed")
}

/// Merges into a class that has passwords, so that a name is all that a row needs.
pub fn with_passwords(folder: Folder, arguments: &str) -> Output {
    let mut output = (folder.with("set.json", set_with_passwords().to_string()))
        .run(&format!("roster {arguments} --set set.json"));
    let lines = output.stderr.split_inclusive('\n');
    output.stderr = lines
        .filter(|it| !it.starts_with("warning: added with no key"))
        .collect();
    output
}

pub fn sheet_with_passwords(sheet: &str, flags: &str) -> Output {
    with_passwords(
        Folder::new().with("in.csv", keyed(sheet)),
        &format!("in.csv {flags}"),
    )
}

pub fn users_of_the_set(output: &Output) -> Value {
    output.documents().remove(0)["spec"]["parameters"]["users"].take()
}

pub fn names(users: &Value) -> Vec<&str> {
    users
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect()
}

pub fn users(first: &str, second: &str) -> String {
    format!("users:\n  {first}:\n    publicKey: {KEY_1}\n  {second}:\n    publicKey: {KEY_2}\n")
}

#[test]
fn the_example_sheet_gives_its_users_with_the_putty_key_mended() {
    let sheet = read("examples/roster/sign-ups.csv");
    let output = Folder::new().pipe(&sheet, "roster -").clean();
    let users = output.documents().remove(0)["users"].take();
    let names: Vec<_> = users.as_object().unwrap().keys().collect();
    assert_eq!(names, ["user-06", "user-07", "user-08"]);
    let key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPjZ69zXuwgVCbWPcVl4mNCXLhf+OrLuYFHq5HV/YpkC";
    assert!(
        users["user-08"]["publicKey"]
            .as_str()
            .unwrap()
            .starts_with(key)
    );
}

#[test]
fn a_sheet_gives_the_same_however_it_is_laid_out() {
    let sheets = [
        "Your name,SSH public key\nb,K1\na,K2\n",
        "name;key\r\nb;K1\r\na;K2",
        "NAME\tpublicKey\rb\tK1\ra\tK2\r",
        "sep=;\nUsername;SSH_KEY\nb;K1\na;K2\n",
        "Names and SSH keys,\nCourse name,SSH keys 101\n,\nName,Public key\n\nb,K1\n,\na,K2\n,\n",
        "Public key;Team;Full name (first, last)\nK1;x, y, z;b\nK2;x, y;a\n",
        "What's your name?,Company name,Do you have an SSH key?,Paste your SSH key\nb,x,yes,K1\na,x,yes,K2\n",
        " Name , SSH key \n b , K1 \n\"a\",\"\nK2\n\",\n",
        "\"Name\", \"Team\", \"SSH key\"\n\"b\", \"x, y\", \"K1\"\n\"a\", \"z\", \"K2\"\n",
        "Username,Surname,Key\nb,x,K1\na,y,K2\n",
        "Key,Name\nK1,b,\nK2,a,\n",
        "Name,SSH key (like ssh-ed25519 AAAAC3Nz…)\nb,K1\na,K2\n",
        "Name,Do you have an SSH key?,Paste it here\nb,yes,K1\na,yes,K2\n",
        "Name,Your name,Key\nb,B,K1\na,a,K2\n",
        "Name|Key\nb|K1\na|K2",
        "Workshop, March\nRoom 4, second floor\nName;Key\nb;K1\na;K2\n",
        "Name, Team, Key\nb, x;y, K1\na, z, \"\nK2\"",
    ];
    for sheet in sheets {
        let output = roster(sheet, "");
        assert_eq!(
            (output.stderr, output.stdout),
            (String::new(), users("b", "a")),
            "{sheet}"
        );
    }
}

#[test]
fn a_sheet_gives_the_same_in_every_encoding() {
    let names = [
        ("José", "Zoë"),
        ("Søren", "Åsa"),
        ("Ñandú", "user"),
        ("Þórður", "Weiß"),
        ("Šárka", "o’clock"),
        ("Çà", "Œuvre"),
        ("MATÚŠ", "Zoë Müller"),
    ];
    for (first, second) in names {
        let sheet = keyed(&format!("Name\tKey\r\n{first}\tK1\r\n{second}\tK2\r\n"));
        let encodings = [
            sheet.clone().into(),
            format!("\u{feff}{sheet}").into(),
            utf16(&sheet, u16::to_le_bytes),
            utf16(&sheet, u16::to_be_bytes),
            encoding_rs::WINDOWS_1252.encode(&sheet).0.into_owned(),
        ];
        let warning = "warning: in.txt is read as windows-1252";
        for (bytes, warnings) in encodings
            .into_iter()
            .zip([&[][..], &[], &[], &[], &[warning]])
        {
            let output = Folder::new().with("in.txt", bytes).run("roster in.txt");
            assert_eq!(output.says(0, warnings).stdout, users(first, second));
        }
    }
}

#[test]
fn names_are_kept_as_typed() {
    let output = roster("Name,Key\nno,K1\n007,K2\n", "").clean();
    assert_eq!(output.stdout, users("\"no\"", "\"007\""));
}

#[test]
fn unclear_columns_are_listed_and_never_guessed() {
    let cases = [
        (
            "Name,Username,Key\na,b,K1",
            r#"the names could be in column A or B; choose one with --name-column. The columns are A "Name", B "Username", C "Key""#,
        ),
        (
            "First name,Buyer last name,Key\na,b,K1",
            "no header says which column holds the names",
        ),
        (
            "Attendee #,Key\nA1,K1",
            "no header says which column holds the names",
        ),
        (
            "Student,Key\n1001,K1",
            "no header says which column holds the names",
        ),
        (
            "Attendee,First name,Last name,Key\nT-1,a,b,K1",
            "the names could be in column A or B+C",
        ),
        (
            "Company name,Email,Key\na,b,K1",
            "no header says which column holds the names",
        ),
        (
            "Name (of your company),Who are you,Key\na,b,K1",
            "no header says which column holds the names",
        ),
        (
            "Name (first),Team,Key\na,b,K1",
            "no header says which column holds the names",
        ),
        (
            "Name,Legal surname,Key\na,b,K1",
            "the names could be in column A or B",
        ),
        (
            "First name,Last name,Name,Key\na,b,c,K1",
            "the names could be in column C or A+B",
        ),
        (
            "Nombre,Primer apellido,Key\na,b,K1",
            "the names could be in column A or B",
        ),
        (
            "Nombre de la empresa,Key\na,K1",
            "no header says which column holds the names",
        ),
        (
            "Name,,Key\nUser,One,K1",
            "the names could be in column A or A+B",
        ),
        ("a,K1\nb,K2", "no header says which column holds the names"),
        (
            "Name,SSH key,Spare SSH key\na,K1,K2",
            "the keys could be in column B or C",
        ),
    ];
    for (sheet, error) in cases {
        let output = roster(sheet, "").says(2, &[&format!("error: in.csv: {error}")]);
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn flags_choose_a_column_by_header_letter_or_number() {
    let sheet = "Name,Alias,Schlüssel\nx,a,K1\ny,b,K2\n";
    for flags in [
        "--name-column alias --key-column c",
        "--name-column 2 --key-column SCHLÜSSEL",
    ] {
        assert_eq!(roster(sheet, flags).clean().stdout, users("a", "b"));
    }
    let by_place = "--name-column A --key-column B";
    assert_eq!(
        roster("a,K1\nb,K2", by_place).clean().stdout,
        users("a", "b")
    );
    roster(sheet, "--name-column 9").says(2, &[r#"error: in.csv: there is no column "9""#]);
}

#[test]
fn each_bad_row_is_named_by_its_line_and_the_good_ones_are_printed() {
    let private = "-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n-----END OPENSSH PRIVATE KEY-----";
    let sheet =
        format!("Name,Key\na,K1\n\nc,\n,K2\nd,\"{private}\"\ne,hello\n\"{private}\",f\nb,K2\n");
    let [cr, lf] = ["\r", "\n"].map(|it| roster(&sheet.replace('\n', it), ""));
    let output = roster(&sheet.replace('\n', "\r\n"), "").says(
        1,
        &[
            r#"error: in.csv:4: "c": the key is missing"#,
            "error: in.csv:5: the name is missing",
            r#"error: in.csv:6: "d": PrivateKeyGiven: "#,
            r#"error: in.csv:9: row 7: "e": InvalidPublicKey: "#,
            "error: in.csv:10: row 8: ",
        ],
    );
    assert_eq!(output.stdout, users("a", "b"));
    assert!(!output.stderr.contains("hunter2"));
    assert_eq!([&cr, &lf], [&output; 2]);
}

#[test]
fn a_mistake_with_quotes_loses_or_renames_nobody_in_silence() {
    let open_quote = "Name,Key,Note\na,K1,\nb,K1,\"see you\nc,K2,\"bye\"\n";
    roster(open_quote, "").says(1, &["error: in.csv:3: a cell runs on over other rows"]);
    let no_quotes = "Key,Name\nK1,a\nK2,Last, First\n";
    roster(no_quotes, "").says(
        1,
        &["error: in.csv:3: the row has more cells than the header"],
    );
}

#[test]
fn a_file_with_no_sign_ups_or_no_text_is_refused() {
    for sheet in ["", "Name,Key\n"] {
        roster(sheet, "").says(2, &["error: in.csv holds no sign-ups"]);
    }
    roster("PK\x03\x04\x14\0", "").says(2, &["error: in.csv is not text"]);
}

#[test]
fn a_folder_gives_a_user_for_each_pub_file() {
    let folder = Folder::new()
        .with(
            "keys/b.last.PUB",
            utf16(&format!("{KEY_2}\r\n"), u16::to_le_bytes),
        )
        .with("keys/a.pub", format!("{KEY_1}\n"))
        .with("keys/._a.pub", "\0")
        .with("keys/c.pub", "hello")
        .with("keys/d.pub.txt", KEY_1);
    let lines = [
        r#"error: keys/c.pub: "c": InvalidPublicKey: "#,
        "warning: keys/d.pub.txt: left out: it is not named NAME.pub",
    ];
    let output = folder.run("roster keys").says(1, &lines);
    assert_eq!(output.stdout, users("a", "b.last"));
    assert_eq!(
        output.summary,
        "note: Files: 2 added, 0 changed, 0 unchanged, 1 left out, 1 refused, 4 in all.\n"
    );
}

#[test]
fn a_pub_file_takes_no_column_and_its_default_name_is_warned_of() {
    let folder = Folder::new().with("id_ed25519.pub", KEY_1);
    folder.run("roster id_ed25519.pub").says(
        0,
        &["warning: id_ed25519.pub: the user is named id_ed25519"],
    );
    folder
        .run("roster id_ed25519.pub --name-column A")
        .says(2, &["error: --name-column and the like are for a sheet"]);
}

#[test]
fn first_and_last_names_are_joined() {
    for (header, flags) in [
        ("First name,Last name", ""),
        ("Given name(s),Family name (as in your passport)", ""),
        ("first_name,LastName", ""),
        ("Attendee first name,Attendee Surname", ""),
        ("Name,Surname", ""),
        ("First name,Name", ""),
        ("Vorname,Name", ""),
        ("Prénom,Nom", ""),
        ("Nombre,Apellidos", ""),
        ("Nome,Cognome", ""),
        ("Name,Familienname", ""),
        ("Imię,Nazwisko", "--name-column imię --name-column B"),
    ] {
        let output = roster(&format!("{header},Key\nUser,Ünö,K1\n,Solo,K2\n"), flags);
        assert_eq!(output.clean().stdout, users("User Ünö", "Solo"), "{header}");
    }
    let output = roster("Last name,Key,First name\nB,K1,A\nD,K2,C\n", "");
    assert_eq!(output.clean().stdout, users("A B", "C D"));
}

#[test]
fn the_one_key_is_found_in_a_sentence_or_a_pasted_terminal() {
    let [bare, other] = [KEY_1, KEY_2].map(|it| it.rsplit_once(' ').unwrap().0);
    let run = |cell: &str| {
        let cell = cell.replace("KEY", bare).replace("OTHER", other);
        roster(
            &format!("Name,Key\na,\"{}\"\n", cell.replace('"', "\"\"")),
            "",
        )
    };
    for (cell, comment) in [
        ("Here is my key: KEY me@laptop, thanks!", " me@laptop"),
        ("Voilà ma clé : « KEY ».", ""),
        ("key:KEY.", ""),
        ("I think it is \"KEY\" but ask me@example.org", ""),
        ("```\nKEY me@laptop\n```", " me@laptop"),
        ("KEY\nThanks, and see you; bye", ""),
        (
            "me@laptop:~$ cat ~/.ssh/id_ed25519.pub\nKEY me@laptop\nme@laptop:~$ ",
            " me@laptop",
        ),
        (
            "PS C:\\> type .ssh\\id_ed25519.pub\r\nKEY me@PC\r\nPS C:\\>",
            " me@PC",
        ),
        ("$ echo KEY\nKEY", ""),
    ] {
        let found = run(cell).clean().documents().remove(0);
        assert_eq!(
            found["users"]["a"]["publicKey"],
            format!("{bare}{comment}"),
            "{cell}"
        );
    }
    for (cell, reason) in [
        ("home: KEY, work: OTHER", "MultipleKeys"),
        ("from=\"203.0.113.7\" KEY", "InvalidPublicKey"),
        (
            "mine is ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDmz, thanks",
            "TruncatedKey",
        ),
        ("KEY\nPuTTY-User-Key-File-3: ssh-ed25519", "PrivateKeyGiven"),
    ] {
        run(cell).says(1, &[&format!("error: in.csv:2: \"a\": {reason}: ")]);
    }
}
