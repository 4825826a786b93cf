//! `access`: who is up, where, and what is wrong.

mod ansible;
mod cards;
mod csv;
mod ssh_config;
mod table;
mod terms;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::attendee::{self, Attendee, Who};
use super::class::{self, Class};
use super::diagnostics::Diagnostics;
use super::fold::folded;
use super::kubectl::{Kubectl, Target, Wording};
use super::login::{self, Login};
use super::object::Object;
use super::source;
use crate::names;
use crate::problem::{Reason, redact};
use crate::spec::read::parse_duration;
use crate::xr::Kind;

const WORDING: Wording = Wording {
    if_missing: "install it, or pass a file of `kubectl get upboxset,upbox -o yaml`",
    if_failed: "so it could not be read",
};

const EXAMPLES: &str = "\
Examples:
  function-upbox access workshop
  function-upbox access workshop --watch --format html --note 'Wi-Fi: lab' > cards.html
  kubectl get upboxset,upbox -o yaml | function-upbox access -";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The name of an UpboxSet or an Upbox in the cluster. Or a file of them as `kubectl get` prints
    /// them, and for passwords the Secret with their seed; - is standard input
    #[arg(value_name = "SET|FILE", required = true)]
    operands: Vec<PathBuf>,

    /// What to print
    #[arg(short, long, value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,

    /// For `ssh -F`: name each host after its user too, and end by including ~/.ssh/config, which must
    /// then not include this file
    #[arg(long)]
    standalone: bool,

    /// A line for every card, such as the Wi-Fi's name
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// First show each box's progress on standard error, until the class is up
    #[arg(short, long)]
    watch: bool,

    /// How long to watch, such as 90s or 1h
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = duration, requires = "watch")]
    timeout: Duration,

    #[command(flatten)]
    who: Who,

    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Format {
    /// A row for each attendee, then what is wrong
    Table,
    /// A Host entry for each box that has an address
    SshConfig,
    /// A row for each attendee, for a spreadsheet or a mail merge
    Csv,
    /// A page of cards to print and cut out
    Html,
    /// An inventory in YAML, to run a command on every box
    Ansible,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let has_room = options.note.is_none() || options.format == Format::Html;
    ensure!(has_room, "--note is for --format html");
    let shows_passwords = matches!(options.format, Format::Csv | Format::Html);
    let (files, classes) = read(options, shows_passwords, diagnostics)?;
    if classes.is_empty() && files.iter().all(|object| object.our_kind().is_none()) {
        let instead = |it: &Object| format!(", but {} ({})", it.identity(), it.api_version());
        bail!(
            "found no Upbox or UpboxSet{}; pass the output of `kubectl get upboxset,upbox -o yaml`, or upboxset/NAME to read the cluster",
            files.first().map(instead).unwrap_or_default()
        );
    }
    let mut attendees = attendee::all(files.iter());
    attendees.extend(classes.iter().flat_map(Class::attendees));
    // The cluster comes last, and so wins over a file.
    let attendees = BTreeMap::from_iter(attendees.into_iter().map(|it| (it.key(), it)));
    let mut attendees = Vec::from_iter(attendees.into_values());
    options.who.narrow(&mut attendees)?;

    let objects = files.iter().chain(classes.iter().flat_map(Class::objects));
    warn_of_gaps(objects, &attendees, diagnostics);
    warn_of_missing_secrets(&attendees, options.format, diagnostics);
    let secrets = Vec::from_iter(files.iter().filter(|it| it.is_secret()).cloned());
    let shown = attendees.iter().filter(|_| shows_passwords);
    let logins = Vec::from_iter(shown.map(|it| Login::of(it, &secrets)));
    if shows_passwords {
        let warnings = login::warnings(attendees.iter().map(|it| it.user).zip(&logins));
        warnings.iter().for_each(|it| diagnostics.warning(it));
        withhold_passing_addresses(&mut attendees, diagnostics);
    }
    let with_logins = Vec::from_iter(attendees.iter().zip(&logins));
    match options.format {
        Format::Table => Ok(table::print(&attendees)),
        Format::SshConfig => Ok(ssh_config::print(&attendees, options.standalone)),
        Format::Csv => csv::print(&with_logins),
        Format::Html => Ok(cards::print(&with_logins, options.note.as_deref())),
        Format::Ansible => ansible::print(&attendees, diagnostics),
    }
}

