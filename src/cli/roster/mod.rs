//! `roster`: from sign-ups to the users of an UpboxSet.
//!
//! ```text
//! sheet, folder  ->  sign-ups  ->  attendees  ->  changes to users  ->  the set's file
//! ```

mod attendees;
mod folder;
mod github;
mod listed;
mod report;
mod sheet;
mod sign_up;
mod users;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use serde_json::{Map, Value, json};

use super::class_file::ClassFile;
use super::diagnostics::{Diagnostics, excerpt};
use super::object::Object;
use super::up::Next;
use super::{save, source, yaml};
use crate::spec::{MAX_USERS, Parameter};
use github::GitHub;
use listed::Listed;
use report::Report;
use sheet::Chosen;
use sign_up::SignUp;
use users::{Change, Rules};

const EXAMPLES: &str = "\
Examples:
  function-upbox roster sign-ups.xlsx --set class.yaml --write --rejects chase.csv
  function-upbox roster user-02.pub --set class.yaml --write --replace-keys --up
  function-upbox roster sign-ups.csv --id-column 'Student ID' --github-column D";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A CSV, TSV, .xlsx or .ods file, a folder of NAME.pub files, or one such file; - is standard input
    source: PathBuf,

    /// Print this UpboxSet with the users merged in; no user is removed
    #[arg(long, value_name = "FILE")]
    set: Option<PathBuf>,

    /// Replace the set's file instead of printing it; its comments stay
    #[arg(short, long, requires = "set")]
    write: bool,

    /// Where a user in the set has another key, take the new one
    #[arg(long, requires = "set")]
    replace_keys: bool,

    /// Write whom to chase to this CSV file, with the email and the reason
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,

    #[command(flatten)]
    columns: Chosen,

    #[command(flatten)]
    github: GitHub,

    #[command(flatten)]
    next: Next,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    options.check_files()?;
    ensure!(
        options.write || !options.next.up,
        "--up needs --set FILE --write"
    );
    options.next.check()?;
    let done = merge(options, diagnostics)?;
    match &options.set {
        Some(file) => options.next.go_on(file, done, &[], diagnostics),
        None => Ok(done),
    }
}

fn merge(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let set = options.set.as_deref();
    let _turn = set.filter(|_| options.write).map(save::wait_for_turn);
    let set = set.map(|it| ClassFile::read(it, diagnostics)).transpose()?;
    let seed = set
        .as_ref()
        .map(|it| it.set.parameter(Parameter::PasswordSecretRef));
    let rules = Rules {
        has_passwords: seed.is_some_and(|it| it.get("name").filled().is_some()),
        replaces_keys: options.replace_keys,
    };

    let mut report = Report::new(diagnostics);
    let mut sign_ups = options.sign_ups(&rules, &mut report)?;
    let no_users = Map::new();
    let existing = (set
        .as_ref()
        .and_then(|it| it.set.map("/spec/parameters/users")))
    .unwrap_or(&no_users);
    let listed = Listed::new(existing);
    if let Some(file) = &set {
        if options.is_key_files() {
            listed.rename_files(&mut sign_ups, &file.set, &mut report);
        }
        sign_ups.retain(|it| listed.can_take(it, &file.source.text, &mut report));
    }
    if options.columns.github_column.is_some() {
        options.github.fill_in(&mut sign_ups, &mut report)?;
    }
    let attendees = attendees::group(sign_ups, &mut report);
    let changes = users::admit(&attendees, &listed, &rules, &mut report);
    let absent = listed.absent(&attendees, &report);
    let unit = if options.is_key_files() {
        "Files"
    } else {
        "Rows"
    };
    let summary = format!("{unit}: {}", report.summary());
    if !options.write {
        report.diagnostics.note(&summary);
    }
    let rejects = report.finish()?;
    if !absent.is_empty() && !options.is_one_key() {
        diagnostics.warning(format_args!(
            "{} signs up none of these users of the set, who keep their boxes until you remove them: {}",
            source::name_of(&options.source),
            Vec::from_iter(absent.into_iter().map(excerpt)).join(", ")
        ));
    }
    if let Some(path) = &options.rejects {
        fs::write(path, rejects).with_context(|| format!("cannot write {}", path.display()))?;
    }

    let added = changes
        .iter()
        .filter(|it| !existing.contains_key(it.user))
        .count();
    let total = existing.len().saturating_add(added);
    if total > MAX_USERS {
        let error = format!(
            "that makes {total} users, and a set takes at most {MAX_USERS}; split the class"
        );
        ensure!(!options.write, error);
        diagnostics.error(error);
    }
    match &set {
        Some(set) if options.write => {
            set.write(&with_changes(&set.set, &changes)?)?;
            let changed = changes.len().saturating_sub(added);
            Ok(format!(
                "Users: {added} added, {changed} changed, {total} in all.\n{summary}\n"
            ))
        }
        Some(set) => set.print(&with_changes(&set.set, &changes)?, diagnostics),
        None => {
            let users = changes.into_iter().map(|it| (it.user, it.fields));
            yaml::print(&[json!({"users": Value::from_iter(users)})])
        }
    }
}

