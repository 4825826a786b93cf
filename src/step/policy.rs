//! Asks for the admin's policy, and for the boxes that count against its `maxBoxes`.

use std::collections::{HashMap, HashSet};

use super::call::Call;
use crate::crossplane::proto::MatchLabels;
use crate::crossplane::proto::resource_selector::Match;
use crate::crossplane::{Scope, Value};
use crate::spec::policy::{self, Policy};
use crate::spec::{MAX_USERS, Parameter};
use crate::status::{BoxView, SetView};
use crate::xr::{self, Kind, SPARE_PREFIX};

pub fn look_up<'a>(call: &Call<'a>) -> Policy<'a> {
    if !call.reads_policy {
        return Policy::default();
    }
    let name = Match::MatchName(policy::NAME.into());
    match call.require_in(Scope::Cluster, policy::NAME.into(), policy::KIND, name) {
        None => Policy::asked(),
        Some(mut found) => {
            (found.next()).map_or_else(Policy::default, |it| Policy::read(it, call.scope))
        }
    }
}

/// Every box and every other set of the XR's namespace. That can be megabytes, so a step asks only
/// while it has a box to make.
pub struct Census<'a> {
    boxes: Vec<Value<'a>>,
    sets: Vec<Value<'a>>,
}

impl<'a> Census<'a> {
    /// `None` until Crossplane has answered.
    pub fn take(call: &Call<'a>) -> Option<Self> {
        let [boxes, sets] = [Kind::Upbox, Kind::UpboxSet].map(|kind| {
            let (key, all) = (format!("all-{}", kind.name()), MatchLabels::default());
            let kind = (xr::api_version(call.scope), kind.name());
            let found = call.require(key, kind, Match::MatchLabels(all))?;
            let is_itself = |it: &Value| {
                call.xr().get("kind").text() == Some(kind.1) && name(*it) == call.name.text()
            };
            let others = found.filter(|it| it.is_in(call.scope.namespace()) && !is_itself(it));
            Some(others.collect())
        });
        Some(Self {
            boxes: boxes?,
            sets: sets?,
        })
    }

    pub fn box_names(&self) -> HashSet<&'a str> {
        self.boxes.iter().filter_map(|&it| name(it)).collect()
    }

    /// The boxes that other sets list and do not have yet. Without these, two sets that are applied at
    /// once would each take all the room. One that is younger than `xr` and has had its turn is left out,
    /// or two that wait for room would keep each other from it.
    pub fn promised(&self, xr: Value) -> usize {
        let mut made = HashMap::<_, usize>::new();
        let in_use =
            (self.boxes.iter()).filter(|&&it| BoxView::read(it).retired_by_set().is_none());
        for set in in_use.filter_map(|it| it.controller()?.get("name").text()) {
            let count = made.entry(set).or_default();
            *count = count.saturating_add(1);
        }
        let comes_first = |&&set: &&Value| {
            set.get("metadata").get("deletionTimestamp").is_null()
                && (age(set) < age(xr) || !has_had_its_turn(set))
        };
        let lacking = self.sets.iter().filter(comes_first).map(|&set| {
            let made = name(set).and_then(|it| made.get(it));
            listed_by(set).saturating_sub(made.copied().unwrap_or_default())
        });
        lacking.fold(0, usize::saturating_add)
    }

    /// How many boxes come before a new box alone. Of those that wait like it, the older go first.
    pub fn ahead_of(&self, upbox: Value) -> usize {
        let is_ahead = |&&it: &&Value| {
            let is_begun = it.get("status").get("id").filled().is_some();
            is_begun || it.controller().is_some() || age(it) < age(upbox)
        };
        (self.boxes.iter().filter(is_ahead).count()).saturating_add(self.promised(upbox))
    }
}

/// The older sorts first.
fn age(object: Value<'_>) -> [Option<&str>; 2] {
    (object.get("metadata").pick(["creationTimestamp", "name"])).map(Value::text)
}

/// Crossplane writes these conditions after it has made the boxes, so the set is not about to make more.
fn has_had_its_turn(set: Value) -> bool {
    let health = SetView::read(set).health;
    (health.complaints.iter()).any(|it| health.is_about_the_spec(it.1))
}

fn name(object: Value<'_>) -> Option<&str> {
    object.get("metadata").get("name").text()
}

/// How many users and spares a set has.
fn listed_by(set: Value) -> usize {
    let wanted = [Parameter::Users, Parameter::Spares].map(Parameter::name);
    let [users, spares] = set.get("spec").get("parameters").pick(wanted);
    let spares = spares.whole().unwrap_or_default();
    let is_a_spare = |user: &str| {
        let number = user
            .strip_prefix(SPARE_PREFIX)
            .and_then(|it| it.parse().ok());
        number.is_some_and(|it: u32| {
            (1..=spares).contains(&it) && user == format!("{SPARE_PREFIX}{it}")
        })
    };
    let others = (users.entries().take(MAX_USERS))
        .filter(|it| !is_a_spare(it.0))
        .count();
    others.saturating_add(spares as usize)
}
