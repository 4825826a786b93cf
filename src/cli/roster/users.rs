//! Decides who becomes a user, and what changes for those who are one.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::attendees::SheetAttendee;
use super::github;
use super::listed::{self, Listed, box_name};
use super::report::{Fate, Report};
use super::sign_up::{Keys, SignUp, are_one_number};
use crate::cli::diagnostics::excerpt;
use crate::cli::fold::folded;
use crate::cli::object::text;
use crate::problem::{Reason, redact};
use crate::spec::Parameter;
use crate::spec::public_key::{self, Refusal};

/// What is to be written in one user's entry. For a new user with only a password, that is nothing.
#[derive(Debug)]
pub struct Change<'a> {
    pub user: &'a str,
    pub fields: Map<String, Value>,
    answer: &'a SignUp,
}

pub struct Rules {
    pub has_passwords: bool,
    pub replaces_keys: bool,
}

/// A change for each person who is new or differs from their entry, in the order they came.
pub fn admit<'a>(
    attendees: &'a [SheetAttendee],
    listed: &Listed<'a>,
    rules: &Rules,
    report: &mut Report,
) -> Vec<Change<'a>> {
    let mut taken = HashMap::<String, &SignUp>::new();
    let (mut changes, mut without_key) = (Vec::new(), Vec::new());
    for attendee in attendees {
        let answer = &attendee.last;
        let found = listed.find(attendee);
        let entry = found.as_ref().ok().and_then(|it| listed.users.get((*it)?));
        let has = |pointer| entry.is_some_and(|it| text(it, pointer).is_some());
        let has_key = attendee.keyed_answer().is_some() || has("/publicKey");
        let has_password = rules.has_passwords || has("/passwordSecretRef/name");
        report_keys(attendee, has_key, has_password, report);
        if !has_key && !has_password {
            report.count(&answer.place, Fate::Refused);
            continue;
        }
        let user = match found {
            Ok(user) => user.unwrap_or(&answer.name),
            Err(reason) => {
                report.reject(answer, reason);
                continue;
            }
        };
        // Users of the set have their boxes, however alike their names are.
        let claims = match entry {
            Some(_) => vec![format!("user {user}")],
            None => vec![
                format!("name {}", folded(user)),
                format!("box {}", box_name(user)),
            ],
        };
        if let Some(first) = claims.iter().find_map(|it| taken.get(it)) {
            report.reject(answer, clash(answer, first));
            continue;
        }
        taken.extend(claims.into_iter().map(|it| (it, answer)));

        let old = entry.unwrap_or(&Value::Null);
        let mut fields = new_keys(attendee, old, rules, report);
        fields.extend(new_details(attendee, user, old, report));
        if entry.is_none() && !has_key {
            without_key.push(user);
        }
        let fate = match (entry, fields.is_empty()) {
            (None, _) => Fate::Added,
            (Some(_), false) => Fate::Changed,
            (Some(_), true) => Fate::Unchanged,
        };
        report.count(&answer.place, fate);
        if fate != Fate::Unchanged {
            changes.push(Change {
                user,
                fields,
                answer,
            });
        }
    }
    if !without_key.is_empty() {
        report.diagnostics.warning(format_args!(
            "added with no key, to log in with the password: {}",
            redact::names(&without_key)
        ));
    }
    warn_of_shared_keys(&changes, listed.users, report);
    changes
}

fn clash(answer: &SignUp, first: &SignUp) -> String {
    let (name, place) = (excerpt(&first.name), &first.place);
    let cause = match answer.email.as_ref().zip(first.email.as_ref()) {
        Some(_) => "has another email, and would",
        None => "would",
    };
    format!(
        "{cause} share a box with {name} at {place}, which is kept; remove or rename one of the two"
    )
}

/// A bad key that a later answer has mended needs no chasing, but a private one stays leaked.
fn report_keys(attendee: &SheetAttendee, has_key: bool, has_password: bool, report: &mut Report) {
    let is_bad = |it: &&SignUp| it.keys.fault().is_some();
    let mut since_good = attendee.answers().take_while(|it| it.blob().is_none());
    let standing = since_good.find(is_bad);
    for answer in attendee.answers() {
        let Some(fault) = answer.keys.fault() else {
            continue;
        };
        match (
            &answer.keys,
            standing.is_some_and(|it| it.place == answer.place),
        ) {
            // Such as "I don't have one".
            (Keys::Refused(Refusal::NOT_A_KEY), true) if has_password => {
                report.warn(answer, &fault);
                report.chase(answer, fault);
            }
            (_, true) => report.reject(answer, fault),
            (Keys::Refused(it), false) if it.reason == Reason::PrivateKeyGiven => {
                report.warn(answer, fault);
            }
            (_, false) => {}
        }
    }
    if standing.is_none() && !has_key && !has_password {
        report.reject(&attendee.last, "the key is missing");
    }
}

