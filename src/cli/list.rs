//! `list`: every class, what of it runs, and what is still billed.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::class;
use super::column;
use super::diagnostics::Diagnostics;
use super::escape::{self, one_line};
use super::kubectl::{EVERY_NAMESPACE, Kubectl, Refusal, Target, Wording};
use super::object::{Identity, Object};
use crate::aws::{Role, read_block};
use crate::crossplane::Scope;
use crate::spec::Parameter;
use crate::spec::timetable::Change;
use crate::status::{BoxView, Phase};
use crate::xr::Kind;

const EXAMPLES: &str = "\
Examples:
  function-upbox list
  function-upbox list -A -o json";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// List the classes of every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,

    /// What to print
    #[arg(short = 'o', long, alias = "output", value_enum, default_value_t = Format::Table, ignore_case = true)]
    format: Format,

    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    #[value(alias = "wide")]
    Table,
    Json,
}

/// A set, or a box that has none.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    namespace: Option<String>,
    kind: String,
    name: String,
    state: &'static str,
    boxes: usize,
    running: usize,
    next_action: Option<&'static str>,
    next_change: Option<String>,
    /// When its last box expires, unless one never does.
    expires_at: Option<Timestamp>,
    disks: usize,
    #[serde(rename = "diskGiB")]
    disk_gib: u64,
    stable_addresses: usize,
    problem: Option<&'static str>,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let wording = Wording {
        if_failed: "so those classes are not listed",
        ..Wording::USUAL
    };
    let kubectl = Kubectl::new(&options.target, wording);
    let namespace = match &options.target.namespace {
        Some(namespace) => namespace.clone(),
        None if options.all_namespaces => EVERY_NAMESPACE.into(),
        None => kubectl.default_namespace()?,
    };
    let mut scopes = Vec::new();
    for scope in [Scope::Cluster, Scope::Namespace(&namespace)] {
        let is_wanted = scope.is_namespaced() || options.target.namespace.is_none();
        scopes.extend((is_wanted && class::is_served(&kubectl, scope)?).then_some(scope));
    }
    ensure!(
        !scopes.is_empty(),
        "the cluster has no such API for classes; check --context and -n, or run `function-upbox doctor`"
    );
    let mut rows = Vec::new();
    for &scope in &scopes {
        match rows_in(&kubectl, scope) {
            Ok(found) => rows.extend(found),
            // A team's trainer may read only their own namespace.
            Err(error)
                if Refusal::says(&error, "(Forbidden)")
                    && scopes.len() > 1
                    && scope == Scope::Cluster =>
            {
                if options.all_namespaces {
                    diagnostics.error(format_args!("{error:#}"));
                }
            }
            Err(error) => return Err(error),
        }
    }
    rows.sort_by(|a, b| (&a.namespace, &a.name).cmp(&(&b.namespace, &b.name)));
    Ok(match options.format {
        Format::Json => escape::quoted(&serde_json::to_string_pretty(&rows)?) + "\n",
        Format::Table if rows.is_empty() => {
            diagnostics.note(match options.all_namespaces {
                true => "there is no class",
                false => "there is no class here; -A lists those of every namespace",
            });
            String::new()
        }
        Format::Table => table(&rows),
    })
}

fn rows_in(kubectl: &Kubectl, scope: Scope) -> Result<Vec<Row>> {
    let xrs = class::xrs_in(kubectl, scope)?;
    let billed = match xrs.is_empty() {
        true => Vec::new(),
        false => class::resources_in(kubectl, scope, &[Role::Instance, Role::Address], &xrs)?,
    };
    let mut owned = HashMap::<Identity, Vec<&Object>>::new();
    for object in xrs.iter().chain(&billed) {
        if let Some(owner) = object.owner() {
            owned.entry(owner).or_default().push(object);
        }
    }
    let parts = |xr: &Object| owned.get(&xr.identity()).cloned().unwrap_or_default();
    let sets = xrs.iter().filter(|it| it.is(Kind::UpboxSet));
    let sets = Vec::from_iter(sets.map(Object::identity));
    let classes = (xrs.iter()).filter(|it| it.owner().is_none_or(|it| !sets.contains(&it)));
    let row = |xr: &Object| {
        let boxes = if xr.is(Kind::UpboxSet) {
            parts(xr)
        } else {
            vec![xr]
        };
        let resources = Vec::from_iter(boxes.iter().flat_map(|it| parts(it)));
        Row::of(
            xr,
            &Vec::from_iter(boxes.iter().map(|it| it.as_box())),
            &resources,
        )
    };
    Ok(classes.map(row).collect())
}

