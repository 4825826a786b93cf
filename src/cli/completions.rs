//! Completion of commands and flags, for a shell and for `kubectl upbox`.

use std::env;
use std::ffi::OsString;

use anyhow::Result;
use clap_complete::{Shell, engine};

use super::console;

/// In cobra's protocol, which kubectl speaks: the shell adds no file names to these candidates.
const NO_FILES: &str = ":4\n";
/// With no candidate, the shell offers file names.
const FILES: &str = ":0\n";

pub fn script(shell: Shell, mut program: clap::Command) -> Result<String> {
    let name = program.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, &name, &mut script);
    // clap_complete 4.6 spells a hyphen in the program's name in two ways
    // in a bash script, which then completes nothing after a command.
    let [stray, right] = ["__subcmd__", "__"].map(|it| name.replace('-', it));
    Ok(String::from_utf8(script)?.replace(&stray, &right))
}

/// Does the job of `kubectl_complete-upbox`, whose arguments are the words after `kubectl upbox`.
pub fn answer_kubectl(mut program: clap::Command) -> Result<()> {
    let mut words = Vec::from_iter(env::args_os());
    if words.len() < 2 {
        words.push(OsString::new());
    }
    let typed = words.last().map(|it| it.as_encoded_bytes());
    let is_flag = typed.is_some_and(|it| it.starts_with(b"-"));
    let last = words.len().saturating_sub(1);
    // With no folder to look in, it leaves files to the shell, which knows how to quote them.
    let candidates = engine::complete(&mut program, words, last, None).unwrap_or_default();
    let lines = candidates.iter().filter_map(|it| {
        let value = it.get_value().to_str()?;
        let help = it.get_help().map(ToString::to_string).unwrap_or_default();
        let is_wanted =
            is_flag || !(value.starts_with('-') || value.starts_with('.') || value.contains('/'));
        is_wanted.then(|| format!("{value}\t{}\n", help.lines().next().unwrap_or_default()))
    });
    let lines = String::from_iter(lines);
    console::print(&[&*lines, if lines.is_empty() { FILES } else { NO_FILES }].concat())
}
