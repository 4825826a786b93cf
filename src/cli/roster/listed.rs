//! The users that a set has already, and which of them a person is.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::attendees::SheetAttendee;
use super::report::Report;
use super::sign_up::{SignUp, are_one_number, number};
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::{are_one_person, folded};
use crate::cli::object::{Object, text};
use crate::cli::yaml;
use crate::names;
use crate::problem::Problems;
use crate::spec::public_key;

pub struct Listed<'a> {
    pub users: &'a Map<String, Value>,
    by_email: HashMap<String, Vec<&'a str>>,
    by_name: HashMap<String, Vec<&'a str>>,
    by_display_name: HashMap<String, Vec<&'a str>>,
    by_box_name: HashMap<String, Vec<&'a str>>,
    by_number: HashMap<String, Vec<&'a str>>,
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
            by_number: index(|user, _| number(user)),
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

    /// A trainer names a key's file as they know its owner: also by email, or as in the ssh config. This
    /// gives each such file its user's name.
    pub fn rename_files(&self, files: &mut Vec<SignUp>, set: &Object, report: &mut Report) {
        let [company, owner] = set.spec(&Problems::default()).company_and_owner();
        let mut aliases = HashMap::<_, Vec<&str>>::new();
        for (user, entry) in self.users {
            let upbox = names::box_name(company, owner, user);
            let in_namespace = set.namespace().map(|it| format!("{upbox}.{it}"));
            let usual = [upbox, names::dns_label(user, names::MAX_DNS_LABEL)];
            let typed = text(entry, "/displayName")
                .map(String::from)
                .into_iter()
                .chain(email(entry));
            let all = usual.into_iter().chain(in_namespace).chain(typed);
            for alias in HashSet::<_>::from_iter(all.map(|it| folded(&it))) {
                aliases.entry(alias).or_default().push(user);
            }
        }
        let start_of_a_box = folded(&format!("{company}-{owner}-"));
        files.retain_mut(|file| {
            let name = folded(&file.name);
            // The file of a namespaced class need not name the namespace that ends its aliases.
            let without_namespace = name.split_once('.').map(|it| it.0).filter(|it| it.starts_with(&start_of_a_box));
            let account = name.split_once('@').and_then(|it| self.by_name.get(it.0)?.first());
            let found = match (aliases.get(&name).or_else(|| aliases.get(without_namespace?)), account) {
                _ if self.by_name.contains_key(&name) => return true,
                (Some(users), _) => one_of(users, &file.name),
                (None, Some(user)) => Err(format!(
                    "could be {} in the set, which does not have this email; name the file after the user",
                    excerpt(user)
                )),
                (None, None) if name.starts_with(&start_of_a_box) => {
                    Err("is named like a box, but not as a user's would be; name the file after the user".into())
                }
                (None, None) => return true,
            };
            match &found {
                Ok(user) => file.name = (*user).into(),
                Err(reason) => report.reject(file, reason),
            }
            found.is_ok()
        });
    }

    /// The users who are none of `attendees`, and whom no refused row may be about.
    pub fn absent(&self, attendees: &[SheetAttendee], report: &Report) -> Vec<&'a str> {
        let found = attendees.iter().filter_map(|it| self.find(it).ok()?);
        let chased = report.chased().flat_map(|(name, email)| {
            let folded = folded(name);
            [
                self.by_email.get(email),
                self.by_name.get(&folded),
                self.by_display_name.get(&folded),
                self.by_box_name.get(&box_name(name)),
                number(name).and_then(|it| self.by_number.get(&it)),
            ]
        });
        let present = HashSet::<&str>::from_iter(found.chain(chased.flatten().flatten().copied()));
        let users = self.users.keys().map(String::as_str);
        users.filter(|it| !present.contains(it)).collect()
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
                    "has the email of {} in the set, and another name; if they are two people \
                     pass --no-email, and otherwise give that user this displayName",
                    excerpt(user)
                )),
            };
        }

        let exact = self.users.get_key_value(name).map(|it| vec![it.0.as_str()]);
        let mut names = attendee.answers().map(|it| folded(&it.name));
        let users = exact
            .or_else(|| names.find_map(|it| look_up(&self.by_name, &it)))
            .or_else(|| look_up(&self.by_number, &number(name)?))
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

    fn blob(&self, user: &str) -> Option<&'a str> {
        self.field(user, "/publicKey").and_then(public_key::blob_in)
    }

    fn has_key_of(&self, user: &str, attendee: &SheetAttendee) -> bool {
        let blob = self.blob(user);
        blob.is_some() && attendee.answers().any(|it| it.blob() == blob)
    }

    fn is_named_like(&self, user: &str, attendee: &SheetAttendee) -> bool {
        let names = [Some(user), self.field(user, "/displayName")];
        let has_two_keys =
            (attendee.keyed_answer()).is_some_and(|it| it.has_another_key_than(self.blob(user)));
        attendee.answers().any(|answer| {
            let is_theirs = |it: &&str| are_one_person(it, answer.own_name(), has_two_keys);
            answer.name == user
                || are_one_number(user, &answer.name)
                || names.iter().flatten().any(is_theirs)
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
