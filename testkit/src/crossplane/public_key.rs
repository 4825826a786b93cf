//! Public keys, as many as a class needs.

use sha2::{Digest, Sha256};

/// A well-formed Ed25519 key that differs for each `owner`. No private key belongs to it.
pub fn public_key(owner: &str) -> String {
    let blob = [
        b"\0\0\0\x0bssh-ed25519\0\0\0\x20",
        &Sha256::digest(owner)[..],
    ]
    .concat();
    format!(
        "ssh-ed25519 {} {owner}@example.org",
        base64_simd::STANDARD.encode_to_string(blob)
    )
}
