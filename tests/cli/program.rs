//! What all commands share: help, completions, pipes and exit statuses.

use std::process::{Command, Stdio};

use crate::support::{Folder, Output, set};

const COMMANDS: [&str; 17] = [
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
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_function-upbox"), &plugin).unwrap();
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
