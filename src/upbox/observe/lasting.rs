//! What is read of the resources that outlive a reset: the Elastic IP, its association and the DNS record.

use crate::aws::keys;
use crate::aws::resource::{Parts, Resource};
use crate::crossplane::Value;
use crate::status::retirement::DeleteAt;
use crate::xr::annotation;

#[derive(Debug, Default)]
pub struct ObservedLasting<'a> {
    pub address: Option<ObservedAddress<'a>>,
    pub associations: Vec<ObservedAssociation<'a>>,
    pub records: Vec<ObservedRecord<'a>>,
}

#[derive(Debug)]
pub struct ObservedAddress<'a> {
    pub resource: Resource<'a>,
    pub public_ip: Option<&'a str>,
    /// Whether its management policies let the provider fill in its spec.
    pub late_initializes: bool,
    /// Set once the spec has given it up.
    pub delete_at: Option<DeleteAt<'a>>,
}

#[derive(Debug)]
pub struct ObservedAssociation<'a> {
    pub resource: Resource<'a>,
    pub instance_id: &'a str,
    pub allocation_id: Option<&'a str>,
    /// Whether the provider has added the instance's interface to its spec.
    pub is_late_initialized: bool,
}

#[derive(Debug)]
pub struct ObservedRecord<'a> {
    pub resource: Resource<'a>,
    pub zone_id: &'a str,
    pub host: &'a str,
    /// The address in its spec.
    pub asked: Option<&'a str>,
    /// The address that the provider last read in Route 53.
    pub in_aws: Option<&'a str>,
    pub asked_ttl: Option<u32>,
    pub ttl_in_aws: Option<u32>,
    /// The name that Route 53 has it under.
    pub fqdn: Option<&'a str>,
}

impl<'a> ObservedLasting<'a> {
    pub fn resources(&self) -> impl Iterator<Item = &Resource<'a>> {
        (self.address.iter().map(|it| &it.resource))
            .chain(self.associations.iter().map(|it| &it.resource))
            .chain(self.records.iter().map(|it| &it.resource))
    }
}

impl<'a> ObservedAddress<'a> {
    pub(super) fn read(resource: Resource<'a>, parts: &Parts<'a>) -> Self {
        let policies = parts.spec.get("managementPolicies");
        let allows = |it: Value| matches!(it.text(), Some("*" | "LateInitialize"));
        Self {
            public_ip: parts.at_provider.get("publicIp").filled(),
            late_initializes: policies.is_null() || policies.items().any(allows),
            delete_at: (parts.annotations.get(annotation::DELETE_AT).filled()).map(DeleteAt::read),
            resource,
        }
    }
}

impl<'a> ObservedAssociation<'a> {
    pub(super) fn read(resource: Resource<'a>, parts: &Parts<'a>) -> Self {
        let [allocation_id, interface_id] =
            (parts.for_provider).pick(["allocationId", "networkInterfaceId"]);
        Self {
            instance_id: keys::instance_of(resource.role, resource.key).unwrap_or_default(),
            allocation_id: allocation_id.filled(),
            is_late_initialized: !interface_id.is_null(),
            resource,
        }
    }

    /// AWS turns it down until a new instance has started, which is no refusal.
    pub fn is_refused(&self) -> bool {
        let resource = &self.resource;
        resource.failure.is_some()
            && !resource.is_ready()
            && !resource.failed_with("pending instance")
    }
}

impl<'a> ObservedRecord<'a> {
    pub(super) fn read(resource: Resource<'a>, parts: &Parts<'a>) -> Self {
        let (zone_id, host) = keys::zone_and_host(resource.key).unwrap_or_default();
        let [asked, asked_ttl] = parts.for_provider.pick(["records", "ttl"]);
        let [records, ttl, fqdn] = parts.at_provider.pick(["records", "ttl", "fqdn"]);
        let first = |list: Value<'a>| list.items().next()?.filled();
        Self {
            zone_id,
            host,
            asked: first(asked),
            in_aws: first(records),
            asked_ttl: asked_ttl.whole(),
            ttl_in_aws: ttl.whole(),
            fqdn: fqdn.filled(),
            resource,
        }
    }

    /// The provider adds the zone's own domain to a name that does not end with it.
    pub fn is_misnamed(&self) -> bool {
        self.fqdn
            .is_some_and(|it| it.trim_end_matches('.') != self.host)
    }
}
