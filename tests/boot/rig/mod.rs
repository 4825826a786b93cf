//! Boxes that boot, and the people and servers around them.

pub mod acme;
pub mod archive;
pub mod browser;
mod lab;
mod machine;
pub mod metadata;
mod network;
mod person;

use std::fmt::Debug;
use std::thread;
use std::time::{Duration, Instant};

pub use lab::Lab;
pub use person::Person;

/// On two busy cores.
const PATIENCE: Duration = Duration::from_secs(240);

/// Looks until `done` accepts what it sees, and returns that.
#[track_caller]
pub fn wait_for<T: Debug>(what: &str, mut look: impl FnMut() -> T, done: impl Fn(&T) -> bool) -> T {
    let start = Instant::now();
    loop {
        let seen = look();
        if done(&seen) {
            return seen;
        }
        assert!(
            start.elapsed() < PATIENCE,
            "waited in vain until {what}: {seen:?}"
        );
        thread::sleep(Duration::from_millis(250));
    }
}
