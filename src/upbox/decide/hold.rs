//! Holding: the one way in which a field keeps the value that it was built with.
//!
//! The provider never replaces a resource. Asked to, it refuses that update and every later one.

use super::context::Context;
use crate::parameters::Parameter;
use crate::problem::{Parsed, Reason, redact};
use crate::xr::Kind;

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
    /// The keys and variables in the user data.
    Access,
    BootScript,
    Password,
    Terminal,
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
    pub fn report(self, cx: &Context) {
        const RESET: &str = "raise resetCount to replace the box and its disk";
        const FIXED: &str = "AWS cannot change that in place";
        const ACCOUNT: &str = "other credentials may not reach the box";
        const AT_BOOT: &str = "it is set up only at first boot";
        let at_reset = |why| {
            format!("differs from the box as it was built, and {why}; undo the edit, or {RESET}")
        };
        let by_sync = || {
            let command = sync_command(cx);
            format!(
                "differs from what the box has; run `{command}` to install it with no restart, undo the edit, or {RESET}"
            )
        };
        let (parameter, message) = match self {
            Self::Names => (Some(Parameter::Company), at_reset(FIXED)),
            Self::Network => (Some(Parameter::NetworkId), at_reset(FIXED)),
            Self::ProviderConfigName => (Some(Parameter::ProviderConfigName), at_reset(ACCOUNT)),
            Self::ProviderConfigKind => (Some(Parameter::ProviderConfigKind), at_reset(ACCOUNT)),
            Self::PublicKey => (Some(Parameter::PublicKey), by_sync()),
            Self::Ami => (Some(Parameter::AmiId), at_reset(FIXED)),
            Self::Family(parameter) => (
                Some(parameter),
                at_reset(
                    "the function resizes a box only within its instance family, as another may not boot its disk",
                ),
            ),
            Self::Zone => (Some(Parameter::Zone), at_reset(FIXED)),
            Self::Encryption => (Some(Parameter::EncryptDisk), at_reset(FIXED)),
            Self::DiskSize => (Some(Parameter::DiskGiB), at_reset("a disk can only grow")),
            // Those who read the status know both of these by the field `spec.parameters`.
            Self::Access => (
                None,
                format!(
                    "one of additionalPublicKeys, anthropicApiKey, env and envSecretRef {}",
                    by_sync()
                ),
            ),
            Self::BootScript => (
                None,
                format!("bootScript {}", at_reset("it runs only at first boot")),
            ),
            Self::Password => (
                Some(Parameter::PasswordSecretRef),
                format!("it or its Secret's seed {}", at_reset(AT_BOOT)),
            ),
            Self::Terminal => (Some(Parameter::WebTerminal), at_reset(AT_BOOT)),
        };
        let field = parameter.map_or("spec.parameters".into(), Parameter::path);
        cx.problems.add(Reason::ResetRequired, field, message);
    }
}

/// For the box's set if it has one, as the same edit has most likely reached the whole class.
pub fn sync_command(cx: &Context) -> String {
    let mut owners = cx.call.xr().get("metadata").get("ownerReferences").items();
    let set = owners.find(|it| it.get("kind").text() == Some(Kind::UpboxSet.name()));
    let name = set.map_or(cx.call.name, |it| it.get("name"));
    let name = redact::name(name.text().unwrap_or_default());
    match cx.call.scope.namespace() {
        Some(namespace) => format!("function-upbox sync {name} -n {namespace}"),
        None => format!("function-upbox sync {name}"),
    }
}
