//! What is worth knowing before an apply, although the apply does not cause it.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::cli::dry_run::Cluster;
use crate::cli::object::{Identity, Object};
use crate::crossplane::PAUSED_ANNOTATION;
use crate::problem::redact;
use crate::spec::Parameter;
use crate::status::{BoxView, NextChange};

/// What `keepFor` covers in one class after the apply.
#[derive(Debug, Default)]
pub struct Guards {
    /// Of the disks that are retired already, and stay so.
    pub deadlines: Vec<Timestamp>,
    /// The users whose boxes get `keepFor: 0s`.
    unguarded: Vec<String>,
    is_any_guarded: bool,
}

impl Guards {
    pub fn add(&mut self, upbox: &BoxView) {
        match upbox.keep_for().is_positive() {
            true => self.is_any_guarded = true,
            false => self.unguarded.push(upbox.user().into()),
        }
    }

    pub fn retired(&self) -> Option<String> {
        let first = self.deadlines.iter().min()?;
        Some(match self.deadlines.len() {
            1 => format!("1 disk is retired already, and is deleted at {first}"),
            count => {
                format!("{count} disks are retired already, and the first is deleted at {first}")
            }
        })
    }

    pub fn lacking(&self) -> Option<String> {
        let users = listed(&self.unguarded)?;
        let whom = match self.is_any_guarded {
            true => format!(" for {users}"),
            false => String::new(),
        };
        Some(format!(
            "keepFor is 0s{whom}, so a slip deletes a disk at once"
        ))
    }
}

/// What the schedules of one class do after the apply.
#[derive(Debug, Default)]
pub struct Schedules {
    /// Whom each remark is about.
    remarks: BTreeMap<String, Vec<String>>,
    boxes: usize,
}

impl Schedules {
    pub fn add(&mut self, upbox: &BoxView, is_composed: bool) {
        self.boxes = self.boxes.saturating_add(1);
        let has = |parameter| !upbox.parameter(parameter).is_null();
        let is_over = upbox.phase.is_over() || upbox.retired_by_set().is_some();
        if !has(Parameter::Schedule) || !is_composed || is_over {
            return;
        }
        let outlook = match (upbox.running, upbox.next_change) {
            (Some(_), _) => "running is set, so the schedule does nothing".into(),
            (None, Some(NextChange { action, text, .. })) => {
                format!("the schedule next {} the box at {text}", action.verb())
            }
            (None, None) => "the schedule has no further start or stop".into(),
        };
        let lasts =
            upbox.parameter(Parameter::StableAddress).bool() == Some(true) || has(Parameter::Dns);
        let moves = "each start gives a new address, as there is no stableAddress or dns";
        for remark in [outlook].into_iter().chain((!lasts).then(|| moves.into())) {
            let users = self.remarks.entry(remark).or_default();
            users.push(upbox.user().into());
        }
    }

    pub fn notes(&self) -> Vec<String> {
        let note = |(remark, users): (&String, &Vec<_>)| match users.len() == self.boxes {
            true => remark.clone(),
            false => format!("{}: {remark}", redact::names(users)),
        };
        self.remarks.iter().map(note).collect()
    }
}

pub fn paused(xr: &Identity, cluster: &Cluster) -> Option<String> {
    let boxes = cluster.composed_by(xr).map(|(_, it)| it);
    let xrs = cluster.live(xr).into_iter().chain(boxes);
    let paused = xrs.filter(|it| it.annotation(PAUSED_ANNOTATION) == Some("true"));
    let names = listed(&Vec::from_iter(paused.filter_map(Object::name)))?;
    Some(format!(
        "no edit reaches {names} until the annotation crossplane.io/paused is removed"
    ))
}

pub fn unprotected(xr: &Object) -> Option<String> {
    let (kind, given) = (xr.kind(), xr.parameter(Parameter::DeletionProtection));
    let note =
        format!("deletionProtection is false, so deleting the {kind} deletes every disk at once");
    (!given.bool()?).then_some(note)
}

pub fn staying(parameters: &[String]) -> Option<String> {
    let names = listed(parameters)?;
    Some(format!(
        "the cluster has what the file lacks, and keeps it: {names}"
    ))
}

pub fn conflicts(parameters: &[String]) -> Option<String> {
    Some(format!(
        "`kubectl apply --server-side` fails and changes nothing, as the file differs from what another writer has set: {}; \
         with --force-conflicts it does what this plan says",
        listed(parameters)?
    ))
}

fn listed(names: &[impl AsRef<str>]) -> Option<String> {
    (!names.is_empty()).then(|| redact::names(names))
}
