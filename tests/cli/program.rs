//! What all commands share: help, completions, pipes and exit statuses.

use std::process::{Command, Stdio};

use serde_json::json;
use testkit::crossplane::Class;
use testkit::programs::{function_binary, in_repository, run};

use crate::plan::{self, PLAN};
use crate::support::{Folder, Output, documents, set};

const COMMANDS: [&str; 20] = [
    "up",
    "check",
    "ssh",
    "run",
    "push",
    "collect",
    "extend",
    "reset",
    "password",
    "end",
    "new",
    "roster",
    "plan",
    "render",
    "access",
    "sync",
    "list",
    "network",
    "doctor",
    "completions",
];

#[test]
fn the_help_of_each_command_has_an_example() {
    for command in COMMANDS {
        let help = Folder::new().run(&format!("{command} --help")).clean();
        let (_, examples) = help.stdout.split_once("Example").unwrap();
        assert!(examples.contains(&format!("function-upbox {command} ")));
    }
}

#[test]
fn bash_completes_commands_and_their_flags() {
    let script = Folder::new().run("completions bash").clean().stdout;
    let complete = |words: &str| {
        let ask = format!(
            r#"COMP_WORDS=(function-upbox {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            $(complete -p function-upbox | grep -o '_function[^ ]*') function-upbox "${{COMP_WORDS[$COMP_CWORD]}}" ""
            echo "${{COMPREPLY[@]}}""#
        );
        let mut bash = Command::new("bash");
        let output = bash.arg("-c").arg(format!("{script}\n{ask}")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(complete("ros"), "roster\n");
    assert_eq!(complete("render --show"), "--show-secrets\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    // Far more output than a pipe holds.
    let folder = Folder::new().with_objects("class.json", &[set(100)]);
    let mut command = folder.command("render class.json --region eu-west-1");
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn a_missing_file_is_named() {
    for command in ["render", "roster", "access"] {
        let output = Folder::new().run(&format!("{command} gone.yaml"));
        output.says(2, &["error: cannot read gone.yaml: "]);
    }
}

#[test]
fn standard_input_is_not_read_twice() {
    for arguments in ["render - -o -", "roster - --set -", "access - -"] {
        let output = Folder::new().run(arguments);
        output.says(2, &["error: standard input (-) can be read only once"]);
    }
}

#[test]
#[cfg(unix)]
fn linked_as_a_kubectl_plugin_it_has_that_name_and_no_server() {
    let folder = Folder::new().with_objects("class.json", &[set(1)]);
    let plugin = folder.path().join("kubectl-upbox");
    std::os::unix::fs::symlink(function_binary(), &plugin).unwrap();
    let run = |arguments: &str| {
        let mut command = Command::new(&plugin);
        command
            .args(arguments.split_whitespace())
            .current_dir(folder.path());
        Output::of(command.stdout(Stdio::piped()).stderr(Stdio::piped()), "")
    };
    for command in COMMANDS {
        let help = run(&format!("{command} --help")).clean().stdout;
        assert!(
            help.contains(&format!("Usage: kubectl upbox {command} ")),
            "{help}"
        );
        assert!(!help.contains("function-upbox"), "{help}");
    }
    for arguments in ["", "--insecure"] {
        let output = run(arguments);
        assert_eq!(output.status, 2);
        assert!(
            output.stderr.contains("Usage: kubectl upbox <COMMAND>"),
            "{output:?}"
        );
    }
    let render = "render class.json --region eu-west-1";
    assert_eq!(run(render).clean(), folder.run(render));
    assert!(
        run("completions bash")
            .clean()
            .stdout
            .trim_end()
            .contains("-o default kubectl-upbox\n")
    );
}

#[test]
#[cfg(unix)]
#[ignore = "needs kubectl"]
fn needs_kubectl_to_complete_the_plugins_commands_flags_and_values() {
    let folder = Folder::new();
    for name in ["kubectl-upbox", "kubectl_complete-upbox"] {
        std::os::unix::fs::symlink(function_binary(), folder.path().join(name)).unwrap();
    }
    let path = format!(
        "{}:{}",
        folder.path().display(),
        std::env::var("PATH").unwrap()
    );
    let complete = |words: &[&str]| {
        let mut kubectl = Command::new("kubectl");
        let output = run(kubectl
            .args(["__complete", "upbox"])
            .args(words)
            .env("PATH", &path));
        Vec::from_iter(output.lines().map(|it| it.split('\t').next().unwrap())).join(" ")
    };
    assert_eq!(complete(&["co"]), "collect completions :4");
    assert_eq!(complete(&["run", "workshop", "--b"]), "--boot-script :4");
    assert_eq!(complete(&["access", "workshop", "--format", "e"]), "eml :4");
    assert_eq!(complete(&["up", ""]), ":0");
}

#[test]
fn plan_and_render_take_kubectls_spelling_of_a_file_and_a_format() {
    let mut class = Class::running(plan::scene(json!({})));
    let file = class.scene.manifest();
    let folder = plan::folder(&mut class, file);
    let plan = folder
        .run("plan -f class.json -o json -o live.json -e vpc.json")
        .clean();
    assert_eq!(plan, folder.run(&format!("{PLAN} --format json")));
    assert!(plan.stdout.starts_with('{'));
    let render = folder.run("render class.json -e vpc.json").clean();
    assert_eq!(
        folder.run("render -f class.json -e vpc.json -o yaml"),
        render
    );
    folder
        .run("plan class.json -o yaml")
        .says(2, &["error: -o yaml: this command prints text or json"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_krew_manifest_has_each_archive_with_its_checksum() {
    let folder = Folder::new()
        .with("kubectl-upbox-darwin-arm64.tar.gz", "")
        .with("kubectl-upbox-windows-amd64.tar.gz", "abc");
    let mut krew = Command::new(in_repository("scripts/krew"));
    krew.args([
        "https://example.org/repo",
        "v0.2.0",
        "kubectl-upbox-darwin-arm64.tar.gz",
        "./kubectl-upbox-windows-amd64.tar.gz",
    ]);
    let manifest = documents(&run(krew.current_dir(folder.path()))).remove(0);
    let windows = json!({
        "selector": {"matchLabels": {"os": "windows", "arch": "amd64"}},
        "uri": "https://example.org/repo/releases/download/v0.2.0/kubectl-upbox-windows-amd64.tar.gz",
        "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        "bin": "kubectl-upbox.exe",
    });
    let platforms = &manifest["spec"]["platforms"];
    assert_eq!(
        (&platforms[1], &platforms[0]["bin"]),
        (&windows, &"kubectl-upbox".into())
    );
}
