//! A short digest, for telling later whether something has changed.

use std::fmt;

use sha2::{Digest as _, Sha256};

/// The first 64 bits of a SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digest(u64);

impl Digest {
    /// A NUL ends each part. No text has one, so no two lists give the same bytes.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let add = |hash: Sha256, part| hash.chain_update(part).chain_update([0]);
        let hash = parts.into_iter().fold(Sha256::new(), add).finalize();
        Self(u64::from_be_bytes(
            hash.first_chunk().copied().unwrap_or_default(),
        ))
    }

    pub fn read(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
