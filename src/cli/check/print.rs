//! The reports for a terminal, and for a script.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::json;

use super::probe::{Failure, Report, Setup};
use crate::cli::boxes::{self, Outcomes};
use crate::cli::column;
use crate::cli::escape::{self, one_line};

/// A header, and what it has for a box that answered.
type Column = (&'static str, fn(&Report) -> Option<String>);

const COLUMNS: [Column; 6] = [
    ("SETUP", |it| {
        (it.setup != Setup::None).then(|| it.setup.to_string())
    }),
    ("TERMINAL", |it| Some(it.terminal?.to_string())),
    ("EDITOR", |it| Some(it.editor?.to_string())),
    ("COMMAND", |it| {
        Some(
            it.ran
                .as_ref()?
                .failure
                .as_ref()
                .map_or("ok", |_| "failed")
                .into(),
        )
    }),
    ("DISK", |it| Some(format!("{}%", it.disk_used_percent))),
    ("LAST LOGIN", |it| {
        Some(it.last_login.map_or("never".into(), ago))
    }),
];

pub fn text(outcomes: &Outcomes<Report>) -> String {
    let reports = || outcomes.iter().map(|it| it.1.as_ref().ok());
    let users = outcomes.iter().map(|it| one_line(it.0.user));
    let logins = reports().map(|it| it.map_or("no", |_| "ok").into());
    let mut columns = vec![("USER", users.collect()), ("SSH", logins.collect())];
    for (header, cell) in COLUMNS {
        if reports().flatten().any(|it| cell(it).is_some()) {
            let cells = reports().map(|it| it.and_then(cell).unwrap_or("-".into()));
            columns.push((header, cells.collect()));
        }
    }
    column::table(columns) + &logs(outcomes)
}

/// Logs differ in their times and addresses, so those with one last line count as the same.
fn logs(outcomes: &Outcomes<Report>) -> String {
    let (mut logs, mut failures) = (BTreeMap::new(), Vec::new());
    for (attendee, report) in outcomes {
        for Failure { message, log } in report.iter().flat_map(Report::failures) {
            let Some(last) = log.last().cloned() else {
                continue;
            };
            // The error that follows has the remedy.
            let cause = (
                message.split(';').next().unwrap_or_default().to_owned(),
                last,
            );
            logs.entry(cause.clone()).or_insert(log);
            failures.push((attendee.user, cause));
        }
    }
    let groups = boxes::grouped(failures).into_iter().map(|(users, cause)| {
        let log = boxes::indented(logs.get(&cause).into_iter().flatten());
        format!("\n{}\n{log}", one_line(&format!("{users}: {}", cause.0)))
    });
    let text = String::from_iter(groups);
    if text.is_empty() { text } else { text + "\n" }
}

fn ago(time: Timestamp) -> String {
    match Timestamp::now().duration_since(time) {
        it if it.as_mins() < 1 => "just now".into(),
        it if it.as_hours() < 2 => format!("{} min ago", it.as_mins()),
        it => format!("{} h ago", it.as_hours()),
    }
}

pub fn json(outcomes: &Outcomes<Report>) -> Result<String> {
    let boxes = outcomes.iter().map(|(attendee, outcome)| {
        let report = outcome.as_ref().ok();
        let failures = match outcome {
            Ok(report) => report.failures(),
            Err(error) => vec![Failure {
                message: format!("{error:#}"),
                log: Vec::new(),
            }],
        };
        json!({
            "user": attendee.user,
            "box": attendee.view.name,
            "passed": failures.is_empty(),
            "ssh": report.is_some(),
            "setup": report.map(|it| it.setup.to_string()),
            "terminal": report.and_then(|it| Some(it.terminal?.to_string())),
            "editor": report.and_then(|it| Some(it.editor?.to_string())),
            "diskUsedPercent": report.map(|it| it.disk_used_percent),
            "diskFreeMiB": report.map(|it| it.disk_free_mib),
            "lastLogin": report.and_then(|it| it.last_login),
            "output": report.and_then(|it| Some(&it.ran.as_ref()?.output)),
            "failures": failures,
        })
    });
    let all = json!({"boxes": Vec::from_iter(boxes)});
    Ok(escape::quoted(&serde_json::to_string_pretty(&all)?) + "\n")
}
