//! Each attendee of a class, from the set, the box or both, and the one way to name them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use super::fold::folded;
use super::object::{self, Object, USERS};
use super::save;
use crate::crossplane::Value;
use crate::names;
use crate::problem::{Field, Problems, Reason, redact};
use crate::spec::{Parameter, Parameters, Place, Values};
use crate::status::{BoxView, Phase, SetView};
use crate::xr::{self, Kind};

/// The namespace, the set and the user.
pub type Key = (Option<String>, Option<String>, String);

pub struct Attendee<'a> {
    pub namespace: Option<&'a str>,
    pub set: Option<String>,
    /// The name in the set, or the name of a box that has no set.
    pub user: &'a str,
    /// `None` if the input says nothing of the box.
    pub phase: Option<Phase>,
    pub view: BoxView<'a>,
    /// The values in force.
    pub spec: Parameters<'a>,
    /// What `view` and `spec` are read from: the box, or else its set.
    pub source: &'a Object,
    /// In the set.
    pub entry: Value<'a>,
    /// The first problem that each has for this user.
    pub said_by_set: Option<Complaint<'a>>,
    said_by_box: Option<Complaint<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Complaint<'a> {
    pub reason: &'a str,
    pub message: String,
}

/// Narrows a command to some attendees.
#[derive(Debug, Default, clap::Args)]
pub struct Who {
    /// Only this attendee, by user, display name, ssh alias or email; may be repeated
    #[arg(short, long = "user", value_name = "WHO")]
    users: Vec<String>,
}

impl Who {
    pub fn only(users: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let users = users.into_iter().map(Into::into).collect();
        Self { users }
    }

    pub fn is_everyone(&self) -> bool {
        self.users.is_empty()
    }

    pub fn narrow(&self, attendees: &mut Vec<Attendee>) -> Result<()> {
        let places = self.users.iter().map(|it| find(attendees, it));
        let places = places.collect::<Result<BTreeSet<_>>>()?;
        let mut is_named = (0..attendees.len()).map(|it| places.is_empty() || places.contains(&it));
        attendees.retain(|_| is_named.next() == Some(true));
        Ok(())
    }
}

/// A user's name as it is typed wins, so that everyone can be named.
fn find(attendees: &[Attendee], who: &str) -> Result<usize> {
    let matching = |is_it: &dyn Fn(&Attendee) -> bool| {
        Vec::from_iter(attendees.iter().enumerate().filter(|it| is_it(it.1)))
    };
    let mut found = matching(&|it| it.user == who);
    if found.is_empty() {
        let who = folded(who);
        found = matching(&|it| it.names().any(|name| folded(&name) == who));
    }
    let label = |it: &Attendee| format!("{} ({})", it.user, it.alias().unwrap_or("no box".into()));
    let who = redact::name(who);
    match *found {
        [(place, _)] => Ok(place),
        [] => {
            let everyone = redact::names(&Vec::from_iter(attendees.iter().map(|it| it.user)));
            bail!("nobody is called {who}; the users are {everyone}")
        }
        _ => {
            let candidates = redact::names(&Vec::from_iter(found.iter().map(|it| label(it.1))));
            bail!("{who} could be {candidates}; name one")
        }
    }
}

/// Every user of the sets and every box among `objects`, once, in order of namespace, set and name.
pub fn all<'a>(objects: impl Iterator<Item = &'a Object> + Clone) -> Vec<Attendee<'a>> {
    let sets = objects.clone().filter(|it| it.is(Kind::UpboxSet));
    let mut attendees = BTreeMap::from_iter(sets.flat_map(of_set).map(|it| (it.key(), it)));
    for mut own in objects.filter(|it| it.is(Kind::Upbox)).map(of_box) {
        // A box knows itself best, but only its set knows of a bad entry that never reached it.
        if let Some(in_set) = attendees.remove(&own.key()) {
            (own.entry, own.said_by_set) = (in_set.entry, in_set.said_by_set);
            own.phase = in_set
                .phase
                .filter(|&it| it == Phase::Deleting)
                .or(own.phase);
        }
        attendees.insert(own.key(), own);
    }
    attendees.into_values().collect()
}

/// The names that occur only once.
pub fn unshared(names: impl IntoIterator<Item = String>) -> BTreeSet<String> {
    let mut is_alone = BTreeMap::new();
    for name in names {
        is_alone
            .entry(name)
            .and_modify(|it| *it = false)
            .or_insert(true);
    }
    is_alone
        .into_iter()
        .filter(|it| it.1)
        .map(|it| it.0)
        .collect()
}

/// A name for each attendee's file or folder: the user's own where that is fit and nobody else's in any letter
/// case, and otherwise the box's.
pub fn file_names(attendees: &[Attendee]) -> BTreeMap<Key, String> {
    const MAX_BYTES: usize = 200;
    let own = |it: &Attendee| save::file_name(it.user);
    let names = |it: &Attendee| {
        BTreeSet::from_iter(
            it.alias()
                .into_iter()
                .chain([own(it)])
                .map(|it| folded(&it)),
        )
    };
    let unshared = unshared(attendees.iter().flat_map(names));
    let is_fit = |name: &String| {
        unshared.contains(&folded(name)) && !name.starts_with(['.', '-']) && name.len() <= MAX_BYTES
    };
    let name = |it: &Attendee| {
        Some((
            it.key(),
            Some(own(it)).filter(is_fit).or_else(|| it.alias())?,
        ))
    };
    attendees.iter().filter_map(name).collect()
}

