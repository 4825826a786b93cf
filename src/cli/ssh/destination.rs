//! A box that runs, in a form that a worker's thread can hold.

use anyhow::{Result, bail};
use jiff::Timestamp;

use crate::cli::attendee::Attendee;
use crate::cli::object::Identity;
use crate::crossplane::Conditions;
use crate::first_boot::Whereabouts;
use crate::status::Phase;
use crate::status::conditions::ACTIVE;

pub struct Destination<'a> {
    pub upbox: Identity,
    pub instance_id: &'a str,
    pub address: &'a str,
    /// Its host is its name in DNS, which the trainer's ssh config may know it by.
    pub whereabouts: Whereabouts<'a>,
    pub running_since: Option<Timestamp>,
}

impl<'a> Destination<'a> {
    pub fn of(attendee: &'a Attendee) -> Result<Self> {
        let upbox = &attendee.view;
        let (Phase::Running, Some(instance_id), Some(address)) =
            (upbox.phase, upbox.instance_id, upbox.public_ip)
        else {
            let remedy = match upbox.phase {
                Phase::Stopping | Phase::Stopped | Phase::Expired if upbox.running.is_none() => {
                    "`function-upbox extend FILE 1h --up` starts it"
                }
                Phase::Invalid | Phase::Waiting | Phase::Retired => {
                    "`function-upbox access` says why"
                }
                _ => "run the command again when it is",
            };
            bail!("the box is not running ({}); {remedy}", upbox.phase)
        };
        let conditions = attendee.source.fields().get("status").get("conditions");
        let [active] = Conditions(conditions).pick([ACTIVE]);
        Ok(Self {
            upbox: attendee.source.identity(),
            instance_id,
            address,
            whereabouts: Whereabouts {
                user: attendee.user,
                class: attendee.set.as_deref().unwrap_or(attendee.user),
                host: upbox.host,
                address: address.parse().ok(),
            },
            running_since: active.changed_at(),
        })
    }

    pub(super) fn host_or_address(&self) -> &'a str {
        self.whereabouts.host.unwrap_or(self.address)
    }
}
