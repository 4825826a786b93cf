//! The status of each kind. The steps write these types, `access` reads them, and the XRDs are
//! generated from them, with these comments as their descriptions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct UpboxStatus<'a> {
    /// The value of the id label on the box's Instance and KeyPair. Its password follows from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<&'a str>,
    /// The id of the EC2 instance.
    pub instance_id: Option<&'a str>,
    /// The box's address. A stopped box has one only with stableAddress.
    pub public_ip: Option<&'a str>,
    /// Waiting, Creating, Running, Stopping, Stopped, Expired or Retired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<&'a str>,
    /// The command that logs in to the box.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ssh: Option<Cow<'a, str>>,
    /// Where a browser finds the box's terminal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Cow<'a, str>>,
    /// Tells the password that the box was built with from any other, and says nothing about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password_digest: Option<Cow<'a, str>>,
    /// The box's name in DNS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<&'a str>,
    /// When the box next starts or stops, if it has a schedule; in the schedule's time zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_change: Option<Cow<'a, str>>,
    /// What happens then: Start or Stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_action: Option<&'a str>,
    /// When the box's disk is deleted, if the box is retired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_at: Option<Cow<'a, str>>,
    /// The disks that resets have replaced, and that are still kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retired_disks: Vec<RetiredDisk<'a>>,
    /// When the stable address is released, if the spec no longer asks for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release_at: Option<Cow<'a, str>>,
    /// True while the box has neither the stable address nor the name that its spec asks for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub address_pending: bool,
    /// What is wrong; the first 100 problems.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<ProblemStatus<'a>>,
}

impl UpboxStatus<'_> {
    pub const FIELDS: &'static [&'static str] = &[
        "id",
        "instanceId",
        "publicIp",
        "phase",
        "ssh",
        "url",
        "passwordDigest",
        "host",
        "nextChange",
        "nextAction",
        "deleteAt",
        "retiredDisks",
        "releaseAt",
        "addressPending",
        "problems",
    ];
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct SetStatus<'a> {
    /// How many users there are.
    pub total: usize,
    /// How many of their boxes are ready.
    pub ready: usize,
    /// How many boxes are kept for users who are no longer listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<usize>,
    /// When the class next starts or stops, if it has a schedule; in the schedule's time zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_change: Option<Cow<'a, str>>,
    /// What happens then: Start or Stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_action: Option<&'a str>,
    /// Each user's box.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub boxes: Option<BTreeMap<&'a str, MemberStatus<'a>>>,
    /// What is wrong; the first 100 problems.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<ProblemStatus<'a>>,
}

impl SetStatus<'_> {
    pub const FIELDS: &'static [&'static str] = &[
        "total",
        "ready",
        "retired",
        "nextChange",
        "nextAction",
        "boxes",
        "problems",
    ];
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct MemberStatus<'a> {
    /// The name of the user's Upbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<&'a str>,
    /// The box's phase, or Deleting, or Invalid if it could not be composed.
    pub phase: Option<&'a str>,
    /// The box's address. A stopped box has one only with stableAddress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_ip: Option<&'a str>,
    /// The command that logs in to the box.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ssh: Option<Cow<'a, str>>,
    /// Where a browser finds the box's terminal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Cow<'a, str>>,
    /// The box's name in DNS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<&'a str>,
    /// When the box next starts or stops, if it has a schedule; in the schedule's time zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_change: Option<Cow<'a, str>>,
    /// What happens then: Start or Stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_action: Option<&'a str>,
    /// The reason of the user's first problem.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<&'a str>,
    /// When the box's disk is deleted, if the box is retired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_at: Option<Cow<'a, str>>,
    /// The disks that resets have replaced, and that are still kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retired_disks: Vec<RetiredDisk<'a>>,
    /// True while the box has neither the stable address nor the name that its spec asks for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub address_pending: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase")]
pub struct RetiredDisk<'a> {
    /// The box's resetCount that brings it back.
    pub reset_count: u32,
    /// The id of the stopped EC2 instance that has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_id: Option<&'a str>,
    /// When it is deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_at: Option<Cow<'a, str>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ProblemStatus<'a> {
    /// The kind of problem.
    pub reason: &'a str,
    /// The path of the field that has it.
    pub field: &'a str,
    /// The cause and the remedy.
    pub message: &'a str,
}

#[cfg(test)]
mod tests {
    use schemars::schema_for;

    use super::*;

    #[test]
    fn each_list_of_fields_is_that_of_its_type() {
        for (schema, fields) in [
            (schema_for!(UpboxStatus), UpboxStatus::FIELDS),
            (schema_for!(SetStatus), SetStatus::FIELDS),
        ] {
            let properties = schema.get("properties").unwrap().as_object().unwrap();
            assert_eq!(Vec::from_iter(properties.keys()), fields);
        }
    }
}
