//! The decide stage. A box leaves the plan only when its user has left `users` and `keepFor` has
//! run out; and while its parameters have a problem, it is neither reset nor deleted by expiry.

mod admission;
mod conflicts;
mod edits;
mod hosts;
mod keep;
mod pairing;
mod spares;
mod user;
mod zones;

use jiff::Timestamp;

use super::plan::PlannedSet;
use crate::problem::{Field, Invalid, Parsed, Reason};
use crate::spec::policy::Policy;
use crate::spec::timetable::{Change, Timetable};
use crate::spec::{Parameter, Parameters, Values, read};
use crate::status::BoxView;
use crate::step::Call;
use pairing::Pairing;
use user::Set;

/// `Err` asks for a Fatal, which touches nothing.
pub fn decide<'a>(
    call: &Call<'a>,
    field: &Field<'a, '_>,
    values: &Values<'a>,
    spec: &Parameters<'a>,
    policy: &Policy<'a>,
    boxes: &'a [BoxView<'a>],
) -> Parsed<PlannedSet<'a>> {
    let users_field = field.child(Parameter::Users.name(), values.get(Parameter::Users));
    let entries = spec.users.iter().flatten().next().ok_or(Invalid);
    let all = entries.and_then(|it| spares::add_to(it, call, spec, boxes, field));
    let users = all.as_deref().unwrap_or_default();
    // A class may have only spares. But they must not hide that everyone else has gone at once.
    let would_go = |it: &BoxView| {
        it.retired_by_set().is_none() && (users.is_empty() || !spares::is_spare(it.user()))
    };
    let list_problem = match (entries, &all) {
        (_, Err(Invalid)) => field.problems().reason_since(0),
        (Ok(entries), _) if entries.is_empty() && boxes.iter().any(would_go) => {
            let message = "is empty, which would retire every box; list the users again, and to end the class, set expiresAt";
            users_field.refuse(Reason::NoUsers, message);
            Some(Reason::NoUsers)
        }
        _ => None,
    };

    // Users are checked before any Fatal, so that one pass finds every problem.
    let set = Set::new(call, field, values, spec, policy);
    let pairing = Pairing::of(users, boxes, spec, &users_field)?;
    let mut listed = Vec::with_capacity(users.len());
    for (index, (&(user, entry), &observed)) in users.iter().zip(&pairing.listed).enumerate() {
        let (entry, doubt) = (users_field.child(user, entry), pairing.doubts.get(&index));
        match read::is_name_part(user) {
            true => listed.push(set.planned(user, &entry, observed, doubt.copied())),
            false => _ = entry.refuse(Reason::InvalidValue, read::NOT_A_NAME),
        }
    }
    // A Fatal would keep a sooner expiry from the boxes, so only a set that has none is refused.
    if (!spec.are_valid() || all.is_err()) && boxes.is_empty() {
        return Err(Invalid);
    }
    let of_a_box = |parameter| boxes.iter().find_map(|it| it.parameter(parameter).filled());
    let company = (spec.company.unwrap_or_default()).or_else(|| of_a_box(Parameter::Company));
    let owner = (spec.owner.unwrap_or_default()).or_else(|| of_a_box(Parameter::Owner));
    let (company, owner) = company.zip(owner).ok_or(Invalid)?;

    let unnamed = users.len().saturating_sub(listed.len());
    let unread = listed.iter().filter(|it| it.has_unreadable_key);
    let unread = Vec::from_iter(unread.map(|it| (it.user, it.email)));
    // A list that cannot be read may have a retired user in it again, so nobody's time comes.
    let may_delete = all.is_ok() || users_field.value.is_null();
    let mut retired = Vec::new();
    for (user, observed) in pairing.left_by_name(users) {
        let entry = users_field.named(user);
        let doubt = pairing.report_undecided(observed, &unread, &entry);
        let doubt = doubt.then_some(Reason::EditPostponed);
        match doubt.or(list_problem.filter(|_| observed.retired_by_set().is_none())) {
            Some(problem) => listed.push(set.undecided(user, observed, problem, &entry)),
            None => retired.extend(keep::retire(
                user,
                observed,
                spec,
                call.now,
                may_delete,
                field.problems(),
            )),
        }
    }
    conflicts::refuse_taken(&mut listed, &pairing.left, &retired, &users_field);
    conflicts::refuse_shared_names(&mut listed, company, owner, &users_field);
    if let Ok(Some(zones)) = &spec.zones
        && !zones.is_empty()
    {
        zones::spread(&mut listed, zones, values, &users_field);
    }
    hosts::name(&mut listed, boxes, spec, values, &users_field);

    // The set's own protection covers its boxes.
    let is_shared = |it: Parameter| it != Parameter::DeletionProtection && !spec.is_invalid(it);
    let shared = Vec::from_iter(values.for_a_box().filter(|it| is_shared(it.0)));
    edits::mark(call, &mut listed, values, &shared);
    let mut plan = PlannedSet {
        company,
        owner,
        shared,
        retired,
        unnamed,
        listed,
        expires_at: spec.expires_at.unwrap_or_default(),
        next_change: next_change(spec, call.now),
        is_asking: false,
    };
    plan.is_asking = admission::admit(call, policy, &mut plan, field);
    Ok(plan)
}

/// While one of these is invalid, the boxes keep values that the set no longer has.
fn next_change(spec: &Parameters, now: Timestamp) -> Option<Change> {
    let outlook = Timetable::of(spec).outlook(now)?;
    let is_sure = spec.expires_at.is_ok() && spec.running.is_ok() && spec.keep_on_until.is_ok();
    outlook.change().filter(|_| is_sure)
}
