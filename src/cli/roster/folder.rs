//! Sign-ups as `NAME.pub` files.

use std::path::Path;

use anyhow::Result;

use super::sign_up::SignUp;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::source::{self, Source};

/// How the names start that `ssh-keygen` gives its files.
const DEFAULT_NAMES: [&str; 2] = ["id_ed25519", "id_rsa"];

/// Reads a folder's `.pub` files, or a single one.
pub fn read(path: &Path, diagnostics: &mut Diagnostics) -> Result<Vec<SignUp>> {
    if !path.is_dir() {
        return Ok(vec![sign_up(path, diagnostics)?]);
    }
    let mut sign_ups = Vec::new();
    for file in source::files_in(path)? {
        if !source::has_extension(&file, "pub") {
            let file = file.display();
            diagnostics.warning(format_args!("{file}: skipped: it is not named NAME.pub"));
            continue;
        }
        match sign_up(&file, diagnostics) {
            Ok(sign_up) => sign_ups.push(sign_up),
            Err(error) => diagnostics.error(format_args!("{error:#}")),
        }
    }
    Ok(sign_ups)
}

fn sign_up(file: &Path, diagnostics: &mut Diagnostics) -> Result<SignUp> {
    let Source {
        name: place, text, ..
    } = Source::read(file)?;
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    if DEFAULT_NAMES.iter().any(|it| name.starts_with(it)) {
        diagnostics.warning(format_args!(
            "{place}: the user is named {name}, as ssh-keygen names a file; rename it to NAME.pub"
        ));
    }
    Ok(SignUp {
        place,
        name: name.trim().into(),
        key: text,
        encoding: encoding_rs::UTF_8,
    })
}
