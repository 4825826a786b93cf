//! A box's password. It follows from the class's seed and the box's id, so nothing has to store it:
//! the function and `access` each work it out.

use hmac::{Hmac, KeyInit, Mac};
use sha_crypt::{Algorithm, Params, PasswordHasher, ShaCrypt};
use sha2::Sha256;

pub const MIN_SEED_BYTES: usize = 16;

/// The length of what [`Password::hash`] returns.
pub const HASH_BYTES: usize = "$6$rounds=1000$$".len() + 16 + 86;

/// Five bits a character, with none that can be mistaken for another on paper: no 0, o, 1 or l.
const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";

/// It has no `Debug`, so that it cannot reach a log. Nor has [`Password`].
#[derive(Clone)]
pub struct Seed(Hmac<Sha256>);

pub struct Password {
    /// Five bits of each byte count, which makes 80.
    letters: [u8; 16],
    salt: [u8; 12],
}

impl Seed {
    /// `None` if it is too short.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let key = Hmac::new_from_slice(bytes).ok();
        key.filter(|_| bytes.len() >= MIN_SEED_BYTES).map(Self)
    }

    /// Printed cards and running boxes depend on this, so it never changes.
    pub fn password(&self, id: &str) -> Password {
        let mac = self.0.clone().chain_update(id).finalize().into_bytes();
        Password {
            letters: mac.first_chunk().copied().unwrap_or_default(),
            salt: mac.last_chunk().copied().unwrap_or_default(),
        }
    }
}

impl Password {
    /// What the attendee types, such as `k7mq-3xva-9dhe-w2rs`.
    pub fn text(&self) -> String {
        let letter = |byte: &u8| Some(char::from(*ALPHABET.get(usize::from(byte & 31))?));
        let groups = self.letters.chunks(4);
        let groups = groups.map(|group| group.iter().filter_map(letter).collect::<String>());
        Vec::from_iter(groups).join("-")
    }

    /// It changes with the password and says nothing about it, so it tells a box's password from
    /// another without the cost of the hash.
    pub fn salt(&self) -> &[u8] {
        &self.salt
    }

    /// For `/etc/shadow`. More rounds would slow the function, and add nothing to 80 random bits.
    pub fn hash(&self) -> Option<String> {
        let rounds = Params::new(Params::ROUNDS_MIN).ok()?;
        let hash = ShaCrypt::new(Algorithm::Sha512Crypt, rounds)
            .hash_password_with_salt(self.text().as_bytes(), &self.salt);
        Some(hash.ok()?.to_string())
    }
}
