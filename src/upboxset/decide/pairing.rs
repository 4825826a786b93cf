//! Says whose each box is: by an email first, then by a key that nobody else has, then by the name.
//!
//! A wrong answer gives someone another person's disk and password, or retires their own.

use std::collections::{BTreeMap, HashMap, HashSet};

use strum::VariantArray;

use super::spares::Users;
use crate::crossplane::Value;
use crate::digest::Digest;
use crate::names;
use crate::problem::{Field, Parsed, Reason, redact};
use crate::spec::{Parameter, Parameters, public_key, read};
use crate::status::{BoxView, Phase};
use crate::xr::annotation;

#[derive(Default)]
pub(super) struct Pairing<'a> {
    /// The box of each listed user, in their order.
    pub listed: Vec<Option<&'a BoxView<'a>>>,
    /// The boxes whose users are not listed.
    pub left: Vec<&'a BoxView<'a>>,
    /// By the user's place in that order.
    pub doubts: BTreeMap<usize, Doubt<'a>>,
}

/// A user has the email or the key of a box in use that is left, and cannot be told to be its user.
#[derive(Clone, Copy)]
pub(super) struct Doubt<'a> {
    pub parameter: Parameter,
    pub holder: &'a str,
}

/// What tells people apart, in an entry or on a box.
struct Person<'a> {
    name: &'a str,
    email: Option<Digest>,
    /// The key itself, whatever its comment or form.
    key: Option<String>,
}

pub(super) fn email_digest(email: &str) -> Option<Digest> {
    let email = Some(email.trim()).filter(|it| !it.is_empty())?;
    Some(Digest::of([email.to_lowercase().as_bytes()]))
}

/// The digest of the entry's email, and its key as it is written.
fn in_entry(entry: Value<'_>) -> (Option<Digest>, Option<&str>) {
    let [email, key] = entry.pick([Parameter::Email.name(), Parameter::PublicKey.name()]);
    (email.text().and_then(email_digest), key.filled())
}

fn on_box<'a>(observed: &BoxView<'a>) -> (Option<Digest>, Option<&'a str>) {
    let email = observed.email_digest.and_then(Digest::read);
    (email, observed.public_key)
}

fn are_two<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

/// With another key and an email on only one side, nothing but the name says that the two are one.
fn is_a_stranger(user: &Person, was: &Person) -> bool {
    user.email != was.email && are_two(user.key.as_ref(), was.key.as_ref())
}

fn only(users: &[usize]) -> Option<&usize> {
    users.first().filter(|_| users.len() == 1)
}

fn is_in_use(observed: &BoxView) -> bool {
    observed.retired_by_set().is_none()
}

impl<'a> Person<'a> {
    fn new(name: &'a str, (email, key): (Option<Digest>, Option<&str>)) -> Self {
        let key = key.and_then(|it| Some(public_key::parse(it).ok()?.blob()?.to_owned()));
        Self { name, email, key }
    }
}

