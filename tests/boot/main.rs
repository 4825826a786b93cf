//! The function's own user data under real cloud-init, systemd and sshd, and real logins.
//! `scripts/boot` runs these tests, and `docs/testing.md` says which parts are real.

mod day;
mod first_boot;
mod inventory;
mod measure;
mod network;
mod passwords;
mod rig;
mod slips;
mod sync;
mod terminal;
