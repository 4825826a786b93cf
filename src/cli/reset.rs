//! `reset`: a blank box for an attendee, or the last one back, by an edit of the class file.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};

use super::attendee::{self, Attendee, Who};
use super::class::{self, Class};
use super::class_file::{ClassFile, set_parameter, with_spares};
use super::diagnostics::Diagnostics;
use super::escape::one_line;
use super::object::Object;
use super::up::Next;
use crate::problem::Problems;
use crate::spec::Parameter::ResetCount;
use crate::status::BoxView;

const EXAMPLES: &str = "\
Examples:
  function-upbox reset class.yaml user-02 --up
  function-upbox reset class.yaml user-02 --undo --up";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The class file
    file: PathBuf,

    /// The attendees, by user, display name, ssh alias or email
    #[arg(required = true)]
    who: Vec<String>,

    /// Bring back the disk that the last reset has retired
    #[arg(long)]
    undo: bool,

    #[command(flatten)]
    next: Next,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    options.next.check()?;
    let file = &options.file;
    let users = ClassFile::edit(file, diagnostics, |set, _| options.edit(set))?;
    let what = match options.undo {
        true => "lowered, for the earlier disk",
        false => "raised, for a new box",
    };
    let lines = users
        .iter()
        .map(|it| format!("{}: resetCount is {what}.\n", one_line(it)));
    let done = String::from_iter(lines) + &options.next.reminder(file);
    options.next.go_on(file, done, &users, diagnostics)
}

impl Options {
    /// Returns the users as the set spells them.
    fn edit(&self, set: &mut Object) -> Result<Vec<String>> {
        let before = with_spares(set);
        let mut attendees = attendee::all([&before].into_iter());
        Who::only(&self.who).narrow(&mut attendees)?;
        let live =
            (self.next.kubectl()).map(|it| Class::at(&it, &class::applied_as(&it, &before)?));
        let live = live.transpose()?;
        let live = Vec::from_iter(live.iter().flat_map(Class::attendees));
        let shared = before.spec(&Problems::default()).reset_count;
        for attendee in &attendees {
            let upbox = live.iter().find(|it| it.user == attendee.user);
            let own = self.own_count(attendee, shared.ok().flatten(), upbox.map(|it| &it.view));
            let own = own.with_context(|| attendee.user.to_owned())?;
            set_parameter(set, Some(attendee.user), ResetCount, own)?;
        }
        Ok(attendees.iter().map(|it| it.user.into()).collect())
    }

    /// A box's count is its user's plus the `shared` one. Only the cluster knows which counts have a disk.
    fn own_count(
        &self,
        attendee: &Attendee,
        shared: Option<u32>,
        live: Option<&BoxView>,
    ) -> Result<u32> {
        let in_file = attendee
            .spec
            .reset_count
            .map_err(|_| anyhow!("resetCount is not a whole number; correct it"))?;
        let in_file = in_file.unwrap_or_default();
        let count = match (self.undo, live) {
            (false, None) => in_file.checked_add(1),
            (true, None) => in_file.checked_sub(1),
            // The count of a retired disk would bring that one back, and not a blank one.
            (false, Some(live)) => {
                let used = live
                    .retired_disks()
                    .map(|it| it.reset_count)
                    .chain([live.reset_count]);
                used.max()
                    .and_then(|it| it.checked_add(1))
                    .max(Some(in_file))
            }
            // The reset is in the file, and has not been applied.
            (true, Some(live)) if in_file > live.reset_count => Some(live.reset_count),
            (true, Some(live)) => {
                // Never a later one, so that each further undo leads further back.
                let earlier = live
                    .retired_disks()
                    .filter(|it| it.reset_count < live.reset_count);
                let last = earlier.max_by_key(|it| (it.delete_at, it.reset_count));
                Some(last.context("no earlier disk is kept")?.reset_count)
            }
        };
        let count = count.context("there is no reset to take back")?;
        let shared = shared.unwrap_or_default();
        ensure!(
            count >= shared,
            "the whole class was reset; to take that back, lower the set's own resetCount"
        );
        Ok(count.saturating_sub(shared))
    }
}
