//! The function's own user data under real cloud-init, systemd and sshd, and real logins.
//! `scripts/boot` runs these tests, and `docs/testing.md` says which parts are real.

mod cards;
mod day;
mod editor;
mod first_boot;
mod inventory;
mod login_page;
mod measure;
mod network;
mod passwords;
mod rig;
mod slips;
mod sync;
mod terminal;
