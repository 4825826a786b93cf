//! Finds out whether the cluster has Route 53 records. Composing a kind that it lacks would fail the
//! whole reconcile, and the box would no longer stop or expire.

use crate::aws::route53::{self, Shape};
use crate::crossplane::Scope;
use crate::crossplane::proto::resource_selector::Match;
use crate::problem::{Problems, Reason};
use crate::spec::{Parameter, Parameters};
use crate::step::Call;
use crate::upbox::observe::ObservedLasting;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route53 {
    NotNeeded,
    Asked,
    Missing,
    Installed(Shape),
}

/// `may_have_unlisted` is set when the XR may have a record that is not observed.
pub(super) fn find(
    call: &Call,
    spec: &Parameters,
    lasting: &ObservedLasting,
    may_have_unlisted: bool,
    problems: &Problems,
) -> Route53 {
    // The CRD is over 100 KB, and a record that exists shows the same.
    if let Some(record) = lasting.records.first() {
        return Route53::Installed(Shape::with_region(record.resource.region.is_some()));
    }
    let is_wanted = matches!(spec.dns, Ok(Some(_)));
    if !is_wanted && !may_have_unlisted {
        return Route53::NotNeeded;
    }
    let name = route53::crd_name(call.scope);
    let wanted = Match::MatchName(name.into());
    let answer = call.require_in(Scope::Cluster, name.into(), route53::CRD, wanted);
    match answer.map(|mut found| found.find_map(Shape::of_crd)) {
        None => Route53::Asked,
        Some(Some(shape)) => Route53::Installed(shape),
        Some(None) if !is_wanted => Route53::NotNeeded,
        Some(None) => {
            let message = format_args!(
                "the cluster has no {name}, so the box has no name in DNS and works at its address; \
                 install provider-aws-route53, and on Crossplane v2 have an activation policy name that kind"
            );
            problems.add(Reason::ProviderNotFound, Parameter::Dns, message);
            Route53::Missing
        }
    }
}