impl<'a> Pairing<'a> {
    pub fn of(
        users: &Users<'a>,
        boxes: &'a [BoxView<'a>],
        spec: &Parameters,
        field: &Field,
    ) -> Parsed<Self> {
        let mut pairing = match Self::if_unchanged(users, boxes) {
            Some(pairing) => pairing,
            None => Self::by_the_rules(users, boxes, spec, field)?,
        };
        // Composing one that is on its way out would only make it again.
        pairing.left.retain(|it| it.phase != Phase::Deleting);
        Ok(pairing)
    }

    /// Nearly always the names are all it takes, and no key need be read. Both lists are in their order.
    fn if_unchanged(users: &Users, boxes: &'a [BoxView<'a>]) -> Option<Self> {
        let (mut rest, mut pairing) = (boxes.iter().peekable(), Self::default());
        pairing.listed.reserve(users.len());
        for &(user, entry) in users {
            (pairing.left).extend(std::iter::from_fn(|| rest.next_if(|it| it.user() < user)));
            let observed = rest.next_if(|it| it.user() == user);
            let has_a_namesake = rest.peek().is_some_and(|it| it.user() == user);
            if has_a_namesake || observed.is_some_and(|it| on_box(it) != in_entry(entry)) {
                return None;
            }
            pairing.listed.push(observed);
        }
        pairing.left.extend(rest);
        (pairing.left.is_empty() || pairing.listed.iter().all(Option::is_some)).then_some(pairing)
    }

    fn by_the_rules(
        users: &Users<'a>,
        boxes: &'a [BoxView<'a>],
        spec: &Parameters,
        field: &Field,
    ) -> Parsed<Self> {
        let listed = users
            .iter()
            .enumerate()
            .filter(|(_, it)| read::is_name_part(it.0));
        let listed = BTreeMap::from_iter(
            listed.map(|(index, it)| (index, Person::new(it.0, in_entry(it.1)))),
        );
        let had = boxes
            .iter()
            .map(|it| Person::new(it.unqualified_user(), on_box(it)));
        let had = Vec::from_iter(boxes.iter().zip(had));
        let by_email = Index::of(&listed, &had, |it| it.email);
        let by_key = Index::of(&listed, &had, |it| it.key.clone());
        let by_name = Index::of(&listed, &had, |it| Some(it.name));
        let [company, owner] = spec.company_and_owner();
        let box_name = |user| names::box_name(company, owner, user);
        let by_box_name = Index::of(&listed, &had, |it| Some(box_name(it.name)));

        let mut pairing = Self::default();
        pairing.listed.resize(users.len(), None);
        let mut left = Vec::from_iter(had.iter());
        for &rule in Rule::VARIANTS {
            left.retain(|(observed, was)| {
                let is_free = |index: &&usize| matches!(pairing.listed.get(**index), Some(None));
                let is = |test: fn(&Person, &Person) -> bool| {
                    let listed = &listed;
                    move |index: &&usize| listed.get(*index).is_some_and(|it| test(it, was))
                };
                let may_be = is(|it, was| !are_two(it.email, was.email));
                let has_the_key = is(|it, was| it.key == was.key);
                let in_use = is_in_use(observed);
                let key = by_key.only_user(&was.key, in_use);
                let name = by_name.users(&Some(was.name)).first();
                let may_get_it = |it: &&usize| may_be(it) && (in_use || !is(is_a_stranger)(it));
                let heir = match (rule, in_use) {
                    _ if observed.phase == Phase::Deleting => {
                        name.filter(|_| rule == Rule::NameInUse)
                    }
                    (Rule::KeyAndName, true) => key.filter(|_| key == name),
                    (Rule::Email, _) => by_email.only_user(&was.email, in_use),
                    (Rule::Undo, false) if was.key.is_some() => {
                        name.filter(has_the_key).filter(may_be)
                    }
                    (Rule::KeyInUse, true) | (Rule::Key, _) => key.filter(may_be),
                    (Rule::NameInUse, true) => name.filter(|it| {
                        may_be(it) || !by_email.is_on_a_box(&listed.get(it).and_then(|it| it.email))
                    }),
                    (Rule::Name, false) => name.filter(may_get_it),
                    (Rule::SecondSignUp, true) => {
                        only(by_email.users(&was.email)).filter(has_the_key)
                    }
                    (Rule::Spelling, _) => {
                        // A renamed box has a name that is no longer its user's.
                        let own = observed.name.filter(|_| observed.renamed_to.is_none());
                        let names = [own.map(Into::into), Some(box_name(was.name))];
                        let alike = names.iter().flat_map(|it| by_box_name.users(it));
                        alike
                            .filter(is_free)
                            .filter(may_get_it)
                            .min_by_key(|it| !has_the_key(it))
                    }
                    _ => None,
                };
                let place = (heir.filter(is_free)).and_then(|&it| pairing.listed.get_mut(it));
                place.map(|it| *it = Some(observed)).is_none()
            });
            if rule == Rule::KeyInUse {
                let free = |it: &usize| matches!(pairing.listed.get(*it), Some(None));
                let claims = left.iter().filter(|(it, was)| {
                    is_in_use(it) && by_name.users(&Some(was.name)).iter().any(free)
                });
                refuse_namesakes(claims.map(|it| it.0), field)?;
            }
        }

        for (observed, was) in left {
            pairing.left.push(observed);
            let claims = [
                (
                    by_email.users_of_one_box(&was.email, true),
                    Parameter::Email,
                ),
                (
                    by_key.users_of_one_box(&was.key, true),
                    Parameter::PublicKey,
                ),
            ];
            let claims = claims
                .into_iter()
                .flat_map(|(users, part)| users.iter().map(move |it| (it, part)));
            for (&index, parameter) in
                claims.filter(|_| is_in_use(observed) && observed.phase != Phase::Deleting)
            {
                let holder = observed.user();
                let doubt = Doubt { parameter, holder };
                pairing.doubts.entry(index).or_insert(doubt);
            }
        }
        Ok(pairing)
    }

    /// The boxes that are left, each under a name that neither a listed user nor another of them has.
    pub fn left_by_name(&self, users: &Users) -> impl Iterator<Item = (&'a str, &'a BoxView<'a>)> {
        let mut names = HashSet::new();
        self.left.iter().map(move |&it| {
            let is_listed = users.binary_search_by_key(&it.user(), |it| it.0).is_ok();
            match !is_listed && names.insert(it.user()) {
                true => (it.user(), it),
                false => (it.qualified_user(), it),
            }
        })
    }

    /// Says so if a box that is left may yet be a listed user's. `unread` are those whose key cannot be read.
    pub fn report_undecided(&self, left: &BoxView, unread: &[Unread], entry: &Field) -> bool {
        let (email, key) = on_box(left);
        let is_shared = || self.listed.iter().flatten().any(|it| it.public_key == key);
        let unread = unread.iter().find(|it| !are_two(it.1, email));
        let unread = unread.filter(|_| is_in_use(left) && key.is_some() && !is_shared());
        let doubt = self.doubts.values().find(|it| it.holder == left.user());
        let why = match (doubt, unread) {
            (Some(doubt), _) => format!("its {} still is; correct that", doubt.parameter.name()),
            (None, Some((user, _))) => format!(
                "{} may be the same person, and their key cannot be read; correct that key",
                redact::name(user)
            ),
            (None, None) => return false,
        };
        let message = format_args!("is no longer listed, but the box is not retired, as {why}");
        entry.refuse(Reason::EditPostponed, message);
        true
    }
}

