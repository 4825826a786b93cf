//! Unpacks what a box sends. The attendee is root there, so the archive may hold anything.
//!
//! It makes only folders and plain files, follows no link, and overwrites nothing.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use flate2::bufread::GzDecoder;
use tar::{Archive, Entry, EntryType};

use crate::cli::save;

/// The library keeps a long name in memory.
const MAX_HEADER_BYTES: u64 = 64 << 10;
/// What a file or a folder takes on a disk, however small it is.
const BLOCK_BYTES: u64 = 4096;

/// Fails once it has read more than it is allowed.
struct Rationed<'a, R> {
    inner: R,
    allowed: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let left = self.allowed.get().checked_sub(length as u64);
        (self.allowed)
            .set(left.ok_or_else(|| io::Error::other("the box sends a damaged archive"))?);
        Ok(length)
    }
}

/// Reads one gzipped archive from `input` and no more, and returns how many earlier files it has set aside.
/// Each file is first written to `scratch`, so that none is left half done.
pub fn unpack(input: impl BufRead, folder: &Path, scratch: &Path, max_mib: u32) -> Result<usize> {
    let (inner, allowed) = (GzDecoder::new(input), &Cell::new(MAX_HEADER_BYTES));
    let mut archive = Archive::new(Rationed { inner, allowed });
    let (mut room, mut set_aside) = (u64::from(max_mib) << 20, 0_usize);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = inside(&entry.path_bytes())?;
        let blocks = (path.components().count() as u64).saturating_mul(BLOCK_BYTES);
        let is_new_folder = !folder.join(&path).parent().is_some_and(Path::is_dir);
        let cost = entry
            .size()
            .saturating_add(if is_new_folder { blocks } else { BLOCK_BYTES });
        room = room
            .checked_sub(cost)
            .with_context(|| format!("it has more than {max_mib} MiB there; raise --max-mib"))?;
        allowed.set(entry.size().saturating_add(MAX_HEADER_BYTES));
        let saved = save_entry(&mut entry, folder, &path, scratch);
        let saved = saved.with_context(|| format!("cannot save {}", path.display()))?;
        set_aside = set_aside.saturating_add(saved);
        io::copy(&mut entry, &mut io::sink())?;
        allowed.set(MAX_HEADER_BYTES);
    }
    // The padding and the checksum follow.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(set_aside)
}

/// A path that stays in the folder that it is joined to.
fn inside(name: &[u8]) -> Result<PathBuf> {
    let name = String::from_utf8_lossy(name);
    let parts = name.split('/').filter(|it| !matches!(*it, "" | "."));
    let is_inside = parts.clone().all(|it| it != "..");
    ensure!(
        is_inside,
        "the box sends a path that leads out of its folder"
    );
    Ok(parts.map(save::file_name).collect())
}

fn save_entry(
    entry: &mut Entry<impl Read>,
    folder: &Path,
    path: &Path,
    scratch: &Path,
) -> Result<usize> {
    let link = entry.link_name_bytes().unwrap_or_default().into_owned();
    let content: &mut dyn Read = match entry.header().entry_type() {
        EntryType::Directory => return make_folders(folder, path),
        EntryType::Regular => entry,
        // As git does where there are no links. A real one could lead to the trainer's own files.
        EntryType::Symlink => &mut &*link,
        _ => return Ok(0),
    };
    let mut file = File::create(scratch)?;
    let length = io::copy(content, &mut file)?;
    ensure!(length >= entry.size(), "the connection was cut");
    let modified = Duration::from_secs(entry.header().mtime().unwrap_or_default());
    // A time that the file system cannot hold is no reason to lose the file.
    _ = SystemTime::UNIX_EPOCH
        .checked_add(modified)
        .map(|it| file.set_modified(it));
    #[cfg(unix)]
    {
        let mode = entry.header().mode().ok().filter(|_| link.is_empty());
        let mode = mode.unwrap_or(0o644) & 0o755 | 0o600;
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
    }
    drop(file);

    let set_aside = make_folders(folder, path.parent().context("it has no name")?)?;
    let target = folder.join(path);
    let is_in_the_way = match fs::symlink_metadata(&target) {
        Ok(old) => !(old.is_file() && old.len() == length && are_equal(scratch, &target)?),
        Err(_) => false,
    };
    if is_in_the_way {
        move_aside(&target)?;
    }
    fs::rename(scratch, target)?;
    Ok(set_aside.saturating_add(is_in_the_way.into()))
}

/// The trainer may have made a link here since the last time, as by running an attendee's build.
fn make_folders(folder: &Path, path: &Path) -> Result<usize> {
    fs::create_dir_all(folder)?;
    let (mut place, mut set_aside) = (folder.to_owned(), 0_usize);
    for part in path {
        place.push(part);
        match fs::symlink_metadata(&place) {
            Ok(it) if it.is_dir() => continue,
            Ok(_) => {
                move_aside(&place)?;
                set_aside = set_aside.saturating_add(1);
            }
            Err(_) => {}
        }
        fs::create_dir(&place)?;
    }
    Ok(set_aside)
}

fn move_aside(path: &Path) -> Result<()> {
    let mut names = (1..1000).map(|it| path.with_added_extension(format!("~{it}~")));
    let free = names.find(|it| fs::symlink_metadata(it).is_err());
    Ok(fs::rename(
        path,
        free.context("it has too many earlier versions")?,
    )?)
}

fn are_equal(one: &Path, other: &Path) -> io::Result<bool> {
    let (mut one, mut other) = (BufReader::new(File::open(one)?), File::open(other)?);
    let mut buffer = Vec::new();
    loop {
        let bytes = one.fill_buf()?;
        buffer.resize(bytes.len(), 0);
        other.read_exact(&mut buffer)?;
        if bytes.is_empty() || bytes != buffer {
            return Ok(bytes.is_empty());
        }
        one.consume(buffer.len());
    }
}
