//! The look-up stage: asks Crossplane for what the request lacks, and reads its answers.

mod network;
mod route53;
mod secret;

pub use network::Network;
pub use route53::Route53;
pub use secret::{Secret, Secrets};

use super::observe::{self, Generation, Observed};
use crate::aws::{Lifetime, Role};
use crate::crossplane::Value;
use crate::problem::Problems;
use crate::spec::Parameters;
use crate::step::Call;
use crate::step::unlisted::{self, Search, with_label};
use crate::xr::label;

pub struct Lookups<'a> {
    pub network: Network<'a>,
    pub secrets: Secrets<'a>,
    pub route53: Route53,
    pub unlisted: Search<'a>,
}

pub fn look_up<'a>(
    call: &Call<'a>,
    spec: &Parameters,
    present: Option<&Generation>,
    observed: &Observed,
    problems: &Problems,
) -> Lookups<'a> {
    // Only a new generation needs the VPC: a resource that is in AWS knows its region.
    let needs_network = present
        .is_none_or(|it| !it.is_begun() || Some(it.number) < spec.reset_count.unwrap_or_default());
    let network = match spec.network_id {
        _ if !needs_network => Network::NotNeeded,
        Ok(Some(id)) => network::find(call, id, problems),
        _ => Network::Unknown,
    };
    let secrets = Secrets::find(call, spec, observed.has_password(), problems);
    let lost_id = remembered_id(call, present);
    let had_host = lost_id.is_some() && call.xr().get("status").get("host").filled().is_some();
    let route53 = route53::find(call, spec, &observed.lasting, had_host, problems);
    Lookups {
        network,
        secrets,
        route53,
        unlisted: lost_id.map_or(Search::new(observe::is_ours), |id| {
            unlisted(call, spec, id, route53)
        }),
    }
}

/// The box's id, if the status remembers a box or an instance that is not observed.
fn remembered_id<'a>(call: &Call<'a>, present: Option<&Generation>) -> Option<&'a str> {
    if present.is_some_and(|it| it.instance.is_some()) {
        return None;
    }
    let status = call.xr().get("status");
    let [id, instance_id] = status.pick(["id", "instanceId"]).map(Value::filled);
    id.filter(|_| present.is_none() || instance_id.is_some())
}

fn unlisted<'a>(call: &Call<'a>, spec: &Parameters, id: &str, route53: Route53) -> Search<'a> {
    let mut search = Search::new(observe::is_ours);
    let look_for = |search: &mut Search<'a>, role: Role| {
        let wanted = match role.definition().has_id_label {
            true => with_label(label::ID, id),
            false => unlisted::of_the_same_composite(call),
        };
        let kind = (role.api_version(call.scope), role.kind());
        search.look_for(call, kind, wanted);
    };
    for role in Role::with_lifetime(Lifetime::Generation) {
        look_for(&mut search, role);
    }
    // Asking for a kind that is not installed fails the step, and many a box needs none of these.
    if search.found().any(observe::may_have_been_stopped) {
        look_for(&mut search, Role::State);
    }
    if spec.stable_address == Ok(Some(true)) || search.found().any(observe::has_had_elastic_ip) {
        look_for(&mut search, Role::Address);
        look_for(&mut search, Role::Association);
    }
    if let Route53::Installed(_) = route53 {
        look_for(&mut search, Role::Record);
    }
    search
}

impl Lookups<'_> {
    /// Whether the box cannot be ready until something appears. Before v2.4, that sends no event.
    pub fn lack_something(&self, has_instance: bool) -> bool {
        matches!(self.network, Network::Missing | Network::Ambiguous)
            || (self.secrets.is_any_missing() && !has_instance)
            || self.route53 == Route53::Missing
    }
}
