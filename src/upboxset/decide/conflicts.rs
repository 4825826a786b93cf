//! Users whose boxes would share a name or a key.

use std::collections::BTreeMap;

use crate::crossplane::Value;
use crate::problem::{Field, Reason, redact};
use crate::upboxset::observe::ObservedBox;
use crate::upboxset::plan::{Member, Retired};

/// A renamed user's box keeps the key and the name that it had, so a newcomer cannot have the old name.
pub(super) fn refuse_taken(
    members: &mut [Member],
    left: &[&ObservedBox],
    retired: &[Retired],
    users: &Field,
) {
    let listed = members
        .iter()
        .filter_map(|it| Some((it.observed?, it.user)));
    // Also a box that is deleted now: under its key, the newcomer would get its disk.
    let boxes = listed.chain(left.iter().map(|&it| (it, it.user())));
    let renamed = boxes.filter(|(it, user)| it.first_user != *user);
    let keys: BTreeMap<_, _> = renamed.map(|(it, user)| (it.first_user, user)).collect();
    let names: BTreeMap<_, _> = (retired.iter())
        .filter_map(|it| Some((it.observed.name?, it.observed.user())))
        .collect();
    for member in members.iter_mut().filter(|it| it.observed.is_none()) {
        let holder = (keys.get(member.user)).or_else(|| names.get(member.name.as_deref()?));
        if let Some(holder) = holder {
            users.child(member.user, Value::Null).refuse(
                Reason::NameConflict,
                format_args!(
                    "the box of the user {} was made under this name, and keeps it; give this user another name",
                    redact::name(holder)
                ),
            );
            (member.name, member.problem) = (None, Some(Reason::NameConflict));
        }
    }
}

/// A box that exists keeps its name. Otherwise the name goes to the user whose own name gave it
/// unchanged, as `user-01` and not `User_01`. If there is no such user, nobody gets it.
pub(super) fn refuse_shared_names(
    members: &mut [Member],
    company: &str,
    owner: &str,
    users: &Field,
) {
    if members.iter().all(|member| member.observed.is_some()) {
        return;
    }
    let mut claims: BTreeMap<String, Vec<&mut Member>> = BTreeMap::new();
    for member in members {
        if let Some(name) = member.name.as_deref().map(str::to_owned) {
            claims.entry(name).or_default().push(member);
        }
    }
    for (name, claimants) in claims
        .into_iter()
        .filter(|(_, claimants)| claimants.len() > 1)
    {
        let is_taken = claimants.iter().any(|it| it.observed.is_some());
        let rivals: Vec<_> = claimants.iter().take(2).map(|it| it.user).collect();
        for member in claimants {
            let is_as_typed = name == [company, owner, member.user].join("-");
            if member.observed.is_some() || (is_as_typed && !is_taken) {
                continue;
            }
            let rival = rivals
                .iter()
                .find(|&&rival| rival != member.user)
                .copied()
                .unwrap_or_default();
            users.child(member.user, Value::Null).refuse(
                Reason::NameConflict,
                format_args!(
                    "would share the box name {name} with the user {}; give this user another name",
                    redact::name(rival)
                ),
            );
            (member.name, member.problem) = (None, Some(Reason::NameConflict));
        }
    }
}
