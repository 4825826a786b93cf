//! `access`: who is up, where, and what is wrong.

mod ansible;
mod cards;
mod csv;
mod drafts;
mod output;
mod ssh_config;
mod table;
mod terms;
mod text;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::attendee::Who;
use super::class::{self, Class};
use super::diagnostics::Diagnostics;
use super::kubectl::{Kubectl, Target, Wording};
use super::object::Object;
use super::{duration, source, watch};
use crate::names;
use output::Output;

pub use output::{cards_as_html, cards_as_text, has_written};

const WORDING: Wording = Wording {
    if_missing: "install it, or pass a file of `kubectl get upboxset,upbox -o yaml`",
    if_failed: "so it could not be read",
};

const EXAMPLES: &str = "\
Examples:
  function-upbox access workshop
  function-upbox access workshop --watch --format html --note 'Wi-Fi: lab' > cards.html
  function-upbox access workshop --user user-02 --format text
  function-upbox access workshop --format eml --out-dir drafts
  kubectl get upboxset,upbox -o yaml | function-upbox access -";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The name of an UpboxSet or an Upbox in the cluster. Or a file of them as `kubectl get` prints
    /// them, and for passwords the Secret with their seed; - is standard input
    #[arg(value_name = "SET|FILE", required = true)]
    operands: Vec<PathBuf>,

    #[command(flatten)]
    output: Output,

    /// First show each box's progress on standard error, until the class is up
    #[arg(short, long)]
    watch: bool,

    /// How long to watch, such as 90s or 1h
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = duration::parse, requires = "watch")]
    timeout: Duration,

    #[command(flatten)]
    who: Who,

    #[command(flatten)]
    target: Target,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    options.output.check()?;
    let kubectl = Kubectl::new(&options.target, WORDING);
    let (files, classes) = read(options, &kubectl, diagnostics)?;
    if classes.is_empty() && files.iter().all(|object| object.our_kind().is_none()) {
        let instead = |it: &Object| format!(", but {} ({})", it.identity(), it.api_version());
        bail!(
            "found no Upbox or UpboxSet{}; pass the output of `kubectl get upboxset,upbox -o yaml`, or upboxset/NAME to read the cluster",
            files.first().map(instead).unwrap_or_default()
        );
    }
    (options.output).print(&files, &classes, &options.who, &kubectl, diagnostics)
}

/// What the files hold, and the classes that are named.
fn read(
    options: &Options,
    kubectl: &Kubectl,
    diagnostics: &mut Diagnostics,
) -> Result<(Vec<Object>, Vec<Class>)> {
    let asks_for_cluster = options.watch || options.target != Target::default();
    let (mut names, mut files) = (Vec::new(), Vec::new());
    for operand in &options.operands {
        match name_in(operand, asks_for_cluster) {
            Some(name) => names.push(name),
            None => files.push(operand.clone()),
        }
    }
    ensure!(
        !asks_for_cluster || !names.is_empty(),
        "--watch, -n, --context and --kubeconfig are for the cluster; give a set's name"
    );
    source::ensure_stdin_once(&files)?;
    let objects = Object::read_all(&files, diagnostics)?;
    let find = || names.iter().map(|it| Class::find(kubectl, it)).collect();
    if options.watch {
        watch::until_up(find, options.timeout, options.timeout, diagnostics)?;
    }
    Ok((objects, find()?))
}

/// The name of an XR, unless `operand` is a path. A path that exists wins, unless flags ask for the cluster.
fn name_in(operand: &Path, asks_for_cluster: bool) -> Option<&str> {
    let text = operand.to_str()?;
    let name = class::without_kind(text).unwrap_or(text);
    let is_name =
        names::is_object_name(name, names::MAX_OBJECT_NAME) && !source::is_manifest(operand);
    (is_name && (asks_for_cluster || !operand.exists())).then_some(name)
}
