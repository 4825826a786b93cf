//! Composition resource names. Renaming one deletes its resource, so these never change.

use ipnet::IpNet;

use crate::crossplane::{Scope, Value};
use crate::ec2::{self, ForProvider};
use crate::parameters::firewall::{EVERYWHERE, Ports};
use crate::route53;
use crate::xr::label;

pub const INSTANCE: &str = "instance";
pub const KEY_PAIR: &str = "key";
pub const GROUP: &str = "sg";
pub const OUTBOUND_RULE: &str = "sgr-outbound-all";
pub const SSH_RULE: &str = "sgr-ssh";
pub const ADDRESS: &str = "elastic-ip";
const STATE_PREFIX: &str = "state-";
const ASSOCIATION_PREFIX: &str = "elastic-ip-";
const RECORD_PREFIX: &str = "dns-";

/// What a resource is to its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Instance,
    Group,
    KeyPair,
    Rule,
    State,
    // These three outlive a reset.
    Address,
    Association,
    Record,
}

/// Where an object belongs in a box.
pub struct Slot<'a> {
    /// Without its generation.
    pub key: &'a str,
    pub role: Role,
    /// Zero for a role that outlives a reset.
    pub generation: u32,
}

impl<'a> Slot<'a> {
    /// Any step may use any key, so the API group and the kind must fit too: a Route 53 record named
    /// `instance-r53` has no slot.
    pub fn of(whole_key: &'a str, object: Value, scope: Scope) -> Option<Self> {
        let (key, role, generation) = match lasting_role(whole_key) {
            // Pipelines composed these kinds before this function did, so only our label makes one ours.
            Some(role) => {
                object
                    .get("metadata")
                    .get("labels")
                    .get(label::ID)
                    .filled()?;
                (whole_key, role, 0)
            }
            None => {
                let (key, number) = split_generation(whole_key);
                (key, role_of_key(key)?, number)
            }
        };
        let is_other = object.is_other_than(role.api_version(scope), role.kind());
        (!is_other).then_some(Self {
            key,
            role,
            generation,
        })
    }
}

impl Role {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Instance => ec2::Instance::KIND,
            Self::Group => ec2::SecurityGroup::KIND,
            Self::KeyPair => ec2::KeyPair::KIND,
            Self::Rule => ec2::SecurityGroupRule::KIND,
            Self::State => ec2::InstanceState::KIND,
            Self::Address => ec2::ElasticIp::KIND,
            Self::Association => ec2::Association::KIND,
            Self::Record => route53::Record::KIND,
        }
    }

    pub fn api_version(self, scope: Scope) -> &'static str {
        match self {
            Self::Record => route53::Record::api_version(scope),
            _ => ec2::api_version(scope),
        }
    }
}

pub fn inbound_rule(ports: Ports, cidr: IpNet) -> String {
    match (ports, cidr) {
        (Ports::SSH, EVERYWHERE) => SSH_RULE.to_owned(),
        _ => format!("sgr-{ports}-{}_{}", cidr.addr(), cidr.prefix_len()),
    }
}

/// Whom a rule for port 22 lets in. Each of `allowedCidrs` has one.
pub fn cidr_of_ssh_rule(key: &str) -> Option<IpNet> {
    if key == SSH_RULE {
        return Some(EVERYWHERE);
    }
    let (address, prefix) = key.strip_prefix("sgr-tcp-22-")?.split_once('_')?;
    IpNet::new(address.parse().ok()?, prefix.parse().ok()?).ok()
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

/// Nor can it move an association to another instance.
pub fn association(instance_id: &str) -> String {
    [ASSOCIATION_PREFIX, instance_id].concat()
}

/// Nor give a record another name or zone.
pub fn record(zone_id: &str, host: &str) -> String {
    [RECORD_PREFIX, zone_id, "-", host].concat()
}

/// The inverse of [`record`].
pub fn zone_and_host(key: &str) -> Option<(&str, &str)> {
    let (zone_id, host) = key.strip_prefix(RECORD_PREFIX)?.split_once('-')?;
    (zone_id.starts_with('Z') && host.contains('.')).then_some((zone_id, host))
}

/// The inverse of [`association`].
pub fn instance_of_association(key: &str) -> Option<&str> {
    key.strip_prefix(ASSOCIATION_PREFIX)
        .filter(|id| id.starts_with("i-"))
}

fn lasting_role(key: &str) -> Option<Role> {
    match key {
        ADDRESS => Some(Role::Address),
        _ if instance_of_association(key).is_some() => Some(Role::Association),
        _ => zone_and_host(key).map(|_| Role::Record),
    }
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
fn split_generation(key: &str) -> (&str, u32) {
    let split = key.rsplit_once('-').and_then(|(name, suffix)| {
        let digits = suffix
            .strip_prefix('r')
            .filter(|it| it.starts_with(|first| matches!(first, '1'..='9')))?;
        Some((name, digits.parse().ok()?))
    });
    split.unwrap_or((key, 0))
}
