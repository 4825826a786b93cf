//! Gathers the parameters that make up a box's user data.

use std::collections::BTreeMap;

use super::table::Parameters;
use crate::first_boot::{self, MAX_USER_DATA_BYTES};
use crate::problem::{Field, Invalid, Parsed, Reason};

/// The script does not show which of these is at fault, so a problem names them all.
pub const SOURCES: &str = "additionalPublicKeys, anthropicApiKey, env, envSecretRef and bootScript";

/// The user data of `layers`, a set's parameters before a user's; `None` when there is nothing to do.
///
/// `field` holds the last layer, and is where an oversized script is reported.
pub fn of(
    layers: &[&Parameters],
    from_secret: &BTreeMap<&str, String>,
    field: &Field,
) -> Parsed<Option<String>> {
    let (mut keys, mut api_key, mut env, mut boot_script) = (Vec::new(), None, Vec::new(), None);
    for layer in layers {
        let (Ok(more_keys), Ok(more_env)) = (&layer.additional_public_keys, &layer.env) else {
            return Err(Invalid);
        };
        keys.extend(more_keys.iter().flatten().map(|key| &**key));
        env.extend(
            more_env
                .iter()
                .flatten()
                .map(|(name, value)| (*name, *value)),
        );
        api_key = layer.anthropic_api_key?.or(api_key);
        boot_script = layer.boot_script?.or(boot_script);
    }
    // The later source wins.
    let from_secret = from_secret
        .iter()
        .map(|(name, value)| (*name, value.as_str()));
    let api_key = api_key.map(|key| ("ANTHROPIC_API_KEY", key));
    let variables = from_secret.chain(api_key).chain(env).collect();

    // Only a NUL cannot be quoted, and each reader has refused that.
    match first_boot::script(&keys, &variables, boot_script).map_err(|_| Invalid)? {
        Some(script) if script.len() > MAX_USER_DATA_BYTES => Err(field.refuse(
            Reason::UserDataTooLarge,
            format_args!(
                "{SOURCES} together give more than the {MAX_USER_DATA_BYTES} bytes of user data that EC2 \
                 allows (a variable counts twice); have bootScript download the rest"
            ),
        )),
        script => Ok(script),
    }
}
