//! Someone with a `~/.ssh` of their own.

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use crate::programs::{
    empty_folder, function_binary, in_target, run, without_environment, write_program,
};

use super::{PATIENCE, network};

/// ssh finds its folder through the password file and not through HOME, so it is mounted there.
const AS_PERSON: &str = r#"mount --mkdir --bind "$HOME/.ssh" ~root/.ssh && exec bash -c "$0""#;

/// For a first visit, by one who has no ssh config.
const SSH: &str =
    "ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR";

pub struct Person {
    /// Also the working folder, and the first in PATH.
    pub home: PathBuf,
    pub key: String,
}

impl Person {
    pub fn new(test: &str, name: &str) -> Self {
        network::set_up();
        let home = empty_folder(in_target(test).join(name));
        fs::create_dir(home.join(".ssh")).unwrap();
        std::os::unix::fs::symlink(function_binary(), home.join("function-upbox")).unwrap();
        write_program(
            &home.join("type-password"),
            "#!/bin/sh\necho \"$PASSWORD\"\n",
        );
        let mut person = Self {
            home,
            key: String::new(),
        };
        person.key = person.new_key("id_ed25519");
        person
    }

    /// Makes a key in `~/.ssh`, and returns its public half.
    pub fn new_key(&self, name: &str) -> String {
        let file = self.home.join(".ssh").join(name);
        let options = ["-q", "-t", "ed25519", "-N", "", "-C", name, "-f"];
        run(Command::new("ssh-keygen").args(options).arg(&file));
        fs::read_to_string(file.with_extension("pub"))
            .unwrap()
            .trim()
            .into()
    }

    /// It is cut off after `PATIENCE`, as ssh would wait two hours for a box that has fallen silent.
    pub fn shell(&self, script: &str) -> Command {
        let mut command = without_environment("timeout", &self.home);
        command.args(["--verbose", &PATIENCE.as_secs().to_string()]);
        let path = format!("{}:{}", self.home.display(), env::var("PATH").unwrap());
        command.args(["unshare", "--mount", "sh", "-c", AS_PERSON, script]);
        command.env("PATH", path).env("LC_ALL", "C.UTF-8");
        command.current_dir(&self.home).stdin(Stdio::null());
        command
    }

    /// Runs `command` on the box, with this person's key.
    #[track_caller]
    pub fn ssh(&self, address: &str, command: &str) -> String {
        run(&mut self.login(address, "-o BatchMode=yes", command))
    }

    /// Fails unless the box either lets them in or refuses them.
    #[track_caller]
    pub fn can_log_in(&self, address: &str) -> bool {
        is_let_in(
            self.login(address, "-o BatchMode=yes", "true")
                .output()
                .unwrap(),
        )
    }

    #[track_caller]
    pub fn can_log_in_with(&self, password: &str, address: &str, options: &str) -> bool {
        let mut login = self.login(address, options, "true");
        login
            .env("PASSWORD", password)
            .env("SSH_ASKPASS", self.home.join("type-password"));
        is_let_in(login.env("SSH_ASKPASS_REQUIRE", "force").output().unwrap())
    }

    fn login(&self, address: &str, options: &str, command: &str) -> Command {
        let command = shlex::try_quote(command).unwrap();
        self.shell(&format!(
            "{SSH} {options} -o User=ubuntu {address} {command}"
        ))
    }
}

#[track_caller]
fn is_let_in(output: Output) -> bool {
    let is_refused = String::from_utf8_lossy(&output.stderr).contains("Permission denied");
    assert!(output.status.success() || is_refused, "{output:?}");
    output.status.success()
}
