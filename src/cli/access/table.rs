//! The table for a terminal.

use std::collections::BTreeMap;

use crate::cli::attendee::Attendee;
use crate::cli::column;
use crate::cli::escape::one_line;
use crate::spec::timetable::Change;
use crate::status::NextChange;

/// A header, and what it has for an attendee.
type Column = (&'static str, fn(&Attendee) -> Option<String>);

const COLUMNS: [Column; 10] = [
    ("NAMESPACE", |it| it.namespace.map(Into::into)),
    ("SET", |it| it.set.clone()),
    ("USER", |it| Some(it.user.into())),
    ("PHASE", |it| Some(it.phase_name().into())),
    ("SSH", |it| it.ssh_command()),
    ("PROBLEM", |it| Some(it.problem()?.reason.into())),
    ("RETIRED UNTIL", retired_until),
    ("NEXT CHANGE", |it| it.view.next_change.map(in_words)),
    ("TERMINAL", |it| it.url()),
    ("NAME", |it| it.display_name().map(Into::into)),
];

pub fn print(attendees: &[Attendee]) -> String {
    let has_many_sets = attendees.array_windows().any(|[a, b]| a.set != b.set);
    let is_shown = |&(header, cell): &Column| match header {
        "SET" => has_many_sets,
        "USER" | "PHASE" | "SSH" | "PROBLEM" => true,
        _ => attendees.iter().any(|it| cell(it).is_some()),
    };
    let columns = Vec::from_iter(COLUMNS.into_iter().filter(is_shown).map(|(header, cell)| {
        let cells = attendees
            .iter()
            .map(|it| one_line(&cell(it).unwrap_or("-".into())));
        (header, cells.collect())
    }));

    let mut table = column::table(columns);
    table.push_str(&explanations(attendees, has_many_sets));
    if attendees.iter().any(|it| retired_until(it).is_some()) {
        table.push_str("\nA retired disk is deleted at its time. If it is needed, undo the edit or move expiresAt.\n");
    }
    table
}

/// When the next of the box's disks is deleted.
pub fn retired_until(attendee: &Attendee) -> Option<String> {
    let old = Vec::from_iter(attendee.view.retired_disks().filter_map(|it| it.delete_at));
    match (attendee.view.disk_deleted_at(), old.iter().min(), old.len()) {
        (Some(time), ..) => Some(time.to_string()),
        (None, first, 1) => Some(format!("{} (the old disk)", first?)),
        (None, first, count) => Some(format!("{} (the first of {count} old disks)", first?)),
    }
}

/// Such as `stops Mon 11 Mar 19:00 UTC+01`.
fn in_words(next: NextChange) -> String {
    let Change { action, at, offset } = next.to_change();
    let time = offset.to_datetime(at).strftime("%a %-d %b %H:%M");
    format!("{} {time} UTC{offset}", action.verb())
}

/// Each message once, with everyone it concerns: too long for a column.
fn explanations(attendees: &[Attendee], with_set: bool) -> String {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for attendee in attendees {
        if let Some(problem) = attendee.problem().filter(|it| !it.message.is_empty()) {
            let set = attendee.set.as_deref().filter(|_| with_set);
            let path = [attendee.namespace, set, Some(attendee.user)];
            let path: Vec<_> = path.into_iter().flatten().collect();
            users.entry(problem).or_default().push(path.join("/"));
        }
    }
    let explanations = users.iter().map(|(problem, users)| {
        let heading = one_line(&format!("{} ({})", problem.reason, users.join(", ")));
        format!("\n{heading}\n  {}\n", one_line(&problem.message))
    });
    explanations.collect()
}
