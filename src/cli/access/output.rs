//! Picks the format, and warns of what it leaves out.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{ansible, cards, csv, drafts, ssh_config, table, text};
use crate::cli::attendee::{self, Attendee, Who};
use crate::cli::class::Class;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::fold::folded;
use crate::cli::kubectl::Kubectl;
use crate::cli::login::{self, Login};
use crate::cli::object::Object;
use crate::problem::{Reason, redact};
use crate::xr::Kind;

#[derive(Debug, Default, clap::Args)]
pub struct Output {
    /// What to print
    #[arg(short, long, short_alias = 'o', alias = "output", value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,

    /// For `ssh -F`: name each host after its user too, and end by including ~/.ssh/config, which must
    /// then not include this file
    #[arg(long)]
    standalone: bool,

    /// A line for every card, such as the Wi-Fi's name
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// The folder for the drafts of --format eml
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// A row for each attendee, then what is wrong
    #[default]
    Table,
    /// A Host entry for each box that has an address
    SshConfig,
    /// A row for each attendee, for a spreadsheet or a mail merge
    Csv,
    /// A page of cards to print and cut out
    Html,
    /// A card as plain text, to paste into a chat
    Text,
    /// A draft of a mail for each attendee, in --out-dir. Nothing is sent
    Eml,
    /// An inventory in YAML for Ansible
    Ansible,
}

impl Format {
    fn is_a_card(self) -> bool {
        matches!(self, Self::Html | Self::Text | Self::Eml)
    }

    fn shows_passwords(self) -> bool {
        self.is_a_card() || self == Self::Csv
    }
}

pub fn cards_as_html(
    classes: &[Class],
    note: Option<&str>,
    kubectl: &Kubectl,
    diagnostics: &mut Diagnostics,
) -> Result<String> {
    let (format, note) = (Format::Html, note.map(Into::into));
    let output = Output {
        format,
        note,
        ..Output::default()
    };
    output.print(&[], classes, &Who::default(), kubectl, diagnostics)
}

pub fn cards_as_text(
    classes: &[Class],
    who: &Who,
    kubectl: &Kubectl,
    diagnostics: &mut Diagnostics,
) -> Result<String> {
    let output = Output {
        format: Format::Text,
        ..Output::default()
    };
    output.print(&[], classes, who, kubectl, diagnostics)
}

/// Whether `file` starts as one of the formats that have passwords.
pub fn has_written(file: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(file)?.take(512).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let title = format!("<title>{}</title>", cards::TITLE);
    let starts = [drafts::UNSENT, text::TITLE];
    let marks = [&*title, r#""url","password""#];
    Ok(starts.iter().any(|it| start.starts_with(it)) || marks.iter().any(|it| start.contains(it)))
}

impl Output {
    /// Refuses a flag that the format has no use for.
    pub fn check(&self) -> Result<()> {
        let Output {
            format,
            note,
            out_dir,
            ..
        } = self;
        ensure!(
            note.is_none() || format.is_a_card(),
            "--note is for --format html, text or eml"
        );
        ensure!(
            out_dir.is_some() == (*format == Format::Eml),
            "--format eml and --out-dir DIR go together"
        );
        Ok(())
    }

    pub fn print(
        &self,
        files: &[Object],
        classes: &[Class],
        who: &Who,
        kubectl: &Kubectl,
        diagnostics: &mut Diagnostics,
    ) -> Result<String> {
        let mut attendees = attendee::all(files.iter());
        attendees.extend(classes.iter().flat_map(Class::attendees));
        // The cluster comes last, and so wins over a file.
        let attendees = BTreeMap::from_iter(attendees.into_iter().map(|it| (it.key(), it)));
        let mut attendees = Vec::from_iter(attendees.into_values());
        let file_names = (self.out_dir.as_ref()).map(|it| (it, attendee::file_names(&attendees)));
        who.narrow(&mut attendees)?;

        let objects = files.iter().chain(classes.iter().flat_map(Class::objects));
        warn_of_gaps(objects, &attendees, diagnostics);
        warn_of_missing_secrets(&attendees, self.format, diagnostics);
        let mut logins = Vec::new();
        if self.format.shows_passwords() {
            let secrets = secrets(files, classes, kubectl, diagnostics);
            logins.extend(attendees.iter().map(|it| Login::of(it, &secrets)));
            let warnings = login::warnings(attendees.iter().map(|it| it.user).zip(&logins));
            warnings.iter().for_each(|it| diagnostics.warning(it));
            withhold_passing_addresses(&mut attendees, diagnostics);
        }
        let (cards, note) = (
            Vec::from_iter(attendees.iter().zip(&logins)),
            self.note.as_deref(),
        );
        match (self.format, file_names) {
            (Format::Table, _) => Ok(table::print(&attendees)),
            (Format::SshConfig, _) => Ok(ssh_config::print(&attendees, self.standalone)),
            (Format::Csv, _) => csv::print(&cards),
            (Format::Html, _) => Ok(cards::print(&cards, note)),
            (Format::Eml, Some((folder, names))) => {
                drafts::write(&cards, note, folder, &names, diagnostics)
            }
            (Format::Text | Format::Eml, _) => Ok(text::print(&cards, note, diagnostics)),
            (Format::Ansible, _) => ansible::print(&attendees, diagnostics),
        }
    }
}

/// Those with the seeds. Someone who may not read them still gets cards, with no passwords.
fn secrets(
    files: &[Object],
    classes: &[Class],
    kubectl: &Kubectl,
    diagnostics: &mut Diagnostics,
) -> Vec<Object> {
    let mut secrets = Vec::from_iter(files.iter().filter(|it| it.is_secret()).cloned());
    for secret in classes.iter().flat_map(|it| it.seeds(kubectl)) {
        match secret {
            Ok(secret) => secrets.extend(secret),
            Err(error) => diagnostics.warning(format_args!("{error:#}")),
        }
    }
    secrets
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
