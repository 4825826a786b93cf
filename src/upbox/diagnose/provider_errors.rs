//! Explains why AWS, or the provider, does not accept one of the box's resources.

use crate::parameters::{Parameter, Parameters};
use crate::problem::{Problems, Reason, redact};
use crate::upbox::keys::Role;
use crate::upbox::lookup::Secret;
use crate::upbox::observe::{Generation, Resource};
use crate::upbox::plan::{Plan, PublicIp};
use crate::xr::label;

const STOPPED_BY_HAND: &str = "the argument \"associate_public_ip_address\"";
const OLD_INTERFACE: &str = "the argument \"primary_network_interface";

/// Text in the provider's message, and what it means. The first that matches wins.
const CAUSES: &[(&str, Cause)] = &[
    // From upjet.
    (STOPPED_BY_HAND, Cause::StoppedByHand),
    ("requires replacing it", Cause::NeedsReplacing),
    // From provider-upjet-aws.
    ("referenced Provider", Cause::NoProviderConfig),
    // From the Terraform provider, which looks the image up itself when the disk has settings.
    (
        "collecting instance settings: couldn't find resource",
        Cause::NoImage,
    ),
    ("collecting instance settings: empty result", Cause::NoImage),
    ("Expected 1 AMI for ID", Cause::NoImage),
    // From EC2.
    ("InvalidAMIID", Cause::NoImage),
    ("does not match the architecture", Cause::OtherArchitecture),
    (
        "not supported in your requested Availability Zone",
        Cause::TypeNotInZone,
    ),
    ("RequestLimitExceeded", Cause::Throttled),
    ("LimitExceeded", Cause::Quota),
    ("InsufficientInstanceCapacity", Cause::NoCapacity),
    ("InvalidBlockDeviceMapping", Cause::DiskTooSmall),
    ("UnauthorizedOperation", Cause::Forbidden),
    // The Terraform provider's "updating EC2 Instance (ID) type: ", before any other error.
    (") type: ", Cause::TypeRefused),
];

#[derive(Clone, Copy)]
enum Cause {
    StoppedByHand,
    NeedsReplacing,
    NoProviderConfig,
    NoImage,
    OtherArchitecture,
    TypeNotInZone,
    Throttled,
    Quota,
    NoCapacity,
    DiskTooSmall,
    Forbidden,
    TypeRefused,
}

impl Cause {
    /// The parameter that it points to, and the remedy.
    fn explain(self, spec: &Parameters) -> (Option<Parameter>, &'static str) {
        use Parameter::*;

        let size = match spec.instance_type {
            Ok(None) => Size,
            _ => InstanceType,
        };
        match self {
            Self::StoppedByHand => (
                Some(Running),
                "the box was stopped outside Crossplane, so set running to true or false",
            ),
            Self::NeedsReplacing => (
                Some(ResetCount),
                "undo the change to that argument, or raise resetCount to replace the box and its disk",
            ),
            Self::NoProviderConfig => (
                Some(ProviderConfigName),
                "create that provider config, or correct its name",
            ),
            Self::NoImage => (
                Some(AmiId),
                "give an AMI that this account can use in the VPC's region",
            ),
            Self::OtherArchitecture => (
                Some(AmiId),
                "give an AMI for the instance type's architecture",
            ),
            Self::TypeNotInZone => (
                Some(Zone),
                "choose a zone that has this instance type, or another type",
            ),
            Self::Throttled => (
                None,
                "AWS is limiting the rate of calls, so wait: the provider tries again",
            ),
            Self::Quota => (
                None,
                "ask AWS for a higher quota, or use fewer or smaller boxes",
            ),
            Self::NoCapacity => (
                Some(size),
                "wait, or choose another size, such as the one that the box had before",
            ),
            Self::DiskTooSmall => (Some(DiskGiB), "give a disk at least as large as the AMI's"),
            Self::Forbidden => (
                Some(ProviderConfigName),
                "allow that action to the provider's credentials",
            ),
            Self::TypeRefused => (
                Some(size),
                "undo the edit, or choose a size that the instance family has",
            ),
        }
    }
}

pub fn report<'o, 'a: 'o>(
    resources: impl Iterator<Item = &'o Resource<'a>>,
    spec: &Parameters,
    observed: &Generation,
    plan: Option<&Plan>,
    secret: &Secret,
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
        let known = CAUSES.iter().find(|(mark, _)| text.contains(mark));
        let (parameter, remedy) = match known.map(|(_, cause)| cause.explain(spec)) {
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
    is_unresolved(resource, "securitygroupid")
        || (resource.failed_with("InvalidKeyPair.NotFound") && !key_is_ready)
}

/// Whether `plan` already takes the cause away. The remedy would then be wrong, and may cost a disk.
fn mends(plan: &Plan, resource: &Resource) -> bool {
    match (resource.role, &plan.instance) {
        (Role::Instance | Role::State, None) => true,
        (Role::Instance, Some(instance)) => {
            (instance.public_ip != PublicIp::Always && resource.failed_with(STOPPED_BY_HAND))
                || (instance.replacement.is_some() && resource.failed_with(OLD_INTERFACE))
        }
        // That of a terminated instance fails until the new instance is there.
        (Role::State, Some(instance)) => instance
            .replacement
            .is_some_and(|it| resource.key.ends_with(it.replaces)),
        (Role::Group, _) => plan.group.is_none(),
        (Role::KeyPair | Role::Rule, _) => false,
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

fn secrets<'s>(spec: &'s Parameters, secret: &'s Secret) -> impl Iterator<Item = &'s str> {
    let from_secret = match secret {
        Secret::Found(variables) => Some(variables.values().map(String::as_str)),
        Secret::Asked | Secret::Unusable => None,
    };
    spec.secrets().chain(from_secret.into_iter().flatten())
}