impl Row {
    fn of(xr: &Object, boxes: &[BoxView], resources: &[&Object]) -> Self {
        let in_use = Vec::from_iter(boxes.iter().filter(|it| it.retired_by_set().is_none()));
        let next = (in_use.iter().filter_map(|it| it.next_change)).min_by_key(|it| it.at);
        let next: Option<Change> = next.map(|it| it.to_change());
        let expiries = in_use.iter().map(|it| {
            it.expires_at()
                .or(it.parameter(Parameter::ExpiresAt).time())
        });
        let expiries = expiries.collect::<Option<Vec<_>>>();
        let in_aws = |role: Role| {
            let all = resources.iter().filter_map(|it| it.as_resource());
            all.filter(move |it| it.0.role == role && it.0.known_id().is_some())
        };
        let sizes = in_aws(Role::Instance).filter_map(|(_, it)| {
            let size = |it| read_block(it).get("volumeSize").whole();
            size(it.at_provider.get("rootBlockDevice"))
                .or(size(it.for_provider.get("rootBlockDevice")))
        });
        let health = xr.as_set().health;
        let Identity {
            namespace,
            kind,
            name,
            ..
        } = xr.identity();
        Self {
            namespace,
            kind,
            name,
            state: state(xr, &in_use),
            boxes: in_use.len(),
            running: boxes.iter().filter(|it| it.phase == Phase::Running).count(),
            next_action: next.map(|it| it.action.into()),
            next_change: next.map(|it| it.to_string()),
            expires_at: expiries.and_then(|it| {
                it.into_iter()
                    .max()
                    .or(xr.parameter(Parameter::ExpiresAt).time())
            }),
            disks: in_aws(Role::Instance).count(),
            disk_gib: sizes.map(u64::from).sum(),
            stable_addresses: in_aws(Role::Address).count(),
            problem: (health.complaints.first().map(|it| it.0.name()))
                .or(health.failure().map(|_| "NotSynced")),
        }
    }
}

/// The phase of the box that is most awake, so a class is `Stopped` or `Expired` only once none of its boxes runs.
fn state(xr: &Object, boxes: &[&BoxView]) -> &'static str {
    use Phase::*;

    let by_wakefulness = [
        Running, Creating, Stopping, Waiting, Stopped, Expired, Retired, Deleting,
    ];
    let mut found =
        (by_wakefulness.into_iter()).filter(|&phase| boxes.iter().any(|it| it.phase == phase));
    let phase = if xr.is_being_deleted() {
        Some(Deleting)
    } else {
        found.next()
    };
    phase.map_or("Empty", Into::into)
}

fn table(rows: &[Row]) -> String {
    let column = |header, cell: fn(&Row) -> Option<String>| {
        let cells = rows
            .iter()
            .map(|it| cell(it).map_or("-".into(), |it| one_line(&it)));
        (header, Vec::from_iter(cells))
    };
    let mut columns = vec![
        column("NAMESPACE", |it| it.namespace.clone()),
        column("NAME", |it| match it.kind == Kind::UpboxSet.name() {
            true => Some(it.name.clone()),
            false => Some(format!("upbox/{}", it.name)),
        }),
        column("STATE", |it| Some(it.state.into())),
        column("RUNNING", |it| Some(format!("{}/{}", it.running, it.boxes))),
        column("NEXT", |it| {
            Some(format!("{} {}", it.next_action?, it.next_change.as_ref()?))
        }),
        column("EXPIRES", |it| {
            Some(
                it.expires_at
                    .map_or("never".into(), |it| format!("{it:.0}")),
            )
        }),
        column("DISKS", |it| {
            Some(format!("{} ({} GiB)", it.disks, it.disk_gib))
        }),
        column("ADDRESSES", |it| Some(it.stable_addresses.to_string())),
        column("PROBLEM", |it| it.problem.map(Into::into)),
    ];
    columns.retain(|(_, cells)| cells.iter().any(|it| it != "-"));
    column::table(columns)
}
