//! What only this suite needs around its boxes.

pub mod acme;
pub mod attendee;
pub mod browser;
mod lab;

use std::process::Output;

use pretty_assertions::assert_eq;

pub use lab::Lab;

/// `errors` has the start of each line on standard error.
#[track_caller]
pub fn assert_says(output: &Output, status: i32, stdout: &str, errors: &[&str]) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(
        (
            output.status.code(),
            &*String::from_utf8_lossy(&output.stdout)
        ),
        (Some(status), stdout),
        "{stderr}"
    );
    let is_expected = stderr
        .lines()
        .zip(errors)
        .all(|(line, start)| line.starts_with(start));
    assert!(
        is_expected && stderr.lines().count() == errors.len(),
        "{stderr}"
    );
}
