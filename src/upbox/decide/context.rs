//! All that a decision about one generation is made from.

use std::collections::BTreeSet;

use ipnet::IpNet;

use super::user_data::UserData;
use crate::first_boot::Receipt;
use crate::parameters::Parameters;
use crate::problem::{Invalid, Parsed, Problems};
use crate::retirement::Guard;
use crate::step::Call;
use crate::upbox::life::Want;
use crate::upbox::lookup::Network;
use crate::upbox::observe::{self, Generation};
use crate::upbox::plan::Retirement;
use crate::xr::{Phase, annotation};

#[derive(Clone, Copy)]
pub struct Context<'a, 'c> {
    pub call: &'c Call<'a>,
    pub spec: &'a Parameters<'a>,
    /// What the spec asks of the instance now, before `keepFor` and the first boot have their say.
    pub want: Parsed<Want>,
    pub observed: &'c Generation<'a>,
    pub network: Network<'a>,
    pub user_data: &'c UserData<'c>,
    pub problems: &'c Problems,
    pub guard: Guard,
    /// Whom the box goes on letting in, as `allowedCidrs` is gone from the spec.
    pub kept_cidrs: Parsed<Option<&'c BTreeSet<IpNet>>>,
    pub elastic_ip: Option<&'c observe::Address<'a>>,
    /// Set when the generation is kept only until its time. It then follows no edit of its machine.
    pub retirement: Option<Retirement<'a>>,
    pub last_phase: Option<Phase>,
    /// The instance that the box last reported for this generation.
    pub last_instance_id: Option<&'a str>,
}

impl Context<'_, '_> {
    /// What `sync` has installed on the generation's instance, if it has been there.
    pub fn receipt(&self) -> Option<Receipt> {
        let resource = &self.observed.instance.as_ref()?.resource;
        // After a restore from a backup, only the external name has it.
        let id = resource.id.or(resource.external_name)?;
        let annotations = self.call.xr().get("metadata").get("annotations");
        Receipt::read(annotations.get(&annotation::synced(id)).text()?)
    }
}

/// The value of a parameter that is required or has a default, and so is never absent.
pub fn given<T>(parameter: Parsed<Option<T>>) -> Parsed<T> {
    parameter?.ok_or(Invalid)
}
