//! What `keepFor` keeps of a set: the boxes of users who have left.

use jiff::Timestamp;

use crate::parameters::{Parameter, Parameters};
use crate::problem::{Problems, redact};
use crate::retirement::{DeleteAt, Guard};
use crate::upboxset::observe::ObservedBox;
use crate::upboxset::plan::Retired;

/// `None` deletes the box.
pub(super) fn retire<'a>(
    observed: &'a ObservedBox<'a>,
    spec: &Parameters,
    now: Timestamp,
    problems: &Problems,
) -> Option<Retired<'a>> {
    let guard = Guard {
        wanted: spec.keep_for,
        had: observed.keep_for(),
    };
    // On a box that was not stopped with it, the annotation is someone's slip.
    let is_stopped = observed.parameter(Parameter::Running).bool() == Some(false);
    let standing = observed.delete_at.filter(|_| is_stopped);
    let delete_at = match (standing, guard.keeps_until(standing, now)) {
        (Some(DeleteAt::Time(..)), kept)
        | (_, kept @ Some(DeleteAt::Undecided | DeleteAt::Unreadable(_))) => kept?,
        // The disks that the box has itself retired go with it, and none may go before its time.
        (_, kept) => {
            let replaced = observed.retired_disks().into_iter();
            let times = replaced.filter_map(|it| it.delete_at?.parse().ok());
            let times = times.chain(observed.disk_deleted_at());
            let last = times.chain(kept.and_then(DeleteAt::time)).max();
            DeleteAt::Time(last.filter(|&it| it > now)?, None)
        }
    };
    let name = redact::name(observed.name.unwrap_or_default());
    delete_at.check(format_args!("the Upbox {name}"), problems);
    Some(Retired {
        observed,
        delete_at,
    })
}
