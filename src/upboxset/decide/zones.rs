//! Spreads a set's users over its `zones`.

use std::collections::BTreeMap;

use crate::crossplane::Value;
use crate::problem::{Audience, Field, Reason, Remedy};
use crate::spec::layers::Setting;
use crate::spec::{Parameter, Values};
use crate::upboxset::plan::PlannedBox;

/// A box stays in its zone while that is listed; any other goes to the emptiest zone.
///
/// One that has run is moved only with a reset, so that listing its zone again undoes the edit.
pub(super) fn spread<'a>(
    listed: &mut [PlannedBox<'a>],
    zones: &[&'a str],
    set: &Values<'a>,
    users: &Field,
) {
    let mut boxes_in: BTreeMap<&str, usize> = zones.iter().map(|&zone| (zone, 0)).collect();
    let mut unplaced = Vec::new();
    for planned in listed.iter_mut().filter(|it| it.name.is_some()) {
        let observed = planned.observed_value(Parameter::Zone);
        let has_run = planned.observed.is_some_and(|it| it.has_run());
        let zone = match (planned.own.get(Parameter::Zone), observed.text()) {
            (Some(&Setting::Given(own)), _) => own,
            (_, Some(zone)) if boxes_in.contains_key(zone) => observed,
            (_, Some(_)) if has_run && !planned.is_being_reset(set) => {
                let message = format_args!(
                    "the box is in a zone that zones does not list; list it, or {}",
                    Remedy::Reset.worded_for(Audience::Set)
                );
                users
                    .named(planned.user)
                    .refuse(Reason::ResetRequired, message);
                planned.problem.get_or_insert(Reason::ResetRequired);
                observed
            }
            _ => {
                unplaced.push(planned);
                continue;
            }
        };
        planned.own.set(Parameter::Zone, zone);
        if let Some(count) = zone.text().and_then(|zone| boxes_in.get_mut(zone)) {
            *count = count.saturating_add(1);
        }
    }
    for planned in unplaced {
        if let Some((zone, count)) = boxes_in.iter_mut().min_by_key(|(_, count)| **count) {
            *count = count.saturating_add(1);
            planned.own.set(Parameter::Zone, Value::Text(zone));
        }
    }
}
