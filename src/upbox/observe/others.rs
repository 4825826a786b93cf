//! What is read of a KeyPair, a SecurityGroup, a SecurityGroupRule and an InstanceState.

use super::instance::Remembered;
use crate::aws::ec2::State;
use crate::aws::keys;
use crate::aws::resource::{Parts, Resource};
use crate::crossplane::Value;
use crate::xr::annotation::{ALLOWED_CIDRS, ALLOWED_EXPIRY, DEFAULTS};

#[derive(Debug)]
pub struct ObservedKeyPair<'a> {
    pub resource: Resource<'a>,
    pub public_key: Option<&'a str>,
    /// The key in the status. EC2 never gives a key back, so this is the one that the provider sent.
    pub imported_key: Option<&'a str>,
    /// Of the key that EC2 really holds under this name.
    pub fingerprint: Option<&'a str>,
}

#[derive(Debug)]
pub struct ObservedGroup<'a> {
    pub resource: Resource<'a>,
    /// Its name in AWS.
    pub name: Option<&'a str>,
    pub description: Option<&'a str>,
    /// The annotation of that name.
    pub allowed_cidrs: Option<&'a str>,
    pub remembered: Remembered<'a>,
}

#[derive(Debug)]
pub struct ObservedRule<'a> {
    pub resource: Resource<'a>,
    pub description: Option<&'a str>,
    pub group_id: Option<&'a str>,
}

#[derive(Debug)]
pub struct ObservedInstanceState<'a> {
    pub resource: Resource<'a>,
    pub instance_id: &'a str,
    /// The state in its spec.
    pub asked: Option<State>,
    /// What it last read of its instance.
    pub state: Option<State>,
}

impl<'a> ObservedKeyPair<'a> {
    pub(super) fn read(mut resource: Resource<'a>, parts: &Parts<'a>) -> Self {
        let [imported_key, fingerprint] = parts.at_provider.pick(["publicKey", "fingerprint"]);
        Self {
            public_key: resource
                .types
                .text("publicKey", parts.for_provider.get("publicKey")),
            imported_key: imported_key.filled(),
            fingerprint: fingerprint.filled(),
            resource,
        }
    }
}

impl<'a> ObservedGroup<'a> {
    pub(super) fn read(mut resource: Resource<'a>, parts: &Parts<'a>) -> Self {
        let [name, description] = parts.for_provider.pick(["name", "description"]);
        let [allowed_cidrs, remembered @ ..] = (parts.annotations)
            .pick([ALLOWED_CIDRS, DEFAULTS, ALLOWED_EXPIRY])
            .map(Value::filled);
        Self {
            name: resource.types.text("name", name),
            description: resource.types.text("description", description),
            allowed_cidrs,
            remembered,
            resource,
        }
    }
}

impl<'a> ObservedRule<'a> {
    pub(super) fn read(mut resource: Resource<'a>, parts: &Parts<'a>) -> Self {
        let [description, group_id] = parts.for_provider.pick(["description", "securityGroupId"]);
        Self {
            description: resource.types.text("description", description),
            group_id: group_id.filled(),
            resource,
        }
    }
}

impl<'a> ObservedInstanceState<'a> {
    pub(super) fn read(resource: Resource<'a>, parts: &Parts<'a>) -> Self {
        Self {
            instance_id: keys::instance_of(resource.role, resource.key).unwrap_or_default(),
            asked: State::read(parts.for_provider.get("state")),
            state: State::read(parts.at_provider.get("state")),
            resource,
        }
    }
}
