//! `Instance`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_with::skip_serializing_none;

use super::selector::Selector;
use crate::aws::{Block, Tags};

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance<'a> {
    pub ami: Option<&'a str>,
    pub associate_public_ip_address: Option<bool>,
    pub instance_type: &'a str,
    pub key_name: Option<&'a str>,
    pub primary_network_interface: Option<Block<BTreeMap<&'a str, &'a str>>>,
    pub region: &'a str,
    pub root_block_device: Option<Block<RootDisk>>,
    pub subnet_id_selector: Selector<'a>,
    pub tags: &'a Tags<'a>,
    pub user_data: Option<&'a str>,
    /// The disk's own `tags` would conflict with these.
    pub volume_tags: Option<&'a Tags<'a>>,
    pub vpc_security_group_id_selector: Selector<'a>,
}

/// The settings of an instance that follow from the spec, most of which are held once it is begun.
#[derive(Debug)]
pub struct Machine<'a> {
    pub owner: Cow<'a, str>,
    pub ami: Option<&'a str>,
    pub machine_type: Cow<'a, str>,
    pub zone: Cow<'a, str>,
    pub user_data: Option<Cow<'a, str>>,
    pub disk: Option<RootDisk>,
}

/// Where `associatePublicIpAddress` stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublicIpFlag {
    /// As upstream has it. A stopped instance reads as having no address, and the provider then
    /// refuses every update, as it could give the instance one only by replacing it.
    ForProvider,
    /// `forProvider` wins. After a restore that copy may not be Crossplane's, so leaving it out of
    /// a response does not remove it.
    Both,
    /// It counts only at creation, so the instance may be stopped.
    InitProvider,
}

impl PublicIpFlag {
    pub const FIELD: &str = "associatePublicIpAddress";
}

/// Whether `text` is fit to be part of a key, a message or an ssh option.
pub fn is_instance_id(text: &str) -> bool {
    let digits = text.strip_prefix("i-");
    digits.is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RootDisk {
    pub encrypted: Option<bool>,
    pub volume_size: Option<u32>,
}
