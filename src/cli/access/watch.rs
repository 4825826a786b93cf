//! `--watch`: a line for each box that changes, until nothing more will come by itself.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use super::live::Live;
use super::seat::{self, Seat};
use super::seats;
use crate::cli::column::{GAP, padded};
use crate::cli::diagnostics::{Diagnostics, one_line};
use crate::cli::named::Named;
use crate::cli::object::{Object, text};
use crate::problem::conditions::{NETWORK_FOUND, VALID};

const PAUSE: Duration = Duration::from_secs(2);

/// The later of two is what a class, or several, wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Up,
    /// Until someone corrects the spec, a Secret or the VPC.
    Stuck,
    Coming,
}

pub fn until_up(live: &Live, timeout: Duration, diagnostics: &mut Diagnostics) -> Result<()> {
    let (start, mut shown, mut before) = (Instant::now(), HashMap::new(), Progress::Coming);
    // A first read that fails is a wrong name or cluster. After that, kubectl says why and may recover.
    let mut read = Ok(live.read()?);
    loop {
        let now = read.map_or(Progress::Coming, |it: Vec<Named>| {
            let progress = it.iter().map(of_class).max();
            show_changes(it, start.elapsed(), &mut shown);
            progress.unwrap_or(Progress::Up)
        });
        let error = match (before, now) {
            (_, Progress::Up) => return Ok(()),
            // The set and its boxes are not read at one instant, so once may be chance.
            (Progress::Stuck, Progress::Stuck) => {
                "the class is up as far as it can be, and the rest needs a correction"
            }
            _ if start.elapsed() >= timeout => {
                "the class is not up yet; watch again, or for longer with --timeout"
            }
            _ => {
                before = now;
                thread::sleep(PAUSE);
                read = live.read();
                continue;
            }
        };
        diagnostics.error(error);
        return Ok(());
    }
}

fn show_changes(classes: Vec<Named>, elapsed: Duration, shown: &mut HashMap<seat::Key, String>) {
    let objects = Vec::from_iter(classes.into_iter().flat_map(Named::into_objects));
    let seats = seats::all(&objects, &mut Diagnostics::default());
    let users = padded(seats.iter().map(|it| one_line(&it.user)).collect());
    let clock = format!("{:2}:{:02}", elapsed.as_secs() / 60, elapsed.as_secs() % 60);
    for (seat, user) in seats.iter().zip(users) {
        let state = state(seat);
        if shown.insert(seat.key(), state.clone()).as_ref() != Some(&state) {
            // The output may still be wanted when nobody reads this.
            _ = writeln!(io::stderr(), "{}", [&*clock, &user, &state].join(GAP));
        }
    }
}

fn state(seat: &Seat) -> String {
    let problem = seat.problem.as_ref();
    let problem = problem.map(|it| format!("{}: {}", it.reason, it.message));
    let parts = [
        Some(format!("{:8}", seat.phase)),
        seat.ssh_command(),
        problem,
    ];
    one_line(
        Vec::from_iter(parts.into_iter().flatten())
            .join(GAP)
            .trim_end(),
    )
}

fn of_class(Named { xr, boxes }: &Named) -> Progress {
    if xr.is_being_deleted() {
        return Progress::Stuck;
    }
    // Under Crossplane v1, this is the only sign that a status is from before the last apply.
    if let Some((users, members)) = xr
        .map("/spec/parameters/users")
        .zip(xr.map("/status/boxes"))
        && xr
            .condition("Ready")
            .is_some_and(|it| it.get("observedGeneration").is_none())
        && !users.keys().all(|it| members.contains_key(it))
    {
        return Progress::Coming;
    }
    let has_every_box = || {
        let names: HashSet<_> = boxes.iter().filter_map(Object::name).collect();
        let members = xr
            .map("/status/boxes")
            .into_iter()
            .flat_map(|it| it.values());
        members
            .filter_map(|it| text(it, "/name"))
            .all(|name| names.contains(name))
    };
    match (of_xr(xr), boxes.iter().map(of_xr).max()) {
        (Progress::Up, _) => Progress::Up,
        (_, Some(Progress::Coming)) => Progress::Coming,
        _ if !has_every_box() => Progress::Coming,
        // A set that is only waiting for its boxes is as far as they are.
        (_, Some(Progress::Stuck)) => Progress::Stuck,
        (own, _) => own,
    }
}

fn of_xr(xr: &Object) -> Progress {
    // Crossplane v1 does not say which generation a condition is about.
    let is_current = |condition: &&Value| {
        let seen = condition.get("observedGeneration");
        seen.is_none() || seen == xr.value.pointer("/metadata/generation")
    };
    let status = |name| text(xr.condition(name).filter(is_current)?, "/status");
    match [status("Ready"), status(VALID), status(NETWORK_FOUND)] {
        [Some("True"), ..] => Progress::Up,
        [_, Some("False"), _] | [.., Some("False")] => Progress::Stuck,
        _ => Progress::Coming,
    }
}
