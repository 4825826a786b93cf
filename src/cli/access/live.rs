//! Reads classes from the cluster, by their names.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::cli::diagnostics::Diagnostics;
use crate::cli::kubectl::{Kubectl, Target, Wording};
use crate::cli::login;
use crate::cli::named::{self, Named};
use crate::cli::object::Object;
use crate::cli::source;
use crate::names;

const WORDING: Wording = Wording {
    if_missing: "install it, or pass a file of `kubectl get upboxset,upbox -o yaml`",
    if_failed: "so it could not be read",
};

pub struct Live<'a> {
    kubectl: Kubectl,
    names: Vec<&'a str>,
}

/// The name of an XR, unless `operand` is a path. A path that exists wins, unless flags ask for the cluster.
pub fn name_in(operand: &Path, asks_for_cluster: bool) -> Option<&str> {
    let text = operand.to_str()?;
    let name = named::without_kind(text).unwrap_or(text);
    let is_name =
        names::is_object_name(name, names::MAX_OBJECT_NAME) && !source::is_manifest(operand);
    (is_name && (asks_for_cluster || !operand.exists())).then_some(name)
}

impl<'a> Live<'a> {
    pub fn new(target: &Target, names: Vec<&'a str>) -> Self {
        let kubectl = Kubectl::new(target, WORDING);
        Self { kubectl, names }
    }

    pub fn read(&self) -> Result<Vec<Named>> {
        let names = self.names.iter();
        names.map(|it| named::find(&self.kubectl, it)).collect()
    }

    /// The Secrets with the seeds. Someone who may not read them still gets cards, with no passwords.
    pub fn secrets_of(&self, classes: &[Named], diagnostics: &mut Diagnostics) -> Vec<Object> {
        let xrs = classes
            .iter()
            .flat_map(|it| it.boxes.iter().chain([&it.xr]));
        let wanted = xrs.filter_map(login::secret_of);
        let mut secrets = Vec::new();
        for (name, namespace) in BTreeSet::from_iter(wanted.map(|it| (it.name, it.namespace))) {
            match self.kubectl.secret(name, namespace) {
                Ok(secret) => secrets.extend(secret),
                Err(error) => diagnostics.warning(error),
            }
        }
        secrets
    }
}
