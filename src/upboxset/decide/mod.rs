//! The decide stage. A box leaves the plan only when its user has left `users` and `keepFor` has
//! run out; and while its parameters have a problem, it is neither reset nor deleted by expiry.

mod conflicts;
mod edits;
mod hosts;
mod keep;
mod member;
mod pairing;
mod spares;
mod zones;

use super::observe::ObservedBox;
use super::plan::Plan;
use crate::parameters::{Parameter, Parameters, Place, Values, read};
use crate::problem::{Field, Invalid, Parsed, Reason};
use crate::step::Call;
use crate::timetable::Outlook;

use member::Set;
use pairing::Pairing;

/// `Err` asks for a Fatal, which touches nothing.
pub fn decide<'a>(
    call: &Call<'a>,
    field: &Field<'a, '_>,
    values: &Values<'a>,
    spec: &Parameters<'a>,
    boxes: &'a [ObservedBox<'a>],
) -> Parsed<Plan<'a>> {
    let users_field = field.child(Parameter::Users.name(), values.get(Parameter::Users));
    let listed = spec
        .users
        .as_ref()
        .ok()
        .and_then(Option::as_ref)
        .ok_or(Invalid)?;
    let users = &*spares::add_to(listed, call, spec, boxes, field)?;
    // A class may have only spares. But they must not hide that everyone else has gone at once.
    let would_go = |it: &ObservedBox| users.is_empty() || !spares::is_spare(it.user());
    if listed.is_empty() && boxes.iter().any(would_go) {
        return Err(users_field.refuse(
            Reason::NoUsers,
            "is empty, which would retire every box; list the users again, and to end the class, set expiresAt",
        ));
    }

    // Users are checked before any Fatal, so that one pass finds every problem.
    let set = Set::new(call, field, values, spec);
    let mut pairing = Pairing::by_name(users, boxes, &users_field)?;
    if let (Ok(Some(company)), Ok(Some(owner))) = (spec.company, spec.owner) {
        pairing.follow_renames(users, company, owner);
    }
    let mut members = Vec::with_capacity(users.len());
    for (&(user, entry), observed) in users.iter().zip(pairing.listed) {
        let entry = users_field.child(user, entry);
        match read::is_name_part(user) {
            true => members.push(set.member(user, &entry, observed)),
            false => _ = entry.refuse(Reason::InvalidValue, read::NOT_A_NAME),
        }
    }
    let (Ok(Some(company)), Ok(Some(owner))) = (spec.company, spec.owner) else {
        return Err(Invalid);
    };
    if !spec.are_valid() && boxes.is_empty() {
        return Err(Invalid);
    }
    let retire = |&it| keep::retire(it, spec, call.now, field.problems());
    let retired: Vec<_> = pairing.left.iter().filter_map(retire).collect();
    conflicts::refuse_taken(&mut members, &pairing.left, &retired, &users_field);
    conflicts::refuse_shared_names(&mut members, company, owner, &users_field);
    if let Ok(Some(zones)) = &spec.zones
        && !zones.is_empty()
    {
        zones::spread(&mut members, zones, values, &users_field);
    }
    hosts::name(&mut members, boxes, spec, values, &users_field);

    let is_shared = |it: Parameter| {
        // The set's own protection covers its boxes.
        it.belongs_in(Place::Upbox, call.scope.is_namespaced())
            && it != Parameter::DeletionProtection
            && !spec.is_invalid(it)
    };
    let shared: Vec<_> = values.given().filter(|&(it, _)| is_shared(it)).collect();
    edits::mark(call, &mut members, values, &shared);
    Ok(Plan {
        company,
        owner,
        shared,
        retired,
        unnamed: users.len().saturating_sub(members.len()),
        members,
        expires_at: spec.expires_at.unwrap_or_default(),
        next_change: Outlook::of(spec, call.now).and_then(Outlook::change),
    })
}
