//! `roster --github-column`, against a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::roster::{keyed, users_in};
use crate::support::{Edit, Folder, KEY_1, KEY_2, KEY_3, Output, read, set};

/// As GitHub prints a key, and then as `roster` stores it.
fn bare(key: &str) -> &str {
    key.rsplit_once(' ').unwrap().0
}

fn stored(key: &str, handle: &str) -> String {
    format!("{} github:{handle}", bare(key))
}

fn answer(path: &str) -> Option<(&str, String)> {
    let ecdsa = read("testkit/keys/ecdsa.pub");
    Some(match path {
        "/user-01.keys" => ("200 OK", format!("{}\n", bare(KEY_1))),
        "/user-02.keys" => (
            "200 OK",
            format!("{ecdsa}{}\n{}\n", bare(KEY_2), bare(KEY_3)),
        ),
        "/many.keys" => ("200 OK", format!("{}\n", bare(KEY_1)).repeat(20)),
        "/empty.keys" => ("200 OK", String::new()),
        "/busy.keys" => ("429 Too Many Requests", String::new()),
        "/moved.keys" => ("302 Found\r\nLocation: /user-01.keys", String::new()),
        "/slow.keys" => return None,
        _ => ("404 Not Found", String::new()),
    })
}

/// Runs `roster` on the folder's sheet. Returns also each path that it asked for.
fn fetch(folder: &Folder, flags: &str) -> (Output, Vec<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let server = thread::spawn(move || {
        let (mut paths, mut left_waiting) = (Vec::new(), Vec::new());
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head = Vec::from_iter(lines.take_while(|it| !it.is_empty()));
            let Some(path) = head.first().and_then(|it| it.split(' ').nth(1)) else {
                break;
            };
            paths.push(path.to_owned());
            match answer(path) {
                Some((status, body)) => {
                    let length = body.len();
                    let head = format!(
                        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}"
                    );
                    stream
                        .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
                        .unwrap();
                }
                None => left_waiting.push(stream),
            }
        }
        paths.sort();
        paths
    });
    let arguments =
        format!("roster in.csv --github-column github --github-url http://{address} {flags}");
    // With no variables, no proxy takes the requests elsewhere.
    let output = Output::of(folder.command(&arguments).env_clear(), "");
    // A connection with no request stops the server.
    drop(TcpStream::connect(address).unwrap());
    (output, server.join().unwrap())
}

#[test]
fn a_handle_in_any_usual_form_gives_its_keys_in_one_request() {
    let forms = [
        "user-02",
        "@User-02",
        "https://github.com/user-02/",
        "www.github.com/user-02?tab=repositories",
        "https://github.com/user-02.keys",
    ];
    let rows = String::from_iter(forms.iter().zip(0..).map(|(it, n)| format!("u{n},{it}\n")));
    let (output, paths) = fetch(
        &Folder::new().with("in.csv", format!("Name,GitHub\n{rows}")),
        "",
    );
    assert_eq!((output.status, paths), (0, vec!["/user-02.keys".into()]));
    let entry = json!({"publicKey": stored(KEY_2, "user-02"), "additionalPublicKeys": [stored(KEY_3, "user-02")]});
    for n in 0..forms.len() {
        assert_eq!(users_in(&output)[format!("u{n}")], entry);
    }
}

#[test]
fn each_row_that_fails_is_named_and_the_others_are_kept() {
    let rows = "a,user-01,\nb,nobody,\nc,empty,\nd,busy,\ne,moved,\nf,slow,\ng,../admin,\n\
                h,https://gitlab.example.org/user-01,\ni,None,\nj,not-asked,K2\n";
    let folder = Folder::new().with("in.csv", keyed(&format!("Name,GitHub,Key\n{rows}")));
    let (output, paths) = fetch(&folder, "--github-timeout 3");
    let output = output.says(
        1,
        &[
            r#"error: in.csv:3: "b": GitHub has no account nobody"#,
            r#"error: in.csv:4: "c": GitHub has no RSA or Ed25519 key for empty"#,
            r#"error: in.csv:5: "d": cannot fetch http://127.0.0.1:"#,
            r#"error: in.csv:6: "e": cannot fetch "#,
            r#"error: in.csv:7: "f": cannot fetch "#,
            r#"error: in.csv:8: "g": the GitHub account is neither"#,
            r#"error: in.csv:9: "h": the GitHub account is neither"#,
            r#"error: in.csv:10: "i": the key is missing"#,
        ],
    );
    for cause in [
        "busy.keys: it answers 429",
        "moved.keys: it answers 302",
        "slow.keys: no answer in 3 s",
    ] {
        assert!(output.stderr.contains(cause), "{}", output.stderr);
    }
    let expected = json!({"a": {"publicKey": stored(KEY_1, "user-01")}, "j": {"publicKey": KEY_2}});
    assert_eq!(users_in(&output), expected);
    let asked = ["busy", "empty", "moved", "nobody", "slow", "user-01"];
    assert_eq!(paths, asked.map(|it| format!("/{it}.keys")));
}

#[test]
fn keys_that_have_left_github_go_when_asked_and_the_trainers_own_stay() {
    let fetched = json!({"publicKey": stored(KEY_1, "user-01"), "additionalPublicKeys": [KEY_3, stored(KEY_2, "user-01")]});
    let before = set(0).with_parameter("users/a", fetched);
    let folder = Folder::new()
        .with("in.csv", "Name,GitHub\na,user-01")
        .with("set.json", before.to_string());
    assert_eq!(fetch(&folder, "--set set.json").0.documents()[0], before);
    let after = before.with_parameter("users/a/additionalPublicKeys", json!([KEY_3]));
    assert_eq!(
        fetch(&folder, "--set set.json --replace-keys")
            .0
            .documents(),
        [after]
    );
}

#[test]
fn no_more_keys_are_taken_than_the_user_data_holds() {
    let (output, _) = fetch(&Folder::new().with("in.csv", "Name,GitHub\na,many"), "");
    let output = output.says(0, &[r#"warning: in.csv:2: "a": only the first 8 keys"#]);
    assert_eq!(
        users_in(&output)["a"]["additionalPublicKeys"]
            .as_array()
            .unwrap()
            .len(),
        7
    );
}
