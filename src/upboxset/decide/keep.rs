//! What `keepFor` keeps of a set: the boxes of users who have left, and the way back.

use jiff::Timestamp;

use crate::crossplane::Value;
use crate::problem::{Problems, Reason, redact};
use crate::spec::read::OnExpiry;
use crate::spec::{Parameter, Parameters, Values};
use crate::status::BoxView;
use crate::status::retirement::{DeleteAt, Guard};
use crate::upboxset::plan::{PlannedBox, RetiredBox};

/// `None` deletes the box.
pub(super) fn retire<'a>(
    user: &'a str,
    observed: &'a BoxView<'a>,
    spec: &Parameters,
    now: Timestamp,
    may_delete: bool,
    problems: &Problems,
) -> Option<RetiredBox<'a>> {
    let (wanted, had) = (spec.keep_for, Some(observed.keep_for()));
    let guard = Guard { wanted, had };
    let standing = observed.retired_by_set();
    let kept = guard.keeps_until(standing, now);
    // What the box has itself retired goes with it, and none of that may go before its time.
    let replaced = observed.retired_disks().filter_map(|it| it.delete_at);
    // Once the box is retired, its status only repeats the annotation.
    let expired = observed.disk_deleted_at().filter(|_| standing.is_none());
    let times = (replaced.chain(expired)).chain(observed.address_released_at());
    let last = times.max().filter(|&it| it > now);
    // Under the wrong credentials, deleting the box would leave its disk in AWS for good.
    let overdue = standing.filter(|_| !may_delete || observed.health.has(Reason::InstanceNotFound));
    let delete_at = match kept {
        Some(kept) if kept.time().is_none_or(|it| Some(it) >= last) => kept,
        _ => (last.map(|it| DeleteAt::Time(it, None))).or(overdue)?,
    };
    let name = redact::name(observed.name.unwrap_or_default());
    delete_at.check(format_args!("the Upbox {name}"), problems);
    Some(RetiredBox {
        user,
        observed,
        problem: None,
        delete_at,
        longer_keep_for: guard.longest().filter(|&it| Some(it) > guard.had),
    })
}

/// Where an undo takes a parameter out, gives the box a value that means the same, for one reconcile.
/// After a restore the old value is not Crossplane's alone, and leaving it out would not remove it.
pub(super) fn set_removed_fields_to_their_defaults<'a>(
    planned: &mut PlannedBox<'a>,
    set: &Values<'a>,
) {
    for (parameter, unset) in [
        (Parameter::Running, Value::Bool(true)),
        (Parameter::ResetCount, Value::Number(0.0)),
        (Parameter::ExpiresAt, Value::Text("")),
        (Parameter::OnExpiry, Value::Text(OnExpiry::STOP)),
    ] {
        let had = planned.observed_value(parameter);
        if planned.own.value(parameter, set).is_null() && !had.is_null() && had != unset {
            planned.own.set(parameter, unset);
            let has_schedule =
                !planned.inherits(Parameter::Schedule) || !set.get(Parameter::Schedule).is_null();
            planned.is_running_unset |= parameter == Parameter::Running && has_schedule;
        }
    }
}
