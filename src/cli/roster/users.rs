//! Decides which sign-ups become users.

use std::collections::HashMap;

use encoding_rs::WINDOWS_1252;
use serde_json::{Map, Value, json};

use super::sign_up::SignUp;
use crate::cli::diagnostics::{Diagnostics, excerpt};
use crate::cli::object::text;
use crate::cli::source::is_misread;
use crate::names;
use crate::parameters::{MAX_USERS, public_key};
use crate::problem::redact;

pub const GARBLED: &str = "the name is garbled, as when a file mixes encodings; \
                           save the file as UTF-8, and retype what then looks wrong";

/// Longer text in the name column is a pasted key or an answer to another question.
const MAX_NAME_CHARS: usize = 100;

/// A sign-up whose key is checked and mended.
#[derive(Debug)]
pub struct User {
    pub name: String,
    pub key: String,
    place: String,
}

/// The users to add to a set's `existing` ones, or to give another key, in the order they came.
pub fn admit(
    sign_ups: Vec<SignUp>,
    existing: &Map<String, Value>,
    diagnostics: &mut Diagnostics,
) -> Vec<User> {
    let in_set: HashMap<_, _> = existing.keys().map(|it| (box_name(it), it)).collect();
    let mut seen = HashMap::<String, usize>::new();
    let mut users = Vec::<User>::new();
    for sign_up in sign_ups {
        let who = match sign_up.name.as_str() {
            "" => sign_up.place.clone(),
            name => format!("{}: {}", sign_up.place, excerpt(name)),
        };
        let user = match check(sign_up) {
            Ok(user) => user,
            Err(fault) => {
                diagnostics.error(format_args!("{who}: {fault}"));
                continue;
            }
        };
        let box_name = box_name(&user.name);
        let first = seen.get(&box_name).and_then(|index| users.get(*index));
        let namesake = in_set.get(&box_name);
        match (
            first,
            namesake.filter(|_| !existing.contains_key(&user.name)),
        ) {
            (Some(User { name, key, place }), _) if *name == user.name && *key == user.key => {
                diagnostics.warning(format_args!("{who}: repeats {place}, with the same key"));
            }
            (Some(User { name, place, .. }), _) => diagnostics.error(format_args!(
                "{who}: would share a box with {} at {place}, which is kept; \
                 remove or rename one of the two",
                excerpt(name)
            )),
            (None, Some(name)) => diagnostics.error(format_args!(
                "{who}: would share a box with {} in the set; spell it the same, or rename it",
                excerpt(name)
            )),
            (None, None) => {
                seen.insert(box_name, users.len());
                users.push(user);
            }
        }
    }
    users.retain(|user| is_change(user, existing, diagnostics));
    warn_of_shared_keys(&users, existing, diagnostics);

    let added = users.iter().filter(|it| !existing.contains_key(&it.name));
    let total = existing.len().saturating_add(added.count());
    if total > MAX_USERS {
        diagnostics.error(format_args!(
            "that makes {total} users, and a set takes at most {MAX_USERS}; split the class"
        ));
    }
    users
}

/// The users as they stand in an UpboxSet.
pub fn entries(users: &[User]) -> Map<String, Value> {
    let entry = |user: &User| (user.name.clone(), json!({"publicKey": user.key}));
    users.iter().map(entry).collect()
}

fn check(
    SignUp {
        place,
        name,
        key,
        encoding,
    }: SignUp,
) -> Result<User, String> {
    if name.is_empty() {
        return Err("the name is missing".into());
    }
    if redact::holds_private_key(&name) {
        return Err("the name is a private key, which is no longer secret".into());
    }
    // An earlier program may have misread it, and saved that as UTF-8.
    if name.contains('\u{fffd}') || is_misread(&name, encoding) || is_misread(&name, WINDOWS_1252) {
        return Err(GARBLED.into());
    }
    if name.contains(char::is_control) {
        return Err("the name holds a line break or another control character".into());
    }
    if name.chars().count() > MAX_NAME_CHARS {
        return Err(format!("the name is over {MAX_NAME_CHARS} characters long"));
    }
    if key.trim().is_empty() {
        return Err("the key is missing".into());
    }
    match public_key::parse(&key) {
        Ok(key) => Ok(User {
            name,
            key: key.text().into(),
            place,
        }),
        Err(refusal) => Err(format!(
            "{}: the key {}",
            refusal.reason.name(),
            refusal.message
        )),
    }
}

/// Whether the set lacks this user or this key. A key that only reads differently is left alone.
fn is_change(user: &User, existing: &Map<String, Value>, diagnostics: &mut Diagnostics) -> bool {
    let old = existing.get(&user.name);
    let old = old.and_then(|entry| text(entry, "/publicKey"));
    let Some(Ok(old)) = old.map(public_key::parse) else {
        return true;
    };
    let is_new = !old.is_same_as(&user.key);
    if is_new {
        let (place, name) = (&user.place, excerpt(&user.name));
        diagnostics.warning(format_args!(
            "{place}: {name}: replaces the key in the set; \
             a box that exists keeps the old one until it is reset"
        ));
    }
    is_new
}

/// One key under two names is mostly one person, who would get two boxes.
fn warn_of_shared_keys(
    users: &[User],
    existing: &Map<String, Value>,
    diagnostics: &mut Diagnostics,
) {
    let blob = |key: &str| key.split_ascii_whitespace().nth(1).map(str::to_owned);
    let changed = entries(users);
    let kept = existing
        .iter()
        .filter(|(name, _)| !changed.contains_key(*name));
    let mut holders: HashMap<_, _> = kept
        .filter_map(|(name, entry)| {
            let key = public_key::parse(text(entry, "/publicKey")?).ok()?;
            Some((blob(key.text()), name))
        })
        .collect();
    for User { name, key, place } in users {
        let holder = *holders.entry(blob(key)).or_insert(name);
        if holder != name {
            let (name, holder) = (excerpt(name), excerpt(holder));
            diagnostics.warning(format_args!(
                "{place}: {name}: has the same key as {holder}; if they are one person, keep one name"
            ));
        }
    }
}

/// Two names that give one box name do so under any company and owner.
fn box_name(user: &str) -> String {
    names::box_name("a", "a", user)
}
