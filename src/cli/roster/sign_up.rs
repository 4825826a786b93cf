//! What a sheet and a folder are both read into.

use encoding_rs::Encoding;

/// A row of a sheet or a file in a folder, not yet checked.
#[derive(Debug)]
pub struct SignUp {
    /// The file, and the line if it has many.
    pub place: String,
    pub name: String,
    pub key: String,
    /// What the name was decoded from.
    pub encoding: &'static Encoding,
}