fn with_changes(set: &Object, changes: &[Change]) -> Result<Object> {
    let mut edited = set.clone();
    for Change { user, fields, .. } in changes {
        let entry = edited.map_mut(&["spec", "parameters", "users", user]);
        let message = || {
            format!(
                "{}: spec.parameters.users must map each name to {{publicKey: …}}",
                set.file
            )
        };
        entry.with_context(message)?.extend(fields.clone());
    }
    Ok(edited)
}

impl Options {
    fn is_one_key(&self) -> bool {
        source::has_extension(&self.source, "pub")
    }

    fn is_key_files(&self) -> bool {
        self.source.is_dir() || self.is_one_key()
    }

    fn check_files(&self) -> Result<()> {
        let inputs = || self.set.iter().chain([&self.source]);
        source::ensure_stdin_once(inputs())?;
        let is_piped = self.set.as_deref().is_some_and(source::is_stdin);
        ensure!(!(self.write && is_piped), "--write needs the set in a file");
        let is_no_list = |it: &PathBuf| {
            source::is_stdin(it) || source::is_manifest(it) || source::has_extension(it, "pub")
        };
        ensure!(
            !self.rejects.as_ref().is_some_and(is_no_list),
            "--rejects writes a CSV file; name it like chase.csv"
        );
        if let Some(rejects) = self.rejects.as_deref().and_then(identity) {
            ensure!(
                inputs().all(|it| identity(it).as_ref() != Some(&rejects)),
                "--rejects would overwrite a file that is being read; give it another name"
            );
        }
        Ok(())
    }

    fn sign_ups(&self, rules: &Rules, report: &mut Report) -> Result<Vec<SignUp>> {
        let path = &self.source;
        let mut sign_ups = if self.is_key_files() {
            ensure!(
                self.columns == Chosen::default(),
                "--name-column and the like are for a sheet; a .pub file's name is its user's"
            );
            folder::read(path, report)?
        } else {
            sheet::read(path, &self.columns, !rules.has_passwords, report)?
        };
        let has_rows = !sign_ups.is_empty() || !report.is_empty();
        ensure!(has_rows, "{} holds no sign-ups", path.display());
        sign_ups.retain(|sign_up| {
            let fault = sign_up.fault_of_name();
            fault.map(|it| report.reject(sign_up, it)).is_none()
        });
        Ok(sign_ups)
    }
}

/// The same for each name and link of one file. A pipe has none, as opening it would wait for a writer.
fn identity(path: &Path) -> Option<Handle> {
    match source::is_stdin(path) {
        true => Handle::stdin().ok(),
        false => path.is_file().then(|| Handle::from_path(path).ok())?,
    }
}
