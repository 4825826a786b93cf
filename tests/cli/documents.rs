//! Reading and printing YAML.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{Edit, Folder, KEY_1, Output, read, set, upbox, utf16, vpc};

fn render(file: impl AsRef<[u8]>) -> Output {
    Folder::new().with("in.yaml", file).run("render in.yaml")
}

fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap()
}

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let xr = upbox().with_parameter("tags/site", "Zürich 😀");
    let vpc = vpc("eu-west-1");
    let clean = format!("{}---\n{}", yaml(&xr), yaml(&vpc));
    let expected = render(&clean).clean();
    assert!(expected.stdout.contains("Zürich 😀"));

    let list = json!({"apiVersion": "v1", "kind": "List", "items": [xr, vpc]});
    let forms: [(&str, Vec<u8>); 11] = [
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("a BOM", format!("\u{feff}{clean}").into()),
        ("UTF-16LE", utf16(&clean, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&clean, u16::to_be_bytes)),
        (
            "empty documents",
            format!("---\n# a\n---\n{clean}---\n").into(),
        ),
        ("a List", yaml(&list).into()),
        ("a bare array", list["items"].to_string().into()),
        (
            "JSON with tabs",
            format!("{list:#}").replace("  ", "\t").into(),
        ),
        (
            "JSON escapes",
            list.to_string().replace('😀', r"\ud83d\ude00").into(),
        ),
        ("a JSON stream on one line", format!("{xr}{vpc}").into()),
        ("a JSON stream", format!("{xr:#}\n{vpc:#}\n").into()),
    ];
    for (form, bytes) in forms {
        assert_eq!(render(bytes), expected, "{form}");
    }
}

#[test]
fn yaml_is_read_as_kubectl_reads_it_and_printed_to_read_back_the_same() {
    // A change to these users would reach their alias, so `roster` prints the whole set from what it read.
    let users = "users: &users {a: {}}}}\nalias: *users";
    let file = read("tests/cli/fixtures/yaml-1.1.yaml").replace("users: {}}}", users);
    let output = Folder::new()
        .with("set.yaml", file)
        .with("user-01.pub", KEY_1)
        .run("roster user-01.pub --set set.yaml");
    let kubectl: Value = serde_json::from_str(&read("tests/cli/fixtures/yaml-1.1.json")).unwrap();
    assert_eq!(output.documents()[0]["probe"], kubectl["probe"]);
    output.says(
        0,
        &[
            r#"warning: set.yaml:16: Kubernetes reads the key no as "false""#,
            r#"warning: set.yaml:16: Kubernetes reads the key y as "true""#,
            r#"warning: set.yaml:16: Kubernetes reads the key 007 as "7""#,
            r#"warning: set.yaml:16: Kubernetes reads the key 1.50 as "1.5""#,
            "warning: set.yaml: printed afresh, without any comments",
        ],
    );
}

#[test]
fn text_that_yaml_1_1_would_misread_is_printed_quoted_in_keys_and_values() {
    let texts = [
        "no",
        "on",
        "n",
        "Y",
        "0755",
        "08",
        "1e3",
        "1_000",
        "1:30",
        "0x1F",
        "2026-01-05",
        "null",
    ];
    let tags = Value::Object(texts.map(|it| (it.into(), it.into())).into_iter().collect());
    let xr = upbox().with_parameter("tags", tags);
    let output = render(json!([xr, vpc("eu-west-1")]).to_string()).clean();
    for text in texts {
        let line = format!(" \"{text}\": \"{text}\"\n");
        assert!(output.stdout.contains(&line), "{line} {}", output.stdout);
    }
}

