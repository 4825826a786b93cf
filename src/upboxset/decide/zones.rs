//! Spreads a set's users over its `zones`.

use std::collections::BTreeMap;

use crate::crossplane::Value;
use crate::parameters::{Parameter, Values};
use crate::problem::remedy::RAISE_IN_SET;
use crate::problem::{Field, Reason};
use crate::upboxset::plan::{Member, Setting};

/// A box stays in its zone while that is listed; any other goes to the emptiest zone.
///
/// One that has run is moved only with a reset, so that listing its zone again undoes the edit.
pub(super) fn spread<'a>(
    members: &mut [Member<'a>],
    zones: &[&'a str],
    set: &Values<'a>,
    users: &Field,
) {
    let mut boxes_in: BTreeMap<&str, usize> = zones.iter().map(|&zone| (zone, 0)).collect();
    let mut unplaced = Vec::new();
    for member in members.iter_mut().filter(|it| it.name.is_some()) {
        let observed = member.observed_value(Parameter::Zone);
        let has_run = member.observed.is_some_and(|it| it.has_run());
        let zone = match (member.own(Parameter::Zone), observed.text()) {
            (Some(&Setting::Given(own)), _) => own,
            (_, Some(zone)) if boxes_in.contains_key(zone) => observed,
            (_, Some(_)) if has_run && !member.is_being_reset(set) => {
                let message = format_args!(
                    "the box is in a zone that zones does not list; list it, or {RAISE_IN_SET} to replace the box and its disk"
                );
                users
                    .child(member.user, Value::Null)
                    .refuse(Reason::ResetRequired, message);
                member.problem.get_or_insert(Reason::ResetRequired);
                observed
            }
            _ => {
                unplaced.push(member);
                continue;
            }
        };
        member.set(Parameter::Zone, zone);
        if let Some(count) = zone.text().and_then(|zone| boxes_in.get_mut(zone)) {
            *count = count.saturating_add(1);
        }
    }
    for member in unplaced {
        if let Some((zone, count)) = boxes_in.iter_mut().min_by_key(|(_, count)| **count) {
            *count = count.saturating_add(1);
            member.set(Parameter::Zone, Value::Text(zone));
        }
    }
}
