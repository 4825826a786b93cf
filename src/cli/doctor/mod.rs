//! `doctor`: checks what a class needs of the cluster and of this computer, and changes nothing.

mod account;
mod caller;
mod guards;
mod network;
mod packages;
mod site;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::class;
use super::column::{GAP, padded};
use super::console::count;
use super::diagnostics::Diagnostics;
use super::escape::one_line;
use super::kubectl::{Kubectl, Refusal, Target, Wording};
use super::object::Object;
use crate::crossplane::Scope;
use site::{Finding, Site};

const EXAMPLES: &str = "\
Examples:
  function-upbox doctor -n team-a
  function-upbox doctor class.yaml

Exit status:
  0  No check has failed
  1  A check has failed
  2  It could not reach the cluster";

type Check = fn(&Site) -> Result<Finding>;

const CHECKS: [(&str, Check); 12] = [
    ("Crossplane", packages::crossplane),
    ("API", packages::api),
    ("function", packages::function),
    ("plugin", packages::plugin),
    ("EC2 provider", packages::ec2_provider),
    ("Route 53 provider", packages::route_53_provider),
    ("provider config", account::provider_config),
    ("policy", account::policy),
    ("network", network::check),
    ("guards", guards::check),
    ("your rights", caller::rights),
    ("ssh", caller::ssh),
];

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A class file, whose namespace, network, zones, provider config and dns are checked [default: what `new` writes]
    file: Option<PathBuf>,

    #[command(flatten)]
    target: Target,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let wording = Wording {
        if_failed: "so that is not checked",
        ..Wording::USUAL
    };
    let kubectl = Kubectl::new(&options.target, wording);
    let has_cluster_api = class::is_served(&kubectl, Scope::Cluster)
        .context("cannot reach the cluster; check --context and your login")?;
    let mut xrs = Object::read_all(&options.file, diagnostics)?;
    xrs.retain(|it| it.our_kind().is_some());
    ensure!(
        xrs.len() == options.file.iter().count(),
        "give a file that holds one UpboxSet or Upbox"
    );
    let namespace = match (xrs.first(), &options.target.namespace) {
        (Some(xr), _) => class::applied_as(&kubectl, xr)?.namespace,
        (None, Some(namespace)) => Some(namespace.clone()),
        // As the other commands do, it takes the cluster-scoped API first.
        (None, None) if has_cluster_api && caller::may_list_cluster_scoped_sets(&kubectl)? => None,
        (None, None) if has_cluster_api && !class::is_served(&kubectl, Scope::Namespace(""))? => {
            None
        }
        (None, None) => Some(kubectl.default_namespace()?),
    };
    let site = Site {
        kubectl: &kubectl,
        scope: Scope::of(namespace.as_deref()),
        class: xrs.first(),
    };

    let findings = CHECKS.map(|(_, check)| {
        check(&site).unwrap_or_else(|error| match Refusal::says(&error, "(Forbidden)") {
            true => Finding::Unknown(
                "you may not read that; the cluster's admin can run this check".into(),
            ),
            false => Finding::failed(format!("{error:#}"), "run that command to see why"),
        })
    });
    let failures = findings
        .iter()
        .filter(|it| matches!(it, Finding::Failed { .. }))
        .count();
    if failures > 0 {
        diagnostics.error(count(failures, ["check has failed", "checks have failed"]));
    }
    Ok(text(&findings))
}

fn text(findings: &[Finding]) -> String {
    let names = padded(CHECKS.iter().map(|it| it.0.into()).collect());
    let line = |word: &str, name: &str, text: &str| {
        format!("{word:7}{GAP}{name}{GAP}{}\n", one_line(text))
    };
    let lines = findings
        .iter()
        .zip(&names)
        .map(|(finding, name)| match finding {
            Finding::Fine(found) => line("ok", name, found),
            Finding::Unknown(why) => line("unknown", name, why),
            Finding::Failed { fault, remedy } => {
                line("FAILED", name, fault)
                    + &line("", &" ".repeat(name.len()), &format!("To fix: {remedy}"))
            }
        });
    lines.collect()
}
