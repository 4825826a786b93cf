//! Explains why AWS, or the provider, does not accept one of the box's resources.

use super::causes::{self, OLD_INTERFACE, STOPPED_BY_HAND};
use crate::aws::{Resource, Role};
use crate::problem::{Problems, Reason, redact};
use crate::spec::secret::Variables;
use crate::spec::{self, Parameter, Parameters};
use crate::step::Call;
use crate::upbox::life::Power;
use crate::upbox::lookup::Secret;
use crate::upbox::observe::Generation;
use crate::upbox::plan::{PlannedGeneration, PublicIp};
use crate::xr::label;

/// Whether the failure of `resource` needs nobody's help.
pub fn passes_by_itself(
    resource: &Resource,
    observed: &Generation,
    plan: Option<&PlannedGeneration>,
) -> bool {
    waits_for_sibling(resource, observed) || plan.is_some_and(|plan| mends(plan, resource))
}

pub fn report(
    call: &Call,
    spec: &Parameters,
    secret: &Secret<Variables>,
    resource: &Resource,
    observed: &Generation,
    problems: &Problems,
) {
    let failure = resource.failure.unwrap_or_default();
    let message = Some(failure.message()).filter(|it| !it.is_empty());
    let from_secret = secret.found().into_iter().flat_map(|it| it.values.values());
    let secrets = spec::secrets_in(call.spec.get("parameters")).chain(from_secret.map(|it| &**it));
    let text = redact::cause(message.unwrap_or(failure.reason()), secrets);
    let (parameter, remedy) = match causes::explain(resource.role, &text, spec, call.audience()) {
        Some(known) => known,
        None if is_unresolved(resource, "subnetid") => {
            (Some(Parameter::Zone), subnet_remedy(observed))
        }
        None => (None, "fix that cause, and the provider tries again".into()),
    };
    let field = parameter.map_or("spec.parameters".to_owned(), |it| it.to_string());
    let what = match resource.role {
        Role::Rule => resource.key,
        role => role.definition().noun,
    };
    let message = format_args!("the {what} failed with \"{text}\"; {remedy}");
    problems.add(Reason::CloudError, field, message);
}

fn is_unresolved(resource: &Resource, target: &str) -> bool {
    let names_target = |message: &str| message.to_ascii_lowercase().contains(target);
    let names_target = resource
        .failure
        .is_some_and(|it| names_target(it.message()));
    resource.failed_with("cannot resolve references") && names_target
}

/// A box's resources are created side by side, so these come and go in every healthy start.
fn waits_for_sibling(resource: &Resource, observed: &Generation) -> bool {
    let key_is_ready = observed.key_pair.iter().any(|it| it.resource.is_ready());
    // The function pauses a new Instance until its Elastic IP is allocated.
    let was_paused = resource
        .failure
        .is_some_and(|it| it.reason() == "ReconcilePaused");
    is_unresolved(resource, "securitygroupid")
        || (was_paused && resource.role == Role::Instance && !resource.is_begun())
        || (resource.failed_with("InvalidKeyPair.NotFound") && !key_is_ready)
}

/// Whether `plan` already takes the cause away. The remedy would then be wrong, and may cost a disk.
fn mends(plan: &PlannedGeneration, resource: &Resource) -> bool {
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
        (Role::State, Some(instance)) => {
            plan.summary.situation.power == Power::Missing
                || (instance.replacement).is_some_and(|it| resource.key.ends_with(it.replaces))
        }
        (Role::Group, _) => plan.group.is_none(),
        (Role::KeyPair | Role::Rule | Role::Address | Role::Association | Role::Record, _) => false,
    }
}

fn subnet_remedy(observed: &Generation) -> String {
    let zone = observed.instance.as_ref().and_then(|it| it.zone);
    let network = observed.first(|it| it.network_id).unwrap_or_default();
    format!(
        "it needs a ready Subnet with the labels {}={}, access=public and zone={}; create one, or choose another zone",
        label::NETWORK_ID,
        redact::name(network),
        redact::name(zone.unwrap_or_default()),
    )
}
