//! `push`: the same files to every box. What they replace is kept, as it may be the attendee's work.

mod shared_file;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, path};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::boxes::{self, Selection};
use super::diagnostics::Diagnostics;
use super::{access, duration};
use shared_file::SharedFile;

const SET_ASIDE: &str = "upbox: set aside";

const EXAMPLES: &str = "\
Examples:
  function-upbox push workshop exercises/ handout.pdf
  function-upbox push workshop solution.py --to lab --user user-02";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    #[command(flatten)]
    boxes: Selection,

    /// Files and folders. Each keeps the last part of its path as its name
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The folder on the boxes, from the attendee's home; it is made if need be
    #[arg(long, value_name = "DIR", default_value = ".")]
    to: String,

    /// How long it may take for each box, such as 90s or 1h
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration::parse)]
    timeout: Duration,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let (class, ssh) = (options.boxes.find()?, &options.boxes.ssh);
    let attendees = class.in_use(&options.boxes.who)?;
    let archive = pack(&options.files)?;
    let bytes = archive.bytes()?.to_string();
    let variables = [
        ("folder", &*boxes::from_home(&options.to)),
        ("bytes", &bytes),
    ];
    let outcomes = boxes::on_each(&attendees, ssh, |to| {
        let mut session = ssh.open(to, options.timeout)?;
        session.start(&variables, include_str!("push.sh"))?;
        session.send(archive.clone());
        Ok(session.finish()?.contains(SET_ASIDE))
    })?;
    let done = boxes::name_missed(outcomes, diagnostics);
    if let Some(users) = boxes::users_where(&done, |&it| it) {
        diagnostics.note(format_args!(
            "{users}: what the box had under the same names is kept beside the new files, as NAME.~1~"
        ));
    }
    Ok(format!(
        "Pushed to {}.\n",
        boxes::tally(done.len(), &attendees)
    ))
}

/// Once for all boxes, so that each gets the same.
fn pack(paths: &[PathBuf]) -> Result<SharedFile> {
    let file = tempfile::tempfile().context("cannot make a temporary file")?;
    let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::fast()));
    // A link in a folder may lead to something of the trainer's own.
    archive.follow_symlinks(false);
    let mut names = HashSet::new();
    for path in paths {
        let name =
            add(path, &mut archive).with_context(|| format!("cannot push {}", path.display()))?;
        ensure!(
            names.insert(name.clone()),
            "two of the files are called {}; push them one at a time, with --to",
            name.display()
        );
    }
    Ok(SharedFile::new(archive.into_inner()?.finish()?))
}

/// Returns its name on the boxes.
fn add(path: &Path, archive: &mut tar::Builder<impl io::Write>) -> Result<PathBuf> {
    let (typed, real) = (path::absolute(path)?, fs::canonicalize(path)?);
    let name = typed
        .file_name()
        .or(real.file_name())
        .context("it has no name")?;
    add_tree(&real, name.as_ref(), archive)?;
    Ok(name.into())
}

fn add_tree(path: &Path, name: &Path, archive: &mut tar::Builder<impl io::Write>) -> Result<()> {
    let kind = fs::symlink_metadata(path)?.file_type();
    // As with `push SET .`, in the folder where the cards were printed.
    ensure!(
        !kind.is_file() || !access::has_written(path)?,
        "{} holds the attendees' passwords; push only what they should all have",
        path.display()
    );
    archive.append_path_with_name(path, name)?;
    if kind.is_dir() {
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            add_tree(&entry.path(), &name.join(entry.file_name()), archive)?;
        }
    }
    Ok(())
}
