//! A box's password. It follows from the class's seed and the box's id, so nothing has to store it:
//! the function and `access` each work it out.

use hmac::{Hmac, KeyInit, Mac};
use sha_crypt::{Algorithm, Params, PasswordHasher, ShaCrypt};
use sha2::Sha256;

use crate::crossplane::Value;
use crate::digest::Digest;
use crate::xr::annotation;

pub const MIN_SEED_BYTES: usize = 16;

/// How often one box's password can be changed. Each is tried against the digest that the box was built with.
pub const MAX_CHANGES: u8 = 99;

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

/// How often a box's password has been changed. The Upbox's annotations hold it and not the spec,
/// so that an old copy of the class file cannot bring back a password that has leaked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Changes {
    pub wanted: u8,
    /// On the instance in use.
    pub installed: u8,
}

impl Changes {
    pub fn read(upbox: Value, instance_id: Option<&str>) -> Self {
        let count = |key: &str| upbox.annotation(key)?.parse().ok();
        let Some(wanted) = count(annotation::PASSWORD_CHANGES).filter(|&it| it <= MAX_CHANGES)
        else {
            return Self::default();
        };
        let installed = instance_id.and_then(|it| count(&annotation::password(it)));
        let installed = installed.unwrap_or_default();
        Self { wanted, installed }
    }

    /// For an instance that was built with the password of that many changes.
    pub fn since(self, built: u8) -> Self {
        let installed = self.installed.max(built);
        let wanted = self.wanted.max(installed);
        Self { wanted, installed }
    }

    pub fn is_pending(self) -> bool {
        self.installed < self.wanted
    }
}

impl Seed {
    /// `None` if it is too short.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let key = Hmac::new_from_slice(bytes).ok();
        key.filter(|_| bytes.len() >= MIN_SEED_BYTES).map(Self)
    }

    /// Printed cards and running boxes depend on this, so it never changes.
    pub fn password(&self, id: &str, changes: u8) -> Password {
        let mut mac = self.0.clone().chain_update(id);
        if changes > 0 {
            // No id has a NUL, so this is no other box's password.
            mac.update(&[0, changes]);
        }
        let mac = mac.finalize().into_bytes();
        Password {
            letters: mac.first_chunk().copied().unwrap_or_default(),
            salt: mac.last_chunk().copied().unwrap_or_default(),
        }
    }

    /// After how many changes the box `id` has the password of `digest`. `None` if that is of another seed.
    pub fn changes_to(&self, id: &str, digest: Digest) -> Option<u8> {
        (0..=MAX_CHANGES).find(|&it| self.password(id, it).digest() == digest)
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

    /// Tells the password from any other, without the cost of the hash. It is made from the salt, and
    /// so says nothing of the password.
    pub fn digest(&self) -> Digest {
        Digest::of([self.salt.as_slice()])
    }

    /// For `/etc/shadow`. More rounds would slow the function, and add nothing to 80 random bits.
    pub fn hash(&self) -> Option<String> {
        let rounds = Params::new(Params::ROUNDS_MIN).ok()?;
        let hash = ShaCrypt::new(Algorithm::Sha512Crypt, rounds)
            .hash_password_with_salt(self.text().as_bytes(), &self.salt);
        Some(hash.ok()?.to_string())
    }
}
