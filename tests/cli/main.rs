//! Runs the real binary on files, as a trainer does.

mod access;
mod access_cards;
#[cfg(unix)]
mod access_cluster;
mod access_logins;
mod access_remote;
mod agreement;
#[cfg(target_os = "linux")]
mod boxes;
#[cfg(target_os = "linux")]
mod cluster;
mod collect;
mod doctor;
mod documents;
#[cfg(unix)]
mod end;
mod extend;
#[cfg(target_os = "linux")]
mod limits;
mod list;
mod network;
mod new;
mod new_image;
mod new_like;
mod plan;
mod plan_cluster;
#[cfg(unix)]
mod plan_kustomize;
mod plan_policy;
mod program;
mod render;
mod render_live;
mod reset;
mod roster;
mod roster_accounts;
mod roster_damage;
mod roster_forms;
mod roster_github;
mod roster_headers;
mod roster_people;
mod roster_set;
mod roster_statuses;
mod roster_workbooks;
mod roster_write;
mod schedule;
mod support;
mod sync;
mod terminal;
mod times;
#[cfg(target_os = "linux")]
mod up;
