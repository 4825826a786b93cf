//! The one reader of a live class.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::attendee::{self, Attendee, Who};
use super::diagnostics::Diagnostics;
use super::kubectl::{Kubectl, Refusal};
use super::object::{self, Identity, Object, text};
use super::{login, source};
use crate::aws::{Lifetime, Role};
use crate::crossplane::Scope;
use crate::problem::redact;
use crate::status::Phase;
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

/// Whether the cluster has the API for this scope.
pub fn is_served(kubectl: &Kubectl, scope: Scope) -> Result<bool> {
    let group = object::group(xr::api_version(scope));
    kubectl.serves(&format!("{}.{group}", Kind::UpboxSet.plural()))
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

    /// The attendees to work on. One whose box is retired or being deleted counts only if `who` names them.
    pub fn in_use(&self, who: &Who) -> Result<Vec<Attendee<'_>>> {
        let mut attendees = self.attendees();
        who.narrow(&mut attendees)?;
        if who.is_everyone() {
            attendees.retain(|it| !matches!(it.view.phase, Phase::Retired | Phase::Deleting));
            attendees.retain(|it| it.view.retired_by_set().is_none());
        }
        Ok(attendees)
    }

    /// `operand` is a name, or the class's file. For a name, a namespace picks the namespaced API, and
    /// without one the cluster-scoped API comes first.
    pub fn find(kubectl: &Kubectl, operand: &str) -> Result<Self> {
        if let Some(xr) = xr_in_file(operand)? {
            return Self::at(kubectl, &applied_as(kubectl, &xr)?);
        }
        let name = without_kind(operand).unwrap_or(operand);
        let namespace = kubectl.target.namespace.as_deref();
        let (mut sets, mut refusal) = (Vec::new(), None);
        for api in [Scope::Cluster, Scope::Namespace("")] {
            if (api == Scope::Cluster && namespace.is_some()) || !is_served(kubectl, api)? {
                continue;
            }
            let xrs = match (api, namespace) {
                (Scope::Cluster, _) => xrs_in(kubectl, api),
                (_, Some(namespace)) => xrs_in(kubectl, Scope::Namespace(namespace)),
                (_, None) => xrs_in(kubectl, Scope::Namespace(&kubectl.default_namespace()?)),
            };
            let xrs = match xrs {
                // A team's trainer may read only their own namespace.
                Err(error) if Refusal::says(&error, "(Forbidden)") => {
                    refusal = Some(error);
                    continue;
                }
                xrs => xrs?,
            };
            let named = xrs.iter().filter(|it| it.is(Kind::UpboxSet));
            sets.extend(named.filter_map(|it| it.name().map(String::from)));
            if let Some(class) = Self::among(xrs, |it| it.name() == Some(name)) {
                return Ok(class);
            }
        }
        let hint = match (sets.is_empty(), refusal, namespace) {
            (false, ..) => format!("the sets there are {}", redact::names(&sets)),
            (true, Some(refusal), _) => return Err(refusal),
            (true, None, None) => "check --context, and -n for a namespaced one".into(),
            (true, None, Some(_)) => {
                "check --context and -n, which only a namespaced one takes".into()
            }
        };
        let name = redact::name(name);
        bail!("the cluster has no UpboxSet or Upbox named {name}; {hint}")
    }

    pub fn at(kubectl: &Kubectl, xr: &Identity) -> Result<Self> {
        let xrs = xrs_in(kubectl, Scope::of(xr.namespace.as_deref()))?;
        Self::among(xrs, |it| it.identity() == *xr).with_context(|| {
            format!(
                "the cluster has no {xr}; check --context, or apply it with `function-upbox up`"
            )
        })
    }

    /// A set wins over a box of the same name.
    fn among(mut xrs: Vec<Object>, is_it: impl Fn(&Object) -> bool) -> Option<Self> {
        xrs.sort_by_key(|it| !it.is(Kind::UpboxSet));
        let xr = xrs.iter().find(|it| is_it(it))?.clone();
        let (identity, owner) = (Some(xr.identity()), xr.owner());
        xrs.retain(|it| it.owner() == identity || Some(it.identity()) == owner);
        Some(Self { xr, others: xrs })
    }
}

/// The one set or box in `operand`, if that is a manifest's path.
pub fn xr_in_file(operand: &str) -> Result<Option<Object>> {
    let path = PathBuf::from(operand);
    if !source::is_manifest(&path) || !path.is_file() {
        return Ok(None);
    }
    let mut xrs = Object::read_all([&path], &mut Diagnostics::default())?;
    xrs.retain(|it| it.our_kind().is_some());
    let count = xrs.len();
    ensure!(
        count == 1,
        "{operand} holds {count} sets and boxes; give the name of one"
    );
    Ok(xrs.pop())
}

/// Which object of the cluster an XR from a file is.
pub fn applied_as(kubectl: &Kubectl, xr: &Object) -> Result<Identity> {
    let mut identity = xr.identity();
    if xr.is_namespaced() && identity.namespace.is_none() {
        let given = kubectl.target.namespace.clone();
        identity.namespace = Some(given.map_or_else(|| kubectl.default_namespace(), Ok)?);
    }
    Ok(identity)
}
