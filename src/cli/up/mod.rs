//! `up`: from a class file to boxes that are checked. Each step can be done again, so it can be run at any time.

mod steps;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::class::Class;
use super::class_file::{ClassFile, set_parameter};
use super::diagnostics::{Diagnostics, HAS_A_LOSS};
use super::dry_run::Manifests;
use super::kubectl::{Kubectl, Target, Wording};
use super::object::{Identity, Object};
use super::plan::{self, Cause, Effect, Forecast};
use super::ssh::Ssh;
use super::{access, console, duration, save, source, watch};
use crate::spec::Parameter;

const EXAMPLES: &str = "\
Examples:
  function-upbox up class.yaml --cards cards.html --note 'Wi-Fi: lab'
  function-upbox up class.yaml --boot-script setup.sh

Exit status:
  0  The class is up, and each box that runs has passed the check
  1  The file has a problem, and nothing is applied; or a box was missed or has failed
  2  It could not plan or apply
  3  Nothing is applied, as a disk, a stable address or a password would go";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    #[command(flatten)]
    manifests: Manifests,

    /// First put this script into the class file as its bootScript, and run it on the boxes that exist too
    #[arg(long, value_name = "FILE")]
    boot_script: Option<PathBuf>,

    #[command(flatten)]
    flags: Flags,
}

#[derive(Debug, clap::Args)]
pub struct Flags {
    /// Do not ask before a disk, a stable address or a password is lost or retired
    #[arg(short, long)]
    yes: bool,

    /// Last, write the cards to this HTML file
    #[arg(long, value_name = "FILE")]
    cards: Option<PathBuf>,

    /// A line for every card, such as the Wi-Fi's name
    #[arg(long, value_name = "TEXT", requires = "cards")]
    note: Option<String>,

    /// Take over the fields that another writer, such as `kubectl patch`, has set
    #[arg(long)]
    force_conflicts: bool,

    /// How long to wait for the boxes, and then for their setup, such as 90s or 1h
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = duration::parse)]
    timeout: Duration,

    #[command(flatten)]
    target: Target,

    #[command(flatten)]
    ssh: Ssh,
}

/// For a command that edits the class file.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Going on with up")]
pub struct Next {
    /// Then do what `up` does
    #[arg(long)]
    pub up: bool,

    #[command(flatten)]
    flags: Flags,
}

/// What the command line has asked for beyond the file.
#[derive(Clone, Copy, Default)]
struct Asked<'a> {
    /// The users whose reset needs no further question.
    resets: &'a [String],
    runs_boot_script: bool,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    options.flags.check()?;
    (options.manifests.files()).try_for_each(|it| source::ensure_no_name(it))?;
    source::ensure_stdin_once(options.manifests.files().chain(&options.boot_script))?;
    if let Some(script) = &options.boot_script {
        let file = (options.manifests.only_file())
            .context("--boot-script edits the class file, so give just that one")?;
        let text = source::script(script)?;
        ClassFile::edit(file, diagnostics, |set, _| {
            set_parameter(set, None, Parameter::BootScript, text)
        })?;
    }
    let asked = Asked {
        runs_boot_script: options.boot_script.is_some(),
        ..Asked::default()
    };
    options
        .flags
        .up(options.manifests.read(diagnostics)?, asked, diagnostics)
}

impl Next {
    /// Finds what would stop `up`, before the file is edited.
    pub fn check(&self) -> Result<()> {
        let is_unused = self.flags.cards.is_none() && self.flags.target == Target::default();
        ensure!(
            self.up || is_unused,
            "--cards, -n, --context and --kubeconfig are for --up"
        );
        if self.up { self.flags.check() } else { Ok(()) }
    }

    pub fn kubectl(&self) -> Option<Kubectl> {
        self.up
            .then(|| Kubectl::new(&self.flags.target, Wording::USUAL))
    }

    /// `done` says what the command has done to `file`.
    pub fn go_on(
        &self,
        file: &Path,
        done: String,
        resets: &[String],
        diagnostics: &mut Diagnostics,
    ) -> Result<String> {
        if !self.up {
            return Ok(done);
        }
        console::print(&done)?;
        // The file's warnings were given when it was edited.
        let objects = Object::read_all([&file.to_owned()], &mut Diagnostics::default())?;
        let asked = Asked {
            resets,
            ..Asked::default()
        };
        self.flags.up(objects, asked, diagnostics)
    }

