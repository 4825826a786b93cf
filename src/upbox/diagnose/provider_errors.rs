//! Explains why AWS, or the provider, does not accept one of the box's resources.

use super::causes::{Cause, OLD_INTERFACE, STOPPED_BY_HAND};
use crate::parameters::secret::Variables;
use crate::parameters::{Parameter, Parameters};
use crate::problem::{Problems, Reason, redact};
use crate::upbox::keys::Role;
use crate::upbox::lookup::Secret;
use crate::upbox::observe::{Generation, Resource};
use crate::upbox::plan::{Plan, PublicIp};
use crate::xr::label;

pub fn report<'o, 'a: 'o>(
    resources: impl Iterator<Item = &'o Resource<'a>>,
    spec: &Parameters,
    observed: &Generation,
    plan: Option<&Plan>,
    secret: &Secret<Variables>,
    problems: &Problems,
) {
    for resource in resources {
        let Some(failure) = resource.failure else {
            continue;
        };
        if waits_for_sibling(resource, observed) || plan.is_some_and(|plan| mends(plan, resource)) {
            continue;
        }
        let message = Some(failure.message()).filter(|it| !it.is_empty());
        let text = redact::cause(message.unwrap_or(failure.reason()), secrets(spec, secret));
        let known = Cause::of(resource.role, &text);
        let (parameter, remedy) = match known.map(|it| it.explain(spec)) {
            Some((parameter, remedy)) => (parameter, remedy.to_owned()),
            None if is_unresolved(resource, "subnetid") => {
                (Some(Parameter::Zone), subnet_remedy(observed))
            }
            None => (
                None,
                "fix that cause, and the provider tries again".to_owned(),
            ),
        };
        let field = parameter.map_or("spec.parameters".to_owned(), Parameter::path);
        let what = match resource.role {
            Role::Instance => "instance",
            Role::Group => "security group",
            Role::KeyPair => "key pair",
            Role::Rule => resource.key,
            Role::State => "instance state",
            Role::Address => "Elastic IP",
            Role::Association => "Elastic IP's association",
            Role::Record => "DNS record",
        };
        let message = format_args!("the {what} failed with \"{text}\"; {remedy}");
        problems.add(Reason::CloudError, field, message);
    }
}

fn is_unresolved(resource: &Resource, target: &str) -> bool {
    let names_target = |message: &str| message.to_ascii_lowercase().contains(target);
    resource.failed_with("cannot resolve references")
        && resource
            .failure
            .is_some_and(|it| names_target(it.message()))
}

/// A box's resources are created side by side, so these come and go in every healthy start.
fn waits_for_sibling(resource: &Resource, observed: &Generation) -> bool {
    let key_is_ready = observed
        .key_pair
        .as_ref()
        .is_some_and(|it| it.resource.is_ready());
    // The function pauses a new Instance until its Elastic IP is allocated.
    let was_paused = resource
        .failure
        .is_some_and(|it| it.reason() == "ReconcilePaused");
    is_unresolved(resource, "securitygroupid")
        || (was_paused && resource.role == Role::Instance && !resource.is_begun())
        || (resource.failed_with("InvalidKeyPair.NotFound") && !key_is_ready)
}

/// Whether `plan` already takes the cause away. The remedy would then be wrong, and may cost a disk.
fn mends(plan: &Plan, resource: &Resource) -> bool {
    match (resource.role, &plan.instance) {
        (Role::Instance | Role::State, None) => true,
        (Role::Instance, Some(instance)) => {
            // An instance has no address for a moment after it has lost its Elastic IP.
            let is_expected =
                instance.public_ip != PublicIp::Always || instance.elastic_ip.wanted.is_some();
            (is_expected && resource.failed_with(STOPPED_BY_HAND))
                || (instance.replacement.is_some() && resource.failed_with(OLD_INTERFACE))
        }
        // That of a terminated instance fails until the new instance is there.
        (Role::State, Some(instance)) => instance
            .replacement
            .is_some_and(|it| resource.key.ends_with(it.replaces)),
        (Role::Group, _) => plan.group.is_none(),
        (Role::KeyPair | Role::Rule | Role::Address | Role::Association | Role::Record, _) => false,
    }
}

fn subnet_remedy(observed: &Generation) -> String {
    let zone = observed
        .instance
        .as_ref()
        .and_then(|it| it.zone)
        .unwrap_or_default();
    let network = observed.first(|it| it.network_id).unwrap_or_default();
    format!(
        "it needs a ready Subnet with the labels {}={}, access=public and zone={}; create one, or choose another zone",
        label::NETWORK_ID,
        redact::name(network),
        redact::name(zone),
    )
}

fn secrets<'s>(
    spec: &'s Parameters,
    secret: &'s Secret<Variables>,
) -> impl Iterator<Item = &'s str> {
    let from_secret = match secret {
        Secret::Found(variables) => Some(variables.values.values().map(String::as_str)),
        Secret::Asked | Secret::BeingMade | Secret::Unusable => None,
    };
    spec.secrets().chain(from_secret.into_iter().flatten())
}
