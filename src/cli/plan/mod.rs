//! `plan`: what applying a file would do to each attendee's box.

mod apply;
mod effect;
mod forecast;
mod live;
mod notes;
mod print;
mod seeds;
mod upbox;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::diagnostics::Diagnostics;
use super::dry_run::{Clock, Cluster, Elsewhere, Inputs, Manifests, claim, spelling};
use super::kubectl::{Kubectl, Target, Wording};
use super::object::Object;
use crate::problem::Reason;
use forecast::Forecast;
use seeds::ReplacedSeeds;

const WORDING: Wording = Wording {
    if_missing: "install it, or pass what exists with -o",
    if_failed: "so there is no plan",
};

const EXAMPLES: &str = "\
Example:
  function-upbox plan class.yaml && kubectl apply --server-side -f class.yaml

Exit status:
  0  No disk, stable address or password would be lost or retired
  1  The same, but the file has a problem
  2  It cannot see enough to know
  3  A disk, a stable address or a password would be lost or retired";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    #[command(flatten)]
    manifests: Manifests,

    #[command(flatten)]
    target: Target,

    /// Do not run kubectl: read this output of `kubectl get upboxset,upbox,managed -o yaml --show-managed-fields`
    #[arg(short, long, value_name = "PATH", conflicts_with_all = ["context", "kubeconfig"])]
    observed_resources: Vec<PathBuf>,

    /// A file or folder of VPCs and Secrets, which stand in for the cluster's
    #[arg(short = 'e', long, value_name = "PATH", alias = "extra-resources")]
    required_resources: Vec<PathBuf>,

    #[command(flatten)]
    clock: Clock,

    /// What to print
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// A line for each attendee who is affected, and a summary
    Text,
    /// The same for a script
    Json,
}

pub struct Printed {
    pub text: String,
    pub has_a_loss: bool,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<Printed> {
    let (composites, cluster, seeds) = read(options, diagnostics)?;
    let (mut forecasts, mut planned) = (Vec::new(), HashMap::new());
    for xr in &composites {
        // The second would undo the first, which no single plan can describe.
        anyhow::ensure!(claim(xr, xr, &mut planned, diagnostics), "there is no plan");
        spelling::check(xr, diagnostics);
        let place = || format!("{}: {}", xr.file, xr.identity());
        let now = options.clock.now(xr)?;
        let mut forecast = Forecast::of(xr, &cluster, now).with_context(place)?;
        forecast.add_lost_passwords(&seeds, &cluster);
        let warnings = [&upbox::HOLDS_AN_EDIT[..], &[Reason::ExpiresFirst]].concat();
        (forecast.findings).report(xr, &cluster, &warnings, diagnostics);
        forecast.times.warn(xr, diagnostics);
        forecast.ensure_certain().with_context(place)?;
        forecasts.push(forecast);
    }
    Ok(Printed {
        has_a_loss: forecasts.iter().any(|it| it.losses() > 0),
        text: match options.format {
            Format::Text => print::text(&forecasts),
            Format::Json => print::json(&forecasts)?,
        },
    })
}

/// The XRs to apply, the cluster that they would be applied to, and the Secrets that go with them.
fn read(
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<Object>, Cluster, ReplacedSeeds)> {
    let (observed, required) = (&options.observed_resources, &options.required_resources);
    let mut inputs = Inputs::read(&options.manifests, observed, required, diagnostics)?;
    let kubectl = observed
        .is_empty()
        .then(|| Kubectl::new(&options.target, WORDING));

    let lacks_namespace = |it: &Object| it.is_namespaced() && it.namespace().is_none();
    let namespace = match (&options.target.namespace, &kubectl) {
        (Some(namespace), _) => namespace.clone(),
        (None, Some(kubectl)) if inputs.files.iter().any(lacks_namespace) => {
            kubectl.default_namespace()?
        }
        (None, _) => "default".into(),
    };
    inputs.settle_namespaces(&namespace);
    let seeds = ReplacedSeeds::read(&inputs.files, kubectl.as_ref())?;
    let composites = inputs.take_composites(diagnostics)?;
    match &kubectl {
        Some(kubectl) => inputs.observed = live::read(kubectl, &composites)?,
        None => live::ensure_complete(&inputs.observed, &composites)?,
    }
    inputs.observed.extend(seeds.stored().cloned());
    live::ensure_predictable(&inputs.observed, &composites)?;
    // Nothing that is applied can save these.
    inputs.observed.retain(|it| !it.is_being_deleted());

    let elsewhere = kubectl.map_or(Elsewhere::Nowhere, Elsewhere::Kubectl);
    let cluster = Cluster::new(inputs, elsewhere, &composites, diagnostics);
    Ok((composites, cluster, seeds))
}