fn of_box(upbox: &Object) -> Attendee<'_> {
    let view = upbox.as_box();
    let complaints = view.health.complaints.iter().map(|it| it.1);
    let first = complaints.chain(view.health.failure()).next();
    let problem = first.map(|it| Complaint {
        reason: it.reason(),
        message: it.message().into(),
    });
    let set = upbox.owner().filter(|it| it.kind == Kind::UpboxSet.name());
    Attendee {
        namespace: upbox.namespace(),
        set: set.map(|it| it.name),
        user: view.user(),
        phase: Some(view.phase),
        view,
        spec: upbox.spec(&Problems::default()),
        source: upbox,
        entry: Value::Null,
        said_by_set: None,
        said_by_box: problem,
    }
}

fn of_set(set: &Object) -> Vec<Attendee<'_>> {
    let (view, unsaid) = (set.as_set(), Problems::default());
    let shared = set.spec(&unsaid);
    let entries = BTreeMap::from_iter(set.parameter(Parameter::Users).entries());
    let mut known = BTreeMap::from_iter(view.users().into_iter().flatten().map(|it| (it.user, it)));
    let users = BTreeSet::from_iter(entries.keys().chain(known.keys()).copied());
    let attendee = |&user| {
        let (entry, known) = (entries.get(user).copied(), known.remove(user));
        let entry = entry.unwrap_or_default();
        let values = Values::pick(entry, Place::User, set.scope());
        let field = Field::root("", entry, &unsaid);
        let own = Parameters::read_alone(&values, &field, Some(&shared));
        let problem = known.as_ref().and_then(|it| it.problem);
        Attendee {
            namespace: set.namespace(),
            set: set.name().map(Into::into),
            user,
            phase: (set.is_being_deleted().then_some(Phase::Deleting))
                .or(known.as_ref().map(|it| it.upbox.phase)),
            view: known.map_or_else(|| BoxView::in_set_status(Value::Null), |it| it.upbox),
            spec: own.over(&shared),
            source: set,
            entry,
            said_by_set: problem.map(|it| explain(it, user, &users, &view)),
            said_by_box: None,
        }
    };
    users.iter().map(attendee).collect()
}

/// Finds the message of a user's problem in the set's list, which may be cut short.
fn explain<'a>(
    reason: &'a str,
    user: &str,
    users: &BTreeSet<&str>,
    set: &SetView,
) -> Complaint<'a> {
    let alike = || set.problems().filter(|it| it.reason == reason);
    // Without the user's name, everyone with the same mistake shares one message.
    let own = alike().find_map(|it| {
        let (_, rest) =
            object::split_user(it.field, |name| users.contains(name)).filter(|it| it.0 == user)?;
        Some(match rest.strip_prefix('.') {
            Some(field) => format!("{field}: {}", it.message),
            None => it.message.into(),
        })
    });
    let set_wide = || {
        let problem = alike().find(|it| !it.field.starts_with(USERS))?;
        Some(format!("{}: {}", problem.field, problem.message))
    };
    let message = own.or_else(set_wide).unwrap_or_default();
    Complaint { reason, message }
}

impl<'a> Attendee<'a> {
    /// Of one problem, the set's account is the better: it knows which count is right in the user's entry.
    pub fn problem(&self) -> Option<&Complaint<'a>> {
        match [&self.said_by_set, &self.said_by_box] {
            [Some(sets), Some(own)] if sets.reason == own.reason && !sets.message.is_empty() => {
                Some(sets)
            }
            [sets, own] => own.as_ref().or(sets.as_ref()),
        }
    }

    pub fn phase_name(&self) -> &'static str {
        self.phase.map_or("Unknown", Into::into)
    }

    pub fn email(&self) -> Option<&'a str> {
        self.entry.get(Parameter::Email.name()).filled()
    }

    pub fn display_name(&self) -> Option<&'a str> {
        self.entry.get(Parameter::DisplayName.name()).filled()
    }

    /// The box's name, then its namespace: unlike a user's name, that is unique and never a pattern.
    pub fn alias(&self) -> Option<String> {
        let parts = Vec::from_iter([self.view.name?].into_iter().chain(self.namespace));
        // Kubernetes allows no other characters, but a file may hold any.
        let is_unfit = |it: char| !it.is_ascii_alphanumeric() && it != '.';
        Some(parts.join(".").replace(is_unfit, "-"))
    }

    /// Letters, digits and hyphens alone, so that it is neither a pattern nor a name on the internet.
    pub fn short_alias(&self) -> String {
        names::dns_label(self.user, names::MAX_DNS_LABEL)
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let (user, upbox) = (Some(self.user), self.view.name);
        let typed = [user, upbox, self.display_name(), self.email()];
        let typed = typed.into_iter().flatten().map(String::from);
        // A file does not say what its boxes are called.
        let [company, owner] = self.spec.company_and_owner();
        let derived = upbox
            .is_none()
            .then(|| names::box_name(company, owner, self.user));
        (typed.chain(self.alias()).chain(derived)).chain([self.short_alias()])
    }

    pub fn ssh_command(&self) -> Option<String> {
        self.view.destination().map(xr::ssh_command)
    }

    pub fn url(&self) -> Option<String> {
        let destination = self.view.url.and(self.view.destination());
        destination.map(xr::terminal_url)
    }

    /// Whether the box reports `reason` at a field for which `is_it` holds.
    pub fn has_problem(&self, reason: Reason, is_it: impl Fn(Option<Parameter>) -> bool) -> bool {
        let parameter = |field: &str| Parameter::named(field.strip_prefix("spec.parameters.")?);
        (self.view.problems()).any(|it| it.reason == reason.name() && is_it(parameter(it.field)))
    }

    /// Its namespace and its set.
    pub fn class(&self) -> [Option<&str>; 2] {
        [self.namespace, self.set.as_deref()]
    }

    pub fn key(&self) -> Key {
        let [namespace, set] = self.class().map(|it| it.map(Into::into));
        (namespace, set, self.user.into())
    }
}
