//! The Instance's user data. Once the instance is begun it stays as it is, as any change to it would
//! restart the box and install nothing.

use std::borrow::Cow;

use super::context::Context;
use super::hold::{self, Held};
use super::{address, record};
use crate::crossplane::Value;
use crate::first_boot::{Built, FirstBoot, Whereabouts};
use crate::parameters::secret::Variables;
use crate::parameters::{Parameter, Parameters, public_key, user_data};
use crate::password::{Password, Seed};
use crate::problem::{Field, Invalid, Parsed, Problems, Reason};
use crate::step::Call;
use crate::upbox::life::Want;
use crate::upbox::lookup::{Secret, Secrets};

/// The user data that the spec asks for.
pub enum UserData<'a> {
    Known {
        wanted: FirstBoot<'a>,
        seed: Option<&'a Seed>,
        /// Whether the box needs `sync`, and the spec has no key with which that could log in.
        lacks_trainer_key: bool,
    },
    WaitsForSecret,
    /// The class is making that Secret, so there is no problem to report.
    WaitsForSeed,
    Invalid,
}

impl<'a> UserData<'a> {
    pub fn of(
        call: &Call,
        spec: &'a Parameters,
        secrets: &'a Secrets,
        problems: &Problems,
    ) -> Self {
        let field = Field::root("spec.parameters", Value::Null, problems);
        if let (Secret::Found(variables), Secret::Found(seed)) = (&secrets.variables, &secrets.seed)
        {
            let wanted = user_data::first_boot(&[spec], variables, &field);
            return wanted.map_or(Self::Invalid, |wanted| Self::Known {
                lacks_trainer_key: wanted.awaits_sync() && !has_trainer_key(call, spec, &wanted),
                wanted,
                seed: seed.as_ref(),
            });
        }
        let is_valid = user_data::first_boot(&[spec], &Variables::default(), &field).is_ok();
        match (&secrets.variables, &secrets.seed) {
            _ if !is_valid || spec.env_secret_ref.is_err() => Self::Invalid,
            (Secret::Found(_), Secret::BeingMade) => Self::WaitsForSeed,
            _ => Self::WaitsForSecret,
        }
    }

    /// Whether a new instance may be built. One that `sync` cannot reach would never get the Secret's
    /// values, and only a reset could give it the missing key.
    pub fn can_build(&self, problems: &Problems) -> bool {
        match self {
            Self::Known {
                lacks_trainer_key: true,
                ..
            } => {
                report_no_trainer_key(problems);
                false
            }
            Self::Known { .. } => true,
            Self::WaitsForSecret | Self::WaitsForSeed | Self::Invalid => false,
        }
    }
}

/// In a set `publicKey` is the attendee's. A box alone may well be its owner's.
fn has_trainer_key(call: &Call, spec: &Parameters, wanted: &FirstBoot) -> bool {
    let mut lines = wanted.access.keys.iter().flat_map(|it| it.lines());
    lines.any(|it| public_key::blob_in(it).is_some())
        || (!call.is_box_of_a_set() && !matches!(spec.public_key, Ok(None)))
}

fn report_no_trainer_key(problems: &Problems) {
    let message = "has no key, so nobody could log in to run `sync`, which brings the values of envSecretRef; \
                   add your own key, or set envSecretRef.delivery to UserData to copy them into each Instance. \
                   A box that exists gets either at its next reset";
    if problems
        .all()
        .iter()
        .all(|it| it.reason != Reason::NoTrainerKey)
    {
        problems.add(
            Reason::NoTrainerKey,
            Parameter::AdditionalPublicKeys.path(),
            message,
        );
    }
}

/// `id` is the box's `status.id`, from which its password follows.
pub fn user_data<'a>(
    cx: &Context<'a, '_>,
    id: Parsed<&str>,
    region: Option<&str>,
) -> Parsed<Option<Cow<'a, str>>> {
    let sent = (cx.observed.instance.as_ref()).and_then(|it| it.user_data);
    let begun = cx.observed.begun_instance();
    let (wanted, seed) = match cx.user_data {
        UserData::Known { wanted, seed, .. } => (wanted, seed),
        UserData::Invalid if begun.is_none() => return Err(Invalid),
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
        let whereabouts = Whereabouts {
            host: host.as_deref(),
            address: address::for_first_boot(cx, region),
        };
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
    for (field, differs) in [
        (Held::Access, access.own),
        (Held::BootScript, differences.boot_script),
        (Held::Password, differences.password),
        (Held::Terminal, differences.terminal),
    ] {
        if differs {
            field.report(cx);
        }
    }
}

fn report_missing_secret(cx: &Context) {
    match (cx.want, cx.user_data) {
        // The class is over, and `sync` cannot reach a box that is off.
        (Ok(Want::Expire | Want::Delete), _) => {}
        (
            _,
            UserData::Known {
                lacks_trainer_key: true,
                ..
            },
        ) => report_no_trainer_key(cx.problems),
        _ => {
            let message = format_args!(
                "the box does not have the Secret's present values; once it runs, run `{}` to install them",
                hold::sync_command(cx)
            );
            cx.problems.add(
                Reason::SyncRequired,
                Parameter::EnvSecretRef.path(),
                message,
            );
        }
    }
}
