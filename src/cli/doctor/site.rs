//! What each check is given, and what it gives back.

use anyhow::Result;

use crate::cli::attendee;
use crate::cli::kubectl::Kubectl;
use crate::cli::object::{self, Object};
use crate::crossplane::{Conditions, Scope, Value};
use crate::problem::redact;
use crate::spec::{Parameter, layers};

/// Where a class is to run.
pub struct Site<'a> {
    pub kubectl: &'a Kubectl,
    pub scope: Scope<'a>,
    pub class: Option<&'a Object>,
}

pub enum Finding {
    Fine(String),
    /// With why it cannot be told.
    Unknown(String),
    Failed {
        fault: String,
        remedy: String,
    },
}

impl Finding {
    pub fn failed(fault: impl Into<String>, remedy: impl Into<String>) -> Self {
        let (fault, remedy) = (fault.into(), remedy.into());
        Self::Failed { fault, remedy }
    }
}

impl Site<'_> {
    /// Every object of a kind. There is none if the cluster lacks the kind, whose `plural` tells.
    pub fn list(
        &self,
        (api_version, kind): (&str, &str),
        plural: &str,
        namespace: Option<&str>,
    ) -> Result<Vec<Object>> {
        match self.serves(api_version, plural)? {
            true => self.kubectl.list(api_version, &[kind], namespace),
            false => Ok(Vec::new()),
        }
    }

    /// The same for one object, which a trainer may be allowed to get but not to list.
    pub fn get(
        &self,
        kind: (&str, &str),
        plural: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Object>> {
        match self.serves(kind.0, plural)? {
            true => self.kubectl.named(kind, namespace, name),
            false => Ok(None),
        }
    }

    pub fn serves(&self, api_version: &str, plural: &str) -> Result<bool> {
        self.kubectl
            .serves(&format!("{plural}.{}", object::group(api_version)))
    }

    /// The values that the class's boxes have for these parameters, once for the class and once for each user.
    pub fn values<const N: usize>(&self, parameters: [Parameter; N]) -> Vec<[Value<'_>; N]> {
        let shared = self.class.map_or(Value::Null, Object::parameters);
        let attendees = attendee::all(self.class.into_iter());
        let entries = [Value::Null]
            .into_iter()
            .chain(attendees.iter().map(|it| it.entry));
        let value =
            |parameter: Parameter, entry| match layers::uppermost(parameter, shared, entry).0 {
                Value::Null => parameter
                    .definition()
                    .default
                    .map_or(Value::Null, Value::Text),
                given => given,
            };
        entries
            .map(|entry| parameters.map(|it| value(it, entry)))
            .collect()
    }

    /// What picks this site in a command.
    pub fn flag(&self) -> String {
        self.scope
            .namespace()
            .map_or(String::new(), |it| format!(" -n {it}"))
    }
}

/// Why an object's `condition` is not true, if it is not.
pub fn unless(object: &Object, condition: &str) -> Option<String> {
    let [found, synced] =
        Conditions(object.fields().get("status").get("conditions")).pick([condition, "Synced"]);
    let why = [found.message(), synced.message()]
        .into_iter()
        .find(|it| !it.is_empty());
    let why = why
        .map(|it| format!(": {}", redact::cause(it, [])))
        .unwrap_or_default();
    (!found.is_true()).then(|| format!("the {} is not {condition}{why}", object.identity()))
}
