//! The function's own user data under real cloud-init, systemd and sshd, and real logins.
//! `scripts/boot` runs these tests, and `docs/testing.md` says which parts are real.

mod first_boot;
mod guide;
mod passwords;
mod rig;
mod sync;
mod terminal;
