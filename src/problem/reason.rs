//! Every reason that a problem can have. `docs/problems.md` gives causes and remedies.

use crate::named_enum::named_enum;

named_enum! {
    /// Why something is a problem.
    Reason {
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
        UnsupportedAmi,
        UserDataTooLarge,
        TooManyRules,
        InvalidExpiry,
        SecretNotFound,
        InvalidSecret,
        NameConflict,
        NoUsers,
        TooManyUsers,
        NetworkNotFound,
        NetworkAmbiguous,
        ResetRequired,
        EditPostponed,
        CloudError,
        UnreadableResource,
        UnsupportedKind,
        MalformedRequest,
        ResponseTooLarge,
        InternalError,
        KeyMismatch,
        GroupReplaced,
        InvalidDuration,
        Paused,
        InvalidSchedule,
        ProviderNotFound,
        SetTooLarge,
        SyncRequired,
        NoTrainerKey,
        CidrsKept,
    }
}