#[test]
fn a_syntax_error_gives_its_place_and_never_quotes_the_file() {
    let cases = [
        ("a: 1\nkey: hunter2: x\n", "2:13: not valid YAML or JSON"),
        ("key: \"hunter2\nb: 1\n", "1:6: not valid YAML or JSON"),
        ("key: *hunter2\n", "1:6: not valid YAML or JSON"),
        (
            "{\"key\": \"hunter2\" \"b\"}",
            "1:19: not valid YAML or JSON",
        ),
        ("hunter2: 1\nhunter2: 2\n", "2:1: this key is given twice"),
        (
            "{\"hunter2\": 1,\n\"hunter2\": 2}",
            "2:1: this key is given twice",
        ),
        (
            "{\"a\": 1}\n{\"hunter2\": 1,\n\"hunter2\": 2}",
            "3:1: this key is given twice",
        ),
        ("<<: hunter2\n", "1:5: << takes a map"),
        ("hunter2: .inf\n", "1:10: Kubernetes takes no .inf"),
        ("hunter2\n", " document 1 is not a Kubernetes object"),
    ];
    for (file, error) in cases {
        let output = render(file).says(2, &[&format!("error: in.yaml:{error}")]);
        assert!(!output.stderr.contains("hunter2"), "{}", output.stderr);
    }
}

#[test]
fn a_no_break_space_is_named_as_the_cause() {
    let output = render("apiVersion:\u{a0}v1\nkind: List\n").says(2, &["error: in.yaml:2:5: "]);
    assert!(output.stderr.contains("line 1 holds a no-break space"));
}

#[test]
fn aliases_that_would_fill_the_memory_or_the_stack_are_refused() {
    let chain = |levels: usize, width: usize| {
        let level = |n: usize| {
            let aliases = vec![format!("*a{}", n - 1); width].join(",");
            format!("a{n}: &a{n} [{aliases}]\n")
        };
        let levels: String = (1..levels).map(level).collect();
        format!("a0: &a0 {}\n{levels}", "x".repeat(10_000))
    };
    let wide = render(chain(12, 9)).says(2, &["error: in.yaml:"]);
    assert!(wide.stderr.contains("aliases expand to over 32 MiB"));
    let deep = render(chain(5000, 1)).says(2, &["error: in.yaml:"]);
    assert!(deep.stderr.contains("nested over 100 levels deep"));
}

#[test]
fn a_thousand_users_may_share_one_anchor() {
    let users: String = (1..1000).map(|n| format!("      u{n}: *u\n")).collect();
    let head = yaml(&set(0)).replace(" {}", "");
    let file = format!("{head}      u0: &u {{publicKey: {KEY_1}}}\n{users}");
    let output = Folder::new().pipe(&file, "access - --format csv");
    assert_eq!(output.stdout.lines().count(), 1001, "{}", output.stderr);
}

#[test]
fn a_stray_byte_changes_nothing_but_itself() {
    let xr = upbox().with_parameter("tags/site", "Zürich MATÚŠ");
    let clean = format!("{}---\n{}", yaml(&xr), yaml(&vpc("eu-west-1")));
    let output = render([b"# caf\xe9\n", clean.as_bytes()].concat());
    let output = output.says(0, &["warning: in.yaml:1: a byte is not valid UTF-8"]);
    assert_eq!(output.stdout, render(clean).clean().stdout);
}

/// The reason for a reader of our own. If this fails, a library has caught up, and may replace it.
#[test]
fn the_yaml_libraries_read_a_class_otherwise_than_kubectl() {
    for (typed, kubectl) in [
        ("{no: 1}", json!({"false": 1})),
        ("{007: 1}", json!({"7": 1})),
        ("{a: 1, <<: {a: 2}}", json!({"a": 2})),
        ("[08]", json!([8])),
    ] {
        let options = serde_saphyr::options! { legacy_octal_numbers: true };
        let saphyr = serde_saphyr::from_str_with_options::<Value>(typed, options);
        assert_ne!(saphyr.unwrap(), kubectl, "{typed}");
        assert_ne!(
            serde_yaml::from_str::<Value>(typed).unwrap(),
            kubectl,
            "{typed}"
        );
    }
}
