//! Gathers the parameters that make up a box's user data.

use std::collections::BTreeMap;

use super::secret::Variables;
use super::table::Parameters;
use crate::first_boot::{Access, Delivery, Editor, FirstBoot, MAX_USER_DATA_BYTES, Unfit};
use crate::problem::{Field, Invalid, Parsed, Reason};

/// The script does not show which of these is at fault, so a problem names them all.
pub const SOURCES: &str = "additionalPublicKeys, anthropicApiKey, env, envSecretRef and bootScript";

/// What `spec` asks of the first boot. An oversized script is reported at `field`.
pub(crate) fn first_boot<'a>(
    spec: &'a Parameters,
    secret: &'a Variables,
    field: &Field,
) -> Parsed<FirstBoot<'a>> {
    let named = spec.env_secret_ref.unwrap_or_default();
    let mirror = spec.editor_mirror?;
    let editor = (spec.web_editor? == Some(true)).then_some(Editor { mirror });
    let wanted = FirstBoot {
        access: access(spec, secret)?,
        delivery: named.map_or(Delivery::Sync, |it| it.delivery),
        boot_script: spec.boot_script?,
        has_password: spec.password_secret_ref?.is_some(),
        // A mistyped `webTerminal` builds no box, even if the editor would bring the terminal.
        has_terminal: spec.web_terminal.and(spec.wants_terminal())?,
        editor,
        has_only_upstreams_variables: secret.values.is_empty()
            && spec.env.iter().flatten().all(BTreeMap::is_empty),
        has_schedule: !matches!(spec.schedule, Ok(None)),
    };
    wanted.check().map_err(|it| refuse(it, field))?;
    Ok(wanted)
}

pub(crate) fn refuse(unfit: Unfit, field: &Field) -> Invalid {
    match unfit {
        Unfit::Unquotable => Invalid,
        Unfit::TooLarge => field.refuse(
            Reason::UserDataTooLarge,
            format_args!(
                "{SOURCES} together give more than the {MAX_USER_DATA_BYTES} bytes of user data that EC2 \
                 allows; have bootScript download the rest"
            ),
        ),
    }
}

/// The keys and variables of `spec`.
pub(crate) fn access<'a>(spec: &'a Parameters, secret: &'a Variables) -> Parsed<Access<'a>> {
    let (Ok(keys), Ok(env)) = (&spec.additional_public_keys, &spec.env) else {
        return Err(Invalid);
    };
    let keys = keys.iter().flatten().map(|key| &**key).collect();
    let env = env.iter().flatten().map(|(&name, &value)| (name, value));
    // The later source wins.
    let api_key = spec
        .anthropic_api_key?
        .map(|key| ("ANTHROPIC_API_KEY", key));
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
