//! `collect`: files from every box, into a folder for each attendee.

mod unpack;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::attendee::{self, Attendee};
use super::boxes::{self, Selection, Wait};
use super::class::Class;
use super::diagnostics::Diagnostics;
use super::ssh::Ssh;
use super::{duration, save};

const ARCHIVE: &str = "upbox: archive";

const EXAMPLES: &str = "\
Examples:
  function-upbox collect workshop
  function-upbox collect workshop lab/answers '/var/log/app/*.log' --out-dir day-1";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    #[command(flatten)]
    boxes: Selection,

    /// Files, folders or patterns on the boxes, from the attendee's home [default: the home]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,

    /// Where each attendee's folder goes
    #[arg(short, long, value_name = "DIR", default_value = "collected")]
    out_dir: PathBuf,

    #[command(flatten)]
    limit: Limit,

    /// How long it may take for each box, such as 90s or 1h
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = duration::parse)]
    timeout: Duration,
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Limit {
    /// The most to collect from one box
    #[arg(long, value_name = "MIB", default_value_t = 1024)]
    max_mib: u32,
}

pub struct Collection<'a> {
    pub paths: &'a [String],
    pub folder: &'a Path,
    pub limit: Limit,
    pub timeout: Duration,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let class = options.boxes.find()?;
    let collection = Collection {
        paths: &options.paths,
        folder: &options.out_dir,
        limit: options.limit,
        timeout: options.timeout,
    };
    let attendees = class.in_use(&options.boxes.who)?;
    collection.make(&class, &attendees, &options.boxes.ssh, diagnostics)
}

impl Collection<'_> {
    pub fn make(
        &self,
        class: &Class,
        attendees: &[Attendee],
        ssh: &Ssh,
        diagnostics: &mut Diagnostics,
    ) -> Result<String> {
        let is_one_line = |it: &String| !it.is_empty() && !it.contains('\n');
        ensure!(
            self.paths.iter().all(is_one_line),
            "a PATH is empty or has a line break"
        );
        let patterns = Vec::from_iter(self.paths.iter().map(|it| boxes::from_home(it))).join("\n");
        let is_the_home = matches!(&*patterns, "" | "./");
        let variables = [("patterns", if is_the_home { "." } else { &patterns })];
        let place = self.folder.display();
        save::make_folder(self.folder).with_context(|| format!("cannot make {place}"))?;
        let names = attendee::file_names(&attendee::all(class.objects()));
        let name = |it: &Attendee| names.get(&it.key()).context("the user has no name");

        let outcomes =
            boxes::with_jobs(attendees, ssh, &Wait::for_boot(None), name, |to, name| {
                let mut session = ssh.open(to, self.timeout)?;
                session.start(&variables, include_str!("collect.sh"))?;
                if let Some(status) = session.wait_for(ARCHIVE)? {
                    session.ensure_success(status)?;
                    bail!("the box sent no archive");
                }
                let scratch = self.folder.join(format!(".{}.part", to.instance_id));
                let folder = self.folder.join(name);
                let set_aside =
                    unpack::unpack(session.stdout(), &folder, &scratch, self.limit.max_mib);
                _ = fs::remove_file(scratch);
                let set_aside = set_aside?;
                session.finish().context("not all is collected")?;
                Ok(set_aside)
            })?;
        let done = boxes::name_missed(outcomes, diagnostics);
        if let Some(users) = boxes::users_where(&done, |&it| it > 0) {
            diagnostics.note(format_args!(
                "{users}: files that were collected earlier and have changed are kept, as NAME.~1~"
            ));
        }
        Ok(format!(
            "Collected from {} into {place}.\n",
            boxes::tally(done.len(), attendees)
        ))
    }
}
