//! The Instance's user data. Once the instance is begun it stays as it is, as any change to it would
//! restart the box and install nothing.

use std::borrow::Cow;

use super::context::Context;
use super::hold::Held;
use super::record;
use crate::crossplane::Value;
use crate::first_boot::{Built, FirstBoot};
use crate::parameters::secret::Variables;
use crate::parameters::{Parameters, user_data};
use crate::password::{Password, Seed};
use crate::problem::{Field, Invalid, Parsed, Problems};
use crate::upbox::lookup::{Secret, Secrets};

/// The user data that the spec asks for.
pub enum UserData<'a> {
    Known(FirstBoot<'a>, Option<&'a Seed>),
    WaitsForSecret,
    Invalid,
}

impl<'a> UserData<'a> {
    pub fn of(spec: &'a Parameters, secrets: &'a Secrets, problems: &Problems) -> Self {
        static NONE: Variables = Variables::new();
        let field = Field::root("spec.parameters", Value::Null, problems);
        let first_boot = |variables| user_data::first_boot(&[spec], variables, &field);
        let wanted = match (&secrets.variables, &secrets.seed) {
            (Secret::Found(variables), Secret::Found(seed)) => {
                first_boot(variables).map(|it| Self::Known(it, seed.as_ref()))
            }
            _ => (spec.env_secret_ref.and(first_boot(&NONE))).map(|_| Self::WaitsForSecret),
        };
        wanted.unwrap_or(Self::Invalid)
    }
}

/// `id` is the box's `status.id`, from which its password follows.
pub fn user_data<'a>(cx: &Context<'a, '_>, id: Parsed<&str>) -> Parsed<Option<Cow<'a, str>>> {
    let sent = (cx.observed.instance.as_ref()).and_then(|it| it.user_data);
    let begun = cx.observed.begun_instance();
    let (wanted, seed) = match cx.user_data {
        UserData::Known(wanted, seed) => (wanted, seed),
        UserData::Invalid if begun.is_none() => return Err(Invalid),
        UserData::Invalid | UserData::WaitsForSecret => return Ok(sent.map(Cow::from)),
    };
    let password = seed
        .map(|seed| id.map(|id| seed.password(id)))
        .transpose()?;
    // Only here is the password hashed, so a box that exists never pays for that.
    let Some(instance) = begun else {
        let script = wanted.script(password.as_ref(), record::host(cx).as_deref());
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
    let has_other_access =
        (cx.receipt()).map_or(differences.access, |it| !it.has_access(&wanted.access));
    for (field, differs) in [
        (Held::Access, has_other_access),
        (Held::BootScript, differences.boot_script),
        (Held::Password, differences.password),
        (Held::Terminal, differences.terminal),
    ] {
        if differs {
            field.report(cx);
        }
    }
}
