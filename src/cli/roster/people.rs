//! Says which sign-ups are one person's.

use std::collections::HashMap;
use std::mem;

use super::report::Report;
use super::sign_up::{Keys, SignUp};
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::folded;

#[derive(Debug)]
pub struct Person {
    /// It has the email of an earlier answer, if none was given again.
    pub last: SignUp,
    earlier: Vec<SignUp>,
}

impl Person {
    /// The last comes first.
    pub fn answers(&self) -> impl Iterator<Item = &SignUp> {
        [&self.last].into_iter().chain(self.earlier.iter().rev())
    }

    /// The last answer that has a key. A later one that was left empty or is damaged takes nothing away.
    pub fn keyed_answer(&self) -> Option<&SignUp> {
        (self.answers()).find(|it| matches!(it.keys, Keys::Usable { .. }))
    }

    /// Whether an answer under one of this person's names is theirs. With another email it is not,
    /// unless the key is the same, as when a mistyped address is corrected.
    fn may_have_sent(&self, answer: &SignUp) -> bool {
        let has_same_key = || answer.blob().is_some_and(|it| self.last.blob() == Some(it));
        answer.email.is_none() || self.last.email.is_none() || has_same_key()
    }

    fn add(&mut self, mut answer: SignUp, report: &mut Report) {
        let SignUp { place, name, .. } = &self.last;
        let has_same_key = answer.blob().is_some() && answer.blob() == self.last.blob();
        let message = if folded(name) != folded(&answer.name) {
            let name = excerpt(name);
            format!(
                "has the email of {name} at {place}, and replaces that answer; if they are two people, pass --no-email"
            )
        } else if has_same_key {
            format!("repeats {place}, with the same key")
        } else if answer.email.is_some() && answer.email == self.last.email {
            format!("replaces the answer at {place}")
        } else {
            format!("replaces the answer at {place}; if they are two people, change one name")
        };
        report.warn(&answer, message);
        answer.email = answer.email.or_else(|| self.last.email.clone());
        self.earlier.push(mem::replace(&mut self.last, answer));
    }
}

/// In the order in which they first answered.
pub fn group(sign_ups: Vec<SignUp>, report: &mut Report) -> Vec<Person> {
    let mut people = Vec::<Person>::new();
    let mut by_email = HashMap::<String, usize>::new();
    let mut by_name = HashMap::<String, Vec<usize>>::new();
    for answer in sign_ups {
        let namesakes = by_name.entry(folded(&answer.name)).or_default();
        let known = answer.email.as_ref().and_then(|it| by_email.get(it));
        let may_be = |index: &usize| {
            people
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
            (None, _) => people.len(),
        };
        // Two are enough to know that the name does not tell who it is.
        if namesakes.len() < 2 && !namesakes.contains(&index) {
            namesakes.push(index);
        }
        by_email.extend(answer.email.clone().map(|it| (it, index)));
        match people.get_mut(index) {
            Some(person) => person.add(answer, report),
            None => people.push(Person {
                last: answer,
                earlier: Vec::new(),
            }),
        }
    }
    people
}
