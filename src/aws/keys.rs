//! Composition resource names: how each is made, and what one says of its resource.

use ipnet::IpNet;

use super::ec2::{EVERYWHERE, Ports};
use super::kinds::{Lifetime, Role};
use crate::crossplane::{Scope, Value};
use crate::xr::label;

pub const OUTBOUND_RULE: &str = "sgr-outbound-all";
pub const SSH_RULE: &str = "sgr-ssh";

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
        let slot = Role::ALL.iter().find_map(|&role| {
            let (key, generation) = match role.definition().lifetime {
                _ if !whole_key.starts_with(role.key()) => return None,
                Lifetime::Generation | Lifetime::OnceManaged => split_generation(whole_key),
                Lifetime::Lasting => (whole_key, 0),
            };
            is_key_of(role, key).then_some(Self {
                key,
                role,
                generation,
            })
        })?;
        // Pipelines composed the lasting kinds before this function did, so only our label makes one ours.
        let is_marked = slot.role.definition().lifetime != Lifetime::Lasting
            || object.label(label::ID).is_some();
        let is_other = object.is_other_than(slot.role.api_version(scope), slot.role.kind());
        (is_marked && !is_other).then_some(slot)
    }
}

fn is_key_of(role: Role, key: &str) -> bool {
    match role {
        Role::Instance | Role::KeyPair | Role::Group | Role::Address => key == role.key(),
        Role::Rule => key == OUTBOUND_RULE || inbound_of(key).is_some(),
        Role::State | Role::Association => instance_of(role, key).is_some(),
        Role::Record => zone_and_host(key).is_some(),
    }
}

pub fn inbound_rule(ports: Ports, cidr: IpNet) -> String {
    let (prefix, address, length) = (Role::Rule.key(), cidr.addr(), cidr.prefix_len());
    match (ports, cidr) {
        (Ports::SSH, EVERYWHERE) => SSH_RULE.to_owned(),
        _ => format!("{prefix}{ports}-{address}_{length}"),
    }
}

/// The inverse of [`inbound_rule`].
pub fn inbound_of(key: &str) -> Option<(Ports, IpNet)> {
    if key == SSH_RULE {
        return Some((Ports::SSH, EVERYWHERE));
    }
    let (protocol, rest) = key.strip_prefix(Role::Rule.key())?.split_once('-')?;
    let (range, cidr) = rest.rsplit_once('-')?;
    let (address, length) = cidr.split_once('_')?;
    let cidr = IpNet::new(address.parse().ok()?, length.parse().ok()?).ok()?;
    Some((Ports::parse(range, protocol)?, cidr))
}

/// The provider cannot point an InstanceState or an association at another instance, so each gets its own.
pub fn for_instance(role: Role, instance_id: &str) -> String {
    [role.key(), instance_id].concat()
}

/// The inverse of [`for_instance`].
pub fn instance_of(role: Role, key: &str) -> Option<&str> {
    key.strip_prefix(role.key())
        .filter(|it| it.starts_with("i-"))
}

/// Nor can it give a record another name or zone.
pub fn record(zone_id: &str, host: &str) -> String {
    [Role::Record.key(), zone_id, "-", host].concat()
}

/// The inverse of [`record`].
pub fn zone_and_host(key: &str) -> Option<(&str, &str)> {
    let (zone_id, host) = key.strip_prefix(Role::Record.key())?.split_once('-')?;
    (zone_id.starts_with('Z') && host.contains('.')).then_some((zone_id, host))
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
