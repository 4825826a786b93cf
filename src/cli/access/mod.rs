//! `access`: who is up, where, and what is wrong.

mod ansible;
mod cards;
mod csv;
mod live;
mod next_change;
mod seat;
mod seats;
mod ssh_config;
mod table;
mod terms;
mod watch;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::diagnostics::Diagnostics;
use super::kubectl::Target;
use super::named::Named;
use super::object::Object;
use super::{login, source};
use crate::parameters::read::parse_duration;
use crate::problem::redact;
use live::Live;
use seat::Seat;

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
    ensure!(
        options.note.is_none() || options.format == Format::Html,
        "--note is for --format html"
    );
    let shows_passwords = matches!(options.format, Format::Csv | Format::Html);
    let objects = read(options, shows_passwords, diagnostics)?;
    if objects.iter().all(|object| object.our_kind().is_none()) {
        let instead = |it: &Object| format!(", but {} ({})", it.identity(), it.api_version());
        bail!(
            "found no Upbox or UpboxSet{}; pass the output of `kubectl get upboxset,upbox -o yaml`, or upboxset/NAME to read the cluster",
            objects.first().map(instead).unwrap_or_default()
        );
    }
    let mut seats = seats::all(&objects, diagnostics);
    warn_of_missing_secrets(&seats, options.format, diagnostics);
    if shows_passwords {
        let warnings = login::warnings(seats.iter().map(|it| (&*it.user, &it.login)));
        warnings.iter().for_each(|it| diagnostics.warning(it));
        withhold_passing_addresses(&mut seats, diagnostics);
    }
    match options.format {
        Format::Table => Ok(table::print(&seats)),
        Format::SshConfig => Ok(ssh_config::print(&seats, options.standalone)),
        Format::Csv => csv::print(&seats),
        Format::Html => Ok(cards::print(&seats, options.note.as_deref())),
        Format::Ansible => ansible::print(&seats, diagnostics),
    }
}

/// The table explains each box's first problem itself.
fn warn_of_missing_secrets(seats: &[Seat], format: Format, diagnostics: &mut Diagnostics) {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for seat in seats {
        let is_explained = |message: &&String| {
            format == Format::Table
                && seat
                    .problem
                    .as_ref()
                    .is_some_and(|it| it.message.contains(*message))
        };
        if let Some(message) = seat.sync_required.as_ref().filter(|it| !is_explained(it)) {
            users.entry(message).or_default().push(&seat.user);
        }
    }
    for (message, users) in users {
        diagnostics.warning(format_args!("{}: {message}", redact::names(&users)));
    }
}

/// What attendees are handed must stay true. All are named, as each has a card to print again.
fn withhold_passing_addresses(seats: &mut [Seat], diagnostics: &mut Diagnostics) {
    let mut users = Vec::new();
    for seat in seats.iter_mut().filter(|it| it.is_address_pending) {
        seat.address = None;
        users.push(redact::name(&seat.user));
    }
    if !users.is_empty() {
        diagnostics.warning(format_args!(
            "no address is printed for {}: the box does not have its stable address or its name yet; \
             `function-upbox access` says why, and has the address that works for now",
            users.join(", ")
        ));
    }
}

fn read(
    options: &Options,
    with_secrets: bool,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Object>> {
    let asks_for_cluster = options.watch || options.target != Target::default();
    let (mut names, mut files) = (Vec::new(), Vec::new());
    for operand in &options.operands {
        match live::name_in(operand, asks_for_cluster) {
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
    let live = Live::new(&options.target, names);
    if options.watch {
        watch::until_up(&live, options.timeout, diagnostics)?;
    }
    let classes = live.read()?;
    if with_secrets {
        objects.extend(live.secrets_of(&classes, diagnostics));
    }
    objects.extend(classes.into_iter().flat_map(Named::into_objects));
    Ok(objects)
}

fn duration(text: &str) -> Result<Duration> {
    let duration = parse_duration(text).context("write it like 90s, 10m or 1h")?;
    Ok(duration.try_into()?)
}
