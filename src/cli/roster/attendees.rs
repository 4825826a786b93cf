//! Says which sign-ups are one person's.

use std::collections::HashMap;
use std::mem;

use super::report::{Fate, Report};
use super::sign_up::{Keys, SignUp};
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::are_one_person;

#[derive(Debug)]
pub struct SheetAttendee {
    /// It has the email of an earlier answer, if none was given again.
    pub last: SignUp,
    earlier: Vec<SignUp>,
    /// Of the last key that they gave. A search of `earlier` for each row would be slow for thousands.
    blob: Option<String>,
}

impl SheetAttendee {
    /// The last comes first.
    pub fn answers(&self) -> impl Iterator<Item = &SignUp> {
        [&self.last].into_iter().chain(self.earlier.iter().rev())
    }

    /// The last answer that has a key. A later one that was left empty or is damaged takes nothing away.
    pub fn keyed_answer(&self) -> Option<&SignUp> {
        (self.answers()).find(|it| matches!(it.keys, Keys::Usable { .. }))
    }

    fn has_key_of(&self, answer: &SignUp) -> bool {
        answer.blob().is_some() && answer.blob() == self.blob.as_deref()
    }

    /// Whether an answer under one of this person's names is theirs. With another email it is not,
    /// unless the key is the same, as when a mistyped address is corrected.
    fn may_have_sent(&self, answer: &SignUp) -> bool {
        answer.email.is_none() || self.last.email.is_none() || self.has_key_of(answer)
    }

    /// Whoever books for a group may give their own email or order number for everyone in it.
    fn is_other_than(&self, answer: &SignUp) -> bool {
        let has_two_keys = answer.has_another_key_than(self.blob.as_deref());
        let has_only_the_id =
            answer.display_name.is_none() && self.last.name_key() == answer.name_key();
        !self.has_key_of(answer)
            && !has_only_the_id
            && !are_one_person(self.last.own_name(), answer.own_name(), has_two_keys)
    }

    fn add(&mut self, mut answer: SignUp, report: &mut Report) {
        let SignUp { place, name, .. } = &self.last;
        let message = if self.last.name_key() != answer.name_key() {
            let name = excerpt(name);
            format!(
                "has the email of {name} at {place}, and replaces that answer; if they are two people, pass --no-email"
            )
        } else if self.has_key_of(&answer) {
            format!("repeats {place}, with the same key")
        } else if answer.email.is_some() && answer.email == self.last.email {
            format!("replaces the answer at {place}")
        } else {
            format!("replaces the answer at {place}; if they are two people, change one name")
        };
        report.warn(&answer, message);
        report.count(place, Fate::LeftOut);
        self.blob = answer.blob().map(Into::into).or(self.blob.take());
        answer.email = answer.email.or_else(|| self.last.email.clone());
        self.earlier.push(mem::replace(&mut self.last, answer));
    }
}

/// In the order in which they first answered.
pub fn group(sign_ups: Vec<SignUp>, report: &mut Report) -> Vec<SheetAttendee> {
    let mut attendees = Vec::<SheetAttendee>::new();
    let mut by_email = HashMap::<String, usize>::new();
    let mut by_name = HashMap::<String, Vec<usize>>::new();
    for answer in sign_ups {
        let namesakes = by_name.entry(answer.name_key()).or_default();
        let known = answer.email.as_ref().and_then(|it| by_email.get(it));
        let may_be = |index: &usize| {
            attendees
                .get(*index)
                .is_some_and(|it| it.may_have_sent(&answer))
        };
        let index = match (known, namesakes.as_slice()) {
            (Some(&index), _) => index,
            (None, &[index]) if may_be(&index) => index,
            (None, [_, _, ..]) if answer.email.is_none() => {
                report.reject(&answer, "several people have this name; add the email");
                continue;
            }
            (None, _) => attendees.len(),
        };
        if let Some(SheetAttendee { last, .. }) =
            attendees.get(index).filter(|it| it.is_other_than(&answer))
        {
            let (name, place) = (excerpt(last.own_name()), &last.place);
            let (shared, remedy) = match known {
                Some(_) => ("email", "pass --no-email"),
                None => ("id", "change one id"),
            };
            let reason = format_args!(
                "has the {shared} of {name} at {place}, who is kept, and another name; \
                 if they are two people {remedy}, and otherwise remove that row"
            );
            report.reject(&answer, reason);
            continue;
        }
        // Two are enough to know that the name does not tell who it is.
        if namesakes.len() < 2 && !namesakes.contains(&index) {
            namesakes.push(index);
        }
        by_email.extend(answer.email.clone().map(|it| (it, index)));
        match attendees.get_mut(index) {
            Some(attendee) => attendee.add(answer, report),
            None => attendees.push(SheetAttendee {
                blob: answer.blob().map(Into::into),
                last: answer,
                earlier: Vec::new(),
            }),
        }
    }
    attendees
}
