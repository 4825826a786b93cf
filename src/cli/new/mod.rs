//! `new`: a commented class file with safe settings.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::civil::{Date, Time, time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::diagnostics::Diagnostics;
use super::source::Source;
use super::{save, yaml};
use crate::crossplane::Scope;
use crate::spec::public_key;
use crate::spec::schedule::{words, zone};
use crate::{names, xr};

const START: Time = time(8, 0, 0, 0);
const STOP: Time = time(19, 0, 0, 0);
/// For the trainer to fill in the file, apply it and try a box.
const SET_UP_TIME: SignedDuration = SignedDuration::from_hours(3);
/// Every cluster has it, it cannot be deleted, and it is not where the provider's credentials are.
const SEED_NAMESPACE: &str = "default";

const EXAMPLES: &str = "\
Examples:
  function-upbox new
  function-upbox new workshop --ami ami-0123456789abcdef0 --from 2030-03-11 --until 2030-03-15 \\
    --key ~/.ssh/id_ed25519.pub --passwords --output class.yaml";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The name of the class
    #[arg(default_value = "workshop", value_parser = dns_label)]
    name: String,

    /// Save it in this file, which must not exist, instead of printing it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The image to boot: Ubuntu for arm64, in the network's region
    #[arg(long, value_name = "ID")]
    ami: Option<String>,

    /// The first day [default: today]
    #[arg(long, value_name = "DATE", value_parser = date)]
    from: Option<Date>,

    /// The last day [default: the first]
    #[arg(long, value_name = "DATE", value_parser = date)]
    until: Option<Date>,

    /// The class's time zone, such as Europe/Berlin [default: this computer's]
    #[arg(long, value_name = "ZONE", value_parser = time_zone)]
    time_zone: Option<TimeZone>,

    /// Your own public key, for every box; `sync` needs it
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// Give each box a password and a browser terminal
    #[arg(long)]
    passwords: bool,

    /// Who the boxes are for; it starts their names
    #[arg(long, value_name = "NAME", default_value = "lab")]
    company: String,

    /// The network id on the VPC
    #[arg(long, value_name = "ID", default_value = "lab-network")]
    network: String,

    /// Use the namespaced API, in this namespace
    #[arg(short, long, value_parser = dns_label)]
    namespace: Option<String>,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let text = options.class(diagnostics)?;
    let printed = match &options.output {
        Some(path) => save::create(path, &text).map(|()| format!("Wrote {}.\n", path.display()))?,
        None => text,
    };
    if options.ami.is_none() {
        diagnostics.warning("amiId is empty; fill it in before you apply");
    }
    if options.from.or(options.until).is_none() {
        diagnostics.warning("the class is for today alone; correct from, until and expiresAt, or pass --from and --until");
    } else if options.from.is_none() {
        diagnostics.warning("the boxes run every day from today; correct from, or pass --from");
    }
    Ok(printed)
}

impl Options {
    fn class(&self, diagnostics: &mut Diagnostics) -> Result<String> {
        let local = || zone::find(TimeZone::try_system().ok()?.iana_name()?);
        let zone = self.time_zone.clone().or_else(local).unwrap_or_else(|| {
            diagnostics.warning(
                "this computer's time zone has no name, so the hours are in UTC; pass --time-zone",
            );
            TimeZone::UTC
        });
        let now = Timestamp::now().to_zoned_datetime(zone.clone());
        let from = self.from.unwrap_or(now.date());
        let until = self.until.unwrap_or(from);
        ensure!(
            until >= now.date(),
            "the last day, {until}, has passed; check the year"
        );
        ensure!(from <= until, "--until is before --from");
        // Late on the last day, the class's end has passed, and the set would be refused.
        let set_up_until = now.checked_add(SET_UP_TIME)?;
        let last_stop = until.to_datetime(STOP).to_zoned_datetime(zone.clone())?;
        let end = last_stop.max(set_up_until.clone());

        let scope = Scope::of(self.namespace.as_deref());
        let name = yaml::inline(&self.name)?;
        let secret_name = format!("{}-password", self.name);
        let (own_namespace, secret_namespace) = match scope {
            Scope::Cluster => (String::new(), format!(", namespace: {SEED_NAMESPACE}")),
            Scope::Namespace(it) => (
                format!("\n  namespace: {}", yaml::inline(it)?),
                String::new(),
            ),
        };
        let without_passwords = if self.passwords { "" } else { "# " };
        let (key, without_key) = match &self.key {
            Some(path) => (key_in(&Source::key(path)?)?, ""),
            None => ("the line in ~/.ssh/id_ed25519.pub".into(), "# "),
        };
        Ok(format!(
            include_str!("class.yaml.in"),
            api_version = xr::api_version(scope),
            name = name,
            own_namespace = own_namespace,
            company = yaml::inline(&self.company)?,
            network = yaml::inline(&self.network)?,
            ami = yaml::inline(self.ami.as_deref().unwrap_or_default())?,
            without_key = without_key,
            key = key,
            without_passwords = without_passwords,
            secret_name = secret_name,
            secret_namespace = secret_namespace,
            zone = zone.iana_name().unwrap_or("UTC"),
            start = START.strftime("%H:%M"),
            stop = STOP.strftime("%H:%M"),
            from = from,
            until = until,
            set_up_until = set_up_until.strftime("%Y-%m-%d %H:%M"),
            end = end.strftime("%Y-%m-%dT%H:%M:00%:z"),
        ))
    }
}

fn key_in(file: &Source) -> Result<String> {
    let key = public_key::parse_authorized(file.text.trim());
    let key = key.map_err(|it| anyhow!("{}: {}", file.name, it.message))?;
    let has_key = key.lines().any(|it| public_key::blob_in(it).is_some());
    ensure!(has_key, "{} holds no key", file.name);
    yaml::inline(&key)
}

fn dns_label(text: &str) -> Result<String> {
    let name = names::is_dns_label(text).then(|| text.into());
    let like = names::dns_label(text, names::MAX_DNS_LABEL);
    name.with_context(|| format!("use lower-case letters, digits and hyphens, like {like}"))
}

fn date(text: &str) -> Result<Date> {
    words::date(text).context("write it like 2030-03-11")
}

fn time_zone(text: &str) -> Result<TimeZone> {
    zone::find(text).context("give an area and a city, like Europe/Berlin or America/New_York")
}
