//! The flags of `new`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::builder::ArgPredicate::IsPresent;
use jiff::SignedDuration;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::cli::aws;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::kubectl::Target;
use crate::cli::source::{self, Source};
use crate::names;
use crate::problem::Reason;
use crate::spec::schedule::calendar::{Days, Schedule};
use crate::spec::schedule::{words, zone};
use crate::spec::{public_key, read};

pub const START_HOUR: i64 = 8;
pub const STOP_HOUR: i64 = 19;

const EXAMPLES: &str = "\
Examples:
  function-upbox new workshop -n team-a --from 2030-03-11 --until 2030-03-15 \\
    --key ~/.ssh/id_ed25519.pub --passwords --boot-script setup.sh --output class.yaml
  function-upbox new autumn --like class.yaml --from 2030-10-07 --output autumn.yaml";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("namespace", |it| it.help("Use the namespaced API, in this namespace").value_parser(dns_label)))]
pub struct Options {
    /// The name of the class
    #[arg(default_value = "workshop", value_parser = dns_label)]
    pub name: String,

    /// Save it in this file, which must not exist, instead of printing it
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Keep the course of this class file, with a new owner, tags and dates, and no users
    #[arg(long, value_name = "FILE", conflicts_with = "passwords")]
    pub like: Option<PathBuf>,

    /// The image to boot: Ubuntu for arm64, in the network's region [default: the policy's, or else the stock one, which `aws` is run to find]
    #[arg(long, value_name = "ID")]
    pub ami: Option<String>,

    /// The region to find the stock Ubuntu in [default: the network's, or else your AWS profile's]
    #[arg(long, value_parser = aws::region, conflicts_with_all = ["ami", "like"])]
    pub region: Option<String>,

    /// The first day [default: today]
    #[arg(long, value_name = "DATE", value_parser = date)]
    pub from: Option<Date>,

    /// The last day [default: the first]
    #[arg(long, value_name = "DATE", value_parser = date)]
    pub until: Option<Date>,

    /// The class's time zone, such as Europe/Berlin [default: this computer's]
    #[arg(long, value_name = "ZONE", value_parser = time_zone)]
    pub time_zone: Option<TimeZone>,

    /// Your own public key, for every box, which all commands that log in need; may be repeated
    #[arg(long, value_name = "FILE")]
    key: Vec<PathBuf>,

    /// Give each box a password and a browser terminal
    #[arg(long)]
    pub passwords: bool,

    /// Give each box VS Code in the browser, and what --passwords gives
    #[arg(long)]
    pub editor: bool,

    /// The size of each box [default: small]
    #[arg(long, value_parser = clap::builder::PossibleValuesParser::new(read::SIZES), ignore_case = true)]
    size: Option<String>,

    /// The size of each disk in GiB [default: the image's]
    #[arg(long, value_name = "GIB", value_parser = gib)]
    pub disk: Option<u32>,

    /// A port to open, such as 8080, 30000-32767 or 53/udp; may be repeated
    #[arg(long, value_delimiter = ',')]
    port: Vec<String>,

    /// A script that sets each box up, as root at its first boot
    #[arg(long, value_name = "FILE")]
    boot_script: Option<PathBuf>,

    /// Who the boxes are for; it starts their names
    #[arg(
        long,
        value_name = "NAME",
        default_value = "lab",
        default_value_if("like", IsPresent, None)
    )]
    pub company: Option<String>,

    /// The network id on the VPC
    #[arg(
        long,
        value_name = "ID",
        default_value = "lab-network",
        default_value_if("like", IsPresent, None)
    )]
    pub network: Option<String>,

    #[command(flatten)]
    pub target: Target,
}

impl Options {
    pub fn size(&self) -> Option<String> {
        self.size.as_deref().map(str::to_ascii_lowercase)
    }

    pub fn keys(&self) -> Result<Vec<String>> {
        self.key.iter().map(|it| key_in(it)).collect()
    }

    pub fn ports(&self) -> Vec<Value> {
        let ports = self.port.iter().map(|it| it.trim());
        ports
            .map(|it| it.parse::<u32>().map_or_else(|_| it.into(), Value::from))
            .collect()
    }

    pub fn boot_script(&self) -> Result<Option<String>> {
        self.boot_script.as_deref().map(source::script).transpose()
    }

    /// Those of a class that takes after no other.
    pub fn usual_hours(&self, diagnostics: &mut Diagnostics) -> Schedule {
        let local = || zone::find(TimeZone::try_system().ok()?.iana_name()?);
        let zone = self.time_zone.clone().or_else(local).unwrap_or_else(|| {
            diagnostics.warning(
                "this computer's time zone has no name, so the hours are in UTC; pass --time-zone",
            );
            TimeZone::UTC
        });
        let [start, stop] = [START_HOUR, STOP_HOUR].map(SignedDuration::from_hours);
        Schedule {
            zone,
            start,
            stop,
            days: Days::ALL,
            from: None,
            until: None,
        }
    }
}

fn key_in(path: &Path) -> Result<String> {
    let file = Source::key(path)?;
    let key = match public_key::parse_authorized(file.text.trim()) {
        // Unlike one that is pasted into a form, this key has been nowhere.
        Err(it) if it.reason == Reason::PrivateKeyGiven => bail!(
            "{} is a private key, and nothing of it is written; give its public half, {}",
            file.name,
            path.with_added_extension("pub").display()
        ),
        key => key.map_err(|it| anyhow!("{}: {}", file.name, it.message))?,
    };
    let has_key = key.lines().any(|it| public_key::blob_in(it).is_some());
    ensure!(has_key, "{} holds no key", file.name);
    Ok(key.into_owned())
}

pub fn dns_label(text: &str) -> Result<String> {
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

fn gib(text: &str) -> Result<u32> {
    let text = text.to_ascii_lowercase();
    let number = ["gib", "gb", "gi", "g"]
        .iter()
        .find_map(|it| text.strip_suffix(it));
    (number.unwrap_or(&text).trim().parse().ok()).context("give a number of GiB, like 30")
}
