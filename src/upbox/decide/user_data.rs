//! The Instance's user data. Once the instance is begun it stays as it is, as any change to it would
//! restart the box and install nothing.

use std::borrow::Cow;

use super::context::Context;
use super::wanted_boot::WantedBoot;
use super::{address, hold, record};
use crate::first_boot::password::Password;
use crate::first_boot::{Built, FirstBoot, Whereabouts};
use crate::problem::{Invalid, Parsed, Reason};
use crate::spec::Parameter;
use crate::upbox::life::Want;

/// `id` is the box's `status.id`, from which its password follows.
pub fn user_data<'a>(
    cx: &Context<'a, '_>,
    id: Parsed<&str>,
    region: Option<&str>,
) -> Parsed<Option<Cow<'a, str>>> {
    let sent = (cx.observed.instance.as_ref()).and_then(|it| it.user_data);
    let begun = cx.observed.begun_instance();
    let (wanted, seed) = match cx.wanted_boot {
        WantedBoot::Known { wanted, seed, .. } => (wanted, seed),
        WantedBoot::Invalid if begun.is_none() => return Err(Invalid),
        _ => return Ok(sent.map(Cow::from)),
    };
    let password = seed
        .map(|seed| id.map(|id| seed.password(id)))
        .transpose()?;
    // Only here is the password hashed, so a box that exists never pays for that.
    let Some(instance) = begun else {
        if wanted.awaits_sync() {
            report_missing_secret(cx);
        }
        let host = record::host(cx);
        let (host, address) = (host.as_deref(), address::for_first_boot(cx, region));
        let whereabouts = Whereabouts { host, address };
        let script = wanted.script(password.as_ref(), whereabouts);
        return Ok(script.map_err(|_| Invalid)?.map(Cow::from));
    };
    // The spec may by now describe another box than a retired one.
    if cx.retirement.is_none() {
        report_differences(cx, wanted, password.as_ref(), instance.built);
    }
    Ok(sent.map(Cow::from))
}

fn report_differences(cx: &Context, wanted: &FirstBoot, password: Option<&Password>, built: Built) {
    let differences = built.differences(wanted, password);
    // `sync` may also have installed something that the spec has since gone back on.
    let access = (cx.receipt()).map_or(differences.access, |it| it.gap(&wanted.access));
    if access.secret {
        report_missing_secret(cx);
    }
    if access.own {
        hold::report_keys_or_variables(cx);
    }
    for (parameter, differs) in [
        (Parameter::BootScript, differences.boot_script),
        (Parameter::PasswordSecretRef, differences.password),
        (Parameter::WebTerminal, differences.terminal),
    ] {
        if differs {
            hold::report(cx, parameter);
        }
    }
}

fn report_missing_secret(cx: &Context) {
    // Once the class is over, `sync` cannot reach a box that is off.
    let is_over = matches!(cx.want(), Ok(Want::Expire | Want::Delete));
    if !is_over && !cx.wanted_boot.lacks_trainer_key(cx.problems) {
        let message = format_args!(
            "the box does not have the Secret's present values; once it runs, run `{}` to install them",
            hold::sync_command(cx)
        );
        cx.report(Reason::SyncRequired, Parameter::EnvSecretRef, message);
    }
}
