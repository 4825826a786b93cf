//! Finds the box's VPC, and so its region.

use crate::aws::Role;
use crate::crossplane::Value;
use crate::names;
use crate::problem::{Problems, Reason, redact};
use crate::spec::Parameter;
use crate::step::Call;
use crate::step::unlisted::with_label;
use crate::xr::label;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network<'a> {
    /// A resource is in AWS, and knows its region.
    NotNeeded,
    /// `networkId` is invalid, so there is nothing to ask for.
    Unknown,
    Asked,
    Missing,
    Ambiguous,
    Found {
        region: &'a str,
    },
}

pub(super) fn find<'a>(call: &Call<'a>, id: &str, problems: &Problems) -> Network<'a> {
    // Crossplane may answer a key from the previous reconcile's selector, so the key holds the id.
    let key = format!("vpc-{id}");
    let kind = (Role::Group.api_version(call.scope), "VPC");
    let Some(answer) = call.require(key, kind, with_label(label::NETWORK_ID, id)) else {
        return Network::Asked;
    };
    let namespace = call.scope.namespace();
    let vpcs: Vec<_> = answer.filter(|vpc| vpc.is_in(namespace)).collect();
    let labelled = format_args!("the label {}={id}", label::NETWORK_ID);
    let place = namespace.map_or(String::new(), |it| format!(" in the namespace {it}"));
    let (network, reason, message) = match *vpcs.as_slice() {
        [vpc] => match vpc.get("spec").get("forProvider").get("region").text() {
            Some(region) if names::is_label(region) => return Network::Found { region },
            _ => (
                Network::Missing,
                Reason::NetworkNotFound,
                format!(
                    "the VPC with {labelled} has no valid spec.forProvider.region; give it one"
                ),
            ),
        },
        [] => (
            Network::Missing,
            Reason::NetworkNotFound,
            format!("no VPC{place} has {labelled}; create or label the VPC, or correct the id"),
        ),
        _ => (
            Network::Ambiguous,
            Reason::NetworkAmbiguous,
            format!(
                "several VPCs{place} have {labelled} ({}); leave it on one",
                first_names(&vpcs)
            ),
        ),
    };
    problems.add(reason, Parameter::NetworkId, message);
    network
}

/// Sorted, as Crossplane's order varies and a changed message is a write.
fn first_names(objects: &[Value]) -> String {
    let names = objects
        .iter()
        .filter_map(|it| it.get("metadata").get("name").text());
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    redact::names(&names)
}
