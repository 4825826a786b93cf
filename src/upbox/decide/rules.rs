//! The security group and its rules. A rule's key is made of its values, so one is never edited.
//!
//! No parameter gives a description. One that another version of upstream wrote stays, as AWS
//! cannot change a group's.

use std::collections::BTreeSet;

use ipnet::IpNet;

use super::context::Context;
use crate::crossplane::Value;
use crate::parameters::firewall::{self, EVERYWHERE, Ports};
use crate::parameters::{Parameter, Parameters};
use crate::problem::{Field, Invalid, Parsed, Problems, Reason, redact};
use crate::upbox::keys;
use crate::upbox::observe::{Generation, Observed};
use crate::upbox::plan::{Group, Note, Rule};

/// A stale file that lacks `allowedCidrs` must not open a narrow box to everyone.
pub fn kept_cidrs(
    spec: &Parameters,
    observed: &Observed,
    present: &Generation,
    problems: &Problems,
) -> Parsed<Option<BTreeSet<IpNet>>> {
    if spec.allowed_cidrs != Ok(None) {
        return Ok(None);
    }
    // Crossplane may have been cut off in a reset, before the new generation had its group and rules.
    let mut generations = [present].into_iter().chain(observed.all().rev());
    let cidrs = generations.find_map(Generation::allowed_cidrs);
    let Some(cidrs) = cidrs.filter(|it| !it.contains(&EVERYWHERE)) else {
        return Ok(None);
    };
    let listed = redact::names(&Vec::from_iter(cidrs.iter().map(IpNet::to_string)));
    let message = format_args!(
        "is unset, and the box goes on letting in only [{listed}]; write that list again, or [0.0.0.0/0] to let everyone in"
    );
    problems.add(Reason::CidrsKept, Parameter::AllowedCidrs.path(), message);

    let ports = spec.open_ports.as_ref().ok().and_then(Option::as_ref);
    let ports = firewall::with_terminal(ports, spec.web_terminal == Ok(Some(true)));
    let parameters = Field::root("spec.parameters", Value::Null, problems);
    let field = parameters.get(Parameter::OpenPorts.name());
    firewall::check_rule_count(&field, ports.as_deref(), Some(&cidrs))?;
    Ok(Some(cidrs))
}

pub fn group<'a>(cx: &Context<'a, '_>) -> Group<'a> {
    let observed = cx.observed.group.as_ref();
    let built = observed.filter(|it| it.resource.is_begun());
    // With no rule to show it, a closed box would look like an open one whose rule is yet to be made.
    let closed = cx
        .spec
        .allowed_cidrs
        .iter()
        .flatten()
        .find(|it| it.is_empty());
    Group {
        allowed_cidrs: Note {
            wanted: (cx.kept_cidrs.unwrap_or_default().or(closed)).map(firewall::to_annotation),
            is_observed: observed.is_some_and(|it| it.allowed_cidrs.is_some()),
        },
        description: built.map_or(Some("Allow all access"), |it| it.description),
        ready: observed.is_some_and(|it| it.resource.is_ready()),
    }
}

/// Not on a box that was built with no terminal, where something else may listen on that port. While
/// `webTerminal` is invalid, a terminal that exists stays open.
pub fn opens_terminal(cx: &Context) -> bool {
    let is_built_in = (cx.observed.begun_instance()).map(|it| it.built.has_terminal());
    match cx.spec.web_terminal {
        Ok(wanted) => wanted == Some(true) && is_built_in != Some(false),
        Err(Invalid) => is_built_in == Some(true),
    }
}

pub fn rules<'a>(cx: &Context<'a, '_>) -> Parsed<Vec<Rule<'a>>> {
    let (Ok(ports), Ok(cidrs)) = (&cx.spec.open_ports, &cx.spec.allowed_cidrs) else {
        return Err(Invalid);
    };
    let rule = |key: String, direction, ports, cidr| {
        let observed = cx.observed.rules.iter().find(|it| it.resource.key == key);
        let built = observed.filter(|it| it.resource.is_begun());
        let description = match key.as_str() {
            keys::SSH_RULE => "SSH access from everywhere",
            keys::OUTBOUND_RULE => "Allow all outbound traffic",
            _ => "Access to the lab box",
        };
        Rule {
            description: built.map_or(Some(description), |it| it.description),
            ready: observed.is_some_and(|it| it.resource.is_ready()),
            key,
            direction,
            ports,
            cidr,
        }
    };
    // The provider removes AWS's default outbound rule when it creates a group.
    let all = Ports {
        protocol: "-1",
        from: 0,
        to: 0,
    };
    let outbound = rule(keys::OUTBOUND_RULE.into(), "egress", all, EVERYWHERE);
    let ports = firewall::with_terminal(ports.as_ref(), opens_terminal(cx));
    let inbound = firewall::inbound(ports.as_deref(), cidrs.as_ref().or(cx.kept_cidrs?))
        .map(|(ports, cidr)| rule(keys::inbound_rule(ports, cidr), "ingress", ports, cidr));
    Ok(inbound.chain([outbound]).collect())
}
