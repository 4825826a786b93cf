//! The one reader of a live class.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail};

use super::attendee::{self, Attendee};
use super::kubectl::Kubectl;
use super::login;
use super::object::{self, Object, text};
use crate::aws::{Lifetime, Role};
use crate::crossplane::Scope;
use crate::problem::redact;
use crate::xr::{self, Kind};

/// An UpboxSet and its boxes, or one Upbox.
pub struct Class {
    /// The one that was named.
    pub xr: Object,
    /// Its boxes, or for a box, its set.
    pub others: Vec<Object>,
}

/// The name in `upboxset/NAME`, as `kubectl get -o name` prints it.
pub fn without_kind(text: &str) -> Option<&str> {
    let (resource, name) = text.split_once('/')?;
    let kind = resource.split('.').next()?.to_ascii_lowercase();
    matches!(&*kind, "upbox" | "upboxes" | "upboxset" | "upboxsets").then_some(name)
}

/// Every set and box of one API and namespace.
pub fn xrs_in(kubectl: &Kubectl, scope: Scope) -> Result<Vec<Object>> {
    let kinds = Kind::ALL.map(Kind::name);
    kubectl.list(xr::api_version(scope), &kinds, scope.namespace())
}

/// The managed resources with these `roles`, as far as the cluster must have their kinds for `xrs`.
pub fn resources_in(
    kubectl: &Kubectl,
    scope: Scope,
    roles: &[Role],
    xrs: &[Object],
) -> Result<Vec<Object>> {
    let references = xrs.iter().flat_map(Object::resource_refs);
    let listed = references
        .filter_map(|it| Some((object::group(text(it, "/apiVersion")?), text(it, "/kind")?)));
    let listed = HashSet::<_>::from_iter(listed);
    let roles = Vec::from_iter(roles.iter().filter(|it| {
        it.definition().lifetime == Lifetime::Generation
            || listed.contains(&(object::group(it.api_version(scope)), it.kind()))
    }));
    let mut resources = Vec::new();
    for api_version in BTreeSet::from_iter(roles.iter().map(|it| it.api_version(scope))) {
        let own = roles
            .iter()
            .filter(|it| it.api_version(scope) == api_version);
        let kinds = Vec::from_iter(own.map(|it| it.kind()));
        resources.extend(kubectl.list(api_version, &kinds, scope.namespace())?);
    }
    Ok(resources)
}

impl Class {
    pub fn objects(&self) -> impl Iterator<Item = &Object> + Clone {
        [&self.xr].into_iter().chain(&self.others)
    }

    pub fn set(&self) -> Option<&Object> {
        self.objects().find(|it| it.is(Kind::UpboxSet))
    }

    pub fn boxes(&self) -> impl Iterator<Item = &Object> {
        self.objects().filter(|it| it.is(Kind::Upbox))
    }

    /// For a box that was named, only its own.
    pub fn attendees(&self) -> Vec<Attendee<'_>> {
        let mut attendees = attendee::all(self.objects());
        attendees.retain(|it| self.xr.is(Kind::UpboxSet) || it.source.is(Kind::Upbox));
        attendees
    }

    /// The Secrets with its boxes' seeds, or why each cannot be read.
    pub fn seeds(&self, kubectl: &Kubectl) -> Vec<Result<Option<Object>>> {
        let named = BTreeSet::from_iter(self.boxes().filter_map(login::secret_of));
        named.into_iter().map(|it| kubectl.secret(it)).collect()
    }

    /// A namespace picks the namespaced API. Without one, the cluster-scoped API comes first.
    pub fn find(kubectl: &Kubectl, name: &str) -> Result<Self> {
        let name = without_kind(name).unwrap_or(name);
        let namespace = kubectl.target.namespace.as_deref();
        let mut sets = Vec::new();
        for api in [Scope::Cluster, Scope::Namespace("")] {
            let crd = format!("upboxsets.{}", object::group(xr::api_version(api)));
            if (api == Scope::Cluster && namespace.is_some()) || !kubectl.serves(&crd)? {
                continue;
            }
            let mut xrs = match (api, namespace) {
                (Scope::Cluster, _) => xrs_in(kubectl, api)?,
                (_, Some(namespace)) => xrs_in(kubectl, Scope::Namespace(namespace))?,
                (_, None) => xrs_in(kubectl, Scope::Namespace(&kubectl.default_namespace()?))?,
            };
            xrs.sort_by_key(|it| !it.is(Kind::UpboxSet));
            if let Some(xr) = xrs.iter().find(|it| it.name() == Some(name)).cloned() {
                let (identity, owner) = (Some(xr.identity()), xr.owner());
                xrs.retain(|it| it.owner() == identity || Some(it.identity()) == owner);
                return Ok(Self { xr, others: xrs });
            }
            let named = xrs.iter().filter(|it| it.is(Kind::UpboxSet));
            sets.extend(named.filter_map(|it| it.name().map(String::from)));
        }
        let hint = match (sets.is_empty(), namespace) {
            (false, _) => format!("the sets there are {}", redact::names(&sets)),
            (true, None) => "check --context, and -n for a namespaced one".into(),
            (true, Some(_)) => "check --context and -n, which only a namespaced one takes".into(),
        };
        let name = redact::name(name);
        bail!("the cluster has no UpboxSet or Upbox named {name}; {hint}")
    }
}
