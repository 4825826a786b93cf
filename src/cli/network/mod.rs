//! `network`: the managed resources that a class finds its VPC and subnets by.

mod existing;
mod objects;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::{aws, yaml};
use crate::crossplane::Scope;
use crate::names;
use objects::Network;

const EXAMPLES: &str = "\
Examples:
  function-upbox network --region eu-west-1 --zones a,b -n team-a | kubectl apply -f -
  function-upbox network --region eu-west-1 --vpc vpc-0123456789abcdef0 -n team-b | kubectl apply -f -";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The networkId by which classes name it
    #[arg(default_value = "lab-network", value_parser = super::new::dns_label)]
    name: String,

    /// The region, such as eu-west-1
    #[arg(long, value_parser = aws::region)]
    region: String,

    /// The zones that get a subnet, such as a,b [default: a; with --vpc, each that has a public one]
    #[arg(long, alias = "zone", value_delimiter = ',', num_args = 1..)]
    zones: Vec<String>,

    /// Only observe this VPC and its public subnets, which `aws` is run to find. Nothing in AWS is changed or deleted
    #[arg(long, value_name = "ID", value_parser = |it: &str| existing::id(it, "vpc"))]
    vpc: Option<String>,

    /// Use this subnet in this zone, such as a=subnet-0123456789abcdef0, and do not run `aws`; may be repeated
    #[arg(
        long,
        value_name = "ZONE=ID",
        requires = "vpc",
        conflicts_with = "zones",
        value_delimiter = ','
    )]
    subnet: Vec<String>,

    /// The provider config that holds the AWS credentials [default: default]
    #[arg(long, value_name = "NAME")]
    provider_config: Option<String>,

    /// Use the namespaced API, in this namespace
    #[arg(short, long, value_parser = super::new::dns_label)]
    namespace: Option<String>,
}

pub fn run(options: &Options) -> Result<String> {
    let is_a_name = |it: &str| names::is_object_name(it, names::MAX_OBJECT_NAME);
    let provider_config = options.provider_config.as_deref();
    ensure!(
        provider_config.is_none_or(is_a_name),
        "--provider-config cannot be a Kubernetes name"
    );
    let network = Network {
        id: &options.name,
        region: &options.region,
        scope: Scope::of(options.namespace.as_deref()),
        provider_config,
    };
    let typed = options.zones.iter().filter(|it| !it.trim().is_empty());
    let zones = typed
        .map(|it| options.zone(it))
        .collect::<Result<BTreeSet<_>>>()?;
    let objects = match &options.vpc {
        None if zones.is_empty() => network.managed(&['a'].into()),
        None => network.managed(&zones),
        Some(vpc) if options.subnet.is_empty() => network.observed(
            vpc,
            &existing::public_subnets(vpc, &options.region, &zones)?,
        ),
        Some(vpc) => network.observed(vpc, &options.named_subnets()?),
    };
    yaml::print(&objects)
}

impl Options {
    /// The letter of a zone, which may be given by its whole name.
    fn zone(&self, typed: &str) -> Result<char> {
        let (region, typed) = (&self.region, typed.trim().to_ascii_lowercase());
        existing::letter(typed.strip_prefix(region).unwrap_or(&typed))
            .with_context(|| format!("{typed} is not a zone of {region}; give a letter, like a, or a name, like {region}a"))
    }

    fn named_subnets(&self) -> Result<existing::Subnets> {
        let mut subnets = existing::Subnets::new();
        for typed in &self.subnet {
            let (zone, id) = typed
                .split_once('=')
                .with_context(|| format!("--subnet needs its zone; write it like a={typed}"))?;
            let zone = self.zone(zone)?;
            let other = subnets.insert(zone, existing::id(id, "subnet")?);
            ensure!(
                other.is_none(),
                "--subnet names two subnets in zone {zone}; give one"
            );
        }
        Ok(subnets)
    }
}
