//! Why a value cannot be encoded, and the limits behind that.

/// How many levels of a value are ever walked. What passes through has no limit.
pub const MAX_DEPTH: usize = 128;

/// The largest response that Crossplane's gRPC client accepts. It has no flag for it.
pub const MAX_RESPONSE_BYTES: usize = 4 << 20;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    #[error("a value is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("the object is too large for a response")]
    TooLarge,
    #[error("the bytes are not a protobuf Struct")]
    Damaged,
    /// A value that JSON cannot hold, or an error from its `Serialize`.
    #[error("{0}")]
    Other(Box<str>),
}

impl serde::ser::Error for EncodeError {
    fn custom<T: std::fmt::Display>(cause: T) -> Self {
        Self::Other(cause.to_string().into())
    }
}
