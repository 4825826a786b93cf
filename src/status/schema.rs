//! The status of each kind. The steps write these types, and the XRDs are generated from them, with
//! these comments as their descriptions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_with::skip_serializing_none;

use crate::crossplane::Value;
use crate::problem::Problem;

#[skip_serializing_none]
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct UpboxStatus<'a> {
    /// The value of the id label on the box's Instance and KeyPair. Its password follows from it.
    pub id: Option<&'a str>,
    /// The id of the EC2 instance.
    pub instance_id: Option<&'a str>,
    /// The box's address. A stopped box has one only with stableAddress.
    pub public_ip: Option<&'a str>,
    /// Waiting, Creating, Running, Stopping, Stopped, Expired or Retired.
    pub phase: Option<&'a str>,
    /// The command that logs in to the box.
    pub ssh: Option<String>,
    /// Where a browser finds the box's terminal and its editor.
    pub url: Option<Cow<'a, str>>,
    /// Tells the password that the box was built with from any other, and says nothing about it.
    pub password_digest: Option<String>,
    /// The box's name in DNS.
    pub host: Option<&'a str>,
    /// When the box next starts or stops, if it has a schedule; in the schedule's time zone.
    pub next_change: Option<Cow<'a, str>>,
    /// What happens then: Start or Stop.
    pub next_action: Option<&'a str>,
    /// When the box expires, if it has no set or the policy has a say in that. It stays in force while
    /// expiresAt is invalid.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub expires_at: Option<Timestamp>,
    /// The resetCount that the box was built with, while the spec's is lower.
    pub reset_count: Option<u32>,
    /// When the box's disk is deleted, if the box is retired.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub delete_at: Option<Timestamp>,
    /// The disks that resets have replaced, and that are still kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retired_disks: Vec<RetiredDisk<'a>>,
    /// When the stable address is released, if the spec no longer asks for it.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub release_at: Option<Timestamp>,
    /// True while the box has neither the stable address nor the name that its spec asks for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub address_pending: bool,
    /// What is wrong; the first 100 problems.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<ProblemStatus<'a>>,
}

#[skip_serializing_none]
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SetStatus<'a> {
    /// How many users there are.
    pub total: usize,
    /// How many of their boxes are ready.
    pub ready: usize,
    /// How many boxes are running.
    #[cfg_attr(feature = "schemars", schemars(extend("default" = 0)))]
    pub running: Option<usize>,
    /// When the last of its users' boxes expires, unless one never does.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub expires_at: Option<Timestamp>,
    /// How many boxes are kept for users who are no longer listed.
    pub retired: Option<usize>,
    /// When the class next starts or stops, if it has a schedule; in the schedule's time zone.
    pub next_change: Option<Cow<'a, str>>,
    /// What happens then: Start or Stop.
    pub next_action: Option<&'a str>,
    /// Each user's box.
    pub boxes: Option<BTreeMap<&'a str, UserStatus<'a>>>,
    /// What is wrong; the first 100 problems.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<ProblemStatus<'a>>,
}

#[skip_serializing_none]
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct UserStatus<'a> {
    /// The name of the user's Upbox.
    pub name: Option<&'a str>,
    /// The box's phase, or Deleting, or Invalid if it could not be composed.
    pub phase: Option<&'a str>,
    /// The box's address. A stopped box has one only with stableAddress.
    pub public_ip: Option<&'a str>,
    /// The command that logs in to the box.
    pub ssh: Option<String>,
    /// Where a browser finds the box's terminal and its editor.
    pub url: Option<Cow<'a, str>>,
    /// The box's name in DNS.
    pub host: Option<&'a str>,
    /// When the box next starts or stops, if it has a schedule; in the schedule's time zone.
    pub next_change: Option<Cow<'a, str>>,
    /// What happens then: Start or Stop.
    pub next_action: Option<&'a str>,
    /// The reason of the user's first problem.
    pub problem: Option<&'a str>,
    /// When the box's disk is deleted, if the box is retired.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub delete_at: Option<Timestamp>,
    /// The disks that resets have replaced, and that are still kept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retired_disks: Vec<RetiredDisk<'a>>,
    /// True while the box has neither the stable address nor the name that its spec asks for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub address_pending: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RetiredDisk<'a> {
    /// The box's resetCount that brings it back.
    pub reset_count: u32,
    /// The id of the stopped EC2 instance that has it.
    pub instance_id: Option<&'a str>,
    /// When it is deleted.
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub delete_at: Option<Timestamp>,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ProblemStatus<'a> {
    /// The kind of problem.
    pub reason: &'a str,
    /// The path of the field that has it.
    pub field: &'a str,
    /// The cause and the remedy.
    pub message: &'a str,
}

impl<'a> ProblemStatus<'a> {
    /// The first 100, as the whole XR must fit in one etcd object.
    pub fn list(problems: &'a [Problem]) -> Vec<Self> {
        let entry = |it: &'a Problem| Self {
            reason: it.reason.name(),
            field: &it.field,
            message: &it.message,
        };
        problems.iter().take(100).map(entry).collect()
    }
}

pub(super) fn problems_in(status: Value<'_>) -> impl Iterator<Item = ProblemStatus<'_>> {
    status.get("problems").items().map(|it| {
        let fields = it.pick(["reason", "field", "message"]);
        let [reason, field, message] = fields.map(|it| it.text().unwrap_or_default());
        ProblemStatus {
            reason,
            field,
            message,
        }
    })
}
