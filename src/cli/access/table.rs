//! The table for a terminal.

use std::collections::BTreeMap;

use super::seat::Seat;
use crate::cli::column::{GAP, padded};
use crate::cli::diagnostics::one_line;

pub fn print(seats: &[Seat]) -> String {
    let column = |header: &str, cell: fn(&Seat) -> Option<String>| {
        let cells = seats.iter().map(|seat| cell(seat).unwrap_or("-".into()));
        let cells = cells.map(|cell| one_line(&cell));
        padded([header.to_owned()].into_iter().chain(cells).collect())
    };
    let has_namespaces = seats.iter().any(|seat| seat.namespace.is_some());
    let has_many_sets = seats
        .iter()
        .any(|seat| Some(&seat.set) != seats.first().map(|it| &it.set));
    let has_retired = seats.iter().any(|seat| seat.retired_until().is_some());
    let has_schedule = seats.iter().any(|seat| seat.next_change.is_some());
    let has_terminal = seats.iter().any(|seat| seat.url().is_some());
    let has_names = seats.iter().any(|seat| seat.display_name.is_some());
    let columns = [
        has_namespaces.then(|| column("NAMESPACE", |seat| seat.namespace.clone())),
        has_many_sets.then(|| column("SET", |seat| seat.set.clone())),
        Some(column("USER", |seat| Some(seat.user.clone()))),
        Some(column("PHASE", |seat| Some(seat.phase.clone()))),
        Some(column("SSH", Seat::ssh_command)),
        Some(column("PROBLEM", |seat| Some(seat.problem.clone()?.reason))),
        has_retired.then(|| column("RETIRED UNTIL", Seat::retired_until)),
        has_schedule.then(|| {
            column("NEXT CHANGE", |seat| {
                Some(seat.next_change.as_ref()?.in_words())
            })
        }),
        has_terminal.then(|| column("TERMINAL", Seat::url)),
        has_names.then(|| column("NAME", |seat| seat.display_name.clone())),
    ];

    let mut table = String::new();
    for row in 0..=seats.len() {
        let cells = columns.iter().flatten().filter_map(|it| it.get(row));
        let cells: Vec<_> = cells.map(String::as_str).collect();
        table.extend([cells.join(GAP).trim_end(), "\n"]);
    }
    table.push_str(&explanations(seats, has_many_sets));
    if has_retired {
        table.push_str("\nA retired disk is deleted at its time. If it is needed, undo the edit or move expiresAt.\n");
    }
    table
}

/// Each message once, with everyone it concerns: too long for a column.
fn explanations(seats: &[Seat], with_set: bool) -> String {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for seat in seats {
        if let Some(problem) = seat.problem.as_ref().filter(|it| !it.message.is_empty()) {
            let set = seat.set.as_deref().filter(|_| with_set);
            let path = [seat.namespace.as_deref(), set, Some(&seat.user)];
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
