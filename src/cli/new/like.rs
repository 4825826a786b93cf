//! `--like`: the same course for another class.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use super::dates::Dates;
use super::options::Options;
use crate::cli::class_file::ClassFile;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::object::Object;
use crate::problem::Problems;
use crate::spec::Parameter::{self, *};
use crate::spec::timetable::Timetable;

/// What the days of the last class have left in its file.
const OF_THE_DAY: [Parameter; 3] = [ResetCount, Running, DeletionProtection];

pub fn class(options: &Options, path: &Path, diagnostics: &mut Diagnostics) -> Result<String> {
    let file = ClassFile::read(path, diagnostics)?;
    let (last, name) = (&file.set, &*options.name);
    let old_names = [last.name(), last.parameter(Owner).text()];
    ensure!(
        !old_names.contains(&Some(name)),
        "{name} is the class in {}, whose boxes this file would take away; give the new class another name",
        last.file
    );
    ensure!(
        options.target.namespace.is_none() || last.is_namespaced(),
        "-n: {} is for the cluster-scoped API",
        last.file
    );
    let given = last.map("/spec/parameters");
    let mut parameters = given
        .with_context(|| format!("{} has no spec.parameters", last.file))?
        .clone();
    parameters.retain(|key, _| OF_THE_DAY.iter().all(|it| it.name() != key));
    let changes = [(Owner, Some(name.into())), (Users, Some(json!({})))];
    let changes = (changes.into_iter().chain(from_flags(options)?))
        .filter_map(|(key, it)| Some((key.name().into(), it?)));
    parameters.extend(changes);
    if options.size().is_some() {
        parameters.shift_remove(InstanceType.name());
    }
    move_dates(options, last, &mut parameters, diagnostics)?;
    rename(name, old_names, &mut parameters);
    if parameters.contains_key(Dns.name()) {
        diagnostics.warning("dns is the last class's; if that class still exists, give this one a domain of its own");
    }

    let mut set = last.clone();
    set.set(&["spec"], "parameters", parameters);
    set.set(&["metadata"], "name", name);
    if let Some(namespace) = &options.target.namespace {
        set.set(&["metadata"], "namespace", &**namespace);
    }
    forget_the_cluster(&mut set);
    file.print_alone(&set, diagnostics)
}

fn from_flags(options: &Options) -> Result<[(Parameter, Option<Value>); 9]> {
    let text = |it: &Option<String>| it.clone().map(Value::from);
    let list = |it: Value| Some(it).filter(|it| *it != json!([]));
    Ok([
        (Company, text(&options.company)),
        (NetworkId, text(&options.network)),
        (AmiId, text(&options.ami)),
        (Size, text(&options.size())),
        (DiskGiB, options.disk.map(Value::from)),
        (OpenPorts, list(options.ports().into())),
        (AdditionalPublicKeys, list(options.keys()?.into())),
        (WebEditor, options.editor.then_some(true.into())),
        (BootScript, text(&options.boot_script()?)),
    ])
}

fn move_dates(
    options: &Options,
    last: &Object,
    parameters: &mut Map<String, Value>,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let problems = Problems::default();
    let schedule = Timetable::of(&last.spec(&problems)).schedule;
    // Passed over, it would give the new class another length and another zone.
    if let Some(it) = problems
        .all()
        .iter()
        .find(|it| it.field.starts_with(&Schedule.to_string()))
    {
        bail!("{}: {}: {}", last.file, it.field, it.message);
    }
    let mut hours = schedule.unwrap_or_else(|| options.usual_hours(diagnostics));
    hours.zone = options.time_zone.clone().unwrap_or(hours.zone);
    let dates = Dates::of(hours, options.from, options.until)?;
    parameters.insert(ExpiresAt.name().into(), dates.expires_at.into());
    if let Some(Value::Object(schedule)) = parameters.get_mut(Schedule.name()) {
        let zone = options.time_zone.as_ref().and_then(|it| it.iana_name());
        schedule.extend(zone.map(|it| ("timeZone".into(), it.into())));
        schedule.extend([
            ("from".into(), dates.from.into()),
            ("until".into(), dates.until.into()),
        ]);
        parameters.insert(KeepOnUntil.name().into(), dates.keep_on_until.into());
    } else {
        diagnostics.warning(
            "the class has no schedule, so its boxes run from the apply until its last day",
        );
    }
    Ok(())
}

/// The tags that name the class, and a seed that goes when the last class does.
fn rename(name: &str, old_names: [Option<&str>; 2], parameters: &mut Map<String, Value>) {
    let tags = parameters
        .get_mut(Tags.name())
        .and_then(Value::as_object_mut);
    for tag in tags.into_iter().flat_map(Map::values_mut) {
        if tag.is_string() && old_names.contains(&tag.as_str()) {
            *tag = name.into();
        }
    }
    if let Some(Value::Object(seed)) = parameters.get_mut(PasswordSecretRef.name()) {
        seed.extend([
            ("name".into(), format!("{name}-password").into()),
            ("create".into(), true.into()),
        ]);
    }
}

/// The file may be from `kubectl get`, and its references would claim the last class's boxes.
fn forget_the_cluster(set: &mut Object) {
    let is_from_a_cluster = set.text("/metadata/uid").is_some();
    let kept: [(&[&str], &[&str]); 3] = [
        (&[], &["apiVersion", "kind", "metadata", "spec"]),
        (&["metadata"], &["name", "namespace"]),
        (&["spec"], &["parameters"]),
    ];
    for (path, keys) in kept.into_iter().filter(|_| is_from_a_cluster) {
        if let Some(map) = set.map_mut(path) {
            map.retain(|key, _| keys.contains(&&**key));
        }
    }
}
