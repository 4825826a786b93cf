//! Works out the boxes' passwords, where the Secret with their seed is among the objects.

use std::collections::BTreeSet;

use crate::cli::attendee::Attendee;
use crate::cli::object::Object;
use crate::digest::Digest;
use crate::first_boot::password::{Changes, Password};
use crate::problem::{Field, Problems, redact};
use crate::spec::env::SecretRef;
use crate::spec::secret;
use crate::xr::Kind;

/// It has no `Debug`, so that a password cannot reach a message.
pub enum Login {
    KeyOnly,
    /// The one that the box is to have. It still has an earlier one while a change is pending.
    Password(Password, Changes),
    /// The Secret's seed does not give the password that the box was built with.
    OtherSeed,
    /// With the reason, for the trainer.
    UnknownPassword(String),
}

impl Login {
    pub fn of(attendee: &Attendee, secrets: &[Object]) -> Self {
        match attendee.spec.password_secret_ref {
            _ if attendee.source.is(Kind::Upbox) => Self::of_box(attendee.source, secrets),
            Ok(None) => Self::KeyOnly,
            // A set's status lacks the id that a password follows from.
            _ => Self::UnknownPassword(
                "it takes the Upbox too; pass `kubectl get upboxset,upbox -o yaml`".into(),
            ),
        }
    }

    pub fn of_box(upbox: &Object, secrets: &[Object]) -> Self {
        let Some(name) = secret_of(upbox) else {
            return Self::KeyOnly;
        };
        password(upbox, name, secrets).unwrap_or_else(Self::UnknownPassword)
    }

    /// The password that logs in, unless it has been withdrawn.
    pub fn password(&self) -> Option<String> {
        match self {
            Self::Password(password, changes) if !changes.is_pending() => Some(password.text()),
            _ => None,
        }
    }

    /// Why a box that has a password gets none printed.
    pub fn why_missing(&self) -> Option<&str> {
        match self {
            Self::UnknownPassword(reason) => Some(reason),
            Self::OtherSeed => Some("the box was built with another seed"),
            Self::Password(_, changes) if changes.is_pending() => {
                Some("the box does not have its new one yet; run `function-upbox sync`")
            }
            Self::KeyOnly | Self::Password(..) => None,
        }
    }
}

pub fn secret_of(upbox: &Object) -> Option<SecretRef<'_>> {
    let named = upbox.spec(&Problems::default()).password_secret_ref;
    Some(named.ok()??.secret)
}

fn password(upbox: &Object, name: SecretRef, secrets: &[Object]) -> Result<Login, String> {
    let is_named = |it: &&Object| {
        // A file that is yet to be applied may name no namespace.
        it.name() == Some(name.name) && it.namespace().is_none_or(|it| Some(it) == name.namespace)
    };
    let secret = secrets.iter().find(is_named).ok_or_else(|| {
        let (namespace, name) = (name.namespace.unwrap_or("default"), name.name);
        format!("it takes the Secret too; pass `kubectl -n {namespace} get secret {name} -o yaml`")
    })?;
    let view = upbox.as_box();
    let [id, built] = view.password();
    let (id, built) = id
        .zip(built.and_then(Digest::read))
        .ok_or("the box is not built yet, or was built with none")?;

    let problems = Problems::default();
    match secret::seed(secret.fields(), name, &Field::at("", &problems)) {
        Ok(seed) => Ok(seed
            .changes_to(id, built)
            .map_or(Login::OtherSeed, |count| {
                let changes = Changes::read(upbox.fields(), view.instance_id).since(count);
                Login::Password(seed.password(id, changes.wanted), changes)
            })),
        Err(_) => Err(String::from_iter(
            problems.all().iter().map(|it| &*it.message),
        )),
    }
}

/// A line for each reason why some users' passwords are missing.
pub fn warnings<'a>(logins: impl Iterator<Item = (&'a str, &'a Login)> + Clone) -> Vec<String> {
    let unknown = logins.filter_map(|(user, login)| Some((user, login.why_missing()?)));
    let reasons = BTreeSet::from_iter(unknown.clone().map(|it| it.1));
    let line = |reason| {
        let users = Vec::from_iter(unknown.clone().filter(|it| it.1 == reason).map(|it| it.0));
        let users = redact::names(&users);
        format!("no password is printed for {users}: {reason}")
    };
    reasons.into_iter().map(line).collect()
}
