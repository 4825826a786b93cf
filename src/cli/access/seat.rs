//! One attendee's box, as each format sees it.

use std::net::IpAddr;

use jiff::Timestamp;

use super::next_change::NextChange;
use super::terms::Terms;
use crate::cli::login::Login;
use crate::problem::remedy;
use crate::xr::{self, Phase};

/// The namespace, the set and the user.
pub type Key = (Option<String>, Option<String>, String);

pub struct Seat {
    pub namespace: Option<String>,
    pub set: Option<String>,
    /// The name in the set, or the name of a box that has no set.
    pub user: String,
    /// Only the set says these two.
    pub email: Option<String>,
    pub display_name: Option<String>,
    pub box_name: Option<String>,
    pub phase: String,
    pub address: Option<IpAddr>,
    pub host: Option<String>,
    /// Whether `address` stands in for a stable one or a name that is yet to come.
    pub is_address_pending: bool,
    /// Only the box itself says this.
    pub instance_id: Option<String>,
    pub has_terminal: bool,
    pub login: Login,
    pub terms: Terms,
    pub next_change: Option<NextChange>,
    pub problem: Option<Problem>,
    /// The message of that problem, if the box has it.
    pub sync_required: Option<String>,
    /// When the box's disk is deleted, if the box is retired.
    pub delete_at: Option<Timestamp>,
    /// The same for each disk that a reset has replaced.
    pub old_disks: Vec<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub reason: String,
    pub message: String,
}

impl Problem {
    pub fn is_of_count(&self) -> bool {
        remedy::split_low_count(&self.message).is_some()
    }
}

impl Seat {
    /// The box's name in DNS, or else its address.
    pub fn destination(&self) -> Option<String> {
        (self.host.clone()).or_else(|| Some(self.address?.to_string()))
    }

    pub fn ssh_command(&self) -> Option<String> {
        let is_over = Phase::named(&self.phase).is_some_and(Phase::is_over);
        Some(xr::ssh_command(&self.destination().filter(|_| !is_over)?))
    }

    pub fn url(&self) -> Option<String> {
        Some(xr::terminal_url(
            &self.destination().filter(|_| self.has_terminal)?,
        ))
    }

    /// The box's name, then its namespace: unlike a user's name, that is unique and never a pattern.
    pub fn alias(&self) -> Option<String> {
        let name = self.box_name.as_ref()?;
        let alias = match &self.namespace {
            Some(namespace) => format!("{name}.{namespace}"),
            None => name.clone(),
        };
        // Kubernetes allows no other characters, but a file may hold any.
        Some(alias.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-"))
    }

    /// A host key belongs to an instance. Filed under an address, ssh would ask about it again after
    /// each start, and refuse the box after a reset.
    pub fn host_key_options(&self) -> impl Iterator<Item = (&str, &str)> {
        let options = |id| {
            [
                ("HostKeyAlias", id),
                ("StrictHostKeyChecking", "accept-new"),
            ]
        };
        self.instance_id.as_deref().into_iter().flat_map(options)
    }

    /// When the next of its disks is deleted.
    pub fn retired_until(&self) -> Option<String> {
        let old = self.old_disks.iter().min();
        match (self.delete_at, self.old_disks.len()) {
            (Some(time), _) => Some(time.to_string()),
            (None, 1) => Some(format!("{} (the old disk)", old?)),
            (None, count) => Some(format!("{} (the first of {count} old disks)", old?)),
        }
    }

    /// Its namespace and its set.
    pub fn class(&self) -> [Option<&str>; 2] {
        [self.namespace.as_deref(), self.set.as_deref()]
    }

    pub fn key(&self) -> Key {
        (self.namespace.clone(), self.set.clone(), self.user.clone())
    }
}
