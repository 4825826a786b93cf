//! Writes a file whole or not at all: the text goes into a new file, which then takes the name.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

/// Replaces the file that `path` is or links to, and keeps its permissions.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    let save = || -> io::Result<()> {
        let path = fs::canonicalize(path)?;
        let permissions = fs::metadata(&path)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let file = beside(&path, text)?;
        file.as_file().set_permissions(permissions)?;
        file.persist(path)?;
        Ok(())
    };
    save().with_context(|| format!("cannot write {}", path.display()))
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
    save().with_context(|| format!("cannot write {}", path.display()))
}

/// In the same folder, as a rename is atomic only within one file system.
fn beside(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}
