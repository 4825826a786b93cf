//! Problems, pointed at the field that the user typed and said once for each cause.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::cluster::Cluster;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::object::{Object, USERS, split_user};
use crate::problem::{Problem, Reason, remedy};

const PARAMETERS: &str = "spec.parameters.";

/// How many of the objects that did not match a hint names.
const MAX_NAMED: usize = 3;

#[derive(Debug, Default)]
pub struct Findings {
    /// Each with its user, if it came from the box that a set composed for one.
    problems: Vec<(Problem, Option<String>)>,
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
    pub fn add(&mut self, problems: Vec<Problem>, user: Option<&str>) {
        let with_user = |problem| (problem, user.map(Into::into));
        self.problems.extend(problems.into_iter().map(with_user));
    }

    pub fn add_unseen(&mut self, user: Option<&str>) {
        self.unseen.extend(user.map(Into::into));
    }

    /// Each is an error, unless its reason is among `warnings`.
    pub fn report(
        &self,
        xr: &Object,
        cluster: &Cluster,
        warnings: &[Reason],
        diagnostics: &mut Diagnostics,
    ) {
        let no_users = Map::new();
        let entries = xr.map("/spec/parameters/users").unwrap_or(&no_users);
        let mut causes = BTreeMap::<_, BTreeSet<&str>>::new();
        for (problem, user) in &self.problems {
            let ((field, message), user) = match user {
                Some(user) => (in_set(problem, user, xr), Some(user.as_str())),
                None => {
                    let (field, user) = own_field(&problem.field, entries);
                    ((field, problem.message.clone()), user)
                }
            };
            let cause = (field, problem.reason, message);
            causes.entry(cause).or_default().extend(user);
        }

        let place = format!("{}: {}", xr.file, xr.identity());
        for ((field, reason, message), users) in causes {
            let whom = whom(&users, entries.len());
            let (field, whom) = match (field, users.first()) {
                (Field::Whole(field), _) => (field, whom),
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
            let users = self.unseen.iter().map(String::as_str).collect();
            let whom = whom(&users, entries.len());
            diagnostics.warning(format_args!(
                "{place}{whom}: the box is observed but its EC2 resources are not, \
                 so they are shown as new; add `managed` to `kubectl get`"
            ));
        }
    }
}

/// A box's problem in its set's terms, so that following the remedy touches no other user.
fn in_set(problem: &Problem, user: &str, set: &Object) -> (Field, String) {
    let shared = set.value.pointer("/spec/parameters/resetCount");
    let shared = shared.map_or(Some(0), |it| u32::try_from(it.as_u64()?).ok());
    let low_count = remedy::split_low_count(&problem.message).zip(shared);
    match low_count.and_then(|((it, _), shared)| remedy::for_low_count_of_user(it, shared)) {
        Some(message) => (Field::OfUser(".resetCount".into()), message),
        None => (
            field_in_set(&problem.field, user, set),
            remedy::in_set(&problem.message),
        ),
    }
}

/// Where the set got the parameter that a box complains of.
fn field_in_set(field: &str, user: &str, set: &Object) -> Field {
    let Some(path) = field.strip_prefix(PARAMETERS) else {
        return Field::Whole(field.into());
    };
    let parameter = path.split(['.', '[']).next().unwrap_or(path);
    let entry = set
        .map("/spec/parameters/users")
        .and_then(|it| it.get(user));
    if entry.is_some_and(|entry| entry.get(parameter).is_some()) {
        Field::OfUser(format!(".{path}"))
    } else if path == "zone" && set.list("/spec/parameters/zones").next().is_some() {
        Field::Whole(format!("{PARAMETERS}zones"))
    } else {
        Field::Whole(field.into())
    }
}

/// Takes the user out of a set's own field.
fn own_field<'a>(field: &'a str, entries: &Map<String, Value>) -> (Field, Option<&'a str>) {
    match split_user(field, |user| entries.contains_key(user)) {
        Some((user, rest)) => (Field::OfUser(rest.into()), Some(user)),
        None => (Field::Whole(field.into()), None),
    }
}

fn whom(users: &BTreeSet<&str>, total: usize) -> String {
    match users.len() {
        0 => String::new(),
        count if count == total && count > 1 => format!(" (all {count} users)"),
        _ => format!(" ({})", Vec::from_iter(users.iter().copied()).join(", ")),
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
    format!(
        " (for a preview, pass {remedy}{})",
        String::from_iter(given)
    )
}
