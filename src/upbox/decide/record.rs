//! `dns`: a record that follows the box's address.

use std::borrow::Cow;

use super::context::Context;
use super::identity;
use crate::aws::Existence;
use crate::aws::route53::Shape;
use crate::names::{self, MAX_DNS_LABEL};
use crate::problem::Invalid;
use crate::spec::dns::Dns;
use crate::upbox::lookup::Route53;
use crate::upbox::observe::{Observed, ObservedRecord};
use crate::upbox::plan::{PlannedGeneration, PlannedRecord};

/// Reserved for documentation, so nothing answers there. Resolvers would remember a missing name for
/// longer than the record's TTL, and the box's last address may be a stranger's by now.
const NOWHERE: &str = "192.0.2.1";

/// In seconds: how long a resolver may go on giving the address that a box had before it started.
const TTLS: [u32; 3] = [60, 59, 58];

/// `None` if the box needs a record that cannot be composed.
pub fn plan<'a>(
    cx: &Context<'a, '_>,
    observed: &Observed<'a>,
    present: &PlannedGeneration<'a>,
    route53: Route53,
) -> Option<Vec<PlannedRecord<'a>>> {
    let records = &observed.lasting.records;
    let wanted: Vec<_> = match &cx.spec.dns {
        Ok(None) => return Some(Vec::new()),
        Ok(Some(dns)) => Vec::from_iter(zone_and_host(cx, dns)),
        Err(Invalid) if records.is_empty() => return None,
        Err(Invalid) => Vec::from_iter(records.iter().map(|it| (it.zone_id, it.host.into()))),
    };
    let Route53::Installed(shape) = route53 else {
        return None;
    };
    let instance = observed
        .instance_of(present.generation)
        .map(|it| &it.resource);
    let address = observed.lasting.address.as_ref().map(|it| &it.resource);
    let is_unread = instance.into_iter().chain(address).any(|it| it.is_unread());

    let record = |(zone_id, host): (&'a str, Cow<'a, str>)| {
        let seen = (records.iter()).find(|it| (it.zone_id, it.host) == (zone_id, &*host));
        // A restore from a backup must not take a running box's name away from it.
        let standing = seen.and_then(|it| it.asked).filter(|_| is_unread);
        let address = present.summary.public_ip.or(standing).unwrap_or(NOWHERE);
        let made = seen.filter(|it| it.resource.existence == Existence::Made && !it.is_misnamed());
        let is_right = made.is_some_and(|it| it.in_aws == Some(address));
        PlannedRecord {
            site: identity::lasting_site(seen.map(|it| &it.resource), present.site),
            has_region: shape == Shape::WithRegion,
            zone_id,
            host,
            address,
            ttl: ttl(seen, address),
            is_usable: is_right || made.is_some_and(|it| it.resource.failure.is_none()),
            ready: is_right
                && made.is_some_and(|it| it.resource.is_ready() && it.asked == it.in_aws),
        }
    };
    Some(wanted.into_iter().map(record).collect())
}

/// provider-aws-route53 v1.17 to v2.5 sends a TTL only if that changes too, and Route 53 refuses an
/// update that has none. So a new address gets a TTL that Route 53 neither has nor is about to have.
fn ttl(seen: Option<&ObservedRecord>, address: &str) -> u32 {
    let [usual, ..] = TTLS;
    let Some(seen) = seen else { return usual };
    let is_stuck = seen.in_aws.is_some_and(|it| it != address) && seen.asked_ttl == seen.ttl_in_aws;
    let unchanged = seen
        .asked_ttl
        .filter(|_| seen.asked == Some(address) && !is_stuck);
    let is_new = |&it: &u32| ![seen.asked_ttl, seen.ttl_in_aws].contains(&Some(it));
    unchanged.or(TTLS.into_iter().find(is_new)).unwrap_or(usual)
}

/// The name that the spec asks for.
pub fn host<'a>(cx: &Context<'a, '_>) -> Option<Cow<'a, str>> {
    Some(zone_and_host(cx, cx.spec.dns.as_ref().ok()?.as_ref()?)?.1)
}

/// A set gives each of its boxes a name, as only it can tell that no two are the same.
fn zone_and_host<'a>(cx: &Context, dns: &'a Dns) -> Option<(&'a str, Cow<'a, str>)> {
    let own = || names::dns_label(cx.call.name.text().unwrap_or_default(), MAX_DNS_LABEL);
    let name = dns.name.clone().unwrap_or_else(own);
    let host = [&*name, dns.domain.as_deref()?].join(".");
    Some((dns.zone_id.as_deref()?, host.into()))
}
