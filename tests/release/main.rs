//! Holds the code to what earlier releases offered and answered. `docs/testing.md` says how to
//! record one.

mod answers;
mod corrections;
mod frames;
mod histories;
mod old_defaults;
mod outputs;
mod surface;

use std::path::{Path, PathBuf};
use std::{env, fs};

fn recorded() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release/recorded")
}

/// A folder for each release.
fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(recorded()).unwrap();
    let releases: Vec<_> = entries.map(|it| it.unwrap().path()).collect();
    assert!(!releases.is_empty());
    releases
}

#[test]
#[ignore = "records the present code as the release that RELEASE names"]
fn record() {
    let folder = recorded().join(env::var("RELEASE").expect("RELEASE should name the release"));
    fs::create_dir(&folder).expect("a release is recorded once");
    frames::write(&folder, histories::all());
    surface::record(&folder);
    outputs::record(&folder);
}
