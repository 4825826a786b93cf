//! `allowedCidrs` and `openPorts`, in the one form that AWS stores.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;

use crate::aws::ec2::{EVERYWHERE, Ports};
use crate::crossplane::Value;
use crate::problem::{Field, Parsed, Reason};

/// EC2's default quota of inbound rules in a group, for IPv4 and for IPv6.
const MAX_RULES: usize = 60;

pub fn read_ports(field: &Field) -> Parsed<BTreeSet<Ports>> {
    Ok(field.items(read_port)?.into_iter().collect())
}

pub fn read_port(item: &Field) -> Parsed<Ports> {
    let ports = match item.value {
        Value::Number(number) => Ports::parse(&number.to_string(), "tcp"),
        Value::Text(text) => {
            let (range, protocol) = text.split_once('/').unwrap_or((text, "tcp"));
            Ports::parse(range, protocol)
        }
        _ => return Err(item.wrong_type("a port")),
    };
    let message = r#"is not a port from 1 to 65535; write it like 8080, "30000-32767" or "53/udp""#;
    ports.map_or_else(|| item.invalid(message), Ok)
}

pub fn read_cidrs(field: &Field) -> Parsed<BTreeSet<IpNet>> {
    let cidrs = field.items(|item| {
        let message = "is not a CIDR or an address; write it like 203.0.113.0/24 or 2001:db8::/32";
        parse_cidr(item.text()?.trim()).map_or_else(|| item.invalid(message), Ok)
    })?;
    Ok(cidrs.into_iter().collect())
}

/// Masks the host bits, as AWS does: the provider finds a rule again by its text.
fn parse_cidr(text: &str) -> Option<IpNet> {
    let is_someone = |it: &IpAddr| !it.is_unspecified();
    // `IpAddr`, unlike `IpNet`, refuses `010.0.0.0`, which some tools read as octal.
    let cidr = match text.split_once('/') {
        Some((address, prefix)) => IpNet::new(address.parse().ok()?, prefix.parse().ok()?).ok()?,
        // A bare `0.0.0.0` may mean everyone, but as an address it is nobody.
        None => IpNet::from(text.parse().ok().filter(is_someone)?),
    };
    Some(cidr.trunc())
}

/// A list as an annotation holds it. An empty value would read as no annotation.
pub(crate) fn to_annotation(cidrs: &BTreeSet<IpNet>) -> String {
    match cidrs.is_empty() {
        true => "none".into(),
        false => Vec::from_iter(cidrs.iter().map(IpNet::to_string)).join(","),
    }
}

pub(crate) fn from_annotation(text: &str) -> BTreeSet<IpNet> {
    let entries = text.split(',').take(const { 2 * MAX_RULES });
    entries.filter_map(parse_cidr).collect()
}

/// `openPorts`, and the browser terminal's port if the box has one.
pub(crate) fn with_terminal(
    ports: Option<&BTreeSet<Ports>>,
    has_terminal: bool,
) -> Option<Cow<'_, BTreeSet<Ports>>> {
    let mut ports = ports.map(Cow::Borrowed);
    if has_terminal {
        let ports = ports.get_or_insert_default();
        ports.to_mut().insert(Ports::TERMINAL);
    }
    ports
}

/// One inbound rule for each pair.
pub fn inbound<'a>(
    ports: Option<&'a BTreeSet<Ports>>,
    cidrs: Option<&'a BTreeSet<IpNet>>,
) -> impl Iterator<Item = (Ports, IpNet)> {
    let besides_ssh = ports
        .into_iter()
        .flatten()
        .filter(|&&ports| ports != Ports::SSH);
    [&Ports::SSH]
        .into_iter()
        .chain(besides_ssh)
        .flat_map(move |&ports| {
            let default = cidrs.is_none().then_some(&EVERYWHERE);
            cidrs
                .into_iter()
                .flatten()
                .chain(default)
                .map(move |&cidr| (ports, cidr))
        })
}

pub fn check_rule_count(
    field: &Field,
    ports: Option<&BTreeSet<Ports>>,
    cidrs: Option<&BTreeSet<IpNet>>,
) -> Parsed<()> {
    let enough_to_tell = inbound(ports, cidrs).take(const { 2 * MAX_RULES + 1 });
    let (v4, v6): (Vec<_>, Vec<_>) = enough_to_tell.partition(|(_, cidr)| cidr.addr().is_ipv4());
    if v4.len().max(v6.len()) <= MAX_RULES {
        return Ok(());
    }
    Err(field.refuse(
        Reason::TooManyRules,
        format_args!(
            "gives more than the {MAX_RULES} rules that EC2 allows, as port 22, the browser's port 443 and \
             each of openPorts take one for each of allowedCidrs; use port ranges or wider CIDRs"
        ),
    ))
}
