//! Finds an UpboxSet or an Upbox in the cluster by its name.

use anyhow::{Result, bail};

use super::kubectl::Kubectl;
use super::object::{self, Object};
use crate::crossplane::Scope;
use crate::problem::redact;
use crate::xr::{self, Kind};

pub struct Named {
    pub xr: Object,
    /// Those of a set.
    pub boxes: Vec<Object>,
}

impl Named {
    pub fn into_objects(self) -> impl Iterator<Item = Object> {
        [self.xr].into_iter().chain(self.boxes)
    }
}

/// The name in `upboxset/NAME`, as `kubectl get -o name` prints it.
pub fn without_kind(text: &str) -> Option<&str> {
    let (resource, name) = text.split_once('/')?;
    let kind = resource.split('.').next()?.to_ascii_lowercase();
    matches!(&*kind, "upbox" | "upboxes" | "upboxset" | "upboxsets").then_some(name)
}

pub fn list(kubectl: &Kubectl, scope: Scope) -> Result<Vec<Object>> {
    kubectl.list(
        xr::api_version(scope),
        &Kind::ALL.map(Kind::name),
        scope.namespace(),
    )
}

/// A namespace picks the namespaced API. Without one, the cluster-scoped API comes first.
pub fn find(kubectl: &Kubectl, name: &str) -> Result<Named> {
    let name = without_kind(name).unwrap_or(name);
    let namespace = kubectl.target.namespace.as_deref();
    let mut sets = Vec::new();
    for api in [Scope::Cluster, Scope::Namespace("")] {
        let crd = format!("upboxsets.{}", object::group(xr::api_version(api)));
        if (api == Scope::Cluster && namespace.is_some()) || !kubectl.serves(&crd)? {
            continue;
        }
        let mut xrs = match (api, namespace) {
            (Scope::Cluster, _) => list(kubectl, api)?,
            (_, Some(namespace)) => list(kubectl, Scope::Namespace(namespace))?,
            (_, None) => list(kubectl, Scope::Namespace(&kubectl.default_namespace()?))?,
        };
        xrs.sort_by_key(|it| it.our_kind() != Some(Kind::UpboxSet));
        if let Some(xr) = xrs.iter().find(|it| it.name() == Some(name)).cloned() {
            let owner = Some(xr.identity());
            xrs.retain(|it| it.owner() == owner);
            return Ok(Named { xr, boxes: xrs });
        }
        let named = xrs
            .iter()
            .filter(|it| it.our_kind() == Some(Kind::UpboxSet));
        sets.extend(named.filter_map(|it| it.name().map(String::from)));
    }
    let hint = match (sets.is_empty(), namespace) {
        (false, _) => format!("the sets there are {}", redact::names(&sets)),
        (true, None) => "check --context, and -n for a namespaced one".into(),
        (true, Some(_)) => "check --context and -n, which only a namespaced one takes".into(),
    };
    bail!(
        "the cluster has no UpboxSet or Upbox named {}; {hint}",
        redact::name(name)
    )
}
