//! `render`: runs the function in process, for a set and then for each of its boxes.

mod mask;
mod preview;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::diagnostics::Diagnostics;
use super::dry_run::{self, Clock, Cluster, Elsewhere, Inputs, Manifests, Times, claim, spelling};
use super::object::Object;
use super::{aws, yaml};
use crate::problem::Reason;
use preview::Preview;

const EXAMPLES: &str = "\
Example:
  function-upbox render class.yaml --region eu-west-1

To see what an edit would do to a live class, use `plan`.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    #[command(flatten)]
    manifests: Manifests,

    /// A file or folder of the VPCs, the Secrets and the policy that the function may look up
    #[arg(short = 'e', long, value_name = "PATH", alias = "extra-resources")]
    required_resources: Vec<PathBuf>,

    /// A file or folder of what exists; names each resource that would be deleted
    #[arg(short, long, value_name = "PATH")]
    observed_resources: Vec<PathBuf>,

    /// Stand in for a VPC that is not given, with one in this region
    #[arg(long, value_parser = aws::region)]
    region: Option<String>,

    /// The namespace of namespaced objects that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,

    #[command(flatten)]
    clock: Clock,

    /// Print API keys, env values, boot scripts, user data and seeds as they are
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    Yaml,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let (observed, _) = dry_run::without_format::<Format>(&options.observed_resources)?;
    let mut inputs = Inputs::read(
        &options.manifests,
        &observed,
        &options.required_resources,
        diagnostics,
    )?;
    inputs.settle_namespaces(&options.namespace);
    let composites = inputs.take_composites(diagnostics)?;

    let is_live = !observed.is_empty();
    let region = options.region.clone();
    let elsewhere = region.map_or(Elsewhere::Nowhere, Elsewhere::StandInVpc);
    let cluster = Cluster::new(inputs, elsewhere, &composites, diagnostics);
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
        let now = options.clock.now(xr)?;
        let preview = Preview::of(xr, &cluster, now)?;
        let warnings = [
            Reason::SyncRequired,
            Reason::ExpiresFirst,
            Reason::PredatesLimit,
        ];
        (preview.findings).report(xr, &cluster, &warnings, diagnostics);
        Times::of(xr, &cluster, now).warn(xr, diagnostics);
        let boxes = preview.objects.iter().filter(|it| it.our_kind().is_some());
        for upbox in boxes.filter(|it| it.owner().is_some()) {
            claim(upbox, xr, &mut rendered, diagnostics);
        }
        for deletion in &preview.deletions {
            diagnostics.warning(format_args!("{file}: would delete {deletion}"));
        }
        documents.extend(preview.objects.into_iter().map(Object::into_json));
    }
    if !options.show_secrets {
        documents.iter_mut().for_each(mask::secrets);
    }
    yaml::print(&documents)
}
