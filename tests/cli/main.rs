//! Runs the real binary on files, as a trainer does.

mod access;
mod access_cards;
#[cfg(unix)]
mod access_cluster;
mod access_logins;
#[path = "../support/crossplane/mod.rs"]
mod crossplane;
mod documents;
#[cfg(unix)]
#[path = "../support/kubectl.rs"]
mod kubectl;
#[cfg(unix)]
#[path = "../support/local_ssh.rs"]
mod local_ssh;
mod new;
mod plan;
mod plan_cluster;
mod program;
#[cfg(unix)]
#[path = "../support/programs.rs"]
mod programs;
#[path = "../support/provider/mod.rs"]
mod provider;
mod render;
mod render_live;
mod roster;
mod roster_damage;
mod roster_forms;
mod roster_github;
mod roster_people;
mod roster_set;
mod roster_write;
mod schedule;
mod support;
mod sync;
