//! `plan`: what applying a file would do to each attendee's box.

mod apply;
mod cost;
mod effect;
mod forecast;
mod live;
mod notes;
mod print;
mod seeds;
mod upbox;
mod usage;

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::diagnostics::{Diagnostics, HAS_A_LOSS};
use super::dry_run::{self, Clock, Cluster, Elsewhere, Inputs, Manifests, claim, spelling};
use super::kubectl::{Kubectl, Refusal, Target, Wording};
use super::object::Object;
use super::policy;
use crate::problem::{Problems, Reason};
use crate::spec::policy::Prices;
use seeds::ReplacedSeeds;

pub use effect::{Cause, Effect};
pub use forecast::Forecast;
pub use print::text;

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

    /// Do not run kubectl: read this output of `kubectl get upboxset,upbox,managed -o yaml --show-managed-fields`.
    /// As for kubectl, `-o json` picks that format
    #[arg(short, long, value_name = "PATH")]
    observed_resources: Vec<PathBuf>,

    /// A file or folder of VPCs, Secrets and the policy, which stand in for the cluster's
    #[arg(short = 'e', long, value_name = "PATH", alias = "extra-resources")]
    required_resources: Vec<PathBuf>,

    #[command(flatten)]
    clock: Clock,

    /// What to print
    #[arg(long, alias = "output", value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// A line for each attendee who is affected, and a summary
    Text,
    /// The same for a script
    Json,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let (observed, format) = dry_run::without_format(&options.observed_resources)?;
    let is_offline = !observed.is_empty();
    ensure!(
        !is_offline || !options.target.names_a_cluster(),
        "--context and --kubeconfig are for the cluster, and -o reads files in its place"
    );
    let inputs = Inputs::read(
        &options.manifests,
        &observed,
        &options.required_resources,
        diagnostics,
    )?;
    let kubectl = (!is_offline).then(|| Kubectl::new(&options.target, WORDING));
    let forecasts = forecast(
        inputs,
        kubectl,
        &options.target,
        &options.clock,
        diagnostics,
    )?;
    if forecasts.iter().any(|it| it.losses() > 0) {
        diagnostics.exit_with(HAS_A_LOSS);
    }
    match format.unwrap_or(options.format) {
        Format::Text => Ok(print::text(&forecasts)),
        Format::Json => print::json(&forecasts),
    }
}

/// What applying `files` to the cluster would do now.
pub fn of(
    files: Vec<Object>,
    target: &Target,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Forecast>> {
    let (observed, required) = Default::default();
    let inputs = Inputs {
        files,
        observed,
        required,
    };
    let kubectl = Kubectl::new(
        target,
        Wording {
            if_missing: "install it",
            ..WORDING
        },
    );
    forecast(
        inputs,
        Some(kubectl),
        target,
        &Clock::default(),
        diagnostics,
    )
}

fn forecast(
    inputs: Inputs,
    kubectl: Option<Kubectl>,
    target: &Target,
    clock: &Clock,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Forecast>> {
    let (composites, cluster, seeds) = read(inputs, kubectl, target, diagnostics)?;
    let (mut forecasts, mut planned) = (Vec::new(), HashMap::new());
    for xr in &composites {
        // The second would undo the first, which no single plan can describe.
        ensure!(claim(xr, xr, &mut planned, diagnostics), "there is no plan");
        spelling::check(xr, diagnostics);
        let place = || format!("{}: {}", xr.file, xr.identity());
        let now = clock.now(xr)?;
        let mut forecast = Forecast::of(xr, &cluster, now).with_context(place)?;
        forecast.add_cost(prices(xr, &cluster, diagnostics), now);
        forecast.add_lost_passwords(&seeds, &cluster);
        let stop_nothing = [
            Reason::ExpiresFirst,
            Reason::PredatesLimit,
            Reason::InvalidPolicy,
        ];
        let warnings = [upbox::HOLDS_AN_EDIT, stop_nothing].concat();
        (forecast.findings).report(xr, &cluster, &warnings, diagnostics);
        forecast.times.warn(xr, diagnostics);
        forecast.ensure_certain().with_context(place)?;
        forecasts.push(forecast);
    }
    Ok(forecasts)
}

fn prices(xr: &Object, cluster: &Cluster, diagnostics: &mut Diagnostics) -> Prices {
    let Some(policy) = cluster.offered().find(|it| policy::is_the_policy(it)) else {
        return Prices::default();
    };
    let problems = Problems::default();
    let prices = Prices::read(policy.fields(), xr.scope(), &problems);
    for it in problems.into_vec() {
        diagnostics.warning(format_args!(
            "{}: {}: {}: {}",
            policy.file,
            policy.identity(),
            it.field,
            it.message
        ));
    }
    prices
}

/// The XRs to apply, the cluster that they would be applied to, and the Secrets that go with them.
fn read(
    mut inputs: Inputs,
    kubectl: Option<Kubectl>,
    target: &Target,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<Object>, Cluster, ReplacedSeeds)> {
    let lacks_namespace = |it: &Object| it.is_namespaced() && it.namespace().is_none();
    let namespace = match (&target.namespace, &kubectl) {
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
    if let Some(kubectl) = kubectl
        .as_ref()
        .filter(|_| !inputs.required.iter().any(policy::is_the_policy))
    {
        match policy::read(kubectl) {
            // The function enforces the limits all the same, and none of them can cost a disk.
            Err(error) if Refusal::says(&error, "(Forbidden)") => diagnostics.warning(
                "you may not read the EnvironmentConfig upbox-policy, so this plan knows no limit, default or price",
            ),
            found => inputs.required.extend(found?),
        }
    }
    inputs.observed.extend(seeds.stored().cloned());
    live::ensure_predictable(&inputs.observed, &composites)?;
    // Nothing that is applied can save these.
    inputs.observed.retain(|it| !it.is_being_deleted());

    let elsewhere = kubectl.map_or(Elsewhere::Nowhere, Elsewhere::Kubectl);
    let cluster = Cluster::new(inputs, elsewhere, &composites, diagnostics);
    Ok((composites, cluster, seeds))
}
