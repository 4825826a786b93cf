//! Waits for a class, with a line for each box that changes, until nothing more will come by itself.

use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::attendee::{Attendee, Key};
use super::class::Class;
use super::column::{GAP, padded};
use super::console;
use super::diagnostics::Diagnostics;
use super::escape::one_line;
use super::object::Object;
use crate::problem::Reason;
use crate::spec::Parameter;
use crate::status::Health;
use crate::status::conditions::{
    CLOUD_ACCEPTED, NETWORK_FOUND, VALID, WITHIN_POLICY, condition_for,
};

const PAUSE: Duration = Duration::from_secs(2);

/// Ordered by how much is pending, so a class's progress is the maximum of its boxes'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Up,
    /// Until someone corrects the spec, a Secret or the VPC.
    Stuck,
    /// AWS has refused something, and the provider goes on trying.
    Refused,
    Coming,
}

/// How long a command that has more to do waits for a box that AWS refuses. A quota is not raised in minutes.
pub const AFTER_A_REFUSAL: Duration = Duration::from_secs(60);

pub fn until_up(
    find: impl Fn() -> Result<Vec<Class>>,
    timeout: Duration,
    after_a_refusal: Duration,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let (start, mut shown, mut before) = (Instant::now(), HashMap::new(), Progress::Coming);
    // A first read that fails is a wrong name or cluster. After that, the cluster may recover.
    let mut read = Ok(find()?);
    let mut last_progress = start;
    loop {
        let now = read.map_or(Progress::Coming, |it: Vec<Class>| {
            let progress = it.iter().map(of_class).max();
            show_changes(&it, start.elapsed(), &mut shown);
            progress.unwrap_or(Progress::Up)
        });
        if now != Progress::Refused {
            last_progress = Instant::now();
        }
        let error = match (before, now) {
            (_, Progress::Up) => return Ok(()),
            // The set and its boxes are not read at one instant, so once may be chance.
            (Progress::Stuck, Progress::Stuck) => {
                "the class is up as far as it can be, and the rest needs a correction"
            }
            _ if start.elapsed() >= timeout => {
                "the class is not up yet; run the command again, or wait for longer with --timeout"
            }
            (_, Progress::Refused) if last_progress.elapsed() >= after_a_refusal => {
                "the class is up as far as AWS lets it; `function-upbox access` says why"
            }
            _ => {
                before = now;
                thread::sleep(PAUSE);
                read = find().inspect_err(|it| console::say(&format!("{it:#}")));
                continue;
            }
        };
        diagnostics.error(error);
        return Ok(());
    }
}

fn show_changes(classes: &[Class], elapsed: Duration, shown: &mut HashMap<Key, String>) {
    let attendees = Vec::from_iter(classes.iter().flat_map(Class::attendees));
    let users = padded(attendees.iter().map(|it| one_line(it.user)).collect());
    let clock = format!("{:2}:{:02}", elapsed.as_secs() / 60, elapsed.as_secs() % 60);
    for (attendee, user) in attendees.iter().zip(users) {
        let state = state(attendee);
        if shown.insert(attendee.key(), state.clone()).as_ref() != Some(&state) {
            console::say(&[&*clock, &user, &state].join(GAP));
        }
    }
}

fn state(attendee: &Attendee) -> String {
    let problem = attendee.problem();
    let problem = problem.map(|it| format!("{}: {}", it.reason, it.message));
    let phase = Some(format!("{:8}", attendee.phase_name()));
    let parts = [phase, attendee.ssh_command(), problem].into_iter();
    one_line(Vec::from_iter(parts.flatten()).join(GAP).trim_end())
}

fn of_class(class: &Class) -> Progress {
    let (xr, set) = (&class.xr, class.xr.as_set());
    if xr.is_being_deleted() {
        return Progress::Stuck;
    }
    // Under Crossplane v1, this is the only sign that a status is from before the last apply.
    if let (Some(known), None) = (set.users(), set.health.is_current) {
        let known = HashSet::<_>::from_iter(known.map(|it| it.user));
        let mut listed = xr.parameter(Parameter::Users).entries();
        if !listed.all(|(user, _)| known.contains(user)) {
            return Progress::Coming;
        }
    }
    let names = HashSet::<_>::from_iter(class.boxes().filter_map(Object::name));
    let boxes = class.boxes().map(|it| of_xr(&it.as_box().health));
    match (of_xr(&set.health), boxes.max()) {
        (Progress::Up, _) => Progress::Up,
        (_, Some(Progress::Coming)) => Progress::Coming,
        _ if !set.box_names().all(|it| names.contains(it)) => Progress::Coming,
        // A set that is only waiting for its boxes is as far as they are.
        (_, Some(boxes @ (Progress::Stuck | Progress::Refused))) => boxes,
        (own, _) => own,
    }
}

fn of_xr(health: &Health) -> Progress {
    let current = (health.complaints.iter()).filter(|it| health.is_about_the_spec(it.1));
    let failed = Vec::from_iter(current.map(|it| condition_for(it.0)));
    match health.is_ready() {
        true => Progress::Up,
        false if failed.contains(&VALID) || failed.contains(&NETWORK_FOUND) => Progress::Stuck,
        false if health.has(Reason::RefusedByPolicy) && failed.contains(&WITHIN_POLICY) => {
            Progress::Stuck
        }
        false if failed.contains(&CLOUD_ACCEPTED) => Progress::Refused,
        false => Progress::Coming,
    }
}
