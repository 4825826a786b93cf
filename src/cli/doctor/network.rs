//! The VPC and the subnets that boxes select.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::json;

use super::site::{Finding, Site, unless};
use crate::aws::Role;
use crate::cli::object::Object;
use crate::spec::Parameter::{NetworkId, Zone, Zones};
use crate::xr::label;

pub fn check(site: &Site) -> Result<Finding> {
    let (api_version, namespace) = (Role::Group.api_version(site.scope), site.scope.namespace());
    let vpcs = site.list((api_version, "VPC"), "vpcs", namespace)?;
    let subnets = site.list((api_version, "Subnet"), "subnets", namespace)?;
    let mut wanted = BTreeMap::<_, BTreeSet<_>>::new();
    for [id, zone, zones] in site.values([NetworkId, Zone, Zones]) {
        let mut zones = BTreeSet::from_iter(zones.items().filter_map(|it| it.text()));
        zones.extend(zone.text().filter(|_| zones.is_empty()));
        if let Some(id) = id.filled() {
            wanted.entry(id).or_default().extend(zones);
        }
    }
    if site.class.is_none() {
        wanted.extend(
            vpcs.iter()
                .filter_map(|it| Some((id_of(it)?, BTreeSet::new()))),
        );
    }
    let make = |id: &str| {
        let vpc = vpcs.iter().find(|it| id_of(it) == Some(id));
        let region = vpc.and_then(|it| it.text("/spec/forProvider/region"));
        // Without this flag, the objects would take over a VPC that other teams share.
        let observed = vpc.filter(|it| it.list("/spec/managementPolicies").eq([&json!("Observe")]));
        let observed =
            observed.and_then(|it| it.fields().annotation("crossplane.io/external-name"));
        format!(
            "`function-upbox network {id} --region {}{}{}`",
            region.unwrap_or("REGION"),
            observed
                .map(|it| format!(" --vpc {it}"))
                .unwrap_or_default(),
            site.flag()
        )
    };
    if wanted.is_empty() {
        let fault = format!("no VPC has the label {}", label::NETWORK_ID);
        return Ok(Finding::failed(
            fault,
            format!("apply what {} prints", make("lab-network")),
        ));
    }
    let mut found = Vec::new();
    for (id, zones) in wanted {
        match of_one(id, &zones, &vpcs, &subnets, &make(id)) {
            Finding::Fine(network) => found.push(network),
            other => return Ok(other),
        }
    }
    Ok(Finding::Fine(found.join("; ")))
}

fn id_of(object: &Object) -> Option<&str> {
    object.fields().label(label::NETWORK_ID)
}

/// `make` is the command that prints this network.
fn of_one(
    id: &str,
    zones: &BTreeSet<&str>,
    vpcs: &[Object],
    subnets: &[Object],
    make: &str,
) -> Finding {
    let labelled = format!("the label {}={id}", label::NETWORK_ID);
    let vpc = match *Vec::from_iter(vpcs.iter().filter(|it| id_of(it) == Some(id))) {
        [vpc] => vpc,
        [] => {
            return Finding::failed(
                format!("no VPC has {labelled}"),
                format!("correct networkId, or apply what {make} prints"),
            );
        }
        _ => return Finding::failed(format!("several VPCs have {labelled}"), "leave it on one"),
    };
    let region = vpc.text("/spec/forProvider/region").unwrap_or_default();
    let is_public =
        |it: &&Object| id_of(it) == Some(id) && it.fields().label("access") == Some("public");
    let subnets = Vec::from_iter(subnets.iter().filter(is_public));
    if let Some(fault) = [vpc]
        .iter()
        .chain(&subnets)
        .find_map(|it| unless(it, "Ready"))
    {
        return Finding::failed(
            fault,
            "wait a minute; if it lasts, check the provider config's credentials and IAM policy",
        );
    }
    let has = BTreeSet::from_iter(
        subnets
            .iter()
            .filter_map(|it| it.fields().label("zone")?.strip_prefix(region)),
    );
    let any = has.first().unwrap_or(&"a");
    let lacking =
        (zones.iter().chain(zones.is_empty().then_some(any))).find(|it| !has.contains(*it));
    match lacking {
        Some(zone) => Finding::failed(
            format!("{id} has no Subnet with the labels access=public and zone={region}{zone}"),
            format!("choose another zone, or add {zone} to --zones and apply what {make} prints"),
        ),
        None => Finding::Fine(format!(
            "{id} in {region}, zones {}",
            Vec::from_iter(has).join(", ")
        )),
    }
}
