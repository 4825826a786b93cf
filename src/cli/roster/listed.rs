//! The users that a set has already, and which of them a person is.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::attendees::SheetAttendee;
use super::report::Report;
use super::sign_up::SignUp;
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::{are_alike, folded};
use crate::cli::object::text;
use crate::cli::yaml;
use crate::names;
use crate::spec::public_key;

pub struct Listed<'a> {
    pub users: &'a Map<String, Value>,
    by_email: HashMap<String, Vec<&'a str>>,
    by_name: HashMap<String, Vec<&'a str>>,
    by_display_name: HashMap<String, Vec<&'a str>>,
    by_box_name: HashMap<String, Vec<&'a str>>,
}

impl<'a> Listed<'a> {
    pub fn new(users: &'a Map<String, Value>) -> Self {
        let index = |key: fn(&str, &Value) -> Option<String>| {
            let mut index = HashMap::<_, Vec<_>>::new();
            for (user, entry) in users {
                if let Some(key) = key(user, entry) {
                    index.entry(key).or_default().push(user.as_str());
                }
            }
            index
        };
        Self {
            users,
            by_email: index(|_, entry| email(entry)),
            by_name: index(|user, _| Some(folded(user))),
            by_display_name: index(|_, entry| text(entry, "/displayName").map(folded)),
            by_box_name: index(|user, _| Some(box_name(user))),
        }
    }

    /// A name that the set has without quotes, such as `007`, would be added a second time.
    pub fn can_take(&self, sign_up: &SignUp, file: &str, report: &mut Report) -> bool {
        let name = &sign_up.name;
        let has = |name: &str| self.users.contains_key(name);
        let read_as = yaml::retyped_key(name)
            .filter(|key| has(key) && !has(name) && file.contains(&format!("{name}:")));
        let Some(key) = read_as else { return true };
        let reason = format_args!(
            "the set has this name without quotes, and so as \"{key}\"; \
             sign up as {key}, or put it in quotes there, which replaces a box that exists"
        );
        report.reject(sign_up, reason);
        false
    }

    /// The user that `attendee` is, if any; or why they can be neither that user nor a new one.
    pub fn find(&self, attendee: &SheetAttendee) -> Result<Option<&'a str>, String> {
        let name = &attendee.last.name;
        let look_up = |index: &HashMap<_, Vec<&'a str>>, key: &String| index.get(key).cloned();
        let mut emails = attendee.answers().filter_map(|it| it.email.as_ref());
        if let Some(users) = emails.find_map(|it| look_up(&self.by_email, it)) {
            let user = one_of(&users, name)?;
            return match self.has_key_of(user, attendee) || self.is_named_like(user, attendee) {
                true => Ok(Some(user)),
                false => Err(format!(
                    "has the email of {} in the set, and quite another name; if they are two people \
                     pass --no-email, and otherwise give that user this displayName",
                    excerpt(user)
                )),
            };
        }

        let exact = self.users.get_key_value(name).map(|it| vec![it.0.as_str()]);
        let mut names = attendee.answers().map(|it| folded(&it.name));
        let users = exact
            .or_else(|| names.find_map(|it| look_up(&self.by_name, &it)))
            .or_else(|| look_up(&self.by_display_name, &folded(name)));
        let Some(user) = users.map(|it| one_of(&it, name)).transpose()? else {
            return match self
                .by_box_name
                .get(&box_name(name))
                .and_then(|it| it.first())
            {
                None => Ok(None),
                Some(user) => Err(format!(
                    "would share a box with {} in the set; spell it the same, or rename it",
                    excerpt(user)
                )),
            };
        };

        // An entry with an email was not found by it, so a person who has one has another.
        let has_email = self.users.get(user).and_then(email).is_some();
        if attendee.last.email.is_some() && has_email && !self.has_key_of(user, attendee) {
            return Err(format!(
                "the set has {} with another email; if they are two people change this name, and otherwise the email there",
                excerpt(user)
            ));
        }
        Ok(Some(user))
    }

    fn field(&self, user: &str, pointer: &str) -> Option<&'a str> {
        text(self.users.get(user)?, pointer)
    }

    fn has_key_of(&self, user: &str, attendee: &SheetAttendee) -> bool {
        let blob = self.field(user, "/publicKey").and_then(public_key::blob_in);
        blob.is_some() && attendee.answers().any(|it| it.blob() == blob)
    }

    fn is_named_like(&self, user: &str, attendee: &SheetAttendee) -> bool {
        let names = [Some(user), self.field(user, "/displayName")];
        attendee.answers().any(|answer| {
            answer.name == user
                || names
                    .iter()
                    .flatten()
                    .any(|it| are_alike(it, answer.own_name()))
        })
    }
}

fn one_of<'a>(users: &[&'a str], name: &str) -> Result<&'a str, String> {
    if let &[only] = users {
        return Ok(only);
    }
    let exact = users.iter().copied().find(|it| *it == name);
    exact.ok_or_else(|| {
        let users = Vec::from_iter(users.iter().map(|it| excerpt(it)));
        format!(
            "could be {} in the set; spell it as one of them",
            users.join(" or ")
        )
    })
}

pub fn email(entry: &Value) -> Option<String> {
    text(entry, "/email").map(|it| it.trim().to_lowercase())
}

/// Two names that give one box name do so under any company and owner.
pub fn box_name(user: &str) -> String {
    names::box_name("a", "a", user)
}
