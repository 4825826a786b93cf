//! Runs the real binary on files, as a trainer does.

mod access;
mod access_cards;
#[cfg(unix)]
mod access_cluster;
mod access_logins;
mod agreement;
mod documents;
mod new;
mod plan;
mod plan_cluster;
mod program;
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
