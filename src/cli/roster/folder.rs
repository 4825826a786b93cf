//! Sign-ups as `NAME.pub` files.

use std::path::Path;

use anyhow::{Result, ensure};

use super::report::Report;
use super::sheet::MAX_ROWS;
use super::sign_up::{Keys, Place, SignUp};
use crate::cli::source::{self, Source};

/// How the names start that `ssh-keygen` gives its files.
const DEFAULT_NAMES: [&str; 2] = ["id_ed25519", "id_rsa"];

/// Reads a folder's `.pub` files, or a single one.
pub fn read(path: &Path, report: &mut Report) -> Result<Vec<SignUp>> {
    if !path.is_dir() {
        return Ok(vec![sign_up(path, report)?]);
    }
    let (files, mut sign_ups) = (source::files_in(path)?, Vec::new());
    ensure!(
        files.len() <= MAX_ROWS,
        "{} has over {MAX_ROWS} files",
        path.display()
    );
    for file in files {
        if !source::has_extension(&file, "pub") {
            report.leave_out(&Place::of_file(&file), "", "it is not named NAME.pub");
            continue;
        }
        match sign_up(&file, report) {
            Ok(sign_up) => sign_ups.push(sign_up),
            Err(error) => report.reject_place(&Place::of_file(&file), &format!("{error:#}")),
        }
    }
    Ok(sign_ups)
}

fn sign_up(file: &Path, report: &mut Report) -> Result<SignUp> {
    let (place, Source { text, .. }) = (Place::of_file(file), Source::key(file)?);
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    if DEFAULT_NAMES.iter().any(|it| name.starts_with(it)) {
        report.diagnostics.warning(format_args!(
            "{place}: the user is named {name}, as ssh-keygen names a file; rename it to NAME.pub"
        ));
    }
    Ok(SignUp {
        place,
        name: name.trim().into(),
        display_name: None,
        email: None,
        keys: Keys::pasted(&text),
        github: String::new(),
    })
}
