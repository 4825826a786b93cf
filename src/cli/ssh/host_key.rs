//! An instance's host key, in a file of its own.
//!
//! ssh notes a new key before it has logged in. If an old address is a stranger's by then, their key would be
//! filed as the box's, and the box refused from then on. So a key is kept only once the box has named itself.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow};
use tempfile::{NamedTempFile, TempPath};

use crate::cli::save;

const FOLDER: &str = ".ssh/upbox-hosts";

pub struct HostKey {
    kept: PathBuf,
    /// Where ssh notes the key of a box that it has not met.
    on_trial: Option<TempPath>,
}

impl HostKey {
    pub fn of(instance_id: &str) -> Result<Self> {
        let folder = env::home_dir().context("cannot find your home folder")?;
        let folder = folder.join(FOLDER);
        let kept = folder.join(instance_id);
        let new_file = || {
            save::make_folder(&folder)?;
            NamedTempFile::new_in(&folder).map(NamedTempFile::into_temp_path)
        };
        let on_trial = (!kept.exists()).then(new_file).transpose();
        let on_trial = on_trial.with_context(|| format!("cannot write to {}", folder.display()))?;
        Ok(Self { kept, on_trial })
    }

    /// As ssh's config spells a path.
    pub fn file(&self) -> String {
        let path = self.on_trial.as_deref().unwrap_or(&self.kept);
        format!("\"{}\"", path.display()).replace('%', "%%")
    }

    pub fn keep(self) -> Result<()> {
        let kept = self.on_trial.map_or(Ok(()), |it| it.persist(&self.kept));
        kept.with_context(|| format!("cannot write {}", self.kept.display()))
    }

    pub fn explain(&self, error: Error) -> Error {
        match error.to_string().contains("Host key verification failed") {
            true => anyhow!(
                "its host key is not the one that the box had; if the attendee has replaced it, delete {}",
                self.kept.display()
            ),
            false => error,
        }
    }
}
