//! A stand-in for `ssh` that runs the command here, in a folder for each instance. The boot suite has
//! the real one.

use std::fs;
use std::path::Path;

use crate::programs::write_program;

const SSH: &str = r#"#!/bin/sh
for argument; do
  case $argument in
    -V) exit ;;
    HostKeyAlias=*) instance=${argument#*=} ;;
    HostName=*) address=${argument#*=} ;;
  esac
done
echo "$instance $address" >> "$(dirname "$0")/logins"
export HOME="$(dirname "$0")/${instance:?}"
mkdir -p "$HOME/.ssh" && touch "$HOME/.ssh/authorized_keys" && exec sh -c "$argument"
"#;

pub fn install(folder: &Path) {
    write_program(&folder.join("ssh"), SSH);
}

/// A file in the home of `instance`.
pub fn read(folder: &Path, instance: &str, file: &str) -> String {
    fs::read_to_string(folder.join(instance).join(file)).unwrap()
}

/// The instance and the address of each login so far.
pub fn logins(folder: &Path) -> Vec<(String, String)> {
    let lines = fs::read_to_string(folder.join("logins")).unwrap_or_default();
    let pairs = lines.lines().map(|it| it.split_once(' ').unwrap());
    pairs.map(|(id, it)| (id.into(), it.into())).collect()
}
