//! What is shown on a control plane. Each scenario has a class and a network of its own.

pub mod apis;
pub mod backup;
pub mod day;
pub mod deletion;
pub mod faults;
pub mod first_class;
pub mod guide;
pub mod hours;
pub mod life;
pub mod logins;
pub mod migration;
pub mod namespaces;
pub mod scale;
pub mod secrets;
pub mod slips;
pub mod teams;
pub mod undo;
pub mod upgrade;

use std::io::{self, Write};

use serde_json::Value;

use crate::plane::api::{items, text};

/// Runs each scenario in a thread named after it. They spend most of their time waiting.
macro_rules! side_by_side {
    ($site:expr, $($scenario:path),+ $(,)?) => {{
        let site = $site;
        std::thread::scope(|scope| {
            $(
                let name = stringify!($scenario);
                let run = move || {
                    let start = std::time::Instant::now();
                    $scenario(site);
                    $crate::scenarios::say(&format!("{name}: ok in {:.0?}", start.elapsed()));
                };
                std::thread::Builder::new().name(name.into()).spawn_scoped(scope, run).unwrap();
            )+
        });
    }};
}
pub(crate) use side_by_side;

/// Prints a line that the test harness does not capture.
pub fn say(line: &str) {
    io::stderr()
        .write_all(format!("    {line}\n").as_bytes())
        .unwrap();
}

/// Each starts with its language and a line break. Those that only show an output are left out.
fn code_blocks(page: &str) -> Vec<String> {
    let blocks = page.split("```").skip(1).step_by(2);
    let typed = blocks.filter(|block| !block.starts_with("console\n"));
    typed.map(String::from).collect()
}

/// The message of the problem with this reason in a status, if it has one.
fn problem<'a>(status: &'a Value, reason: &str) -> Option<&'a str> {
    let found = items(&status["problems"])
        .iter()
        .find(|it| it["reason"] == reason);
    found.map(|problem| text(&problem["message"]))
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
