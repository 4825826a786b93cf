//! All that a decision about one generation is made from.

use std::fmt::Display;

use jiff::{RoundMode, Timestamp, TimestampRound, Unit};

use super::inbound::Inbound;
use super::wanted_boot::WantedBoot;
use crate::first_boot::Receipt;
use crate::problem::{Invalid, Parsed, Problems, Reason};
use crate::spec::{Parameter, Parameters};
use crate::status::Phase;
use crate::status::retirement::Guard;
use crate::step::{Call, WAITING_TTL};
use crate::upbox::life::{Timing, Want};
use crate::upbox::lookup::Network;
use crate::upbox::observe::{Generation, ObservedAddress};
use crate::upbox::plan::Retirement;
use crate::xr::{Kind, annotation};

#[derive(Clone, Copy)]
pub struct Context<'a, 'c> {
    pub call: &'c Call<'a>,
    pub spec: &'a Parameters<'a>,
    pub timing: Parsed<Timing>,
    pub inbound: Parsed<&'c Inbound<'c>>,
    pub wanted_boot: &'c WantedBoot<'c>,
    pub guard: Guard,
    pub observed: &'c Generation<'a>,
    /// Whether this or another generation has an instance.
    pub has_instance: bool,
    pub network: Network<'a>,
    pub elastic_ip: Option<&'c ObservedAddress<'a>>,
    /// Set when the generation is kept only until its time. It then follows no edit of its machine.
    pub retirement: Option<Retirement<'a>>,
    pub last_phase: Option<Phase>,
    /// The instance that the box last reported for this generation.
    pub last_instance_id: Option<&'a str>,
    pub problems: &'c Problems,
}

impl<'a> Context<'a, '_> {
    /// What the spec asks of the instance now, before `keepFor` and the first boot have their say.
    pub fn want(&self) -> Parsed<Want> {
        self.timing.map(|it| it.want)
    }

    /// A Fatal would keep an instance from stopping. So while the box has one, an invalid value leaves
    /// a field as it was `sent` before.
    pub fn or_as_it_is<T>(&self, wanted: Parsed<T>, sent: impl FnOnce() -> Option<T>) -> Parsed<T> {
        wanted.or_else(|Invalid| sent().filter(|_| self.has_instance).ok_or(Invalid))
    }

    pub fn report(&self, reason: Reason, parameter: Parameter, message: impl Display) {
        self.problems.add(reason, parameter, message);
    }

    /// What `sync` has installed on the generation's instance, if it has been there.
    pub fn receipt(&self) -> Option<Receipt> {
        Receipt::read(self.of_instance(annotation::synced)?)
    }

    pub fn instance_id(&self) -> Option<&'a str> {
        self.observed.instance.as_ref()?.resource.known_id()
    }

    /// What a command has noted of that instance, in the Upbox's annotation with this `key`.
    pub fn of_instance(&self, key: fn(&str) -> String) -> Option<&'a str> {
        self.call.xr().annotation(&key(self.instance_id()?))
    }

    /// The name of the box's set, or its own if it has none.
    pub fn class_name(&self) -> &'a str {
        let mut owners = self
            .call
            .xr()
            .get("metadata")
            .get("ownerReferences")
            .items();
        let set = owners.find(|it| it.get("kind").text() == Some(Kind::UpboxSet.name()));
        let name = set.map_or(self.call.name, |it| it.get("name"));
        name.text().unwrap_or_default()
    }

    /// A time in an annotation must be the same on the next call, or each write would cause another.
    pub fn now_rounded_down(&self, seconds: u64) -> Timestamp {
        let down = TimestampRound::new()
            .smallest(Unit::Second)
            .mode(RoundMode::Floor);
        let now = self.call.now;
        (now.round(down.increment(seconds.cast_signed()))).unwrap_or(now)
    }

    /// A value for the `recheck` annotation that is new on each call that the TTL causes.
    pub fn recheck(&self) -> Timestamp {
        self.now_rounded_down(WAITING_TTL.as_secs())
    }
}

/// The value of a parameter that is required or has a default, and so is never absent.
pub fn given<T>(parameter: Parsed<Option<T>>) -> Parsed<T> {
    parameter?.ok_or(Invalid)
}
