//! The Instance's user data. Once the instance is begun it stays as it is, as any change to it would
//! restart the box and install nothing.

use std::borrow::Cow;

use super::context::Context;
use super::wanted_boot::WantedBoot;
use super::{address, hold, record};
use crate::digest::Digest;
use crate::first_boot::password::{Changes, Seed};
use crate::first_boot::{Built, FirstBoot, WebDifference, Whereabouts, boot_script_digest};
use crate::problem::{Field, Invalid, Parsed, Reason};
use crate::spec::{Parameter, user_data};
use crate::status::BoxView;
use crate::upbox::life::Want;
use crate::xr::annotation;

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
    let seed = seed.map(|seed| id.map(|id| (seed, id))).transpose()?;
    let changes = || Changes::read(cx.call.xr(), cx.instance_id());
    // Only here is the password hashed, so a box that exists never pays for that.
    let Some(instance) = begun else {
        if wanted.awaits_sync() {
            report_missing_secret(cx);
        }
        let host = record::host(cx);
        let whereabouts = Whereabouts {
            user: BoxView::read(cx.call.xr()).user(),
            class: cx.class_name(),
            host: host.as_deref(),
            address: address::for_first_boot(cx, region),
        };
        let password = seed.map(|(seed, id)| seed.password(id, changes().wanted));
        let script = wanted.script(password.as_ref(), whereabouts);
        let field = Field::at("spec.parameters", cx.problems);
        return Ok((script.map_err(|it| user_data::refuse(it, &field))?).map(Cow::from));
    };
    // The spec may by now describe another box than a retired one.
    if cx.retirement.is_none() {
        report_differences(cx, wanted, instance.built);
        report_password(cx, seed, instance.built, changes);
    }
    Ok(sent.map(Cow::from))
}

fn report_differences(cx: &Context, wanted: &FirstBoot, built: Built) {
    let differences = built.differences(wanted);
    // `sync` may also have installed something that the spec has since gone back on.
    let access = (cx.receipt()).map_or(differences.access, |it| it.gap(&wanted.access));
    if access.secret {
        report_missing_secret(cx);
    }
    if access.own {
        hold::report_keys_or_variables(cx);
    }
    match wanted.boot_script {
        Some(text) => {
            let last_run = cx
                .of_instance(annotation::boot_script)
                .and_then(Digest::read);
            if last_run.map_or(differences.boot_script, |it| it != boot_script_digest(text)) {
                hold::report_boot_script(cx);
            }
        }
        None if differences.boot_script => hold::report(cx, Parameter::BootScript),
        None => {}
    }
    match differences.web {
        Some(WebDifference::Terminal) => hold::report(cx, Parameter::WebTerminal),
        Some(WebDifference::Editor) => hold::report(cx, Parameter::WebEditor),
        Some(WebDifference::Mirror) => hold::report(cx, Parameter::EditorMirror),
        None => {}
    }
}

/// `seed` comes with the box's id.
fn report_password(
    cx: &Context,
    seed: Option<(&Seed, &str)>,
    built: Built,
    changes: impl Fn() -> Changes,
) {
    let at_first_boot = match (seed, built.password_digest()) {
        (None, None) => return,
        (Some((seed, id)), Some(digest)) => seed.changes_to(id, digest),
        _ => None,
    };
    match at_first_boot {
        None => hold::report(cx, Parameter::PasswordSecretRef),
        Some(count) if changes().since(count).is_pending() && !is_over(cx) => {
            let message = format_args!(
                "the box still takes its old password; once it runs, run `{}` to install the new one",
                hold::command(cx, "sync")
            );
            cx.report(Reason::SyncRequired, Parameter::PasswordSecretRef, message);
        }
        Some(_) => {}
    }
}

/// Once the class is over, `sync` cannot reach a box that is off.
fn is_over(cx: &Context) -> bool {
    matches!(cx.want(), Ok(Want::Expire | Want::Delete))
}

fn report_missing_secret(cx: &Context) {
    if !is_over(cx) && !cx.wanted_boot.lacks_trainer_key(cx.problems) {
        let message = format_args!(
            "the box does not have the Secret's present values; once it runs, run `{}` to install them",
            hold::command(cx, "sync")
        );
        cx.report(Reason::SyncRequired, Parameter::EnvSecretRef, message);
    }
}
