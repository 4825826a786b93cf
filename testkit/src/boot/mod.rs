//! Boxes that really boot, and the people and servers around them. All of it needs root, and
//! namespaces of its own.

pub mod archive;
mod machine;
mod machines;
pub mod metadata;
pub mod network;
mod person;

use std::fmt::Debug;
use std::thread;
use std::time::{Duration, Instant};

pub use machine::Machine;
pub use machines::Machines;
pub use person::Person;

/// On two busy cores.
pub const PATIENCE: Duration = Duration::from_secs(240);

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
