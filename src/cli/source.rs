//! Files and standard input, as text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::first_boot::runnable;
use crate::names;

/// Room for everything that `kubectl get` prints about a class of 1,000.
const MAX_MANIFEST_MIB: usize = 128;
const MAX_KEY_MIB: usize = 1;
const MAX_SCRIPT_MIB: usize = 1;

/// A text, and what to call it in a message.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    pub encoding: &'static Encoding,
    /// Whether a byte was not valid, and stands in the text as U+FFFD.
    has_bad_byte: bool,
}

impl Source {
    /// Decodes as `kubectl` does: UTF-8, unless a BOM says UTF-16.
    pub fn manifest(path: &Path) -> Result<Self> {
        Self::decode(name_of(path), &read(path, MAX_MANIFEST_MIB)?, UTF_8)
    }

    /// A manifest that another program has printed.
    pub fn printed(name: String, bytes: &[u8]) -> Result<Self> {
        Self::decode(name, bytes, UTF_8)
    }

    pub fn key(path: &Path) -> Result<Self> {
        Self::in_any_encoding(path, MAX_KEY_MIB)
    }

    /// For a sheet or a key, which Windows saves in the encoding of its language.
    pub fn in_any_encoding(path: &Path, max_mib: usize) -> Result<Self> {
        let bytes = read(path, max_mib)?;
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(&bytes, true);
        // A Western domain makes Windows-1252 the expected legacy encoding. A BOM wins over the guess.
        let encoding = detector.guess(Some(b"uk"), Utf8Detection::Allow);
        Self::decode(name_of(path), &bytes, encoding)
    }

    /// For text that was never a file.
    pub fn unnamed(text: String) -> Self {
        Self {
            name: String::new(),
            text,
            encoding: UTF_8,
            has_bad_byte: false,
        }
    }

    fn decode(name: String, bytes: &[u8], encoding: &'static Encoding) -> Result<Self> {
        let (text, encoding, has_bad_byte) = encoding.decode(bytes);
        ensure!(
            !text.contains('\0'),
            "{name} is not text: it holds NUL bytes. Save text as UTF-8, and a workbook as a file \
             whose name ends in .xlsx or .ods"
        );
        Ok(Self {
            name,
            text: text.into_owned(),
            encoding,
            has_bad_byte,
        })
    }

    fn line_of_bad_byte(&self) -> Option<usize> {
        let mut lines = (self.text.lines().zip(1..)).filter(|_| self.has_bad_byte);
        let found = lines.find(|(line, _)| line.contains(char::REPLACEMENT_CHARACTER));
        found.map(|it| it.1)
    }

    /// Says where the first byte is that could not be decoded, if there is one.
    pub fn bad_byte(&self) -> Option<String> {
        let line = self.line_of_bad_byte()?;
        Some(format!(
            "{}:{line}: a byte is not valid UTF-8, and kubectl reads it as U+FFFD; \
             retype it, and save the file as UTF-8",
            self.name
        ))
    }
}

/// A script as a box can run it, with one line break at its end. A byte that was read as another would run as another.
pub fn script(path: &Path) -> Result<String> {
    let script = Source::decode(name_of(path), &read(path, MAX_SCRIPT_MIB)?, UTF_8)?;
    if let Some(line) = script.line_of_bad_byte() {
        bail!(
            "{}:{line}: a byte is not valid UTF-8; save the file as UTF-8",
            script.name
        );
    }
    ensure!(!script.text.trim().is_empty(), "{} is empty", script.name);
    Ok(runnable(&script.text).trim_end_matches('\n').to_owned() + "\n")
}

/// Reads a file, or standard input for `-`.
pub fn read(path: &Path, max_mib: usize) -> Result<Vec<u8>> {
    let bytes = match is_stdin(path) {
        true => read_bounded(io::stdin(), max_mib),
        false => File::open(path).and_then(|it| read_bounded(it, max_mib)),
    };
    bytes.with_context(|| format!("cannot read {}", name_of(path)))
}

pub fn name_of(path: &Path) -> String {
    match is_stdin(path) {
        true => "standard input".into(),
        false => path.display().to_string(),
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Half of the commands take a class's name, so it is often given to the others.
pub fn ensure_no_name(path: &Path) -> Result<()> {
    let is_a_name = path.to_str().is_some_and(names::is_dns_label) && !path.exists();
    ensure!(
        !is_a_name,
        "there is no file {}; this command takes the class's file, such as class.yaml",
        path.display()
    );
    Ok(())
}

/// A second `-` would read nothing, and pass for an empty file.
pub fn ensure_stdin_once<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let uses = paths.into_iter().filter(|path| is_stdin(path)).count();
    ensure!(uses <= 1, "standard input (-) can be read only once");
    Ok(())
}

/// The files of a folder in order of name, without the hidden ones.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
    let is_shown = |it: &&fs::DirEntry| !it.file_name().as_encoded_bytes().starts_with(b".");
    let mut paths = Vec::from_iter(entries.iter().filter(is_shown).map(fs::DirEntry::path));
    paths.sort();
    Ok(paths)
}

pub fn is_manifest(path: &Path) -> bool {
    ["yaml", "yml", "json"]
        .iter()
        .any(|it| has_extension(path, it))
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

fn read_bounded(reader: impl Read, max_mib: usize) -> io::Result<Vec<u8>> {
    let limit = max_mib << 20;
    // Room that is not used takes no memory, and a buffer that grows would take twice the limit.
    let mut bytes = Vec::with_capacity(limit.saturating_add(2));
    if reader
        .take((limit as u64).saturating_add(1))
        .read_to_end(&mut bytes)?
        > limit
    {
        return Err(io::Error::other(format!("it is over {max_mib} MiB")));
    }
    bytes.shrink_to_fit();
    Ok(bytes)
}
