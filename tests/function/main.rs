//! The function, from request to response.

mod addresses;
mod box_faults;
mod box_held;
mod box_life;
mod box_lookups;
mod box_losses;
mod box_resizes;
mod box_shape;
mod box_undo;
mod calendar;
mod cidrs;
mod cloud_errors;
mod codec;
mod damage;
mod default_keep_for;
mod dns;
mod first_boot;
mod fuzz_seeds;
mod keys;
mod limits;
mod namespaced;
mod own_seed;
mod parity;
mod passwords;
mod pipeline;
#[path = "../support/process.rs"]
mod process;
mod protection;
#[path = "../support/provider/mod.rs"]
mod provider;
mod restores;
mod schedule;
mod schedule_words;
mod secret_delivery;
mod sequences;
mod set;
mod set_renames;
mod set_truth;
mod set_undo;
mod slips;
mod spares;
#[path = "../support/crossplane/mod.rs"]
mod support;
mod ttl;
mod user_data;
mod validation;
