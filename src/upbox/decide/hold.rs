//! Holding: the one way in which a field keeps the value that it was built with.
//!
//! The provider never replaces a resource. Asked to, it refuses that update and every later one.

use super::context::Context;
use crate::problem::{Parsed, Reason, Remedy, redact};
use crate::spec::{Effect, Parameter};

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
    pub fn in_place_if(is_possible: bool) -> Self {
        match is_possible {
            true => Self::InPlace,
            false => Self::NeedsReset,
        }
    }

    /// For a field that cannot change in place.
    pub fn none_if(is_same: bool) -> Self {
        match is_same {
            true => Self::None,
            false => Self::NeedsReset,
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
    parameter: Parameter,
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
        Edit::NeedsReset => report(cx, parameter),
        Edit::None => {}
    }
    Ok(built)
}

/// Says why the box does not follow `parameter`, as its definition has it.
#[cold]
pub fn report(cx: &Context, parameter: Parameter) {
    let message = match parameter.definition().effect {
        Effect::AtReset(why) | Effect::Depends { why, .. } => {
            let reset = Remedy::Reset.worded_for(cx.call.audience());
            format!("differs from the box as it was built, and {why}; undo the edit, or {reset}")
        }
        Effect::BySync | Effect::AtOnce => by_sync(cx),
    };
    cx.report(Reason::ResetRequired, parameter, message);
}

/// One digest covers these, so the function cannot tell which of them has changed.
#[cold]
pub fn report_keys_or_variables(cx: &Context) {
    let fields = "additionalPublicKeys, anthropicApiKey, env and envSecretRef";
    let message = format_args!("one of {fields} {}", by_sync(cx));
    (cx.problems).add(Reason::ResetRequired, "spec.parameters", message);
}

#[cold]
pub fn report_boot_script(cx: &Context) {
    let reset = Remedy::Reset.worded_for(cx.call.audience());
    let message = format_args!(
        "differs from the script that the box has run; run `{} --boot-script` to run it there, undo the edit, or {reset}",
        command(cx, "run")
    );
    cx.report(Reason::ResetRequired, Parameter::BootScript, message);
}

fn by_sync(cx: &Context) -> String {
    let command = command(cx, "sync");
    let reset = Remedy::Reset.worded_for(cx.call.audience());
    format!(
        "differs from what the box has; run `{command}` to install it with no restart, undo the edit, or {reset}"
    )
}

/// For the box's set if it has one, as the same edit has most likely reached the whole class.
pub fn command(cx: &Context, verb: &str) -> String {
    let name = redact::name(cx.class_name());
    match cx.call.scope.namespace() {
        Some(namespace) => format!("function-upbox {verb} {name} -n {namespace}"),
        None => format!("function-upbox {verb} {name}"),
    }
}
