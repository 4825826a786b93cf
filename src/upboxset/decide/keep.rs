//! What `keepFor` keeps of a set: the boxes of users who have left, and the way back.

use jiff::Timestamp;

use crate::crossplane::Value;
use crate::parameters::read::OnExpiry;
use crate::parameters::{Parameter, Parameters, Values};
use crate::problem::{Problems, redact};
use crate::retirement::{DeleteAt, Guard};
use crate::upboxset::observe::ObservedBox;
use crate::upboxset::plan::{Member, Retired};

/// `None` deletes the box.
pub(super) fn retire<'a>(
    observed: &'a ObservedBox<'a>,
    spec: &Parameters,
    now: Timestamp,
    problems: &Problems,
) -> Option<Retired<'a>> {
    let guard = Guard {
        wanted: spec.keep_for,
        had: Some(observed.keep_for()),
    };
    // On a box that was not stopped with it, the annotation is someone's slip.
    let is_stopped = observed.is_marked_retired || observed.running == Some(false);
    let standing = observed.delete_at.filter(|_| is_stopped);
    let kept = guard.keeps_until(standing, now);
    // What the box has itself retired goes with it, and none of that may go before its time.
    let replaced = observed.retired_disks().into_iter();
    let replaced = replaced.filter_map(|it| it.delete_at?.parse().ok());
    // Once the box is retired, its status only repeats the annotation.
    let expired = observed.disk_deleted_at().filter(|_| standing.is_none());
    let last = (replaced
        .chain(expired)
        .chain(observed.address_released_at()))
    .max()
    .filter(|&it| it > now);
    let delete_at = match kept {
        Some(kept) if kept.time().is_none_or(|it| Some(it) >= last) => kept,
        _ => DeleteAt::Time(last?, None),
    };
    let name = redact::name(observed.name.unwrap_or_default());
    delete_at.check(format_args!("the Upbox {name}"), problems);
    Some(Retired {
        observed,
        delete_at,
        longer_keep_for: guard.longest().filter(|&it| Some(it) > guard.had),
    })
}

/// Where an undo takes a parameter out, gives the box a value that means the same, for one reconcile.
/// After a restore the old value is not Crossplane's alone, and leaving it out would not remove it.
pub(super) fn spell_out_undo<'a>(member: &mut Member<'a>, set: &Values<'a>) {
    for (parameter, unset) in [
        (Parameter::Running, Value::Bool(true)),
        (Parameter::ResetCount, Value::Number(0.0)),
        (Parameter::ExpiresAt, Value::Text("")),
        (Parameter::OnExpiry, Value::Text(OnExpiry::STOP)),
    ] {
        let had = member.observed_value(parameter);
        let is_same = serde_json::to_value(had).ok() == serde_json::to_value(unset).ok();
        if member.value(parameter, set).is_null() && !had.is_null() && !is_same {
            member.set(parameter, unset);
        }
    }
}
