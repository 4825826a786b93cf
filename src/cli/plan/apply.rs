//! The parameters that the cluster would hold after an apply.
//!
//! An apply removes a field that the file lacks only if an earlier apply wrote it. So a `running:
//! false` from `kubectl patch` stays, and so does an `onExpiry: Delete`.

use serde_json::{Map, Value};

use crate::cli::object::{Object, text};
use crate::problem::redact;
use crate::spec::Parameter;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const PARAMETERS: &str = "/spec/parameters";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApplyMode {
    ClientSide,
    ServerSide,
}

#[derive(Debug)]
pub struct Applied {
    pub xr: Object,
    /// The paths of the parameters that only the cluster has, and that stay.
    pub staying: Vec<String>,
}

/// Who wrote one map's fields: the part of each writer's record that is about that map.
struct Writers<'a> {
    applies: Vec<&'a Value>,
    others: Vec<&'a Value>,
    /// What the records put before a field's name.
    prefix: &'static str,
}

impl ApplyMode {
    /// Both, with the one that `live` was last applied in first.
    pub fn both(live: &Object) -> [Self; 2] {
        let was_server_side = records(live).any(|(entry, _)| is_server_side(entry));
        match was_server_side || live.annotation(LAST_APPLIED).is_none() {
            true => [Self::ServerSide, Self::ClientSide],
            false => [Self::ClientSide, Self::ServerSide],
        }
    }

    pub fn command(self) -> &'static str {
        match self {
            Self::ClientSide => "`kubectl apply` without --server-side",
            Self::ServerSide => "`kubectl apply --server-side`",
        }
    }

    pub fn apply(self, file: &Object, live: Option<&Object>) -> Applied {
        let (mut xr, mut staying) = (file.clone(), Vec::new());
        let Some((live, had)) = live.and_then(|it| Some((it, it.map(PARAMETERS)?))) else {
            return Applied { xr, staying };
        };
        let last_applied = live.annotation(LAST_APPLIED);
        let last_applied = last_applied.and_then(|it| serde_json::from_str::<Value>(it).ok());
        let writers = match (self, records(live).next(), &last_applied) {
            (Self::ServerSide, Some(_), _) => Writers::managers(live),
            // Nothing says who wrote what, so an earlier file may have written all of it.
            (Self::ServerSide, None, None) => Writers::file(Some(live.json())),
            (_, _, last_applied) => Writers::file(last_applied.as_ref()),
        };
        if let Some(parameters) = xr.map_mut(&["spec", "parameters"]) {
            self.merge(parameters, had, &writers, "", &mut staying);
        }
        Applied { xr, staying }
    }

    fn merge(
        self,
        file: &mut Map<String, Value>,
        live: &Map<String, Value>,
        writers: &Writers,
        parent: &str,
        staying: &mut Vec<String>,
    ) {
        for (name, had) in live {
            let (writers, path) = (writers.of(name), format!("{parent}{}", redact::name(name)));
            match (file.get_mut(name), had) {
                (Some(Value::Object(file)), Value::Object(had)) => {
                    self.merge(file, had, &writers, &format!("{path}."), staying);
                }
                (Some(_), _) => {}
                (None, _) if writers.are_only_applies() => {}
                (None, _) => {
                    let default = Parameter::named(&path).and_then(|it| it.definition().default);
                    if default.is_none_or(|it| had != it) {
                        staying.push(path);
                    }
                    file.insert(name.clone(), had.clone());
                }
            }
        }
        // A client-side apply is a merge patch, in which null means "remove", even for a whole user.
        if self == Self::ClientSide {
            file.retain(|_, it| !it.is_null());
        }
    }
}

/// The fields that `live` has and `file` lacks, if nothing says which of them this file's writer wrote.
pub fn undecided(file: &Object, live: &Object) -> Vec<String> {
    let appliers = records(live).filter(|(entry, _)| is_server_side(entry));
    let has_no_record = records(live).next().is_none() && live.annotation(LAST_APPLIED).is_none();
    let mut lacking = Vec::new();
    if (has_no_record || appliers.count() > 1)
        && let Some((file, had)) = file.map(PARAMETERS).zip(live.map(PARAMETERS))
    {
        let nobody = Writers::file(None);
        ApplyMode::ServerSide.merge(&mut file.clone(), had, &nobody, "", &mut lacking);
    }
    lacking
}

/// The fields that `file` changes and that a patch or an edit has written, each with its writer.
pub fn conflicts(file: &Object, live: &Object) -> Vec<String> {
    fn differing(record: &Value, [wanted, had]: [&Value; 2], path: &str, found: &mut Vec<String>) {
        let fields = record.as_object().into_iter().flatten();
        let fields =
            Vec::from_iter(fields.filter_map(|(key, it)| Some((key.strip_prefix("f:")?, it))));
        if fields.is_empty() && wanted != had && !(wanted.is_object() && had.is_object()) {
            found.push(path.trim_start_matches('.').into());
        }
        for (name, record) in fields {
            if let Some(values) = wanted.get(name).zip(had.get(name)) {
                let path = format!("{path}.{}", redact::name(name));
                differing(record, values.into(), &path, found);
            }
        }
    }
    let mut conflicts = Vec::new();
    let values = [file, live].map(|it| it.json().pointer(PARAMETERS).unwrap_or(&Value::Null));
    for (entry, record) in records(live).filter(|it| !is_an_apply(it.0)) {
        let (mut paths, writer) = (Vec::new(), text(entry, "/manager").unwrap_or_default());
        differing(record, values, "", &mut paths);
        conflicts.extend(paths.iter().map(|it| format!("{it} ({writer})")));
    }
    conflicts
}

/// The first server-side apply takes over what client-side ones wrote.
fn is_an_apply(entry: &Value) -> bool {
    is_server_side(entry) || text(entry, "/manager") == Some("kubectl-client-side-apply")
}

/// Each entry of `managedFields` that has written a parameter, with its record of them.
fn records(live: &Object) -> impl Iterator<Item = (&Value, &Value)> {
    let entries = live.list("/metadata/managedFields");
    entries.filter_map(|it| Some((it, it.pointer("/fieldsV1/f:spec/f:parameters")?)))
}

fn is_server_side(entry: &Value) -> bool {
    text(entry, "/operation") == Some("Apply")
}

impl<'a> Writers<'a> {
    fn file(xr: Option<&'a Value>) -> Self {
        Self {
            applies: Vec::from_iter(xr.and_then(|it| it.pointer(PARAMETERS))),
            others: Vec::new(),
            prefix: "",
        }
    }

    fn managers(live: &'a Object) -> Self {
        let of = |is_apply| records(live).filter(move |it| is_an_apply(it.0) == is_apply);
        Self {
            applies: of(true).map(|it| it.1).collect(),
            others: of(false).map(|it| it.1).collect(),
            prefix: "f:",
        }
    }

    fn of(&self, name: &str) -> Self {
        let key = format!("{}{name}", self.prefix);
        let below = |records: &[&'a Value]| records.iter().filter_map(|it| it.get(&key)).collect();
        Self {
            applies: below(&self.applies),
            others: below(&self.others),
            prefix: self.prefix,
        }
    }

    /// To have patched a field inside a user's entry does not keep the entry.
    fn are_only_applies(&self) -> bool {
        let owns_it = |record: &Map<String, Value>| record.is_empty() || record.contains_key(".");
        let mut others = self.others.iter().filter_map(|it| it.as_object());
        !self.applies.is_empty() && !others.any(owns_it)
    }
}
