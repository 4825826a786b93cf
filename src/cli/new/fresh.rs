//! A class file with safe settings, and a comment on each.

use anyhow::Result;
use serde_json::{Value, json};

use super::dates::Dates;
use super::image;
use super::options::{Options, START_HOUR, STOP_HOUR};
use crate::cli::diagnostics::Diagnostics;
use crate::cli::yaml;
use crate::crossplane::Scope;
use crate::xr;

/// Every cluster has it, it cannot be deleted, and it is not where the provider's credentials are.
const SEED_NAMESPACE: &str = "default";

pub fn class(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let hours = options.usual_hours(diagnostics);
    let dates = Dates::of(hours.clone(), options.from, options.until)?;
    let scope = Scope::of(options.target.namespace.as_deref());
    let (own_namespace, secret_namespace) = match scope {
        Scope::Cluster => (String::new(), format!(", namespace: {SEED_NAMESPACE}")),
        Scope::Namespace(it) => (
            format!("\n  namespace: {}", yaml::inline(it)?),
            String::new(),
        ),
    };
    let text = |given: &Option<String>| yaml::inline(given.as_deref().unwrap_or_default());
    let comment_unless = |is_given| if is_given { "" } else { "# " };
    let keys = options.keys()?;
    let key_lines = keys
        .iter()
        .map(|it| Ok(format!("      - {}\n", yaml::inline(it)?)));
    let ports = Vec::from_iter(options.ports().iter().map(Value::to_string));
    let boot_script = match options.boot_script()? {
        Some(script) => yaml::print(&[json!({"bootScript": script})])?,
        None => "# bootScript: apt-get update && apt-get install -y git".into(),
    };
    Ok(format!(
        include_str!("class.yaml.in"),
        api_version = xr::api_version(scope),
        name = yaml::inline(&options.name)?,
        own_namespace = own_namespace,
        company = text(&options.company)?,
        network = text(&options.network)?,
        ami = text(
            &options
                .ami
                .clone()
                .or_else(|| image::find(options, diagnostics))
        )?,
        size = options.size().unwrap_or("small".into()),
        without_disk = comment_unless(options.disk.is_some()),
        disk = options.disk.unwrap_or(30),
        without_ports = comment_unless(!ports.is_empty()),
        ports = if ports.is_empty() {
            "8080".into()
        } else {
            ports.join(", ")
        },
        without_key = comment_unless(!keys.is_empty()),
        keys = match keys.is_empty() {
            true => "    #   - the line in ~/.ssh/id_ed25519.pub\n".into(),
            false => key_lines.collect::<Result<String>>()?,
        },
        without_passwords = comment_unless(options.passwords || options.editor),
        without_editor = comment_unless(options.editor),
        secret_name = format_args!("{}-password", options.name),
        secret_namespace = secret_namespace,
        zone = hours.zone.iana_name().unwrap_or("UTC"),
        start = format_args!("{START_HOUR:02}:00"),
        stop = format_args!("{STOP_HOUR:02}:00"),
        from = dates.from,
        until = dates.until,
        set_up_until = dates.keep_on_until,
        end = dates.expires_at,
        boot_script = String::from_iter(boot_script.lines().map(|it| format!("    {it}\n"))),
    ))
}
