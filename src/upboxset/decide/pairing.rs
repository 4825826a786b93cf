//! Says whose each box is. A user who is given another name keeps theirs.

use std::collections::{BTreeMap, HashMap};

use crate::crossplane::Value;
use crate::names;
use crate::parameters::{Parameter, public_key, read};
use crate::problem::{Field, Parsed, Reason, redact};
use crate::upboxset::observe::ObservedBox;
use crate::xr::{Phase, annotation};

pub(super) struct Pairing<'a> {
    /// The box of each listed user, in their order.
    pub listed: Vec<Option<&'a ObservedBox<'a>>>,
    /// The boxes whose users are not listed.
    pub left: Vec<&'a ObservedBox<'a>>,
}

impl<'a> Pairing<'a> {
    /// Both lists are in order of name, so one walk pairs them.
    pub fn by_name(
        users: &[(&str, Value)],
        boxes: &'a [ObservedBox<'a>],
        field: &Field,
    ) -> Parsed<Self> {
        if let Some([one, other]) = boxes.array_windows().find(|[a, b]| a.user() == b.user()) {
            let [one, other] = [one, other].map(|it| redact::name(it.name.unwrap_or_default()));
            let message = format_args!(
                "the boxes {one} and {other} are for one user; correct the annotation {} on the wrong one",
                annotation::USER
            );
            return Err(field.refuse(Reason::NameConflict, message));
        }
        let (mut rest, mut left) = (boxes.iter().peekable(), Vec::new());
        let mut listed = Vec::with_capacity(users.len());
        for &(user, _) in users {
            left.extend(std::iter::from_fn(|| rest.next_if(|it| it.user() < user)));
            listed.push(rest.next_if(|it| it.user() == user));
        }
        left.extend(rest);
        // Composing one that is on its way out would only make it again.
        left.retain(|it| it.phase != Phase::Deleting);
        Ok(Self { listed, left })
    }

    /// Gives a box that is left to a user with none, if no one else in the set has their public key,
    /// or else if the two names give one box name.
    pub fn follow_renames(&mut self, users: &[(&str, Value)], company: &str, owner: &str) {
        let arrivals = users.iter().zip(&self.listed).enumerate();
        let arrivals: Vec<_> = arrivals
            .filter(|(_, ((user, _), paired))| paired.is_none() && read::is_name_part(user))
            .map(|(index, (&(user, _), _))| (index, user))
            .collect();
        if arrivals.is_empty() || self.left.is_empty() {
            return;
        }
        let keys: Vec<_> = (users.iter())
            .map(|(_, entry)| blob(entry.get(Parameter::PublicKey.name())))
            .collect();
        let key_of = |it: &ObservedBox| blob(it.parameter(Parameter::PublicKey));

        // A key that tells who someone is stands in one entry and in one box.
        let mut holders = HashMap::<String, (Vec<usize>, usize)>::new();
        for (index, key) in keys.iter().cloned().enumerate() {
            if let Some(key) = key {
                holders.entry(key).or_default().0.push(index);
            }
        }
        let boxes = self.listed.iter().flatten().chain(&self.left);
        for key in boxes.filter_map(|it| key_of(it)) {
            let (_, boxes) = holders.entry(key).or_default();
            *boxes = boxes.saturating_add(1);
        }
        self.hand_over(|left| {
            match holders.get(&key_of(left)?)? {
                (entries, 1) if entries.len() == 1 => entries.first().copied(),
                _ => None,
            }
            .filter(|index| arrivals.binary_search_by_key(index, |it| it.0).is_ok())
        });

        let box_name = |user| names::box_name(company, owner, user);
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        let has_no_box = |it: &&(usize, &str)| matches!(self.listed.get(it.0), Some(None));
        for &(index, user) in arrivals.iter().filter(has_no_box) {
            by_name.entry(box_name(user)).or_default().push(index);
        }
        self.hand_over(|left| {
            // A renamed box has a name that is no longer its user's.
            let own_name = left.name.filter(|_| left.renamed_to.is_none());
            let alike = (own_name.and_then(|it| by_name.remove(it)))
                .or_else(|| by_name.remove(&box_name(left.user())))?;
            let key = key_of(left);
            let with_the_key = alike.iter().find(|&&it| keys.get(it) == Some(&key));
            with_the_key.or(alike.first()).copied()
        });
    }

    /// Moves each box that is left to the listed user that `heir` gives, unless that user has one.
    fn hand_over(&mut self, mut heir: impl FnMut(&'a ObservedBox<'a>) -> Option<usize>) {
        self.left.retain(
            |&left| match heir(left).and_then(|it| self.listed.get_mut(it)) {
                Some(place @ None) => {
                    *place = Some(left);
                    false
                }
                Some(Some(_)) | None => true,
            },
        );
    }
}

/// The key itself, whatever its comment or form.
fn blob(key: Value) -> Option<String> {
    Some(public_key::parse(key.text()?).ok()?.blob()?.to_owned())
}
