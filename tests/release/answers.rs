//! For a box that exists: the same resources under the same keys, and no new `ResetRequired`.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use testkit::provider::text;

use crate::frames::{self, Recorded};
use crate::{corrections, old_defaults, releases, surface};

#[test]
fn every_recorded_request_gets_the_resources_that_it_got() {
    let (mut frames, mut corrected) = (0, 0);
    for release in releases() {
        for (seed, history) in frames::read(&release).enumerate() {
            for (index, frame) in history.into_iter().enumerate() {
                frames += 1;
                let place = format!("{release:?}, history {seed}, frame {index}");
                let (mut scene, mut then) = (frame.scene(), frame.answer);
                let mut now = Recorded::from(scene.call());
                if corrections::stops_a_box_that_was_refused(&scene, &then, &now)
                    || corrections::gives_a_box_to_its_key(&scene, &now)
                {
                    corrected += 1;
                    continue;
                }
                // What an edit does has changed with the defaults. A box at rest has no such excuse.
                if !then.is_at_rest(&scene) || old_defaults::is_removing_keep_for(&scene) {
                    let dropped = then
                        .disks(&scene)
                        .find(|it| now.disks(&scene).all(|kept| kept != *it));
                    assert_eq!(dropped, None, "{place}");
                    old_defaults::ask_for(&mut scene, &then);
                    now = Recorded::from(scene.call());
                }
                if let Some((then, now)) = then.resources.as_mut().zip(now.resources.as_mut()) {
                    corrections::apply(&scene, then, now);
                    old_defaults::leave_unsaid(then, now);
                }
                let [had, has] = [&then, &now].map(corrections::held_fields);
                let new = Vec::from_iter(has.difference(&had));
                assert!(new.is_empty(), "{place}: a new ResetRequired for {new:?}");
                let changes = json_patch::diff(&json!(then.resources), &json!(now.resources));
                assert!(changes.is_empty(), "{place}: {changes:#}");
            }
        }
    }
    println!("{corrected} of {frames} were judged by another rule");
    assert!(corrected < frames / 10);
}

#[test]
fn each_recording_has_each_of_its_parameters_in_both_apis_and_both_kinds() {
    for release in releases() {
        let mut played = BTreeSet::new();
        for frame in frames::read(&release).flatten() {
            let xr = frame.scene().xr;
            let api = match xr["metadata"]["namespace"] {
                Value::Null => "cluster",
                _ => "namespaced",
            };
            let xrd = format!("{api}/{}", text(&xr["kind"]).to_lowercase());
            let parameters = xr["spec"]["parameters"].as_object().unwrap();
            if frame.answer.resources.is_some() {
                played.extend(parameters.keys().map(|it| (xrd.clone(), it.clone())));
            }
        }
        let offered = surface::parameters(&release);
        let missed: Vec<_> = offered.difference(&played).collect();
        assert!(offered.len() > 90, "{offered:?}");
        assert!(missed.is_empty(), "{release:?} never plays {missed:?}");
    }
}
