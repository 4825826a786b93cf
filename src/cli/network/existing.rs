//! Finds the public subnets of a VPC that exists.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::cli::aws;
use crate::cli::object::text;

/// The id of one subnet for each zone's letter.
pub type Subnets = BTreeMap<char, String>;

/// In each zone, the public subnet with the most free addresses. With no `zones`, in each that has one.
pub fn public_subnets(vpc: &str, region: &str, zones: &BTreeSet<char>) -> Result<Subnets> {
    let filter = format!("Name=vpc-id,Values={vpc}");
    let describe = |what| {
        aws::ask(&["ec2", what, "--filters", &filter], Some(region))
            .map_err(|it| it.context("cannot find the subnets; name them with --subnet ZONE=ID"))
    };
    let (subnets, tables) = (
        describe("describe-subnets")?,
        describe("describe-route-tables")?,
    );
    let mut subnets = Vec::from_iter(list(&subnets, "Subnets"));
    ensure!(
        !subnets.is_empty(),
        "{vpc} has no subnet in {region}; check the id, --region and AWS_PROFILE"
    );
    subnets.sort_by_key(|it| {
        (
            it.get("AvailableIpAddressCount").and_then(Value::as_u64),
            text(it, "/SubnetId"),
        )
    });
    let public = subnets.into_iter().filter_map(|it| {
        let (id, zone) = (text(it, "/SubnetId")?, text(it, "/AvailabilityZone")?);
        let zone = letter(zone.strip_prefix(region)?)
            .filter(|it| zones.is_empty() || zones.contains(it))?;
        leads_to_the_internet(id, &tables).then(|| (zone, id.to_owned()))
    });
    let public = Subnets::from_iter(public);
    let place = match zones.iter().find(|it| !public.contains_key(it)) {
        Some(zone) => format!(" in {region}{zone}"),
        None if public.is_empty() => String::new(),
        None => return Ok(public),
    };
    bail!(
        "{vpc} has no subnet{place} with a route to an internet gateway, so nobody could reach a box there"
    )
}

/// A subnet with no route table of its own follows the VPC's main one.
fn leads_to_the_internet(subnet: &str, tables: &Value) -> bool {
    let table = |is_it: &dyn Fn(&Value) -> bool| {
        list(tables, "RouteTables").find(|it| list(it, "Associations").any(is_it))
    };
    let own = table(&|it| text(it, "/SubnetId") == Some(subnet));
    let table = own.or_else(|| table(&|it| it.get("Main") == Some(&Value::Bool(true))));
    table
        .into_iter()
        .flat_map(|it| list(it, "Routes"))
        .any(|it| {
            text(it, "/DestinationCidrBlock") == Some("0.0.0.0/0")
                && text(it, "/GatewayId").is_some_and(|it| it.starts_with("igw-"))
                && text(it, "/State") != Some("blackhole")
        })
}

fn list<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    object
        .get(key)
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
}

pub fn letter(text: &str) -> Option<char> {
    text.parse().ok().filter(char::is_ascii_lowercase)
}

/// `kind` is what the id starts with, such as `vpc`.
pub fn id(text: &str, kind: &str) -> Result<String> {
    let id = text.trim().to_ascii_lowercase();
    let digits = id.split_once('-').filter(|it| it.0 == kind).map(|it| it.1);
    let fits = digits.is_some_and(|it| {
        matches!(it.len(), 8 | 17) && it.bytes().all(|it| it.is_ascii_hexdigit())
    });
    ensure!(fits, "give an id like {kind}-0123456789abcdef0");
    Ok(id)
}
