//! Asks for the Secrets that `envSecretRef` and `passwordSecretRef` name.

use crate::crossplane::Value;
use crate::first_boot::password::Seed;
use crate::problem::{Field, Invalid, Parsed, Problems, Reason};
use crate::spec::secret::{self, Variables};
use crate::spec::{Parameter, Parameters};
use crate::step::{Call, own_seed};

pub struct Secrets<'a> {
    pub variables: Secret<Variables<'a>>,
    pub seed: Secret<Option<Seed>>,
}

pub enum Secret<T> {
    Asked,
    /// The class is about to make it.
    BeingMade,
    Unusable,
    /// Empty when the box names no Secret.
    Found(T),
}

impl<'a> Secrets<'a> {
    pub(super) fn find(
        call: &Call<'a>,
        spec: &Parameters,
        has_password: bool,
        problems: &Problems,
    ) -> Self {
        let parameters = Field::at("spec.parameters", problems);
        let field = |parameter: Parameter| parameters.named(parameter.name());
        let variables = find(spec.env_secret_ref, |named| {
            let object = call.require_secret(named.secret)?;
            Some(secret::variables(object, named.secret, &field(Parameter::EnvSecretRef)).into())
        });
        let seed = find(spec.password_secret_ref, |named| {
            let object = call.require_secret(named.secret)?;
            let field = field(Parameter::PasswordSecretRef);
            Some(match (named.create, object) {
                (true, Value::Null) if !has_password => Secret::BeingMade,
                (true, _) => (own_seed::check(call, object, &field))
                    .and_then(|()| secret::seed(object, named.secret, &field).map(Some))
                    .into(),
                (false, _) => secret::seed(object, named.secret, &field).map(Some).into(),
            })
        });
        Self { variables, seed }
    }

    pub fn are_found(&self) -> bool {
        self.variables.found().is_some() && self.seed.found().is_some()
    }

    pub fn is_any_asked(&self) -> bool {
        matches!(self.variables, Secret::Asked) || matches!(self.seed, Secret::Asked)
    }

    pub fn is_any_missing(&self) -> bool {
        matches!(self.variables, Secret::Unusable)
            || matches!(self.seed, Secret::Unusable | Secret::BeingMade)
    }

    /// Crossplane v1 never answers for a Secret, so the response that asks for one also says that it
    /// is missing. Later versions throw that response away. A Fatal does not say so, as it ends the
    /// reconcile before any version could answer.
    pub fn report_undelivered(&self, problems: &Problems) {
        let report = |parameter: Parameter, instead| {
            let message = format_args!(
                "Crossplane has not delivered the Secret, and before v2 it cannot; upgrade it, or use {instead}"
            );
            problems.add(Reason::SecretNotFound, parameter, message);
        };
        if let Secret::Asked = self.variables {
            report(Parameter::EnvSecretRef, Parameter::Env.name());
        }
        if let Secret::Asked = self.seed {
            report(Parameter::PasswordSecretRef, Parameter::PublicKey.name());
        }
    }
}

/// `look_up` gives `None` until Crossplane has answered.
fn find<R, T: Default>(
    parameter: Parsed<Option<R>>,
    look_up: impl FnOnce(R) -> Option<Secret<T>>,
) -> Secret<T> {
    match parameter {
        Ok(Some(named)) => look_up(named).unwrap_or(Secret::Asked),
        Ok(None) => Secret::Found(T::default()),
        Err(Invalid) => Secret::Unusable,
    }
}

impl<T> Secret<T> {
    pub fn found(&self) -> Option<&T> {
        match self {
            Self::Found(content) => Some(content),
            Self::Asked | Self::BeingMade | Self::Unusable => None,
        }
    }
}

impl<T> From<Parsed<T>> for Secret<T> {
    fn from(content: Parsed<T>) -> Self {
        content.map_or(Self::Unusable, Self::Found)
    }
}
