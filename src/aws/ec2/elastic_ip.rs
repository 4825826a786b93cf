//! `EIP`, an address that lasts, and `EIPAssociation`, which puts it on an instance.

use serde::Serialize;

use crate::aws::{ForProvider, Role, Tags};

#[derive(Debug, Serialize)]
pub struct ElasticIp<'a> {
    pub domain: &'static str,
    pub region: &'a str,
    pub tags: &'a Tags<'a>,
}

impl ForProvider for ElasticIp<'_> {
    const ROLE: Role = Role::Address;
}

/// The provider can update nothing in it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Association<'a> {
    pub allocation_id: &'a str,
    pub instance_id: &'a str,
    pub region: &'a str,
}

impl ForProvider for Association<'_> {
    const ROLE: Role = Role::Association;
}