/// A key that only reads differently is left alone.
fn new_keys(
    attendee: &SheetAttendee,
    entry: &Value,
    rules: &Rules,
    report: &mut Report,
) -> Map<String, Value> {
    let mut fields = Map::new();
    let Some(
        answer @ SignUp {
            keys: Keys::Usable { first, more },
            ..
        },
    ) = attendee.keyed_answer()
    else {
        return fields;
    };
    let additional = Parameter::AdditionalPublicKeys.name();
    let old_more = entry.get(additional).and_then(Value::as_array);
    let is_fetched = |it: &&Value| {
        let comment = it
            .as_str()
            .and_then(|it| it.split_ascii_whitespace().nth(2));
        comment.is_some_and(|it| it.starts_with(github::COMMENT))
    };
    let (fetched, typed): (Vec<_>, Vec<_>) = old_more.into_iter().flatten().partition(is_fetched);

    if let Some(old) = text(entry, "/publicKey") {
        let mended = public_key::parse(old).ok();
        let old = (mended.as_ref().map(|it| it.text()))
            .into_iter()
            .chain(fetched.iter().filter_map(|it| it.as_str()));
        let new = [first].into_iter().chain(more).map(String::as_str);
        if blobs(old) == blobs(new) {
            return fields;
        }
        if !rules.replaces_keys {
            report.warn(
                answer,
                "the set has another key, which is kept; pass --replace-keys to take each key that differs",
            );
            return fields;
        }
        report.warn(
            answer,
            "replaces the key in the set; a box that exists keeps the old one until you run sync",
        );
    }
    fields.insert(Parameter::PublicKey.name().into(), first.as_str().into());
    if !fetched.is_empty() || !more.is_empty() {
        let keys = typed
            .into_iter()
            .cloned()
            .chain(more.iter().map(|it| it.as_str().into()));
        fields.insert(additional.into(), keys.collect());
    }
    fields
}

fn blobs<'a>(keys: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    keys.filter_map(public_key::blob_in).collect()
}

/// A user keeps the name that their box, password and DNS name follow from. A respelt one goes on the card.
fn new_details(
    attendee: &SheetAttendee,
    user: &str,
    entry: &Value,
    report: &mut Report,
) -> Map<String, Value> {
    let (answer, mut fields) = (&attendee.last, Map::new());
    if let Some(email) = answer
        .email
        .clone()
        .filter(|_| answer.email != listed::email(entry))
    {
        fields.insert(Parameter::Email.name().into(), email.into());
    }
    let old = text(entry, "/displayName");
    let name = answer.own_name();
    let is_respelt = match old {
        _ if are_one_number(name, user) => false,
        // While the sheet has the user's own name, a displayName that no answer had is the trainer's.
        Some(old) => {
            name != old
                && (folded(name) != folded(user)
                    || attendee.answers().any(|it| it.own_name() == old))
        }
        // Only an email tells that another letter case is a correction, and not a file's name.
        None if answer.email.is_some() => !name.nfc().eq(user.nfc()),
        None => folded(name) != folded(user),
    };
    if is_respelt {
        if old.is_some() || answer.display_name.is_none() {
            let (user, name) = (excerpt(user), excerpt(name));
            report.warn(
                answer,
                format_args!("is {user} in the set, whose card now reads {name}"),
            );
        }
        fields.insert(Parameter::DisplayName.name().into(), name.into());
    }
    fields
}

/// One key under two names is mostly one person, who would get two boxes.
fn warn_of_shared_keys(changes: &[Change], existing: &Map<String, Value>, report: &mut Report) {
    let blob = |key: &Value| Some(public_key::parse(key.as_str()?).ok()?.blob()?.to_owned());
    let key = Parameter::PublicKey.name();
    let changed = changes
        .iter()
        .filter_map(|it| Some((it, blob(it.fields.get(key)?)?)));
    let changed = Vec::from_iter(changed);
    let has_new_key = BTreeSet::from_iter(changed.iter().map(|it| it.0.user));
    let kept = existing
        .iter()
        .filter(|(user, _)| !has_new_key.contains(user.as_str()));
    let mut holders: HashMap<_, _> = kept
        .filter_map(|(user, entry)| Some((blob(entry.get(key)?)?, user.as_str())))
        .collect();
    for (change, blob) in changed {
        let holder = *holders.entry(blob).or_insert(change.user);
        if holder != change.user {
            let holder = excerpt(holder);
            report.warn(
                change.answer,
                format_args!("has the same key as {holder}; if they are one person, keep one name"),
            );
        }
    }
}
