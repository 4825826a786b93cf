//! Writes a file whole or not at all: the text goes into a new file, which then takes the name.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::escape;

/// Waits until no other command is editing a file beside `path`, and keeps them waiting until the
/// result is dropped. The lock is on the folder, since each write puts a new file under the name.
///
/// `None` where a folder cannot be locked, as on Windows. There [`replace`] refuses the later write.
pub fn wait_for_turn(path: &Path) -> Option<File> {
    let folder = File::open(fs::canonicalize(path).ok()?.parent()?).ok()?;
    folder.lock().ok().map(|()| folder)
}

/// Replaces the file that `path` is or links to, and keeps its permissions. `is_as_read` is asked at
/// the last moment, as an editor may have saved the file in the meantime.
pub fn replace(path: &Path, text: &str, is_as_read: impl Fn() -> bool) -> Result<()> {
    let save = || {
        let path = fs::canonicalize(path)?;
        let permissions = fs::metadata(&path)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let file = beside(&path, text)?;
        file.as_file().set_permissions(permissions)?;
        if !is_as_read() {
            return Err(io::Error::other(
                "another program has changed it since it was read; run the command again",
            ));
        }
        file.persist(path)?;
        Ok(())
    };
    uninterrupted(save).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a file that only its owner can read, unless the name is taken.
pub fn create(path: &Path, text: &str) -> Result<()> {
    let save = || match beside(path, text)?.persist_noclobber(path) {
        Ok(_) => Ok(()),
        Err(it) if it.error.kind() == ErrorKind::AlreadyExists => Err(io::Error::other(
            "it exists, and is left as it is; choose another name",
        )),
        Err(it) => Err(it.error),
    };
    uninterrupted(save).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes or replaces a file that only its owner can read, as it holds passwords.
pub fn private(path: &Path, text: &str) -> Result<()> {
    let save = || Ok(beside(path, text)?.persist(path).map(drop)?);
    uninterrupted(save).with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a folder that only its owner can enter, unless it exists.
pub fn make_folder(path: &Path) -> io::Result<()> {
    let mut folders = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(path)
}

/// `text` with nothing that this system reads as a path, or that would steer a terminal in a listing.
pub fn file_name(text: &str) -> String {
    let marks = if cfg!(windows) { r#"/\:*?"<>|"# } else { "/" };
    let name = text.replace(|it| marks.contains(it) || escape::steers(it), "_");
    // Windows drops dots and spaces at the end, which would turn `.. ` into `..`.
    match name.ends_with(['.', ' ']) && cfg!(windows) {
        true => name + "_",
        false => name,
    }
}

/// In the same folder, as a rename is atomic only within one file system.
fn beside(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let path = std::path::absolute(path)?;
    let (folder, name) = (
        path.parent().unwrap_or(&path),
        path.file_name().unwrap_or_default(),
    );
    let prefix = format!(".{}.upbox-", name.display());
    // A power cut or `kill -9` has left these, with whatever secrets the file holds.
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(&prefix) {
            _ = fs::remove_file(entry.path());
        }
    }
    let mut file = NamedTempFile::with_prefix_in(prefix, folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Holds back Ctrl-C and other signals, which would end the program with the new file half made.
#[cfg(unix)]
fn uninterrupted(save: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    use nix::sys::signal::{SigSet, SigmaskHow};

    let before = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let result = save();
    before.thread_set_mask()?;
    result
}

#[cfg(not(unix))]
fn uninterrupted(save: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    save()
}
