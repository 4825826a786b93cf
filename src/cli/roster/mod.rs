//! `roster`: from sign-ups to the users of an UpboxSet.

mod columns;
mod folder;
mod set_file;
mod sheet;
mod sign_up;
mod users;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Map, json};

use super::diagnostics::Diagnostics;
use super::source::{self, Source};
use super::yaml;
use set_file::SetFile;

const EXAMPLES: &str = "\
Examples:
  function-upbox roster sign-ups.csv
  function-upbox roster sign-ups.csv --name-column 'First name' --key-column D
  function-upbox roster keys/ --set class.yaml > class.new.yaml";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A CSV or TSV export, a folder of NAME.pub files, or one such file; - is standard input
    source: PathBuf,

    /// Print this UpboxSet with the users merged in; no user is removed
    #[arg(long, value_name = "FILE")]
    set: Option<PathBuf>,

    /// The column of names: its header, its letter, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    name_column: Option<String>,

    /// The column of public keys: its header, its letter, or its number from 1
    #[arg(long, value_name = "COLUMN")]
    key_column: Option<String>,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    source::ensure_stdin_once(options.set.iter().chain([&options.source]))?;
    let set = options.set.as_deref();
    let set = set
        .map(|path| SetFile::read(path, diagnostics))
        .transpose()?;

    let path = &options.source;
    let mut sign_ups = if path.is_dir() || source::has_extension(path, "pub") {
        ensure!(
            options.name_column.is_none() && options.key_column.is_none(),
            "--name-column and --key-column are for a sheet; a .pub file's name is its user's"
        );
        folder::read(path, diagnostics)?
    } else {
        let chosen = columns::Chosen {
            name: options.name_column.as_deref(),
            key: options.key_column.as_deref(),
        };
        sheet::read(&Source::read(path)?, chosen, diagnostics)?
    };
    let has_rows = !sign_ups.is_empty() || diagnostics.has_errors();
    ensure!(has_rows, "{} holds no sign-ups", path.display());
    if let Some(set) = &set {
        sign_ups.retain(|sign_up| set.can_take(sign_up, diagnostics));
    }

    let existing = set.as_ref().and_then(SetFile::users);
    let users = users::admit(sign_ups, existing.unwrap_or(&Map::new()), diagnostics);
    match set {
        Some(set) => set.print_with(&users, diagnostics),
        None => yaml::print(&[json!({"users": users::entries(&users)})]),
    }
}
