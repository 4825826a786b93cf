//! What one box is to have, and what it was built with.

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::aws::Role;
use crate::cli::attendee::Attendee;
use crate::cli::kubectl::Kubectl;
use crate::cli::login::{self, Login};
use crate::cli::object::Object;
use crate::crossplane::Value;
use crate::first_boot::password::Changes;
use crate::first_boot::{self, Built, Receipt};
use crate::problem::{Field, Invalid, Problems};
use crate::spec::public_key::{self, PublicKey};
use crate::spec::{Parameter, secret, user_data};
use crate::xr::annotation;

pub struct Job {
    pub wanted: Wanted,
    /// The keys that EC2 and the first boot installed, as authorized_keys text.
    pub first_keys: String,
    pub first_exports: Vec<String>,
    pub new_password_hash: Option<String>,
    /// The annotations that the Upbox lacks once all this is installed, each as `KEY=VALUE`.
    pub receipts: Vec<String>,
}

pub struct Wanted {
    /// The lines for authorized_keys.
    pub keys: Vec<String>,
    /// Those of `additionalPublicKeys`, which have a file of their own too.
    pub trainer_keys: String,
    pub exports: String,
    /// Of the variables in `exports`.
    pub names: Vec<String>,
    receipt: Receipt,
}

impl Job {
    /// `resources` are the box's Instances and KeyPairs.
    pub fn of(attendee: &Attendee, resources: &[&Object], kubectl: &Kubectl) -> Result<Self> {
        let instance_id = attendee.view.instance_id.unwrap_or_default();
        let of_kind = |role: Role| resources.iter().filter(move |it| it.kind() == role.kind());
        let instance = of_kind(Role::Instance)
            .find(|it| it.text("/status/atProvider/id") == Some(instance_id))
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
        let password = new_password(attendee, kubectl)?;
        let changes =
            (password.as_ref()).map(|it| (annotation::password(instance_id), it.1.to_string()));
        let receipts = [(annotation::synced(instance_id), wanted.receipt.to_string())];
        let receipts = (receipts.into_iter().chain(changes))
            .filter(|(key, value)| attendee.source.annotation(key) != Some(value));
        Ok(Self {
            wanted,
            first_keys: Vec::from_iter(first_keys).join("\n"),
            first_exports: built.trailing_exports(),
            new_password_hash: password.map(|it| it.0),
            receipts: receipts.map(|(key, it)| format!("{key}={it}")).collect(),
        })
    }
}

/// The hash of a password that the box has yet to get, and the number of that change.
fn new_password(attendee: &Attendee, kubectl: &Kubectl) -> Result<Option<(String, u8)>> {
    let upbox = attendee.source;
    let is_pending = Changes::read(upbox.fields(), attendee.view.instance_id).is_pending();
    let Some(named) = login::secret_of(upbox).filter(|_| is_pending) else {
        return Ok(None);
    };
    match Login::of_box(upbox, kubectl.secret(named)?.as_slice()) {
        Login::Password(password, changes) => {
            let hash = password.hash().context("cannot hash the new password")?;
            Ok(changes.is_pending().then_some((hash, changes.wanted)))
        }
        other => bail!(
            "cannot work out the new password: {}",
            other.why_missing().unwrap_or_default()
        ),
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
        trainer_keys: access.keys.join("\n"),
        exports: first_boot::exports(&variables),
        names: variables.keys().map(|&it| it.into()).collect(),
        receipt: Receipt::of(key.and_then(PublicKey::blob), &access),
    })
}
