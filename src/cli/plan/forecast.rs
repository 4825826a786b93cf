//! Plays the apply of one XR: the set first, and then each of its boxes.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::apply::{self, Applied, ApplyMode};
use super::cost::Cost;
use super::effect::Effect;
use super::notes::{self, Guards, Schedules};
use super::seeds::ReplacedSeeds;
use super::upbox::{self, Snapshot};
use super::usage::{BoxUsage, Usage};
use crate::cli::dry_run::{Answer, Cluster, Findings, Times, call};
use crate::cli::object::{Identity, Object, USERS};
use crate::problem::Reason::{self, CloudError, GroupReplaced, InstanceNotFound, KeyMismatch};
use crate::problem::{Problem, redact};
use crate::spec::Parameter;
use crate::spec::policy::Prices;
use crate::status::BoxView;
use crate::xr::Kind;

/// The state of AWS, which no file causes. `access` shows these.
const NOT_OF_THE_FILE: [Reason; 4] = [CloudError, InstanceNotFound, KeyMismatch, GroupReplaced];

#[derive(Debug)]
pub struct Forecast {
    pub xr: Identity,
    /// Everyone who has or gets a box, affected or not, in order of name.
    pub attendees: Vec<AttendeePlan>,
    pub notes: Vec<String>,
    pub findings: Findings,
    pub times: Times,
    /// `None` for a class that would have nothing in AWS.
    pub cost: Option<Cost>,
    boxes: Vec<BoxUsage>,
    /// The last expiry that the policy gives a box whose spec has none.
    given_expiry: Option<Timestamp>,
    /// Those whose reset would wait for something that can come without another apply.
    waiting: Vec<String>,
    /// The cluster's fields of which it cannot be told whether the apply removes them.
    undecided: Vec<String>,
    guards: Guards,
    schedules: Schedules,
}

#[derive(Debug, Serialize)]
pub struct AttendeePlan {
    /// The name in the set, or the name of a box that has no set.
    pub user: String,
    #[serde(rename = "box")]
    pub box_name: String,
    pub effects: Vec<Effect>,
}

impl Forecast {
    /// The two ways to apply can differ, and nothing says which will be used, so this is the worse.
    pub fn of(file: &Object, cluster: &Cluster, now: Timestamp) -> Result<Self> {
        let live = cluster.live(&file.identity());
        let modes = ApplyMode::both(live.unwrap_or(file));
        let [likely, other] = modes.map(|mode| mode.apply(file, live));
        let mut forecast = Self::play(&likely, cluster, now)?;
        if likely.xr.json() != other.xr.json() {
            let other = Self::play(&other, cluster, now)?;
            forecast = Self::worse([forecast, other], modes);
        }
        if let Some(live) = live {
            forecast.undecided = apply::undecided(file, live);
            forecast
                .notes
                .extend(notes::conflicts(&apply::conflicts(file, live)));
        }
        Ok(forecast)
    }

    fn worse(mut forecasts: [Self; 2], mut modes: [ApplyMode; 2]) -> Self {
        let [likely, other] = forecasts
            .each_ref()
            .map(|it| (it.harm(), it.waiting.len(), it.losses()));
        if other > likely {
            forecasts.reverse();
            modes.reverse();
        }
        let ([mut worse, milder], [chosen, not_chosen]) =
            (forecasts, modes.map(ApplyMode::command));
        let (named, harmed) = (worse.harmed(), milder.harmed());
        let unnamed = Vec::from_iter(harmed.difference(&named));
        if !unnamed.is_empty() {
            worse.notes.push(format!(
                "this is the plan for {chosen}; {not_chosen} would lose or retire the disk of {}",
                redact::names(&unnamed)
            ));
        } else if other > likely {
            worse.notes.push(format!(
                "this is the plan for {chosen}; {not_chosen} would do less harm"
            ));
        }
        worse
    }

    pub fn add_cost(&mut self, prices: Prices, now: Timestamp) {
        let is_known = !self.findings.has_invalid_hours();
        let usage = Usage::of(&self.boxes, now).filter(|_| is_known);
        self.cost = usage.map(|usage| Cost { usage, prices });
    }

