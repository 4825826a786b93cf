//! Faults of the Elastic IP and the DNS record.

use super::causes::OUTSIDE_ZONE;
use crate::aws::Resource;
use crate::problem::{Problems, Reason};
use crate::spec::{Parameter, dns};
use crate::upbox::observe::{ObservedLasting, ObservedRecord};
use crate::upbox::plan::PlannedLasting;

pub fn check_names(observed: &ObservedLasting, planned: &PlannedLasting, problems: &Problems) {
    if records(observed, planned).any(ObservedRecord::is_misnamed) {
        let field = format_args!("{}.{}", Parameter::Dns, dns::DOMAIN);
        let message = format_args!("is not in the hosted zone; {OUTSIDE_ZONE}");
        problems.add(Reason::InvalidValue, field, message);
    }
}

/// The resources whose failures count. One that the plan deletes takes its failure with it.
pub fn that_stay<'o, 'a>(
    observed: &'o ObservedLasting<'a>,
    planned: &PlannedLasting,
) -> impl Iterator<Item = &'o Resource<'a>> {
    let address = observed
        .address
        .iter()
        .filter(|_| planned.address.is_some());
    let instance_id = planned.association().map(|it| it.instance_id);
    let associations = (observed.associations.iter())
        .filter(move |it| Some(it.instance_id) == instance_id && it.is_refused());
    (address.map(|it| &it.resource))
        .chain(associations.map(|it| &it.resource))
        .chain(records(observed, planned).map(|it| &it.resource))
}

fn records<'o, 'a>(
    observed: &'o ObservedLasting<'a>,
    planned: &PlannedLasting,
) -> impl Iterator<Item = &'o ObservedRecord<'a>> {
    observed.records.iter().filter(|seen| {
        let mut planned = planned.records.iter().flatten();
        planned.any(|it| (it.zone_id, &*it.host) == (seen.zone_id, seen.host))
    })
}
