//! `render`: runs the function in process, for a set and then for each of its boxes.

mod call;
mod cluster;
mod findings;
mod mask;
mod preview;
mod spelling;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;

use super::diagnostics::Diagnostics;
use super::object::{Identity, Object};
use super::{source, yaml};
use crate::crossplane::Scope;
use crate::xr;
use cluster::Cluster;
use preview::Preview;

const EXAMPLES: &str = "\
Examples:
  function-upbox render class.yaml --region eu-west-1

  # What would this edit delete?
  kubectl get upboxset,upbox,managed -o yaml | function-upbox render class.yaml -o -";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Upboxes and UpboxSets, and any VPCs and Secrets that they need; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// A file or folder of the VPCs and Secrets that the function may look up
    #[arg(short = 'e', long, value_name = "PATH", alias = "extra-resources")]
    required_resources: Vec<PathBuf>,

    /// A file or folder of what exists; names each resource that would be deleted
    #[arg(short, long, value_name = "PATH")]
    observed_resources: Vec<PathBuf>,

    /// Stand in for a VPC that is not given, with one in this region
    #[arg(long, value_parser = region)]
    region: Option<String>,

    /// The namespace of namespaced objects that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,

    /// Print API keys, env values, boot scripts and user data as they are
    #[arg(long)]
    show_secrets: bool,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let paths = [
        &options.observed_resources,
        &options.required_resources,
        &options.files,
    ];
    source::ensure_stdin_once(paths.into_iter().flatten())?;
    let [observed, required, files] = paths.map(|paths| {
        let mut objects = Object::read_all(paths, diagnostics)?;
        for object in &mut objects {
            settle_namespace(object, &options.namespace);
        }
        anyhow::Ok(objects)
    });
    let (observed, mut required) = (observed?, required?);
    let composites = composites(files?, &mut required, diagnostics)?;

    let is_live = !options.observed_resources.is_empty();
    let region = options.region.clone();
    let cluster = Cluster::new(observed, required, region, &composites, diagnostics);
    let now = Timestamp::now();
    let mut documents = Vec::new();
    let mut rendered = HashMap::new();
    for xr in &composites {
        let (file, identity) = (&xr.file, xr.identity());
        if !claim(xr, xr, &mut rendered, diagnostics) {
            continue;
        }
        spelling::check(xr, diagnostics);
        if is_live && cluster.composed_by(&identity).next().is_none() {
            diagnostics.warning(format_args!(
                "{file}: no observed resource belongs to {identity}, so it is shown as new"
            ));
        }
        let preview = Preview::of(xr, &cluster, now)?;
        preview.findings.report(xr, &cluster, diagnostics);
        let boxes = preview.objects.iter().filter(|it| it.our_kind().is_some());
        for upbox in boxes.filter(|it| it.owner().is_some()) {
            claim(upbox, xr, &mut rendered, diagnostics);
        }
        for deletion in &preview.deletions {
            diagnostics.warning(format_args!("{file}: would delete {deletion}"));
        }
        documents.extend(preview.objects.into_iter().map(|object| object.value));
    }
    if !options.show_secrets {
        documents.iter_mut().for_each(mask::secrets);
    }
    yaml::print(&documents)
}

/// Notes that `xr` renders `object`. If another already does, reports that and returns false.
fn claim<'a>(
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

/// Words and a number, as in `us-gov-west-1`. No list is kept, as AWS adds regions.
fn region(text: &str) -> Result<String> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    let is_region = text.rsplit_once('-').is_some_and(|(area, number)| {
        area.contains('-') && area.split('-').all(is_word) && number.parse::<u8>().is_ok()
    });
    ensure!(
        is_region,
        "give a region such as eu-west-1, with no zone letter"
    );
    Ok(text.into())
}

/// Does what `kubectl --namespace` and the API server do.
fn settle_namespace(object: &mut Object, default: &str) {
    if object.is_namespaced() {
        let namespace = object.namespace().unwrap_or(default).to_owned();
        object.set(&["metadata"], "namespace", namespace);
    } else if let Some(metadata) = object.map_mut(&["metadata"]) {
        metadata.shift_remove("namespace");
    }
}

/// Picks what to render from the FILE arguments, and moves VPCs and Secrets to `required`.
fn composites(
    objects: Vec<Object>,
    required: &mut Vec<Object>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>> {
    let ours = objects.iter().filter(|object| object.our_kind().is_some());
    let ours: HashSet<_> = ours.map(Object::identity).collect();
    let mut composites = Vec::new();
    let mut composed = 0_usize;
    for object in objects {
        let (file, identity) = (&object.file, object.identity());
        if object.owner().is_some_and(|owner| ours.contains(&owner)) {
            composed = composed.saturating_add(1);
        } else if cluster::can_be_required(&object) {
            required.push(object);
        } else if object.our_kind().is_none() {
            let api_version = object.api_version();
            diagnostics.warning(format_args!(
                "{file}: skipped {identity} ({api_version}): \
                 it is not an Upbox, UpboxSet, VPC or Secret of a known API"
            ));
        } else if object.name().is_none() {
            bail!("{file}: {identity}: metadata.name is missing or is not text");
        } else {
            let served =
                xr::api_version(object.namespace().map_or(Scope::Cluster, Scope::Namespace));
            ensure!(
                object.api_version() == served,
                "{file}: {identity}: apiVersion must be {served}"
            );
            composites.push(object);
        }
    }
    if composed > 0 {
        diagnostics.warning(format_args!(
            "skipped {composed} composed resources among the files; \
             pass what exists with --observed-resources"
        ));
    }
    ensure!(!composites.is_empty(), "found no Upbox or UpboxSet");
    Ok(composites)
}
