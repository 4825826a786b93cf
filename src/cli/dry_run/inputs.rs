//! The files that a dry run is given.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use clap::ValueEnum;

use super::kustomize::Manifests;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::object::{Identity, Object};
use crate::cli::{policy, source};
use crate::{spec, xr};

pub const VPC: &str = "VPC";

#[derive(Debug)]
pub struct Inputs {
    /// What would be applied.
    pub files: Vec<Object>,
    /// What exists.
    pub observed: Vec<Object>,
    /// What the function may look up.
    pub required: Vec<Object>,
}

impl Inputs {
    pub fn read(
        manifests: &Manifests,
        observed: &[PathBuf],
        required: &[PathBuf],
        diagnostics: &mut Diagnostics,
    ) -> Result<Self> {
        source::ensure_stdin_once(manifests.files().chain(observed).chain(required))?;
        Ok(Self {
            observed: Object::read_all(observed, diagnostics)?,
            required: Object::read_all(required, diagnostics)?,
            files: manifests.read(diagnostics)?,
        })
    }

    pub fn settle_namespaces(&mut self, default: &str) {
        let all = [&mut self.files, &mut self.observed, &mut self.required];
        for object in all.into_iter().flatten() {
            object.settle_namespace(default);
        }
    }

    /// Picks the XRs out of `files`, and moves what can be looked up there to `required`.
    pub fn take_composites(&mut self, diagnostics: &mut Diagnostics) -> Result<Vec<Object>> {
        let objects = mem::take(&mut self.files);
        let ours = objects.iter().filter(|object| object.our_kind().is_some());
        let ours: HashSet<_> = ours.map(Object::identity).collect();
        let mut composites = Vec::new();
        let mut composed = 0_usize;
        for object in objects {
            let (file, identity) = (&object.file, object.identity());
            if object.owner().is_some_and(|owner| ours.contains(&owner)) {
                composed = composed.saturating_add(1);
            } else if can_be_required(&object) {
                self.required.push(object);
            } else if object.our_kind().is_none() {
                let api_version = object.api_version();
                diagnostics.warning(format_args!(
                    "{file}: skipped {identity} ({api_version}): \
                     it is not an Upbox, UpboxSet, VPC, Secret or policy of a known API"
                ));
            } else if object.name().is_none() {
                bail!("{file}: {identity}: metadata.name is missing or is not text");
            } else {
                let served = xr::api_version(object.scope());
                let is_served = object.api_version() == served;
                ensure!(is_served, "{file}: {identity}: apiVersion must be {served}");
                composites.push(object);
            }
        }
        if composed > 0 {
            diagnostics.warning(format_args!(
                "skipped {composed} composed resources among the files; \
                 pass what exists with --observed-resources"
            ));
        }
        for it in (self.required.iter())
            .filter(|it| policy::is_of_its_kind(it) && !policy::is_the_policy(it))
        {
            diagnostics.warning(format_args!(
                "{}: skipped {}: the policy must be named {}",
                it.file,
                it.identity(),
                spec::policy::NAME
            ));
        }
        ensure!(!composites.is_empty(), "found no Upbox or UpboxSet");
        Ok(composites)
    }
}

/// `-o` is short for `--observed-resources`, but to kubectl's users `-o json` picks a format. A file of
/// that name wins. Returns the paths and the format.
pub fn without_format<F: ValueEnum>(given: &[PathBuf]) -> Result<(Vec<PathBuf>, Option<F>)> {
    let is_format = |it: &&PathBuf| {
        ["json", "yaml", "text", "wide"]
            .iter()
            .any(|name| it.as_os_str().eq_ignore_ascii_case(name))
            && !it.exists()
    };
    let (formats, paths): (Vec<_>, Vec<_>) = given.iter().partition(is_format);
    let format = formats.last().map(|it| {
        let known = F::value_variants()
            .iter()
            .filter_map(|it| Some(it.to_possible_value()?.get_name().to_owned()));
        let known = Vec::from_iter(known).join(" or ");
        F::from_str(&it.to_string_lossy(), true)
            .map_err(|_| anyhow!("-o {}: this command prints {known}", it.display()))
    });
    Ok((paths.into_iter().cloned().collect(), format.transpose()?))
}

pub fn can_be_required(object: &Object) -> bool {
    object.is_secret() || object.kind() == VPC || policy::is_of_its_kind(object)
}

/// Notes that `xr` renders `object`. If another already does, reports that and returns false.
pub fn claim<'a>(
    object: &Object,
    xr: &'a Object,
    rendered: &mut HashMap<Identity, &'a Object>,
    diagnostics: &mut Diagnostics,
) -> bool {
    let identity = object.identity();
    let Some(first) = rendered.get(&identity) else {
        rendered.insert(identity, xr);
        return true;
    };
    let [first, second] = [*first, xr].map(|it| format!("{}: {}", it.file, it.identity()));
    diagnostics.error(format_args!(
        "{second}: {identity} is rendered twice, first for {first}; remove or rename one"
    ));
    false
}
