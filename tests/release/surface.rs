//! Every name that users write down: flags, XRD fields, metrics, conditions and reasons.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use clap::{Args, Command, Subcommand};
use function_upbox::api::{Kind, Reason};
use function_upbox::internals::{Phase, conditions};
use function_upbox::{cli, server};
use serde_json::Value;
use testkit::provider::{items, text};
use testkit::server::client::{call, insecure_server, request};
use testkit::server::scrape;

use crate::releases;

const FILE: &str = "surface.txt";

/// A line for each thing that is offered.
fn surface() -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    let program = server::Options::augment_args(Command::new("function-upbox"));
    let program = cli::Command::augment_subcommands(program);
    for command in program.get_subcommands().chain([&program]) {
        add_flags(command, &mut lines);
    }
    for api in ["cluster", "namespaced"] {
        for kind in ["upbox", "upboxset"] {
            add_xrd(&format!("{api}/{kind}"), &mut lines);
        }
    }
    add_metrics(&mut lines);
    for kind in Kind::ALL {
        let types = conditions::types(kind).iter();
        lines.extend(types.map(|it| format!("condition {} {it}", kind.name())));
    }
    let reason = |&it: &Reason| format!("reason {} {}", conditions::condition_for(it), it.name());
    lines.extend(Reason::ALL.iter().map(reason));
    lines.extend(
        <Phase as strum::VariantArray>::VARIANTS
            .iter()
            .map(|it| format!("phase {it}")),
    );
    lines
}

fn add_flags(command: &Command, lines: &mut BTreeSet<String>) {
    for flag in command.get_arguments() {
        let name = flag
            .get_long()
            .map_or("operand".into(), |it| format!("--{it}"));
        let mut add =
            |fact: String| lines.insert(format!("flag {} {name} {fact}", command.get_name()));
        add(format!(
            "takes a value: {}",
            flag.get_action().takes_values()
        ));
        flag.get_short().map(|it| add(format!("short -{it}")));
        flag.get_env().map(|it| add(format!("variable {it:?}")));
        for alias in flag.get_all_aliases().unwrap_or_default() {
            add(format!("alias --{alias}"));
        }
        for default in flag.get_default_values() {
            add(format!("default {default:?}"));
        }
        for choice in flag.get_possible_values() {
            add(format!("choice {}", choice.get_name()));
        }
    }
}

fn add_xrd(folder: &str, lines: &mut BTreeSet<String>) {
    let file = fs::read_to_string(format!("package/apis/{folder}/definition.yaml")).unwrap();
    let xrd: Value = serde_saphyr::from_str(&file).unwrap();
    lines.insert(format!(
        "xrd {folder} {} {}",
        xrd["metadata"]["name"], xrd["spec"]["names"]
    ));
    for version in items(&xrd["spec"]["versions"]) {
        let place = format!("xrd {folder} {}", text(&version["name"]));
        let columns = items(&version["additionalPrinterColumns"]).iter();
        lines.extend(columns.map(|it| format!("{place} column {} {}", it["name"], it["jsonPath"])));
        add_fields(
            &format!("{place} "),
            &version["schema"]["openAPIV3Schema"],
            lines,
        );
    }
}

/// A new default would rewrite stored XRs, so having none is a fact too.
fn add_fields(path: &str, schema: &Value, lines: &mut BTreeSet<String>) {
    let facts = ["type", "default", "nullable"].map(|it| schema[it].to_string());
    lines.insert(format!("{path} {}", facts.join(" ")));
    let choices = items(&schema["enum"]).iter();
    lines.extend(choices.map(|it| format!("{path} choice {it}")));
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        if !items(&schema["required"]).iter().any(|it| it == name) {
            lines.insert(format!("{path}.{name} optional"));
        }
        add_fields(&format!("{path}.{name}"), field, lines);
    }
    for (part, mark) in [("items", "[]"), ("additionalProperties", ".*")] {
        if let Some(part) = schema.get(part) {
            add_fields(&format!("{path}{mark}"), part, lines);
        }
    }
}

/// Each series with its labels, after a call that has problems and a Fatal.
fn add_metrics(lines: &mut BTreeSet<String>) {
    let page = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let (server, channel) = insecure_server(&[]);
        call(&channel, request("")).await.unwrap();
        scrape::get(&server, "/metrics")
    });
    let (_, page) = page.split_once("\r\n\r\n").unwrap();
    let samples = page.lines().filter(|it| !it.starts_with('#'));
    lines.extend(samples.map(|it| format!("metric {}", it.rsplit_once(' ').unwrap().0)));
}

pub fn record(folder: &Path) {
    let lines = surface().into_iter().map(|line| line + "\n");
    fs::write(folder.join(FILE), String::from_iter(lines)).unwrap();
}

/// Each XRD of a release, such as `cluster/upbox`, with each of its parameters.
pub fn parameters(release: &Path) -> BTreeSet<(String, String)> {
    let lines = fs::read_to_string(release.join(FILE)).unwrap();
    let parameter = |line: &str| {
        let (xrd, field) = line.split_once(" v1alpha1 .spec.parameters.")?;
        let name = field.split([' ', '.', '[']).next()?;
        Some((xrd.strip_prefix("xrd ")?.into(), name.into()))
    };
    lines.lines().filter_map(parameter).collect()
}

#[test]
fn all_that_a_release_offered_is_still_offered() {
    let now = surface();
    for release in releases() {
        let then = fs::read_to_string(release.join(FILE)).unwrap();
        // Null is now stored there, so that the function can refuse it.
        let then = then.replace(
            r#".allowedCidrs "array" null null"#,
            r#".allowedCidrs "array" null true"#,
        );
        let lost: Vec<_> = then.lines().filter(|it| !now.contains(*it)).collect();
        assert!(lost.is_empty(), "{release:?} offered {lost:#?}");
    }
}
