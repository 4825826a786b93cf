//! The sheets of an `.xlsx` or `.ods` file, as a spreadsheet shows them.

mod archive;
mod ods;
mod xlsx;

use std::path::Path;

use anyhow::{Context, Result};

use super::row::Tab;
use crate::cli::source;

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Xlsx,
    Ods,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let mut formats = [("xlsx", Self::Xlsx), ("ods", Self::Ods)].into_iter();
        formats.find_map(|(extension, it)| source::has_extension(path, extension).then_some(it))
    }
}

/// The sheets that are not hidden. One that `is_wanted` passes over is not read, and has no rows.
pub fn read(path: &Path, format: Format, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Tab>> {
    let bytes = source::read(path, archive::MAX_MIB)?;
    let unpack = || {
        let mut archive = archive::open(&bytes)?;
        match format {
            Format::Xlsx => xlsx::sheets(&mut archive, &bytes, is_wanted),
            Format::Ods => ods::sheets(&mut archive, is_wanted),
        }
    };
    unpack().with_context(|| format!("cannot read the workbook {}", path.display()))
}
