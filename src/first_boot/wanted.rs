//! What a first boot is made from.

use std::borrow::Cow;
use std::net::Ipv4Addr;

use super::access::{Access, Variables};

/// How the values of a Secret reach a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Sync,
    UserData,
}

/// Where a box is to be found, as far as that is known when it is built.
#[derive(Clone, Copy)]
pub struct Whereabouts<'a> {
    /// The name for the terminal's certificate.
    pub host: Option<&'a str>,
    /// The Elastic IP that `bootScript` waits for.
    pub address: Option<Ipv4Addr>,
}

/// What the spec asks of the first boot.
pub struct FirstBoot<'a> {
    pub access: Access<'a>,
    pub delivery: Delivery,
    pub boot_script: Option<&'a str>,
    pub has_password: bool,
    pub has_terminal: bool,
    /// Whether upstream has a parameter for each of the variables.
    pub has_only_upstreams_variables: bool,
}

impl<'a> FirstBoot<'a> {
    /// Whether the Secret has values that the script leaves to `sync`.
    pub fn awaits_sync(&self) -> bool {
        self.delivery == Delivery::Sync && !self.access.from_secret.is_empty()
    }

    /// Those that the script holds.
    pub(super) fn variables(&self) -> Cow<'_, Variables<'a>> {
        match self.delivery {
            Delivery::Sync => Cow::Borrowed(&self.access.variables),
            Delivery::UserData => self.access.all_variables(),
        }
    }
}
