//! The decide stage. A box leaves the plan only when its user leaves `users`; and while its
//! parameters have a problem, it is neither reset nor deleted by expiry.

mod conflicts;
mod member;
mod zones;

use super::observe::ObservedBox;
use super::plan::Plan;
use crate::crossplane::Value;
use crate::parameters::{Parameter, Parameters, Place, Values, read};
use crate::problem::{Field, Invalid, Parsed, Reason};
use crate::step::Call;

use member::Set;

/// `Err` asks for a Fatal, which touches nothing.
pub fn decide<'a>(
    call: &Call<'a>,
    field: &Field<'a, '_>,
    values: &Values<'a>,
    spec: &Parameters<'a>,
    boxes: &[(&'a str, Value<'a>)],
) -> Parsed<Plan<'a>> {
    let users_field = field.child(Parameter::Users.name(), values.get(Parameter::Users));
    let users = spec
        .users
        .as_ref()
        .ok()
        .and_then(Option::as_ref)
        .ok_or(Invalid)?;
    if users.is_empty() && !boxes.is_empty() {
        return Err(users_field.refuse(
            Reason::NoUsers,
            "is empty, which would delete every box; list the users again, or delete the UpboxSet to end the class",
        ));
    }

    // Users are checked before any Fatal, so that one pass finds every problem.
    let set = Set::new(call, field, values, spec);
    let mut members = Vec::with_capacity(users.len());
    // Both are in order of name, so one walk pairs them.
    let mut rest = boxes.iter().copied().peekable();
    for &(user, entry) in users {
        while rest.next_if(|&(other, _)| other < user).is_some() {}
        let observed = rest
            .next_if(|&(other, _)| other == user)
            .map(|(_, it)| ObservedBox::read(it));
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
    conflicts::refuse_shared_names(&mut members, company, owner, &users_field);
    if let Ok(Some(zones)) = &spec.zones
        && !zones.is_empty()
    {
        zones::spread(&mut members, zones, values, &users_field);
    }

    let is_shared = |it: Parameter| {
        it.belongs_in(Place::Upbox, call.scope.is_namespaced()) && !spec.is_invalid(it)
    };
    Ok(Plan {
        company,
        owner,
        shared: values.given().filter(|&(it, _)| is_shared(it)).collect(),
        unnamed: users.len().saturating_sub(members.len()),
        members,
        expires_at: spec.expires_at.unwrap_or_default(),
    })
}
