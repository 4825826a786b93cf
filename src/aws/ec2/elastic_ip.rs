//! `EIP`, an address that lasts, and `EIPAssociation`, which puts it on an instance.

use serde::Serialize;

use crate::aws::Tags;

#[derive(Debug, Serialize)]
pub struct ElasticIp<'a> {
    pub domain: &'static str,
    pub region: &'a str,
    pub tags: &'a Tags<'a>,
}

/// The provider can update nothing in it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Association<'a> {
    pub allocation_id: &'a str,
    pub instance_id: &'a str,
    pub region: &'a str,
}
