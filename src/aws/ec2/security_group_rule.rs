//! `SecurityGroupRule`. The provider can update nothing in it but the description.

use std::fmt::{self, Display};
use std::net::Ipv4Addr;

use ipnet::{IpNet, Ipv4Net};
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::selector::Selector;

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SecurityGroupRule<'a> {
    pub cidr_blocks: Option<[&'a str; 1]>,
    pub description: Option<&'a str>,
    pub from_port: u16,
    pub ipv6_cidr_blocks: Option<[&'a str; 1]>,
    pub protocol: &'a str,
    pub region: &'a str,
    pub security_group_id_selector: Selector<'a>,
    pub to_port: u16,
    #[serde(rename = "type")]
    pub direction: &'static str,
}

pub const EVERYWHERE: IpNet = IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::UNSPECIFIED, 0));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ports {
    pub protocol: &'static str,
    pub from: u16,
    pub to: u16,
}

impl Ports {
    pub const SSH: Self = Self::new("tcp", 22, 22);

    pub const TERMINAL: Self = Self::new("tcp", 443, 443);
    pub const ALL: Self = Self::new("-1", 0, 0);

    const fn new(protocol: &'static str, from: u16, to: u16) -> Self {
        Self { protocol, from, to }
    }

    /// `range` is one port, or two with a `-` between them.
    pub fn parse(range: &str, protocol: &str) -> Option<Self> {
        let protocol = ["tcp", "udp"]
            .into_iter()
            .find(|it| it.eq_ignore_ascii_case(protocol.trim()))?;
        let (from, to) = range.split_once('-').unwrap_or((range, range));
        let (from, to) = (from.trim().parse().ok()?, to.trim().parse().ok()?);
        (0 < from && from <= to).then_some(Self { protocol, from, to })
    }
}

impl Display for Ports {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { protocol, from, to } if from == to => write!(f, "{protocol}-{from}"),
            Self { protocol, from, to } => write!(f, "{protocol}-{from}-{to}"),
        }
    }
}