/// A user's name, and the digest of their email.
type Unread<'a> = (&'a str, Option<Digest>);

/// The ways to tell that a box is a user's, in order. Where two emails differ, only `KeyAndName` and `NameInUse`
/// hold: there the email was corrected.
#[derive(Clone, Copy, PartialEq, Eq, VariantArray)]
enum Rule {
    KeyAndName,
    Email,
    /// A user who left is listed again with the same name and key, which others may share.
    Undo,
    KeyInUse,
    NameInUse,
    /// After the name, so that a key which is used again does not take a user from the box that they work on.
    Key,
    Name,
    /// Someone had two boxes under one email and key, and is now listed once.
    SecondSignUp,
    /// Two names give one box name, as `user-02` and `User 02` do.
    Spelling,
}

/// Who has each email, key or name.
struct Index<T>(HashMap<T, Holders>);

#[derive(Default)]
struct Holders {
    users: Vec<usize>,
    /// For each box, whether it is in use.
    boxes: Vec<bool>,
}

impl<T: Eq + std::hash::Hash> Index<T> {
    fn of<'a>(
        listed: &BTreeMap<usize, Person<'a>>,
        had: &[(&BoxView, Person<'a>)],
        part: impl Fn(&Person<'a>) -> Option<T>,
    ) -> Self {
        let mut holders = HashMap::<_, Holders>::new();
        for (&index, part) in listed.iter().filter_map(|it| Some((it.0, part(it.1)?))) {
            holders.entry(part).or_default().users.push(index);
        }
        for (upbox, part) in had.iter().filter_map(|it| Some((it.0, part(&it.1)?))) {
            holders
                .entry(part)
                .or_default()
                .boxes
                .push(is_in_use(upbox));
        }
        Self(holders)
    }

    fn get(&self, part: &Option<T>) -> Option<&Holders> {
        self.0.get(part.as_ref()?)
    }

    fn users(&self, part: &Option<T>) -> &[usize] {
        self.get(part).map_or(&[], |it| &it.users)
    }

    fn is_on_a_box(&self, part: &Option<T>) -> bool {
        self.get(part).is_some_and(|it| !it.boxes.is_empty())
    }

    /// Nobody, if boxes share it, as it then says nothing of who someone is. For a box that is
    /// `in_use`, retired ones do not count.
    fn users_of_one_box(&self, part: &Option<T>, in_use: bool) -> &[usize] {
        let is_one = |it: &&Holders| {
            it.boxes
                .iter()
                .filter(|&&it| it || !in_use)
                .nth(1)
                .is_none()
        };
        self.get(part).filter(is_one).map_or(&[], |it| &it.users)
    }

    fn only_user(&self, part: &Option<T>, in_use: bool) -> Option<&usize> {
        only(self.users_of_one_box(part, in_use))
    }
}

/// `boxes` are in order of name, and have nothing but that to say whose they are.
fn refuse_namesakes<'a>(boxes: impl Iterator<Item = &'a BoxView<'a>>, field: &Field) -> Parsed<()> {
    let boxes = Vec::from_iter(boxes);
    let Some(pair) = boxes.array_windows().find(|[a, b]| a.user() == b.user()) else {
        return Ok(());
    };
    let [one, other] = pair.map(|it| redact::name(it.name.unwrap_or_default()));
    let message = format_args!(
        "the boxes {one} and {other} are for one user; correct the annotation {} on the wrong one",
        annotation::USER
    );
    Err(field.refuse(Reason::NameConflict, message))
}
