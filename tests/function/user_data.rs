//! Runs the keys and variables of the user data under bash, and reads the result in the login shells.
//! Its other parts change the whole system, so only `tests/boot` runs them.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use function_upbox::internals::env;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::crossplane::{KEY, Scene};

/// A home folder after the box's first boot.
fn boot(parameters: Value) -> TempDir {
    let answer = Scene::upbox().with(parameters).call();
    assert_eq!(answer.faults(), []);
    let script = answer.for_provider("instance")["userData"]
        .as_str()
        .unwrap();
    assert!(
        !script.contains("${"),
        "the provider would evaluate this: {script}"
    );

    let script = script.replace("systemctl try-reload-or-restart ssh\n", "");
    assert!(!script.contains("systemctl"), "this needs a box of its own");

    let home = TempDir::new().unwrap();
    fs::create_dir(home.path().join(".ssh")).unwrap();
    let script = script.replace(" /etc/", " /home/ubuntu/etc/");
    assert_eq!(
        script.matches("/etc/").count(),
        script.matches("ubuntu/etc/").count()
    );
    let script = script.replace("/home/ubuntu", home.path().to_str().unwrap());
    run(&home, "bash", &["-e", "-c", &script]);
    home
}

fn run(home: &TempDir, shell: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(shell);
    command.args(arguments).current_dir(home).env_clear();
    command
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", home.path())
        .env("TMPDIR", home.path());
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("cannot run {shell}: {error}"));
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{shell}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(
        !home.path().join("ran").exists(),
        "a value was run as a command"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// What a program started from `shell` sees.
fn exported(home: &TempDir, shell: &str) -> BTreeMap<String, String> {
    let command =
        "for file in ~/.zshenv ~/.SHELLrc; do [ ! -e $file ] || source $file; done; env -0";
    let output = run(home, shell, &["-f", "-c", &command.replace("SHELL", shell)]);
    let variables = output.split('\0').filter_map(|it| it.split_once('='));
    variables
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

fn assert_values_arrive_literally(shell: &str) {
    let known = [
        "",
        "a b",
        "it's",
        "'; touch ran; '",
        "$(touch ran)",
        "`touch ran`",
        "${file(x)}",
        "$${f(x)}",
        "~",
        "=ls",
        "a:=ls",
        "a:~",
        "!!",
        "*",
        "a\\nb",
        "a\nKEYS\nb\n",
        "\r",
        "-n",
        "%s",
        "é語",
        "^a",
        "{a,b}",
        "YQ==",
    ];
    let mut rng = fastrand::Rng::with_seed(7);
    let letters: Vec<char> = "a'\"$`\\{}()!~=:;#*\n \t%^é".chars().collect();
    let random = (0..60).map(|_| {
        (0..rng.usize(1..9))
            .map(|_| rng.choice(&letters).unwrap())
            .collect::<String>()
    });
    let values: Vec<_> = known.map(String::from).into_iter().chain(random).collect();

    for values in values.chunks(30) {
        let env: BTreeMap<_, _> = values
            .iter()
            .enumerate()
            .map(|(index, it)| (format!("V{index}"), it))
            .collect();
        let seen = exported(
            &boot(json!({"env": env, "anthropicApiKey": "x'; touch ran; echo '"})),
            shell,
        );
        assert_eq!(seen["ANTHROPIC_API_KEY"], "x'; touch ran; echo '");
        for (name, value) in env {
            assert_eq!(seen.get(&name), Some(value));
        }
    }
    // Alone, this parameter gives the short script, which quotes in its own way.
    for value in values
        .iter()
        .filter(|it| !it.is_empty() && it.trim() == *it)
    {
        let seen = exported(&boot(json!({"anthropicApiKey": value})), shell);
        assert_eq!(&seen["ANTHROPIC_API_KEY"], value);
    }
}

/// Each variable that `shell` knows of is refused, or takes a value like any other.
fn assert_special_names_are_refused(shell: &str, list_names: &str) {
    let names = run(&TempDir::new().unwrap(), shell, &["-f", "-c", list_names]);
    // The shells act on these as they should, and the test needs some of them.
    let accepted = names.lines().filter(|name| {
        env::name_flaw(name).is_none()
            && !name.starts_with("LC_")
            && !["LANG", "TERM", "PWD", "PATH", "HOME"].contains(name)
    });
    let env: BTreeMap<_, _> = accepted.map(|name| (name, "a[$(touch ran)]")).collect();
    assert!(env.len() > 3, "{names}");
    let seen = exported(&boot(json!({"env": env})), shell);
    for (name, value) in env {
        assert_eq!(seen.get(name).map(String::as_str), Some(value), "{name}");
    }
}

#[test]
fn any_value_reaches_bash_literally() {
    assert_values_arrive_literally("bash");
    assert_special_names_are_refused("bash", "compgen -v");
}

#[test]
#[ignore = "needs zsh"]
fn needs_zsh_any_value_reaches_zsh_literally() {
    assert_values_arrive_literally("zsh");
    assert_special_names_are_refused("zsh", "print -l ${(k)parameters}");
}

#[test]
fn keys_arrive_literally_whatever_their_comments() {
    for comment in [
        "$(touch ran) `touch ran` 'KEYS' \\",
        "${file(x)} $(touch ran) it's",
        "MIME-Version: é",
    ] {
        let keys = [format!("{KEY} {comment}"), "# KEYS".into()];
        for env in [Value::Null, json!({"A": "b"})] {
            let home = boot(json!({"additionalPublicKeys": keys, "env": env}));
            assert_eq!(
                fs::read_to_string(home.path().join(".ssh/authorized_keys")).unwrap(),
                keys.join("\n") + "\n"
            );
        }
    }
}

#[test]
fn variables_that_fit_only_compressed_arrive_whole() {
    let long = "it's ${long} ".repeat(1200);
    let home = boot(json!({"env": {"LONG": long, "NEXT": "after\n"}}));
    let variables = exported(&home, "bash");
    assert_eq!(
        [&*variables["LONG"], &variables["NEXT"]],
        [&*long, "after\n"]
    );
}
