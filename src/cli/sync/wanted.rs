//! What one box is to have, and what it was built with.

use std::net::IpAddr;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::class::{Class, whose};
use crate::cli::kubectl::Kubectl;
use crate::cli::object::{Identity, Object};
use crate::crossplane::{Reader, Struct, Value};
use crate::ec2::{self, ForProvider};
use crate::first_boot::{self, Built, Receipt};
use crate::names;
use crate::parameters::public_key::{self, PublicKey};
use crate::parameters::{Parameter, Parameters, Place, Values, secret, user_data};
use crate::problem::{Field, Invalid, Problems};
use crate::xr::Phase;

pub struct Job {
    pub user: String,
    pub upbox: Identity,
    pub instance_id: String,
    pub address: IpAddr,
    /// Its name in DNS, which the trainer's ssh config may know it by.
    pub host: Option<String>,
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

impl Job {
    pub fn of(upbox: &Object, class: &Class, kubectl: &Kubectl) -> Result<Self> {
        let (instance_id, address) = running_instance(upbox)?;
        let resources = class.resources_of(upbox);
        let of_kind = |kind| resources.iter().filter(move |it| it.kind() == kind);
        let instance = of_kind(ec2::Instance::KIND)
            .find(|it| it.text("/status/atProvider/id") == Some(instance_id))
            .context("the box is being replaced; run sync again once it is ready")?;
        let built = Built::read(instance.text("/spec/forProvider/userData"));
        let key_pair = of_kind(ec2::KeyPair::KIND)
            .find(|it| it.name() == instance.text("/spec/forProvider/keyName"));
        // These differ where upstream has passed on an edit that EC2 never took.
        let imported = [
            "/status/atProvider/publicKey",
            "/spec/forProvider/publicKey",
        ];
        let imported = imported
            .into_iter()
            .filter_map(|it| public_key::parse(key_pair?.text(it)?).ok());
        let first_keys = imported
            .map(PublicKey::into_text)
            .chain([built.keys().into()]);

        let wanted = wanted(upbox, kubectl)?;
        ensure!(
            upbox.text("/spec/parameters/publicKey").is_some() || built.has_password(),
            "the box was built with no password, so its user could not log in; give them a publicKey"
        );
        Ok(Self {
            user: whose(upbox).into(),
            upbox: upbox.identity(),
            instance_id: instance_id.into(),
            address,
            host: (upbox.text("/status/host").filter(|it| names::is_host(it))).map(Into::into),
            wanted,
            first_keys: Vec::from_iter(first_keys).join("\n"),
            first_exports: built.trailing_exports(),
        })
    }
}

/// Both are checked, as they go on ssh's command line.
fn running_instance(upbox: &Object) -> Result<(&str, IpAddr)> {
    // Under upstream's XRD there is no phase, and only a box that runs has an address.
    let phase = upbox.text("/status/phase");
    let id = upbox
        .text("/status/instanceId")
        .filter(|it| ec2::is_instance_id(it));
    let address = upbox
        .text("/status/publicIp")
        .and_then(|it| it.parse().ok());
    match id.zip(address) {
        Some(instance) if phase.is_none_or(|it| it == Phase::Running.name()) => Ok(instance),
        _ => bail!(
            "the box is not running ({}); run sync again when it is",
            phase.unwrap_or("it has no address")
        ),
    }
}

/// Reads the spec as the function does, so that the two agree on the receipt.
fn wanted(upbox: &Object, kubectl: &Kubectl) -> Result<Wanted> {
    let (reader, problems) = (Reader::default(), Problems::default());
    let explain = |Invalid| {
        let all = problems.all();
        let said = all.iter().map(|it| format!("{}: {}", it.field, it.message));
        anyhow!(Vec::from_iter(said).join(". "))
    };
    let encoded = Struct::from_serde(&upbox.value)?;
    let parameters = Value::Object(reader.open(&encoded))
        .get("spec")
        .get("parameters");
    let field = Field::root("spec.parameters", parameters, &problems);
    let values = Values::pick(parameters, Place::Upbox, upbox.scope());
    let spec = Parameters::read_alone(&values, &field, upbox.scope(), None);

    let name = spec.env_secret_ref.map_err(explain)?.map(|it| it.secret);
    let found = name.map(|it| kubectl.select(&it.selector())).transpose()?;
    let found = found
        .iter()
        .flatten()
        .next()
        .map(Struct::from_serde)
        .transpose()?;
    let object = found
        .as_ref()
        .map_or(Value::Null, |it| Value::Object(reader.open(it)));
    let read = |name| secret::variables(object, name, &field.get(Parameter::EnvSecretRef.name()));
    let from_secret = name
        .map(read)
        .transpose()
        .map_err(explain)?
        .unwrap_or_default();

    let access = user_data::access(&[&spec], &from_secret).map_err(explain)?;
    let key = spec
        .public_key
        .as_ref()
        .map_err(|&it| explain(it))?
        .as_ref();
    let texts = key
        .map(PublicKey::text)
        .into_iter()
        .chain(access.keys.iter().copied());
    let lines = texts
        .flat_map(str::lines)
        .filter(|it| public_key::blob_in(it).is_some());
    let variables = access.all_variables();
    Ok(Wanted {
        keys: lines.map(Into::into).collect(),
        exports: first_boot::exports(&variables),
        names: variables.keys().map(|&it| it.into()).collect(),
        receipt: Receipt::of(key.and_then(PublicKey::blob), &access),
    })
}
