//! The script of a box that uses more than upstream offers.
//!
//! It sets a shell variable for each value, and then runs the parts that the box needs. No part in plain
//! text may hold `${`, which the provider would evaluate.

mod steps;

use shlex::{QuoteError, Shlex, try_quote};

use super::part::in_base64;
use super::quote::word_with_no_header;
use super::{FirstBoot, Stamp, Whereabouts, exports, short, web};
use steps::{BootScript, Steps, Web};

pub use steps::{prepare_system, save_variables};

const KEYS: &str = "keys=";

/// For a box that exists: the shell function `install_boot_script`, and the variables that it reads.
pub fn install_boot_script(text: &str, whereabouts: Whereabouts) -> Result<String, QuoteError> {
    Ok(format!(
        "boot_script={}\nabout={}\ninstall_boot_script() {{\n{}}}\n",
        try_quote(&runnable(text))?,
        try_quote(&whereabouts.exports())?,
        steps::install_boot_script(),
    ))
}

/// How the variables and the `bootScript` are written.
#[derive(Clone, Copy)]
pub enum Packing {
    Plain,
    Gzip,
}

pub fn script(
    wanted: &FirstBoot,
    stamp: &Stamp,
    hash: Option<&str>,
    whereabouts: Whereabouts,
    packing: Packing,
) -> Result<String, QuoteError> {
    let mut script = format!("{}\n{stamp}\n", short::FIRST_LINE);
    let boot_script = wanted.boot_script.map(runnable);
    let about = boot_script.as_ref().map(|_| whereabouts.exports());
    for (assignment, value, packing) in [
        // `sync` reads the keys back from here.
        (KEYS, Some(&*wanted.access.keys.join("\n")), Packing::Plain),
        ("exports=", Some(&*exports(&wanted.variables())), packing),
        ("boot_script=", boot_script.as_deref(), packing),
        ("about=", about.as_deref(), Packing::Plain),
    ] {
        if let Some(value) = value {
            script.extend([assignment, &packing.word(value)?, "\n"]);
        }
    }
    // A hash has no quote and no brace.
    script.extend(hash.map(|it| format!("password_hash='{it}'\n")));
    let address = whereabouts.address.filter(|_| boot_script.is_some());
    script.extend(address.map(|it| format!("stable_address={it}\n")));
    if wanted.has_terminal {
        script.push_str(&web::variables(whereabouts.host, wanted.editor)?);
    }

    let steps = Steps {
        sets_password: hash.is_some(),
        web: match (wanted.has_terminal, wanted.editor) {
            (false, _) => Web::None,
            (true, None) => Web::Terminal,
            (true, Some(_)) => Web::TerminalAndEditor,
        },
        boot_script: match (boot_script, wanted.awaits_sync()) {
            (None, _) => BootScript::None,
            (Some(_), false) => BootScript::AtOnce,
            (Some(_), true) => BootScript::AfterSync,
        },
        awaits_address: address.is_some(),
    };
    script.push_str(steps.text());
    Ok(script)
}

impl Packing {
    /// What the shell expands to `text`, but perhaps for the line breaks at its end.
    fn word(self, text: &str) -> Result<String, QuoteError> {
        let plain = word_with_no_header(text)?;
        let packed = match self {
            Self::Plain => None,
            Self::Gzip => in_base64(text),
        };
        Ok(packed.filter(|it| it.len() < plain.len()).unwrap_or(plain))
    }
}

/// The keys that `script` installs.
pub fn keys(script: &str) -> String {
    let first_word = Shlex::new(script).next().unwrap_or_default();
    first_word.strip_prefix(KEYS).unwrap_or_default().into()
}

/// CRLF would break every line, and a `#!` counts only at the very start.
pub fn runnable(boot_script: &str) -> String {
    let text = boot_script.trim_start_matches('\u{feff}');
    let from_first_word = Some(text.trim_start()).filter(|it| it.starts_with("#!"));
    from_first_word.unwrap_or(text).replace("\r\n", "\n")
}
