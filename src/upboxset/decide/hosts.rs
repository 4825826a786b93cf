//! Gives each box its `dns.name`. It is on a printed card, so a box keeps the one that it has.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::crossplane::Value;
use crate::names::{self, MAX_DNS_LABEL};
use crate::problem::{Field, Reason, redact};
use crate::spec::layers::Setting;
use crate::spec::{Parameter, Parameters, Values, dns};
use crate::status::BoxView;
use crate::upboxset::plan::PlannedBox;

/// Leaves room for a number.
const MAX_STEM: usize = MAX_DNS_LABEL - "-9999".len();

/// A box that is to have a name.
struct Claim<'m, 'a> {
    planned: &'m mut PlannedBox<'a>,
    /// The `dns` in the user's entry.
    own: Value<'a>,
    name: Option<Cow<'a, str>>,
}

/// Each name that is taken, and by which user.
type Holders<'a> = HashMap<Cow<'a, str>, &'a str>;

pub(super) fn name<'a>(
    listed: &mut [PlannedBox<'a>],
    boxes: &[BoxView<'a>],
    spec: &Parameters,
    set: &Values<'a>,
    users: &Field,
) {
    let is_shared = matches!(spec.dns, Ok(Some(_)));
    let composed = listed.iter_mut().filter(|it| it.name.is_some());
    let claims = composed.filter_map(|planned| {
        let own = match planned.own.get(Parameter::Dns) {
            Some(&Setting::Merged(_, own)) => own,
            None if is_shared => Value::Null,
            // It has no `dns`, or keeps what it has while a part is invalid.
            _ => return None,
        };
        let name = None;
        Some(Claim { planned, own, name })
    });
    let mut claims: Vec<_> = claims.collect();
    if claims.is_empty() {
        return;
    }

    // Also the boxes of users who have left, as their records are still there.
    let held = boxes
        .iter()
        .filter_map(|it| Some((name_of(it)?.into(), it.user())));
    let mut holders: Holders = held.rev().collect();
    for claim in &mut claims {
        claim.name = chosen(claim, &mut holders, users).or_else(|| kept(claim.planned, &holders));
    }
    give_new_names(&mut claims, &mut holders);
    for Claim { planned, own, name } in claims {
        let name = name.unwrap_or_default();
        let named = Setting::Named(set.get(Parameter::Dns), own, name);
        planned.own.put(Parameter::Dns, named);
    }
}

fn name_of<'a>(observed: &BoxView<'a>) -> Option<&'a str> {
    let name = observed.parameter(Parameter::Dns).get(dns::NAME).text();
    name.filter(|it| names::is_dns_label(it))
}

fn kept<'a>(planned: &PlannedBox<'a>, holders: &Holders) -> Option<Cow<'a, str>> {
    let (observed, name) = (planned.observed?, name_of(planned.observed?)?);
    (holders.get(name) == Some(&observed.user())).then(|| name.into())
}

/// The name in the user's entry, unless it is another's.
fn chosen<'a>(
    claim: &mut Claim<'_, 'a>,
    holders: &mut Holders<'a>,
    users: &Field,
) -> Option<Cow<'a, str>> {
    let name = Cow::from(dns::tidy_name(claim.own.get(dns::NAME).text()?));
    let planned = &mut *claim.planned;
    // In the reconcile that renames a user, the box still has the old name.
    let user = planned.observed.map_or(planned.user, BoxView::user);
    let holder = *holders.entry(name.clone()).or_insert(user);
    if holder == user {
        return Some(name);
    }
    let entry = users.named(planned.user);
    let holder = redact::name(holder);
    let message = format_args!("is the name of the box of {holder}; choose another");
    (entry.get(Parameter::Dns.name()).get(dns::NAME)).refuse(Reason::NameConflict, message);
    planned.problem.get_or_insert(Reason::NameConflict);
    None
}

/// A name goes first to the user who is called just that, then to the first who wants it. The rest
/// get a number after it.
fn give_new_names<'a>(claims: &mut [Claim<'_, 'a>], holders: &mut Holders<'a>) {
    let unnamed = claims.iter_mut().filter(|it| it.name.is_none());
    let mut waiting: Vec<_> = unnamed
        .map(|it| (names::dns_label(it.planned.user, MAX_STEM), it))
        .collect();
    let mut take = |name: String, claim: &mut Claim<'_, 'a>| {
        if !holders.contains_key(&*name) {
            holders.insert(name.clone().into(), claim.planned.user);
            claim.name = Some(name.into());
        }
        claim.name.is_some()
    };
    waiting.retain_mut(|(stem, claim)| !(stem == claim.planned.user && take(stem.clone(), claim)));
    waiting.retain_mut(|(stem, claim)| !take(stem.clone(), claim));
    let mut numbers = HashMap::new();
    for (stem, claim) in waiting {
        let numbers = numbers.entry(stem.clone()).or_insert(2..u32::MAX);
        numbers.any(|number| take(format!("{stem}-{number}"), claim));
    }
}
