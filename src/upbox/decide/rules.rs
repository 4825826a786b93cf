//! The security group and its rules. A rule's key is made of its values, so one is never edited.
//!
//! No parameter gives a description. One that another version of upstream wrote stays, as AWS
//! cannot change a group's.

use super::context::Context;
use crate::parameters::firewall::{self, EVERYWHERE, Ports};
use crate::problem::{Invalid, Parsed};
use crate::upbox::keys;
use crate::upbox::plan::{Group, Rule};

pub fn group<'a>(cx: &Context<'a, '_>) -> Group<'a> {
    let observed = cx.observed.group.as_ref();
    let built = observed.filter(|it| it.resource.is_begun());
    Group {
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
    let inbound = firewall::inbound(ports.as_deref(), cidrs.as_ref())
        .map(|(ports, cidr)| rule(keys::inbound_rule(ports, cidr), "ingress", ports, cidr));
    Ok(inbound.chain([outbound]).collect())
}
