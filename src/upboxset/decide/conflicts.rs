//! Users whose boxes would share a name or a key.

use std::collections::BTreeMap;

use crate::problem::{Field, Reason, redact};
use crate::status::BoxView;
use crate::upboxset::plan::{PlannedBox, RetiredBox};

/// A box keeps the key and the name that it was made under, so a newcomer cannot have either.
pub(super) fn refuse_taken(
    listed: &mut [PlannedBox],
    left: &[&BoxView],
    retired: &[RetiredBox],
    users: &Field,
) {
    if listed.iter().all(|it| it.observed.is_some()) {
        return;
    }
    let kept = listed.iter().filter_map(|it| Some((it.observed?, it.user)));
    // Also a box that is deleted now: under its key, the newcomer would get its disk.
    let boxes = kept.chain(left.iter().map(|&it| (it, it.qualified_user())));
    let keys = BTreeMap::from_iter(boxes.filter_map(|(it, user)| Some((it.first_user?, user))));
    let names: BTreeMap<_, _> = (retired.iter())
        .filter_map(|it| Some((it.observed.name?, it.user)))
        .collect();
    for planned in listed.iter_mut().filter(|it| it.observed.is_none()) {
        let holder = (keys.get(planned.user)).or_else(|| names.get(planned.name.as_deref()?));
        if let Some(holder) = holder {
            users.named(planned.user).refuse(
                Reason::NameConflict,
                format_args!(
                    "the box of {} was made under this name, and keeps it; give this user another name, or if that box is theirs, the email and the key that they had",
                    redact::name(holder)
                ),
            );
            (planned.name, planned.problem) = (None, Some(Reason::NameConflict));
        }
    }
}

/// A box that exists keeps its name. Otherwise the name goes to the user whose own name gave it
/// unchanged, as `user-01` and not `User_01`. If there is no such user, nobody gets it.
pub(super) fn refuse_shared_names(
    listed: &mut [PlannedBox],
    company: &str,
    owner: &str,
    users: &Field,
) {
    if listed.iter().all(|planned| planned.observed.is_some()) {
        return;
    }
    let mut claims: BTreeMap<String, Vec<&mut PlannedBox>> = BTreeMap::new();
    for planned in listed {
        if let Some(name) = planned.name.as_deref().map(str::to_owned) {
            claims.entry(name).or_default().push(planned);
        }
    }
    for (name, claimants) in claims.into_iter().filter(|it| it.1.len() > 1) {
        let is_taken = claimants.iter().any(|it| it.observed.is_some());
        let rivals: Vec<_> = claimants.iter().take(2).map(|it| it.user).collect();
        for planned in claimants {
            let is_as_typed = name == [company, owner, planned.user].join("-");
            if planned.observed.is_some() || (is_as_typed && !is_taken) {
                continue;
            }
            let rival = rivals.iter().find(|&&rival| rival != planned.user);
            let rival = redact::name(rival.unwrap_or(&""));
            users.named(planned.user).refuse(
                Reason::NameConflict,
format_args!("would share the box name {name} with the user {rival}; give this user another name"),
            );
            (planned.name, planned.problem) = (None, Some(Reason::NameConflict));
        }
    }
}
