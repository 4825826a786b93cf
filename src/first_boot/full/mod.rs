//! The script of a box that uses more than upstream offers.
//!
//! It sets a shell variable for each value, and then runs the parts that the box needs. No part in plain
//! text may hold `${`, which the provider would evaluate.

use shlex::{QuoteError, Shlex, try_quote};

use super::part::{gzipped, part};
use super::quote::word_with_no_header;
use super::{FirstBoot, Stamp, Whereabouts, exports, short, web};

const KEYS: &str = "keys=";

/// The shell function `save_variables`, which `sync` runs too.
pub fn save_variables() -> &'static str {
    part!("save_variables.sh")
}

/// The shell functions `save_trainer_keys` and `prepare_system`, likewise.
pub fn prepare_system() -> &'static str {
    part!("prepare_system.sh")
}

/// For a box that exists: the shell function `install_boot_script`, and the variables that it reads.
pub fn install_boot_script(text: &str, whereabouts: Whereabouts) -> Result<String, QuoteError> {
    Ok(format!(
        "boot_script={}\nabout={}\ninstall_boot_script() {{\n{}}}\n",
        try_quote(&runnable(text))?,
        try_quote(&whereabouts.exports())?,
        boot_script_part(),
    ))
}

fn boot_script_part() -> &'static str {
    part!("boot_script.sh", "boot_script_service.sh", "public_ip.sh")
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

    script.extend([save_variables(), prepare_system(), part!("access.sh")]);
    script.extend(hash.map(|_| part!("password.sh")));
    script.push_str("systemctl try-reload-or-restart ssh\n");
    if wanted.has_terminal {
        script.push_str(&web::variables(whereabouts.host, wanted.editor)?);
        script.push_str(web::commands(wanted.editor.is_some()));
    }
    if boot_script.is_some() {
        script.push_str(boot_script_part());
        if let Some(address) = whereabouts.address {
            script.push_str(&format!("stable_address={address}\n"));
            script.push_str(part!("await_address.sh"));
        }
        script.push_str(match wanted.awaits_sync() {
            true => part!("await_sync.sh"),
            false => part!("start_boot_script.sh"),
        });
    }
    Ok(script)
}

impl Packing {
    /// What the shell expands to `text`, but perhaps for the line breaks at its end.
    fn word(self, text: &str) -> Result<String, QuoteError> {
        let plain = word_with_no_header(text)?;
        let packed = match self {
            Self::Plain => None,
            Self::Gzip => gzipped(text),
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
