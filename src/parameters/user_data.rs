//! Gathers the parameters that make up a box's user data.

use std::collections::BTreeMap;

use super::secret::Variables;
use super::table::Parameters;
use crate::first_boot::{Access, Delivery, FirstBoot, MAX_USER_DATA_BYTES, Unfit};
use crate::problem::{Field, Invalid, Parsed, Reason};

/// The script does not show which of these is at fault, so a problem names them all.
pub const SOURCES: &str = "additionalPublicKeys, anthropicApiKey, env, envSecretRef and bootScript";

/// What `layers` ask of the first boot, a set's parameters before a user's.
///
/// `field` holds the last layer, and is where an oversized script is reported.
pub(crate) fn first_boot<'a>(
    layers: &[&'a Parameters],
    secret: &'a Variables,
    field: &Field,
) -> Parsed<FirstBoot<'a>> {
    let mut wanted = FirstBoot {
        access: access(layers, secret)?,
        delivery: Delivery::Sync,
        boot_script: None,
        has_password: false,
        has_terminal: false,
        has_only_upstreams_variables: secret.values.is_empty(),
    };
    for layer in layers {
        wanted.delivery = layer
            .env_secret_ref
            .ok()
            .flatten()
            .map_or(wanted.delivery, |it| it.delivery);
        wanted.boot_script = layer.boot_script?.or(wanted.boot_script);
        wanted.has_password |= layer.password_secret_ref?.is_some();
        wanted.has_terminal = layer.web_terminal?.unwrap_or(wanted.has_terminal);
        wanted.has_only_upstreams_variables &= layer.env.iter().flatten().all(BTreeMap::is_empty);
    }
    match wanted.check() {
        Ok(()) => Ok(wanted),
        Err(Unfit::Unquotable) => Err(Invalid),
        Err(Unfit::TooLarge) => Err(field.refuse(
            Reason::UserDataTooLarge,
            format_args!(
                "{SOURCES} together give more than the {MAX_USER_DATA_BYTES} bytes of user data that EC2 \
                 allows; have bootScript download the rest"
            ),
        )),
    }
}

/// The keys and variables of `layers`.
pub(crate) fn access<'a>(layers: &[&'a Parameters], secret: &'a Variables) -> Parsed<Access<'a>> {
    let (mut keys, mut api_key, mut env) = (Vec::new(), None, Vec::new());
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
    }
    // The later source wins.
    let api_key = api_key.map(|key| ("ANTHROPIC_API_KEY", key));
    let variables: BTreeMap<_, _> = api_key.into_iter().chain(env).collect();
    let from_secret = (secret.values.iter())
        .map(|(name, value)| (*name, value.as_str()))
        .filter(|(name, _)| !variables.contains_key(name))
        .collect();
    Ok(Access {
        keys,
        variables,
        from_secret,
        secret_uid: secret.uid,
    })
}
