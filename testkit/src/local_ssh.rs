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
here=$(dirname "$0")
echo "$instance $address" >> "$here/logins"
export HOME="$here/${instance:?}" BASH_ENV="$here/no-root"
mkdir -p "$HOME/.ssh" && touch "$HOME/.ssh/authorized_keys" && cd || exit
[ -e "$HOME.id" ] || echo "$instance" > "$HOME.id"
# As a `cd` in .bashrc would.
[ ! -e .elsewhere ] || cd .ssh
exec sh -c "$(printf %s "$argument" | sed "s|/var/lib/cloud/data/instance-id|$HOME.id|")"
"#;

/// No script may become root on the machine that runs the tests. It is a function for those that set their own PATH.
const NO_ROOT: &str = "sudo() { echo 'sudo: a password is required' >&2; return 1; }\n";

pub fn install(folder: &Path) {
    write_program(&folder.join("ssh"), SSH);
    write_program(&folder.join("sudo"), &format!("#!/bin/sh\n{NO_ROOT}sudo\n"));
    fs::write(folder.join("no-root"), NO_ROOT).unwrap();
}

/// From now on, the machine at the address of `instance` is another.
pub fn give_address_away(folder: &Path, instance: &str) {
    fs::write(folder.join(format!("{instance}.id")), "i-0fffffffffffffff0").unwrap();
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
