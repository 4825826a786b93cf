//! Reaches AWS by running `aws`, which has the user's profiles and logins. It only ever reads.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// `region` is `None` for that of the user's profile.
pub fn ask(arguments: &[&str], region: Option<&str>) -> Result<Value> {
    let shown = format!("`aws {}`", arguments.join(" "));
    let mut command = Command::new("aws");
    command.args(arguments).arg("--output=json");
    command.args(region.map(|it| format!("--region={it}")));
    let output = command
        .stdin(Stdio::inherit())
        .output()
        .context("cannot run aws")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{shown} failed: {}", said.trim());
    serde_json::from_slice(&output.stdout).with_context(|| format!("{shown} did not print JSON"))
}

/// Words and a number, as in `us-gov-west-1`. No list is kept, as AWS adds regions.
pub fn region(text: &str) -> Result<String> {
    let text = text.to_ascii_lowercase();
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    let (area, number) = text.rsplit_once('-').unwrap_or_default();
    let fits = area.contains('-') && area.split('-').all(is_word) && number.parse::<u8>().is_ok();
    ensure!(fits, "give a region such as eu-west-1, with no zone letter");
    Ok(text)
}
