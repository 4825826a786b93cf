//! The security group and its rules. A rule's key is made of its values, so one is never edited.
//!
//! No parameter gives a description. One that another version of upstream wrote stays, as AWS
//! cannot change a group's.

use std::borrow::Cow;

use super::context::Context;
use super::inbound::Inbound;
use crate::aws::ec2::{EVERYWHERE, Ports};
use crate::aws::keys;
use crate::problem::Parsed;
use crate::spec::firewall;
use crate::upbox::plan::{ManagedAnnotation, PlannedGroup, PlannedRule};

pub fn group<'a>(cx: &Context<'a, '_>) -> PlannedGroup<'a> {
    let observed = cx.observed.group.as_ref();
    let built = observed.filter(|it| it.resource.is_begun());
    // With no rule to show it, a closed box would look like an open one whose rule is yet to be made.
    let cidrs = cx.inbound.ok().and_then(|it| it.cidrs.as_ref());
    let to_remember = cidrs.filter(|it| matches!(it, Cow::Owned(_)) || it.is_empty());
    let to_remember = to_remember.map(|it| firewall::to_annotation(it));
    let is_noted = observed.is_some_and(|it| it.allowed_cidrs.is_some());
    PlannedGroup {
        allowed_cidrs: ManagedAnnotation::new(to_remember, is_noted),
        description: built.map_or(Some("Allow all access"), |it| it.description),
        ready: observed.is_some_and(|it| it.resource.is_ready()),
    }
}

/// Not on a box that was built with no terminal, where something else may listen on that port. While
/// `webTerminal`, `webEditor` or a list is invalid, a terminal stays open or closed.
pub fn opens_terminal(cx: &Context) -> bool {
    let is_built_in = (cx.observed.begun_instance()).map(|it| it.built.has_terminal());
    let is_open = || cx.observed.inbound().any(|it| it.0 == Ports::TERMINAL);
    match (cx.spec.wants_terminal(), cx.inbound.map(|it| &it.ports)) {
        (Ok(wanted), Ok(Cow::Borrowed(_))) => wanted && is_built_in != Some(false),
        _ => is_built_in == Some(true) && is_open(),
    }
}

pub fn rules<'a>(cx: &Context<'a, '_>) -> Parsed<Vec<PlannedRule<'a>>> {
    let Inbound { ports, cidrs } = cx.inbound?;
    let rule = |key: String, direction, ports, cidr| {
        let observed = cx.observed.rules.iter().find(|it| it.resource.key == key);
        let built = observed.filter(|it| it.resource.is_begun());
        let description = match key.as_str() {
            keys::SSH_RULE => "SSH access from everywhere",
            keys::OUTBOUND_RULE => "Allow all outbound traffic",
            _ => "Access to the lab box",
        };
        PlannedRule {
            description: built.map_or(Some(description), |it| it.description),
            ready: observed.is_some_and(|it| it.resource.is_ready()),
            key,
            direction,
            ports,
            cidr,
        }
    };
    // The provider removes AWS's default outbound rule when it creates a group.
    let outbound = rule(keys::OUTBOUND_RULE.into(), "egress", Ports::ALL, EVERYWHERE);
    let ports = firewall::with_terminal(Some(ports), opens_terminal(cx));
    let inbound = firewall::inbound(ports.as_deref(), cidrs.as_deref())
        .map(|(ports, cidr)| rule(keys::inbound_rule(ports, cidr), "ingress", ports, cidr));
    Ok(inbound.chain([outbound]).collect())
}
