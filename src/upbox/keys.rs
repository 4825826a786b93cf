//! Composition resource names. Renaming one deletes its resource, so these never change.

use ipnet::IpNet;

use crate::crossplane::{Scope, Value};
use crate::ec2::{self, ForProvider};
use crate::parameters::firewall::{EVERYWHERE, Ports};

pub const INSTANCE: &str = "instance";
pub const KEY_PAIR: &str = "key";
pub const GROUP: &str = "sg";
pub const OUTBOUND_RULE: &str = "sgr-outbound-all";
pub const SSH_RULE: &str = "sgr-ssh";
const STATE_PREFIX: &str = "state-";

/// What a resource is to its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Instance,
    Group,
    KeyPair,
    Rule,
    State,
}

impl Role {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Instance => ec2::Instance::KIND,
            Self::Group => ec2::SecurityGroup::KIND,
            Self::KeyPair => ec2::KeyPair::KIND,
            Self::Rule => ec2::SecurityGroupRule::KIND,
            Self::State => ec2::InstanceState::KIND,
        }
    }

    /// The role of `object` under a key without its generation. Any step may use any key, so the
    /// API group and the kind must fit too: a Route 53 record named `instance-r53` has no role.
    pub fn of(key: &str, object: Value, scope: Scope) -> Option<Self> {
        role_of_key(key).filter(|role| !object.is_other_than(ec2::api_version(scope), role.kind()))
    }
}

pub fn inbound_rule(ports: Ports, cidr: IpNet) -> String {
    match (ports, cidr) {
        (Ports::SSH, EVERYWHERE) => SSH_RULE.to_owned(),
        _ => format!("sgr-{ports}-{}_{}", cidr.addr(), cidr.prefix_len()),
    }
}

/// The provider cannot point an InstanceState at another instance, so each gets its own.
pub fn state(instance_id: &str) -> String {
    [STATE_PREFIX, instance_id].concat()
}

/// The inverse of [`state`].
pub fn instance_of_state(key: &str) -> Option<&str> {
    key.strip_prefix(STATE_PREFIX)
        .filter(|id| id.starts_with("i-"))
}

fn role_of_key(key: &str) -> Option<Role> {
    let is_inbound =
        || (key.starts_with("sgr-tcp-") || key.starts_with("sgr-udp-")) && key.contains('_');
    match key {
        INSTANCE => Some(Role::Instance),
        GROUP => Some(Role::Group),
        KEY_PAIR => Some(Role::KeyPair),
        SSH_RULE | OUTBOUND_RULE => Some(Role::Rule),
        _ if is_inbound() => Some(Role::Rule),
        _ => instance_of_state(key).map(|_| Role::State),
    }
}

/// A key or an AWS name in this generation. Generation 0 is upstream's, and has no suffix.
pub fn in_generation(name: &str, generation: u32) -> String {
    match generation {
        0 => name.to_owned(),
        _ => format!("{name}-r{generation}"),
    }
}

/// The inverse of [`in_generation`].
pub fn split_generation(key: &str) -> (&str, u32) {
    let split = key.rsplit_once('-').and_then(|(name, suffix)| {
        let digits = suffix
            .strip_prefix('r')
            .filter(|it| it.starts_with(|first| matches!(first, '1'..='9')))?;
        Some((name, digits.parse().ok()?))
    });
    split.unwrap_or((key, 0))
}
