//! What both formats are: a zip archive of XML files.

use std::io::{self, BufReader, Cursor, Read};

use anyhow::{Context, Result, ensure};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use zip::ZipArchive;

/// A sheet of 10,000 rows and 30 columns unpacks to about half of this.
pub const MAX_MIB: usize = 32;

pub type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Counts what comes out, as the sizes that an archive states may be wrong.
pub fn open(bytes: &[u8]) -> Result<Archive<'_>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))
        .context("it is damaged, has a password, or is of another format than its name says")?;
    let mut room = (MAX_MIB as u64) << 20;
    for index in 0..archive.len() {
        let size = io::copy(&mut archive.by_index(index)?.take(room), &mut io::sink())?;
        room = room.saturating_sub(size);
        ensure!(
            room > 0,
            "it unpacks to over {MAX_MIB} MiB; copy the sign-ups into a new one"
        );
    }
    Ok(archive)
}

/// Hands each event of one XML file of the archive to `visit`. An empty element has an end too.
pub fn each_event(
    archive: &mut Archive,
    part: &str,
    mut visit: impl FnMut(Event) -> Result<()>,
) -> Result<()> {
    let file = archive.by_name(part);
    let file = file.with_context(|| {
        format!("it has no {part}, so it is of another format than its name says")
    })?;
    let (mut reader, mut buffer) = (Reader::from_reader(BufReader::new(file)), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Eof => return Ok(()),
            event => visit(event)?,
        }
        buffer.clear();
    }
}

/// By its name without the prefix, which differs between programs.
pub fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let found = (attributes.with_checks(false).flatten())
        .find(|it| it.key.local_name().as_ref() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into())
}
