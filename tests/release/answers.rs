//! For a box that exists: the same resources under the same keys, and no new `ResetRequired`.

use std::collections::BTreeSet;

use function_upbox::api::Parameter;
use serde_json::json;

use crate::frames::{self, Recorded};
use crate::{corrections, recorded, releases};

#[test]
fn every_recorded_request_gets_the_resources_that_it_got() {
    for release in releases() {
        for (seed, history) in frames::read(&release).enumerate() {
            for (index, frame) in history.into_iter().enumerate() {
                let place = format!("{release:?}, history {seed}, frame {index}");
                let scene = frame.scene();
                let (mut then, now) = (frame.answer, Recorded::from(scene.call()));
                if let Some((then, now)) = then.resources.as_mut().zip(now.resources.as_ref()) {
                    corrections::apply(&scene, then, now);
                }
                let new: Vec<_> = now
                    .reset_required
                    .difference(&then.reset_required)
                    .collect();
                assert!(new.is_empty(), "{place}: a new ResetRequired for {new:?}");
                let changes = json_patch::diff(&json!(then.resources), &json!(now.resources));
                assert!(changes.is_empty(), "{place}: {changes:#}");
            }
        }
    }
}

#[test]
fn the_first_recording_has_each_of_its_parameters_in_both_apis_and_both_kinds() {
    let mut seen = BTreeSet::new();
    for frame in frames::read(&recorded().join("f7f0ed0")).flatten() {
        let xr = frame.scene().xr;
        let names = xr["spec"]["parameters"].as_object().unwrap().keys();
        let place = format!("{} {}", xr["apiVersion"], xr["kind"]);
        if frame.answer.resources.is_some() {
            seen.extend(names.filter_map(|it| Some((Parameter::named(it)?.name(), place.clone()))));
        }
    }
    // Of its 26 parameters, only a box has `publicKey`, and only a set has `users` and `zones`.
    assert_eq!(seen.len(), 2 * (24 + 25));
}
