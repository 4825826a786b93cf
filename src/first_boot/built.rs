//! Reads the user data that a box was built with, in either form.

use super::access::{Gap, Variables};
use super::stamp::{boot_script_digest, mirror_digest};
use super::{FirstBoot, Stamp, full, short};
use crate::digest::Digest;

#[derive(Clone, Copy, Debug)]
pub struct Built<'a> {
    script: &'a str,
    /// `None` for the short form.
    stamp: Option<Stamp>,
}

/// In which parts the spec asks for something that the box was not built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Differences {
    pub access: Gap,
    pub boot_script: bool,
    pub web: Option<WebDifference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WebDifference {
    Terminal,
    /// It is missing, or is no longer wanted and still served beside the terminal.
    Editor,
    Mirror,
}

impl<'a> Built<'a> {
    pub fn read(user_data: Option<&'a str>) -> Self {
        // Upstream has written it both with and without a final line break.
        let script = user_data.unwrap_or_default().trim_end();
        let stamp = Stamp::read(script);
        Self { script, stamp }
    }

    pub fn has_password(self) -> bool {
        self.stamp.is_some_and(|it| it.password.is_some())
    }

    /// Of the password that it sets.
    pub fn password_digest(self) -> Option<Digest> {
        self.stamp?.password
    }

    pub fn has_terminal(self) -> bool {
        self.stamp.is_some_and(|it| it.has_terminal)
    }

    /// Whether its first boot may go on for minutes after the instance is up.
    pub fn takes_time(self) -> bool {
        (self.stamp).is_some_and(|it| it.boot_script.is_some() || it.has_terminal)
    }

    /// The authorized_keys text that it installed.
    pub fn keys(self) -> String {
        match self.stamp {
            Some(_) => full::keys(self.script),
            None => short::appended_to(self.script, ".ssh/authorized_keys").join("\n"),
        }
    }

    /// The commands that it put at the end of `.bashrc` and `.zshrc`, where they win over any other.
    pub fn trailing_exports(self) -> Vec<String> {
        match self.stamp {
            Some(_) => Vec::new(),
            None => short::appended_to(self.script, ".bashrc"),
        }
    }

    pub fn differences(self, wanted: &FirstBoot) -> Differences {
        let web = self.web_difference(wanted);
        let Some(built) = self.stamp else {
            let (access, boot_script) = self.short_differences(wanted);
            return Differences {
                access,
                boot_script,
                web,
            };
        };
        let has = |variables: &Variables| built.access == wanted.access.digest(variables);
        Differences {
            // Even if the spec no longer names a Secret, only `sync` starts the `bootScript`.
            access: match built.awaits_sync {
                true => Gap {
                    own: !has(&wanted.access.variables),
                    secret: true,
                },
                false => wanted.access.gap(has),
            },
            boot_script: built.boot_script != wanted.boot_script.map(boot_script_digest),
            web,
        }
    }

    fn web_difference(self, wanted: &FirstBoot) -> Option<WebDifference> {
        match (wanted.editor, self.stamp.and_then(|it| it.editor)) {
            // With nothing wanted there, the port is closed at once.
            _ if !wanted.has_terminal => None,
            (None, None) => (!self.has_terminal()).then_some(WebDifference::Terminal),
            (Some(wanted), Some(built)) => {
                (mirror_digest(wanted) != built).then_some(WebDifference::Mirror)
            }
            _ => Some(WebDifference::Editor),
        }
    }

    /// How the access differs, and whether the boot script does.
    fn short_differences(self, wanted: &FirstBoot) -> (Gap, bool) {
        let boot_part = wanted.boot_script.and_then(|it| short::boot_part(it).ok());
        let before_same_part = boot_part.and_then(|it| self.script.strip_suffix(&it));
        let (start, has_another_script) = match before_same_part {
            Some(start) => (start, false),
            None => match short::before_boot_part(self.script) {
                Some(start) => (start, true),
                None => (self.script, wanted.boot_script.is_some()),
            },
        };
        let start = Some(start.trim_end()).filter(|it| !it.is_empty());
        let has = |variables: &Variables| {
            short::script(&wanted.access.keys, variables)
                .is_ok_and(|it| it == start.unwrap_or(short::FIRST_LINE))
        };
        (wanted.access.gap(has), has_another_script)
    }
}
