//! Takes the entries of a `Struct` off its bytes, one at a time.
//!
//! Each step first tries the one form that real encoders write, and then any that protobuf allows.

use std::cell::Cell;

use super::wire::{self, Entry, Payload, number};

/// The most entries of one list or object that are gone through. A caller may collect them, and
/// gets fifty bytes for an entry of two.
const MAX_ENTRIES: u32 = 50_000;

/// Opens structs, and remembers whether any byte that was read was malformed.
///
/// Damaged bytes read as absent, so that callers need no error path of their
/// own. Whoever owns the reader must check [`Reader::saw_damage`] before
/// trusting what was read.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    damaged: Cell<bool>,
}

impl Reader {
    pub fn saw_damage(&self) -> bool {
        self.damaged.get()
    }

    pub(super) fn key_of<'a>(&self, entry: &'a [u8]) -> Option<&'a str> {
        self.text(self.entry(entry)?.0)
    }

    #[inline]
    pub(super) fn intact<T>(&self, read: Option<T>) -> Option<T> {
        if read.is_none() {
            self.damaged.set(true);
        }
        read
    }

    /// Counts one more entry. Too many are treated as damage.
    #[inline(always)]
    pub(super) fn count(&self, entries: &mut u32) -> Option<()> {
        *entries = entries.saturating_add(1);
        self.intact((*entries <= MAX_ENTRIES).then_some(()))
    }

    #[inline]
    pub(super) fn text<'a>(&self, bytes: &'a [u8]) -> Option<&'a str> {
        self.intact(str::from_utf8(bytes).ok())
    }

    /// Takes the next entry of a `Struct`, or the next item of a `ListValue`.
    #[inline(always)]
    pub(super) fn next_element<'a>(&self, bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
        if bytes.is_empty() {
            return None;
        }
        wire::take_expected(bytes, number::ELEMENT).or_else(|| {
            let element;
            (element, *bytes) = self.unusual_element(bytes)?;
            Some(element)
        })
    }

    /// The next element after unknown fields, and what follows it.
    #[cold]
    fn unusual_element<'a>(&self, mut bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        while !bytes.is_empty() {
            match wire::take_field(&mut bytes) {
                Some((number::ELEMENT, Payload::Delimited(element))) => {
                    return Some((element, bytes));
                }
                Some((number::ELEMENT, _)) | None => return self.intact(None),
                Some(_unknown) => {}
            }
        }
        None
    }

    #[inline(always)]
    pub(super) fn next_entry<'a>(&self, bytes: &mut &'a [u8]) -> Option<Entry<'a>> {
        if bytes.is_empty() {
            return None;
        }
        wire::take_short_entry(bytes).or_else(|| {
            let entry;
            (entry, *bytes) = self.long_entry(bytes)?;
            Some(entry)
        })
    }

    /// The next entry, and what follows it.
    #[inline(never)]
    fn long_entry<'a>(&self, mut bytes: &'a [u8]) -> Option<(Entry<'a>, &'a [u8])> {
        Some((self.entry(self.next_element(&mut bytes)?)?, bytes))
    }

    #[inline(always)]
    fn entry<'a>(&self, entry: &'a [u8]) -> Option<Entry<'a>> {
        let mut rest = entry;
        if let Some(key) = wire::take_expected(&mut rest, number::KEY)
            && let Some(value) = wire::only(rest, number::VALUE)
        {
            return Some((key, value));
        }
        self.intact(unusual_entry(entry))
    }
}

/// An entry whose fields are missing, reordered, repeated or unknown.
#[cold]
fn unusual_entry(mut bytes: &[u8]) -> Option<Entry<'_>> {
    let (mut key, mut value) = (None, None);
    while !bytes.is_empty() {
        match wire::take_field(&mut bytes)? {
            (number::KEY, Payload::Delimited(text)) => key = Some(text),
            (number::VALUE, Payload::Delimited(encoded)) if value.is_none() => {
                value = Some(encoded);
            }
            (number::KEY | number::VALUE, _) => return None,
            _unknown => {}
        }
    }
    Some((key.unwrap_or_default(), value.unwrap_or_default()))
}
