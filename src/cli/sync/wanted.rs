//! What one box is to have, and what it was built with.

use anyhow::{Context, Result, anyhow, ensure};

use crate::aws::Role;
use crate::cli::attendee::Attendee;
use crate::cli::kubectl::Kubectl;
use crate::cli::object::{Identity, Object};
use crate::cli::ssh::Destination;
use crate::crossplane::Value;
use crate::first_boot::{self, Built, Receipt};
use crate::problem::{Field, Invalid, Problems};
use crate::spec::public_key::{self, PublicKey};
use crate::spec::{Parameter, secret, user_data};

pub struct Job<'a> {
    pub user: &'a str,
    pub upbox: Identity,
    pub destination: Destination<'a>,
    pub wanted: Wanted,
    /// The keys that EC2 and the first boot installed, as authorized_keys text.
    pub first_keys: String,
    pub first_exports: Vec<String>,
}

pub struct Wanted {
    /// The lines for authorized_keys.
    pub keys: Vec<String>,
    pub exports: String,
    /// Of the variables in `exports`.
    pub names: Vec<String>,
    pub receipt: Receipt,
}

impl<'a> Job<'a> {
    /// `resources` are the box's Instances and KeyPairs.
    pub fn of(attendee: &Attendee<'a>, resources: &[&Object], kubectl: &Kubectl) -> Result<Self> {
        let destination = Destination::of(&attendee.view)?;
        let of_kind = |role: Role| resources.iter().filter(move |it| it.kind() == role.kind());
        let instance = of_kind(Role::Instance)
            .find(|it| it.text("/status/atProvider/id") == Some(destination.instance_id))
            .context("the box is being replaced; run sync again once it is ready")?;
        let built = Built::read(instance.text("/spec/forProvider/userData"));
        let key_pair = of_kind(Role::KeyPair)
            .find(|it| it.name() == instance.text("/spec/forProvider/keyName"));
        // These differ where upstream has passed on an edit that EC2 never took.
        let imported = ["status/atProvider", "spec/forProvider"].into_iter();
        let imported = imported.filter_map(|it| key_pair?.text(&format!("/{it}/publicKey")));
        let imported = imported.filter_map(|it| Some(public_key::parse(it).ok()?.into_text()));
        let first_keys = imported.chain([built.keys().into()]);

        let wanted = wanted(attendee.source, kubectl)?;
        ensure!(
            attendee.view.public_key.is_some() || built.has_password(),
            "the box was built with no password, so its user could not log in; give them a publicKey"
        );
        Ok(Self {
            user: attendee.user,
            upbox: attendee.source.identity(),
            destination,
            wanted,
            first_keys: Vec::from_iter(first_keys).join("\n"),
            first_exports: built.trailing_exports(),
        })
    }
}

/// Reads the spec as the function does, so that the two agree on the receipt.
fn wanted(upbox: &Object, kubectl: &Kubectl) -> Result<Wanted> {
    let problems = Problems::default();
    let explain = |Invalid| {
        let all = problems.all();
        let said = all.iter().map(|it| format!("{}: {}", it.field, it.message));
        anyhow!(Vec::from_iter(said).join(". "))
    };
    let spec = upbox.spec(&problems);
    let from_secret;
    let variables = match spec.env_secret_ref.map_err(explain)? {
        Some(named) => {
            from_secret = kubectl.secret(named.secret)?;
            let object = from_secret.as_ref().map_or(Value::Null, Object::fields);
            let path = Parameter::EnvSecretRef.to_string();
            secret::variables(object, named.secret, &Field::at(&path, &problems))
        }
        None => Ok(Default::default()),
    };
    let variables = variables.map_err(explain)?;
    let access = user_data::access(&spec, &variables).map_err(explain)?;
    let key = spec.public_key.clone().map_err(explain)?;
    let key = key.as_ref();
    let texts = key.map(PublicKey::text).into_iter();
    let lines = texts.chain(access.keys.clone()).flat_map(str::lines);
    let lines = lines.filter(|it| public_key::blob_in(it).is_some());
    let variables = access.all_variables();
    Ok(Wanted {
        keys: lines.map(Into::into).collect(),
        exports: first_boot::exports(&variables),
        names: variables.keys().map(|&it| it.into()).collect(),
        receipt: Receipt::of(key.and_then(PublicKey::blob), &access),
    })
}
