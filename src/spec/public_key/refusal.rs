//! Every way in which a key is refused. None quotes the key.

use crate::problem::{Field, Invalid, Reason};

/// Why a key cannot be used, with the command that gives one that can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: Reason,
    pub message: &'static str,
}

impl Refusal {
    pub(crate) const NOT_A_KEY: Self = Self {
        reason: Reason::InvalidPublicKey,
        message: "is not an SSH public key; paste the output of `cat ~/.ssh/id_ed25519.pub`",
    };
    pub(super) const PEM: Self = Self {
        reason: Reason::InvalidPublicKey,
        message: "is a PEM public key; paste the output of `ssh-keygen -i -m PKCS8 -f <file>`",
    };
    pub(super) const TRUNCATED: Self = Self {
        reason: Reason::TruncatedKey,
        message: "is cut off or damaged; paste the whole output of `cat ~/.ssh/id_ed25519.pub`",
    };
    pub(super) const FINGERPRINT: Self = Self {
        reason: Reason::FingerprintGiven,
        message: "is a key's fingerprint, not the key; paste the output of `cat ~/.ssh/id_ed25519.pub`",
    };
    pub(super) const PRIVATE: Self = Self {
        reason: Reason::PrivateKeyGiven,
        message: "holds a private key, which is no longer secret; make a new pair with \
                  `ssh-keygen -t ed25519` and paste the .pub file",
    };
    pub(super) const SEVERAL: Self = Self {
        reason: Reason::MultipleKeys,
        message: "holds more than one key; keep one (`head -n 1 <file>`) and give each other \
                  an entry of its own in additionalPublicKeys",
    };
    pub(super) const UNSUPPORTED: Self = Self {
        reason: Reason::UnsupportedKeyType,
        message: "is an ECDSA, DSA or hardware (sk-) key, and EC2 imports only RSA and Ed25519; \
                  make one with `ssh-keygen -t ed25519`, or move this one to additionalPublicKeys",
    };
    pub(super) const OPTIONS: Self = Self {
        reason: Reason::InvalidPublicKey,
        message: "has text before the key type, which EC2 does not import; remove it, or move \
                  the line to additionalPublicKeys",
    };

    pub(super) fn at(self, field: &Field) -> Invalid {
        field.refuse(self.reason, self.message)
    }
}
