//! The full script's second line, which says what it installs.
//!
//! A box is compared with its spec by this line alone. So the rest of the script may change from
//! one release to the next, and no box is told to reset for that. No word of the line changes its meaning.

use std::fmt;

use super::{Editor, FirstBoot};
use crate::digest::Digest;

const START: &str = "# upbox ";
const NONE: &str = "-";
const TERMINAL: &str = "terminal";
const SYNC: &str = "sync";
const EDITOR: &str = "editor=";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Of the keys and variables that the script itself holds, so it gives away nothing more.
    pub access: Digest,
    pub boot_script: Option<Digest>,
    pub password: Option<Digest>,
    pub has_terminal: bool,
    pub awaits_sync: bool,
    /// If it has the editor, where that comes from.
    pub editor: Option<Digest>,
}

impl Stamp {
    pub fn of(wanted: &FirstBoot, password: Option<Digest>) -> Self {
        Self {
            access: wanted.access.digest(&wanted.variables()),
            boot_script: wanted.boot_script.map(boot_script_digest),
            password,
            has_terminal: wanted.has_terminal,
            awaits_sync: wanted.awaits_sync(),
            editor: wanted.editor.map(mirror_digest),
        }
    }

    pub fn read(script: &str) -> Option<Self> {
        let mut words = script.lines().nth(1)?.strip_prefix(START)?.split(' ');
        Some(Self {
            access: Digest::read(words.next()?)?,
            boot_script: Digest::read(words.next()?),
            password: Digest::read(words.next()?),
            has_terminal: words.next()? == TERMINAL,
            awaits_sync: words.clone().any(|it| it == SYNC),
            editor: words.find_map(|it| Digest::read(it.strip_prefix(EDITOR)?)),
        })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [boot_script, password] =
            [self.boot_script, self.password].map(|it| it.map_or(NONE.into(), |it| it.to_string()));
        let terminal = if self.has_terminal { TERMINAL } else { NONE };
        let access = self.access;
        write!(f, "{START}{access} {boot_script} {password} {terminal}")?;
        if self.awaits_sync {
            write!(f, " {SYNC}")?;
        }
        (self.editor.iter()).try_for_each(|it| write!(f, " {EDITOR}{it}"))
    }
}

/// The release is no part of it, so that a newer one asks no box to reset.
pub fn mirror_digest(editor: Editor) -> Digest {
    Digest::of(editor.mirror.map(str::as_bytes))
}

pub fn boot_script_digest(text: &str) -> Digest {
    Digest::of([text.replace("\r\n", "\n").as_bytes()])
}
