//! Holding: the one way in which a field keeps the value that it was built with.
//!
//! The provider never replaces a resource. Asked to, it refuses that update and every later one.

use super::context::Context;
use crate::parameters::{Parameter, user_data};
use crate::problem::{Parsed, Reason};

/// Every field that an edit may not reach.
#[derive(Clone, Copy, Debug)]
pub enum Held {
    Names,
    Network,
    ProviderConfigName,
    ProviderConfigKind,
    PublicKey,
    Ami,
    /// With the parameter that gave the type.
    Family(Parameter),
    Zone,
    Encryption,
    DiskSize,
    UserData,
}

/// How the spec's value stands to the one that was built.
pub enum Edit {
    /// It means the same, as a key with a new comment does. The built value stays.
    None,
    /// AWS can make it on what exists. The spec's value is sent.
    InPlace,
    /// The built value stays, and the edit is reported.
    NeedsReset,
}

impl Edit {
    /// For a field that cannot change in place.
    pub fn none_if(is_same: bool) -> Self {
        if is_same {
            Self::None
        } else {
            Self::NeedsReset
        }
    }
}

/// For a field that nothing can change in place.
pub fn any_change<T: PartialEq>(wanted: &T, built: &T) -> Edit {
    Edit::none_if(wanted == built)
}

/// The value to send. `built` is `None` until the resource that has the field is begun, and any edit
/// goes through. After that an invalid value does no harm either, as the built one stays.
pub fn hold<T>(
    cx: &Context,
    field: Held,
    wanted: Parsed<T>,
    built: Option<T>,
    compare: impl FnOnce(&T, &T) -> Edit,
) -> Parsed<T> {
    let (wanted, built) = match (wanted, built) {
        (wanted, None) => return wanted,
        (Err(_), Some(built)) => return Ok(built),
        // The spec may by now describe another box, and a resize would start this one.
        (_, Some(built)) if cx.retirement.is_some() => return Ok(built),
        (Ok(wanted), Some(built)) => (wanted, built),
    };
    match compare(&wanted, &built) {
        Edit::InPlace => return Ok(wanted),
        Edit::NeedsReset => field.report(cx),
        Edit::None => {}
    }
    Ok(built)
}

impl Held {
    #[cold]
    fn report(self, cx: &Context) {
        const FIXED: &str = "AWS cannot change that in place";
        const ACCOUNT: &str = "other credentials may not reach the box";
        let (parameter, why) = match self {
            Self::Names => (Some(Parameter::Company), FIXED),
            Self::Network => (Some(Parameter::NetworkId), FIXED),
            Self::ProviderConfigName => (Some(Parameter::ProviderConfigName), ACCOUNT),
            Self::ProviderConfigKind => (Some(Parameter::ProviderConfigKind), ACCOUNT),
            Self::PublicKey => (Some(Parameter::PublicKey), FIXED),
            Self::Ami => (Some(Parameter::AmiId), FIXED),
            Self::Family(parameter) => (
                Some(parameter),
                "the function resizes a box only within its instance family, as another may not boot its disk",
            ),
            Self::Zone => (Some(Parameter::Zone), FIXED),
            Self::Encryption => (Some(Parameter::EncryptDisk), FIXED),
            Self::DiskSize => (Some(Parameter::DiskGiB), "a disk can only grow"),
            Self::UserData => (None, "they are installed only at first boot"),
        };
        let (field, subject) = match parameter {
            Some(parameter) => (parameter.path(), String::new()),
            None => (
                "spec.parameters".into(),
                format!("one of {} ", user_data::SOURCES),
            ),
        };
        let message = format_args!(
            "{subject}differs from the box as it was built, and {why}; \
             undo the edit, or raise resetCount to replace the box and its disk"
        );
        cx.problems.add(Reason::ResetRequired, field, message);
    }
}
