//! Every reason that a problem can have. `docs/problems.md` gives causes and remedies.

use strum::{EnumString, IntoStaticStr, VariantArray};

/// Why something is a problem.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[derive(EnumString, IntoStaticStr, VariantArray)]
#[strum(const_into_str)]
pub enum Reason {
    MissingField,
    WrongType,
    InvalidValue,
    TooManyEntries,
    InvalidPublicKey,
    TruncatedKey,
    FingerprintGiven,
    MultipleKeys,
    UnsupportedKeyType,
    PrivateKeyGiven,
    NoTrainerKey,
    UnsupportedAmi,
    UserDataTooLarge,
    TooManyRules,
    InvalidExpiry,
    InvalidDuration,
    InvalidSchedule,
    NeverStarts,
    SecretNotFound,
    InvalidSecret,
    NameConflict,
    NoUsers,
    TooManyUsers,
    SetTooLarge,
    RefusedByPolicy,
    PredatesLimit,
    InvalidPolicy,
    NetworkNotFound,
    NetworkAmbiguous,
    ResetRequired,
    SyncRequired,
    CidrsKept,
    ExpiresFirst,
    EditPostponed,
    Paused,
    CloudError,
    InstanceNotFound,
    KeyMismatch,
    GroupReplaced,
    ProviderNotFound,
    UnreadableResource,
    UnsupportedKind,
    MalformedRequest,
    ResponseTooLarge,
    InternalError,
}

impl Reason {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub const fn name(self) -> &'static str {
        self.into_str()
    }
}
