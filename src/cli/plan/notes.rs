//! What is worth knowing before an apply, although the apply does not cause it.

use jiff::Timestamp;

use crate::cli::dry_run::Cluster;
use crate::cli::object::{Identity, Object};
use crate::parameters::read;
use crate::problem::redact;

/// What `keepFor` covers in one class after the apply.
#[derive(Debug, Default)]
pub struct Guards {
    /// Of the disks that are retired already, and stay so.
    pub deadlines: Vec<Timestamp>,
    /// The users whose boxes get no `keepFor`.
    unguarded: Vec<String>,
    is_any_guarded: bool,
}

impl Guards {
    pub fn add(&mut self, upbox: &Object, user: String) {
        let keep_for = upbox.text("/spec/parameters/keepFor");
        match keep_for.and_then(read::parse_duration) {
            Some(time) if time.is_positive() => self.is_any_guarded = true,
            _ => self.unguarded.push(user),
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
            "there is no keepFor{whom}, so a slip deletes a disk at once; add `keepFor: 72h`"
        ))
    }
}

pub fn paused(xr: &Identity, cluster: &Cluster) -> Option<String> {
    let boxes = cluster.composed_by(xr).map(|(_, it)| it);
    let xrs = cluster.live(xr).into_iter().chain(boxes);
    let paused = xrs.filter(|it| it.annotation("crossplane.io/paused") == Some("true"));
    let names = listed(&Vec::from_iter(paused.filter_map(Object::name)))?;
    Some(format!(
        "no edit reaches {names} until the annotation crossplane.io/paused is removed"
    ))
}

pub fn staying(parameters: &[String]) -> Option<String> {
    let names = listed(parameters)?;
    Some(format!(
        "the cluster has what the file lacks, and keeps it: {names}"
    ))
}

fn listed(names: &[impl AsRef<str>]) -> Option<String> {
    (!names.is_empty()).then(|| redact::names(names))
}