    /// A last line, for a command that only edits the file.
    pub fn reminder(&self, file: &Path) -> String {
        match self.up {
            true => String::new(),
            false => format!(
                "No box changes until you run `function-upbox up {}`.\n",
                file.display()
            ),
        }
    }
}

impl Flags {
    fn check(&self) -> Result<()> {
        let is_html = |it: &Path| {
            ["html", "htm"]
                .iter()
                .any(|html| source::has_extension(it, html))
        };
        ensure!(
            self.cards.as_deref().is_none_or(is_html),
            "--cards writes a page; name it like cards.html"
        );
        self.ssh.keys.check()
    }

    fn up(
        &self,
        objects: Vec<Object>,
        asked: Asked,
        diagnostics: &mut Diagnostics,
    ) -> Result<String> {
        let errors = diagnostics.errors();
        let forecasts = plan::of(objects.clone(), &self.target, diagnostics)?;
        console::print_in_colour(&plan::text(&forecasts))?;
        diagnostics.print();
        if diagnostics.errors() > errors {
            diagnostics.note("nothing is applied; correct that, and run `function-upbox up` again");
            return Ok(String::new());
        } else if let Some(refusal) = self.refuse_losses(&forecasts, asked)? {
            diagnostics.error(refusal);
            diagnostics.exit_with(HAS_A_LOSS);
            return Ok(String::new());
        }
        let wording = Wording {
            if_failed: "so the file is not applied",
            ..Wording::USUAL
        };
        Kubectl::new(&self.target, wording).apply(&objects, self.force_conflicts)?;
        console::say(
            "Applied. From here on, Ctrl-C stops only the waiting; `up` goes on from there.",
        );

        let xrs = Vec::from_iter(forecasts.into_iter().map(|it| it.xr));
        if let Err(error) = self.after_the_apply(&xrs, asked, diagnostics) {
            diagnostics.error(format_args!("{error:#}"));
        }
        Ok(String::new())
    }

    /// Why the apply must not go ahead, if it must not.
    fn refuse_losses(&self, forecasts: &[Forecast], asked: Asked) -> Result<Option<&'static str>> {
        let mut attendees = forecasts.iter().flat_map(|it| &it.attendees);
        let has_a_loss = attendees.any(|attendee| {
            let is_asked_for = |it: &Effect| {
                matches!(
                    it,
                    Effect::Retired {
                        cause: Cause::Reset,
                        ..
                    }
                ) && asked.resets.contains(&attendee.user)
            };
            attendee
                .effects
                .iter()
                .any(|it| it.is_a_loss() && !is_asked_for(it))
        });
        if !has_a_loss || self.yes {
            return Ok(None);
        }
        Ok(
            match console::ask("This loses or retires what is named above. Apply it? [y/N]")? {
                Some(answer) if ["y", "yes"].contains(&&*answer.to_lowercase()) => None,
                Some(_) => Some(
                    "nothing is applied; the file still asks for it, and so will the next `up`",
                ),
                None => Some(
                    "nothing is applied, as it would lose or retire what is named above; if that is meant, run `function-upbox up` with --yes",
                ),
            },
        )
    }

    fn after_the_apply(
        &self,
        xrs: &[Identity],
        asked: Asked,
        diagnostics: &mut Diagnostics,
    ) -> Result<()> {
        let kubectl = Kubectl::new(&self.target, Wording::USUAL);
        let find = || {
            xrs.iter()
                .map(|it| Class::at(&kubectl, it))
                .collect::<Result<Vec<_>>>()
        };
        watch::until_up(find, self.timeout, watch::AFTER_A_REFUSAL, diagnostics)?;
        let steps = steps::Steps {
            kubectl: &kubectl,
            ssh: &self.ssh,
            timeout: self.timeout,
            runs_boot_script: asked.runs_boot_script,
        };
        for xr in xrs {
            if let Err(error) = steps.take(xr, diagnostics) {
                diagnostics.error(format_args!("{error:#}"));
            }
        }
        if let Some(path) = &self.cards {
            save::private(
                path,
                &access::cards_as_html(&find()?, self.note.as_deref(), &kubectl, diagnostics)?,
            )?;
            console::print(&format!("Wrote {}.\n", path.display()))?;
        }
        Ok(())
    }
}
