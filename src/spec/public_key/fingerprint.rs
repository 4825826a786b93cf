//! The fingerprints that EC2 gives a key pair.

use md5::Md5;
use sha2::{Digest, Sha256};
use ssh_key::PublicKey;
use yasna::models::ObjectIdentifier;

const RSA_ENCRYPTION: [u64; 7] = [1, 2, 840, 113_549, 1, 1, 1];

/// Whether EC2's `fingerprint` is certainly of another key than `key`.
///
/// EC2 has three forms. One that it does not have today proves nothing, and gives `false`.
pub fn is_of_another_key(fingerprint: &str, key: &str) -> bool {
    let base64 = base64_simd::STANDARD_NO_PAD;
    let blob = key.split_ascii_whitespace().nth(1).unwrap_or_default();
    let Ok(blob) = base64.decode_to_vec(blob.trim_end_matches('=')) else {
        return false;
    };
    let fingerprint = fingerprint.trim_end_matches('=');
    let differs = match (fingerprint.split(':').count(), fingerprint.len()) {
        // Ed25519: SHA-256, as `ssh-keygen -l` prints it.
        (1, 43) => fingerprint != base64.encode_to_string(Sha256::digest(&blob)),
        // An imported RSA key: MD5, as `openssl md5 -c` prints it.
        (16, _) => rsa_der(&blob).is_none_or(|der| {
            let pairs = fingerprint
                .split(':')
                .map(|it| u8::from_str_radix(it, 16).ok());
            pairs.ne(Md5::digest(der).into_iter().map(Some))
        }),
        // An RSA key that EC2 generated: SHA-1 of the private key. Ours is always imported.
        (20, _) => true,
        _ => false,
    };
    // Upstream also passes on keys in other forms than OpenSSH's, and those are not judged.
    differs && PublicKey::from_bytes(&blob).is_ok()
}

/// The key as an X.509 SubjectPublicKeyInfo, unless it is not an RSA key.
fn rsa_der(blob: &[u8]) -> Option<Vec<u8>> {
    let key = PublicKey::from_bytes(blob).ok()?;
    let rsa = key.key_data().rsa()?;
    let numbers = yasna::construct_der(|der| {
        der.write_sequence(|der| {
            for number in [rsa.n(), rsa.e()] {
                der.next().write_bigint_bytes(number.as_bytes(), true);
            }
        });
    });
    Some(yasna::construct_der(|der| {
        der.write_sequence(|der| {
            der.next().write_sequence(|der| {
                der.next()
                    .write_oid(&ObjectIdentifier::from_slice(&RSA_ENCRYPTION));
                der.next().write_null();
            });
            der.next()
                .write_bitvec_bytes(&numbers, numbers.len().saturating_mul(8));
        });
    }))
}
