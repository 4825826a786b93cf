//! Problems, pointed at the field that the user typed and said once for each cause.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Map;

use super::cluster::Cluster;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::object::{Object, USERS, split_user};
use crate::problem::{Audience, Problem, Reason};
use crate::spec::{Parameter, Place, layers};
use crate::status::BoxView;

const PARAMETERS: &str = "spec.parameters.";

/// How many of the objects that did not match a hint names.
const MAX_NAMED: usize = 3;

#[derive(Debug, Default)]
pub struct Findings {
    /// Whom each cause concerns, if it is not the whole XR.
    causes: BTreeMap<(Field, Reason, String), BTreeSet<String>>,
    /// Users whose box is observed without its resources.
    unseen: BTreeSet<String>,
}

/// A field of the XR in the file.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Whole(String),
    /// What follows the user's name, such as `.publicKey`.
    OfUser(String),
}

impl Findings {
    pub fn has_invalid_hours(&self) -> bool {
        (self.causes.keys())
            .any(|it| matches!(it.1, Reason::InvalidSchedule | Reason::InvalidExpiry))
    }

    /// The problems of the XR in the file.
    pub fn add(&mut self, problems: Vec<Problem>, xr: &Object) {
        let users = xr.map("/spec/parameters/users");
        let is_user = |user: &str| users.is_some_and(|it| it.contains_key(user));
        for it in problems {
            let (field, user) = match split_user(&it.field, is_user) {
                Some((user, rest)) => (Field::OfUser(rest.into()), Some(user.into())),
                None => (Field::Whole(it.field), None),
            };
            let users = self.causes.entry((field, it.reason, it.message));
            users.or_default().extend(user);
        }
    }

    /// Those of a box that `set` composes, each at the field that gave the box its value.
    pub fn add_of_box(&mut self, problems: Vec<Problem>, upbox: &BoxView, set: &Object) {
        let shared = set.parameters();
        let entry = shared.get(Parameter::Users.name()).get(upbox.user());
        let count = shared.get(Parameter::ResetCount.name());
        let low_count = upbox.remedy_for_low_count(count.whole().or(count.is_null().then_some(0)));
        let has_zones = shared.get(Parameter::Zones.name()).items().next().is_some();
        for problem in problems {
            let (reason, field, mut message) = (problem.reason, problem.field, problem.message);
            let path = field.strip_prefix(PARAMETERS).unwrap_or_default();
            let parameter = path.split(['.', '[']).next().and_then(Parameter::named);
            let field = match (parameter, low_count) {
                (Some(Parameter::ResetCount), Some(remedy)) if reason == Reason::ResetRequired => {
                    message = remedy.worded_for(Audience::Set);
                    Field::OfUser(format!(".{path}"))
                }
                (Some(it), _) if layers::uppermost(it, shared, entry).1 == Place::User => {
                    Field::OfUser(format!(".{path}"))
                }
                (Some(Parameter::Zone), _) if has_zones => {
                    Field::Whole(Parameter::Zones.to_string())
                }
                _ => Field::Whole(field),
            };
            let users = self.causes.entry((field, reason, message)).or_default();
            users.insert(upbox.user().into());
        }
    }

    pub fn add_unseen(&mut self, user: &str) {
        self.unseen.insert(user.into());
    }

    /// Each is an error, unless its reason is among `warnings`.
    pub fn report(
        &self,
        xr: &Object,
        cluster: &Cluster,
        warnings: &[Reason],
        diagnostics: &mut Diagnostics,
    ) {
        let total = xr.map("/spec/parameters/users").map_or(0, Map::len);
        let place = format!("{}: {}", xr.file, xr.identity());
        for (&(ref field, reason, ref message), users) in &self.causes {
            let whom = whom(users, total);
            let (field, whom) = match (field, users.first()) {
                (Field::Whole(field), _) => (field.clone(), whom),
                (Field::OfUser(rest), Some(user)) if users.len() == 1 => {
                    (format!("{USERS}{user}{rest}"), String::new())
                }
                (Field::OfUser(rest), _) => (format!("{USERS}*{rest}"), whom),
            };
            let (name, hint) = (reason.name(), hint(reason, cluster));
            let line = format_args!("{place}: {field}{whom}: {name}: {message}{hint}");
            match warnings.contains(&reason) {
                true => diagnostics.warning(line),
                false => diagnostics.error(line),
            }
        }
        if !self.unseen.is_empty() {
            let whom = whom(&self.unseen, total);
            diagnostics.warning(format_args!(
                "{place}{whom}: the box is observed but its EC2 resources are not, \
                 so they are shown as new; add `managed` to `kubectl get`"
            ));
        }
    }
}

fn whom(users: &BTreeSet<String>, total: usize) -> String {
    match users.len() {
        0 => String::new(),
        count if count == total && count > 1 => format!(" (all {count} users)"),
        _ => format!(" ({})", Vec::from_iter(users.iter().cloned()).join(", ")),
    }
}

/// The function's remedies are for a cluster. What was given shows a wrong API or namespace.
fn hint(reason: Reason, cluster: &Cluster) -> String {
    let remedy = match reason {
        _ if cluster.is_read_live() => return String::new(),
        Reason::NetworkNotFound => "--region or a file with the VPC",
        Reason::SecretNotFound => "a file with the Secret",
        _ => return String::new(),
    };
    let given = cluster.offered().take(MAX_NAMED);
    let given = given.map(|it| format!("; found {} of {}", it.identity(), it.api_version()));
    let given = String::from_iter(given);
    format!(" (for a preview, pass {remedy}{given})")
}