fn warn_of_gaps<'a>(
    objects: impl Iterator<Item = &'a Object>,
    attendees: &[Attendee],
    diagnostics: &mut Diagnostics,
) {
    for object in objects {
        let (file, identity) = (&object.file, object.identity());
        if object.our_kind().is_none() && folded(object.kind()).starts_with("UPBOX") {
            diagnostics.warning(format_args!(
                "{file}: skipped {identity}: check its kind and its apiVersion"
            ));
        } else if object.is(Kind::UpboxSet)
            && let Some(failure) = object.as_set().health.failure()
        {
            let message = failure.message();
            diagnostics.warning(format_args!(
                "{identity} is not synced, so its status may be out of date: {message}"
            ));
        }
    }
    if attendees.iter().any(|it| it.phase.is_none()) {
        diagnostics.warning(
            "a set's status does not show every user's box; \
             pass the boxes too, with `kubectl get upboxset,upbox -o yaml`, or read the cluster with upboxset/NAME",
        );
    }
}

/// The table explains each box's first problem itself.
fn warn_of_missing_secrets(attendees: &[Attendee], format: Format, diagnostics: &mut Diagnostics) {
    let reason = Reason::SyncRequired.name();
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for attendee in attendees {
        let first = attendee.problem().map_or("", |it| &it.message);
        let own = attendee.view.problems().find(|it| it.reason == reason);
        let in_set = attendee.problem().filter(|it| it.reason == reason);
        let message = own.map(|it| it.message).or(in_set.map(|_| first));
        if let Some(message) = message.filter(|it| format != Format::Table || !first.contains(it)) {
            users.entry(message).or_default().push(attendee.user);
        }
    }
    for (message, users) in users {
        diagnostics.warning(format_args!("{}: {message}", redact::names(&users)));
    }
}

/// What attendees are handed must stay true. All are named, as each has a card to print again.
fn withhold_passing_addresses(attendees: &mut [Attendee], diagnostics: &mut Diagnostics) {
    let mut users = Vec::new();
    for attendee in attendees.iter_mut().filter(|it| it.view.is_address_pending) {
        attendee.view.public_ip = None;
        users.push(redact::name(attendee.user));
    }
    if !users.is_empty() {
        diagnostics.warning(format_args!(
            "no address is printed for {}: the box does not have its stable address or its name yet; \
             `function-upbox access` says why, and has the address that works for now",
            users.join(", ")
        ));
    }
}

/// What the files hold, with the classes' Secrets, and the classes that are named.
fn read(
    options: &Options,
    with_secrets: bool,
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
    let mut objects = Object::read_all(&files, diagnostics)?;
    let kubectl = Kubectl::new(&options.target, WORDING);
    let find = || names.iter().map(|it| Class::find(&kubectl, it)).collect();
    if options.watch {
        watch::until_up(find, options.timeout, diagnostics)?;
    }
    let classes: Vec<_> = find()?;
    let with_seeds = classes.iter().filter(|_| with_secrets);
    for secret in with_seeds.flat_map(|it| it.seeds(&kubectl)) {
        // Someone who may not read them still gets cards, with no passwords.
        match secret {
            Ok(secret) => objects.extend(secret),
            Err(error) => diagnostics.warning(error),
        }
    }
    Ok((objects, classes))
}

/// The name of an XR, unless `operand` is a path. A path that exists wins, unless flags ask for the cluster.
fn name_in(operand: &Path, asks_for_cluster: bool) -> Option<&str> {
    let text = operand.to_str()?;
    let name = class::without_kind(text).unwrap_or(text);
    let is_name =
        names::is_object_name(name, names::MAX_OBJECT_NAME) && !source::is_manifest(operand);
    (is_name && (asks_for_cluster || !operand.exists())).then_some(name)
}

fn duration(text: &str) -> Result<Duration> {
    let duration = parse_duration(text).context("write it like 90s, 10m or 1h")?;
    Ok(duration.try_into()?)
}
