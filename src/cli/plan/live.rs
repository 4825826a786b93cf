//! The class as it is now. A disk that is not seen would pass for one that is safe, so all must be.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Result, bail, ensure};

use crate::aws::{Lifetime, Role};
use crate::cli::class;
use crate::cli::kubectl::Kubectl;
use crate::cli::object::{self, Identity, Object, text};
use crate::crossplane::{Conditions, Scope};
use crate::status::conditions::VALID;
use crate::xr::{self, Kind};

const REMEDY: &str = "pass all of `kubectl get upboxset,upbox,managed -o yaml --show-managed-fields`, or leave out -o";

/// The sets and boxes in each namespace of `composites`, and their resources.
pub fn read(kubectl: &Kubectl, composites: &[Object]) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for namespace in BTreeSet::from_iter(composites.iter().map(Object::namespace)) {
        let scope = Scope::of(namespace);
        let ours = class::xrs_in(kubectl, scope)?;
        if ours.iter().any(|it| it.is(Kind::Upbox)) {
            objects.extend(class::resources_in(kubectl, scope, Role::ALL, &ours)?);
        }
        objects.extend(ours);
    }
    Ok(objects)
}

/// Checks that files hold each of `composites`, and all that they and their boxes say they have.
pub fn ensure_complete(observed: &[Object], composites: &[Object]) -> Result<()> {
    let by_identity: HashMap<_, _> = observed.iter().map(|it| (it.identity(), it)).collect();
    let instances = observed
        .iter()
        .filter_map(|it| it.owner().zip(it.as_resource()?.0.known_id()));
    let instances: HashSet<_> = instances.collect();
    let mut wanted: Vec<_> = composites.iter().map(|it| (it.identity(), None)).collect();
    while let Some((identity, owner)) = wanted.pop() {
        let Some(object) = by_identity.get(&identity) else {
            match owner {
                Some(owner) => bail!("{owner} has {identity}, which is not observed; {REMEDY}"),
                None => {
                    bail!("{identity} is not observed, so it may be new or only left out; {REMEDY}")
                }
            }
        };
        // A manifest, or the output of `render`, has no status to show that a disk exists.
        ensure!(
            object.text("/metadata/uid").is_some()
                && (owner.is_none() || object.owner().zip(object.key()).is_some()),
            "{}: {identity} is not as the cluster has it; {REMEDY}",
            object.file
        );
        if let Some(id) = object.our_kind().and_then(|_| object.as_box().instance_id) {
            let is_seen = instances.contains(&(identity.clone(), id));
            ensure!(
                is_seen,
                "{identity} has the instance {id}, which is not observed; {REMEDY}"
            );
        }
        wanted.extend(parts(object).map(|it| (it, Some(identity.clone()))));
    }
    Ok(())
}

/// The boxes that a set lists, or the EC2 resources that a box does.
fn parts(xr: &Object) -> impl Iterator<Item = Identity> {
    let (api_version, kinds) = match xr.our_kind() {
        Some(Kind::UpboxSet) => (xr::api_version(xr.scope()), vec![Kind::Upbox.name()]),
        Some(Kind::Upbox) => {
            let roles = Role::with_lifetime(Lifetime::Generation).chain([Role::Address]);
            let kinds = roles.map(Role::kind).collect();
            (Role::Instance.api_version(xr.scope()), kinds)
        }
        None => ("", Vec::new()),
    };
    let group = object::group(api_version);
    let listed = xr.resource_refs().filter_map(move |it| {
        let is_ours = object::group(text(it, "/apiVersion")?) == group;
        is_ours.then_some((text(it, "/kind")?, text(it, "/name")?))
    });
    // `kubectl replace` drops that list and keeps the status.
    let boxes = xr.as_set().box_names();
    let remembered = boxes.map(|it| (Kind::Upbox.name(), it));
    let parts = listed
        .chain(remembered)
        .filter(move |(it, _)| kinds.contains(it));
    parts.map(move |(kind, name)| Identity {
        group: group.into(),
        kind: kind.into(),
        namespace: xr.namespace().map(Into::into),
        name: name.into(),
    })
}

/// Checks that it is this function that would act on the edit.
pub fn ensure_predictable(observed: &[Object], composites: &[Object]) -> Result<()> {
    let applied: HashSet<_> = composites.iter().map(Object::identity).collect();
    let is_applied = |it: &&Object| applied.contains(&it.identity());
    for live in observed.iter().filter(is_applied) {
        let identity = live.identity();
        let conditions = Conditions(live.fields().get("status").get("conditions"));
        let has = |name: &str| conditions.iter().any(|it| it.0 == name.as_bytes());
        ensure!(
            !live.is_being_deleted(),
            "{identity} is being deleted with its disks, and no edit stops that; wait until it is gone"
        );
        ensure!(
            !has("Ready") || has(VALID),
            "{identity} has no {VALID} condition, so another function composes it, which may delete what this one would keep"
        );
    }
    Ok(())
}