    fn harmed(&self) -> BTreeSet<String> {
        let attendees = self.attendees.iter();
        let harmed = attendees.filter(|it| it.effects.iter().any(Effect::harms_a_disk));
        harmed.map(|it| it.user.clone()).collect()
    }

    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.attendees.iter().flat_map(|it| &it.effects)
    }

    /// How many disks would be lost, and how many retired.
    pub fn harm(&self) -> (usize, usize) {
        let count = |is_it: fn(&&Effect) -> bool| self.effects().filter(is_it).count();
        (
            count(|it| matches!(it, Effect::DiskLost { .. })),
            count(|it| matches!(it, Effect::Retired { .. })),
        )
    }

    /// How many effects `plan && kubectl apply` must stop at.
    pub fn losses(&self) -> usize {
        self.effects().filter(|it| it.is_a_loss()).count()
    }

    /// Marks each box that has its password from a seed that the apply replaces.
    pub fn add_lost_passwords(&mut self, seeds: &ReplacedSeeds, cluster: &Cluster) {
        for attendee in &mut self.attendees {
            let upbox = Identity {
                kind: Kind::Upbox.name().into(),
                name: attendee.box_name.clone(),
                ..self.xr.clone()
            };
            let live = cluster.live(&upbox);
            if live.is_some_and(|it| seeds.take_the_password_of(it)) {
                attendee.effects.push(Effect::PasswordLost);
                attendee.effects.sort();
            }
        }
    }

    pub fn ensure_certain(&self) -> Result<()> {
        ensure!(
            self.waiting.is_empty(),
            "the reset of {} would wait for the problems above, and then replace the disk with no \
             further apply; solve them, and plan again",
            redact::names(&self.waiting)
        );
        // The two ways cover one such field. With more, some may stay while others go.
        ensure!(
            self.undecided.len() < 2 || self.losses() > 0,
            "the cluster has {}, which the file lacks, and nothing tells which of them the apply \
             would remove; write them in the file, or give -o objects that have their managedFields",
            redact::names(&self.undecided)
        );
        Ok(())
    }

    fn play(Applied { xr, staying }: &Applied, cluster: &Cluster, now: Timestamp) -> Result<Self> {
        let mut forecast = Self {
            xr: xr.identity(),
            attendees: Vec::new(),
            notes: Vec::new(),
            findings: Findings::default(),
            times: Times::default(),
            cost: None,
            boxes: Vec::new(),
            given_expiry: None,
            waiting: Vec::new(),
            undecided: Vec::new(),
            guards: Guards::default(),
            schedules: Schedules::default(),
        };
        match xr.our_kind() {
            Some(Kind::UpboxSet) => forecast.play_set(xr, cluster, now)?,
            _ => forecast.play_box(xr, None, cluster, now)?,
        }
        let mut in_force = xr.clone();
        if let Some(expiry) = forecast
            .given_expiry
            .filter(|_| xr.parameter(Parameter::ExpiresAt).filled().is_none())
        {
            in_force.set(
                &["spec", "parameters"],
                Parameter::ExpiresAt.name(),
                expiry.to_string(),
            );
            forecast.notes.push(
                "the file has no expiresAt, so the policy's maxLifetime gives each box one".into(),
            );
        }
        forecast.times = Times::of(&in_force, cluster, now);
        forecast.attendees.sort_by(|a, b| a.user.cmp(&b.user));
        let notes = [
            notes::paused(&forecast.xr, cluster),
            notes::staying(staying),
            notes::unprotected(xr),
            forecast.guards.retired(),
            forecast.guards.lacking(),
        ];
        forecast.notes.extend(notes.into_iter().flatten());
        forecast.notes.extend(forecast.schedules.notes());
        Ok(forecast)
    }

    fn play_set(&mut self, set: &Object, cluster: &Cluster, now: Timestamp) -> Result<()> {
        let answer = call(set, cluster, now)?;
        self.findings.add(answer.problems, set);
        let boxes = cluster
            .composed_by(&self.xr)
            .filter(|(_, it)| it.is(Kind::Upbox));
        let Some(desired) = answer.resources else {
            self.notes
                .push("the function would refuse this, and no box would change".into());
            boxes.for_each(|(_, upbox)| self.add(&upbox.as_box(), Vec::new()));
            return Ok(());
        };
        for (_, upbox) in boxes.filter(|(key, _)| !desired.contains_key(*key)) {
            let before = snapshot(upbox, cluster);
            self.add(&before.view, on_leaving(&before, None, now));
        }
        for upbox in desired.values().filter(|it| it.is(Kind::Upbox)) {
            let live = cluster.live(&upbox.identity());
            match live.and_then(Object::owner).filter(|it| *it != self.xr) {
                Some(other) => self.refuse_taken(upbox, &other, set),
                // Crossplane applies a box server side.
                None => {
                    let applied = ApplyMode::ServerSide.apply(upbox, live).xr;
                    self.play_box(&applied, Some(set), cluster, now)?;
                }
            }
        }
        Ok(())
    }

    /// `set` is given for one of its boxes.
    fn play_box(
        &mut self,
        upbox: &Object,
        set: Option<&Object>,
        cluster: &Cluster,
        now: Timestamp,
    ) -> Result<()> {
        let Answer {
            resources,
            xr,
            mut problems,
        } = call(upbox, cluster, now)?;
        let after = match &resources {
            Some(resources) => Snapshot::of(&xr, resources.values()),
            None => snapshot(&xr, cluster),
        };
        let before = cluster
            .live(&upbox.identity())
            .map(|it| snapshot(it, cluster));
        let effects = match &before {
            Some(before) => self.on_edit(before, &after, &problems, now),
            None => {
                let due = after
                    .deleted_by_expiry()
                    .map(|at| Effect::DueForDeletion { at });
                resources.iter().map(|_| Effect::New).chain(due).collect()
            }
        };
        let view = &after.view;
        self.add(view, effects);
        self.boxes.push(after.usage(before.as_ref()));
        if view.parameter(Parameter::ExpiresAt).filled().is_none() {
            self.given_expiry = self.given_expiry.max(view.expires_at());
        }
        self.guards.add(view);
        self.schedules.add(view, resources.is_some());

        problems.retain(|it| !NOT_OF_THE_FILE.contains(&it.reason));
        let count = Parameter::ResetCount.to_string();
        if (problems.iter()).any(|it| it.reason == Reason::EditPostponed && it.field == count) {
            self.waiting.push(view.user().into());
        }
        match set {
            Some(set) => self.findings.add_of_box(problems, view, set),
            None => self.findings.add(problems, upbox),
        }
        Ok(())
    }

    fn on_edit(
        &mut self,
        before: &Snapshot,
        after: &Snapshot,
        problems: &[Problem],
        now: Timestamp,
    ) -> Vec<Effect> {
        if after.view.retired_by_set().is_some() && before.view.retired_by_set().is_none() {
            return on_leaving(before, Some(after), now);
        }
        let mut effects = upbox::on_disks(before, Some(after), now);
        if effects.is_empty() {
            self.guards.deadlines.extend(after.deadlines());
        }
        effects.extend(upbox::lost_address_and_dns(before, Some(after)));
        let parameters = upbox::held(before, after, problems);
        effects.extend(upbox::on_instance(before, after, &parameters));
        effects.extend((!parameters.is_empty()).then_some(Effect::Held { parameters }));
        let from = Some(before.view.user()).filter(|&it| it != after.view.user());
        effects.extend(from.map(|it| Effect::Renamed { from: it.into() }));
        effects
    }

    fn add(&mut self, upbox: &BoxView, mut effects: Vec<Effect>) {
        effects.sort();
        self.attendees.push(AttendeePlan {
            user: upbox.user().into(),
            box_name: upbox.name.unwrap_or_default().into(),
            effects,
        });
    }

    fn refuse_taken(&mut self, upbox: &Object, other: &Identity, set: &Object) {
        let problem = Problem {
            reason: Reason::NameConflict,
            field: format!("{USERS}{}", upbox.as_box().user()),
            message: format!(
                "the box name is taken by {other}; give this user another name, or this set another owner"
            ),
        };
        self.findings.add(vec![problem], set);
    }
}

fn snapshot<'a>(upbox: &'a Object, cluster: &'a Cluster) -> Snapshot<'a> {
    Snapshot::of(upbox, cluster.composed_by(&upbox.identity()).map(|it| it.1))
}

/// For a box whose user has left. An address and a name go without saying where a disk does.
fn on_leaving(before: &Snapshot, after: Option<&Snapshot>, now: Timestamp) -> Vec<Effect> {
    let mut effects = upbox::on_disks(before, after, now);
    if effects.is_empty() {
        effects = upbox::lost_address_and_dns(before, after);
        effects.push(Effect::Removed);
    }
    effects
}
