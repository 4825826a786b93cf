//! Faults that lock an attendee out while the provider may call every resource ready.

use ipnet::IpNet;

use crate::aws::{Resource, Role};
use crate::problem::{Problems, Reason, Remedy, redact};
use crate::spec::public_key::fingerprint;
use crate::spec::{Parameter, Parameters};
use crate::step::Call;
use crate::upbox::observe::Generation;
use crate::upbox::plan::PlannedGeneration;

/// These lists are valid, and their rules are composed all the same.
pub fn check_cidrs(spec: &Parameters, present: Option<&Generation>, problems: &Problems) {
    let Ok(Some(cidrs)) = &spec.allowed_cidrs else {
        return;
    };
    let is_mapped =
        |cidr: &IpNet| matches!(cidr, IpNet::V6(it) if it.addr().to_ipv4_mapped().is_some());
    let instance = present.and_then(|it| it.instance.as_ref());
    let has_ipv6 = instance.is_some_and(|it| it.in_aws.has_ipv6_address);
    let message = if cidrs.iter().any(is_mapped) {
        "has an IPv4 address in IPv6's spelling, which the provider refuses; take `::ffff:` off it"
    } else if !cidrs.is_empty() && !has_ipv6 && cidrs.iter().all(|it| it.addr().is_ipv6()) {
        "has only IPv6 entries, and the box has only an IPv4 address, so nobody can connect; \
         add the IPv4 address or range that the attendees come from"
    } else {
        return;
    };
    problems.add(Reason::InvalidValue, Parameter::AllowedCidrs, message);
}

/// Returns the keys of the resources that it has reported, and makes them unready in `plan`.
pub fn check<'a>(
    call: &Call,
    observed: &Generation<'a>,
    plan: Option<&mut PlannedGeneration>,
    problems: &Problems,
) -> Vec<&'a str> {
    let has_another_key = has_another_key(observed);
    if has_another_key {
        let message = format_args!(
            "EC2 already had another key under this box's key pair name, so this key does not open the box; \
             {}, with a key pair of a new name",
            Remedy::Reset.worded_for(call.audience())
        );
        problems.add(Reason::KeyMismatch, Parameter::PublicKey, message);
    }
    let strays = outside_the_group(observed);
    for resource in &strays {
        report_stray(resource, problems);
    }

    let keys: Vec<_> = strays.iter().map(|it| it.key).collect();
    if let Some(plan) = plan {
        if let Some(key_pair) = &mut plan.key_pair {
            key_pair.ready &= !has_another_key;
        }
        for rule in &mut plan.rules {
            rule.ready &= !keys.contains(&rule.key.as_str());
        }
        if let Some(instance) = &mut plan.instance {
            instance.ready &= strays.iter().all(|it| it.role != Role::Instance);
        }
    }
    keys
}

/// The provider adopts any key pair of the right name, such as one left from an earlier class.
fn has_another_key(observed: &Generation) -> bool {
    let key_pair = observed.key_pair.as_ref();
    let pair = key_pair.and_then(|it| it.fingerprint.zip(it.imported_key.or(it.public_key)));
    pair.is_some_and(|(theirs, key)| fingerprint::is_of_another_key(theirs, key))
}

/// The provider creates a deleted group again, with a new id that it tells nobody else.
fn outside_the_group<'o, 'a>(observed: &'o Generation<'a>) -> Vec<&'o Resource<'a>> {
    let Some(id) = observed.group.as_ref().and_then(|it| it.resource.id) else {
        return Vec::new();
    };
    let rules = (observed.rules.iter()).filter(|it| it.group_id.is_some_and(|other| other != id));
    let mut strays: Vec<_> = rules.map(|it| &it.resource).collect();
    let instance = observed.instance.as_ref().filter(|it| {
        (it.has_selected_group || !strays.is_empty())
            && !it.group_ids.is_null()
            && it.group_ids.items().all(|other| other.text() != Some(id))
    });
    strays.extend(instance.map(|it| &it.resource));
    strays
}

fn report_stray(resource: &Resource, problems: &Problems) {
    let field = match resource.role {
        Role::Instance => "vpcSecurityGroupIds",
        _ => "securityGroupId",
    };
    let message = format_args!(
        "the {kind} {name} points at a security group that was deleted and made again; \
         remove spec.forProvider.{field} from it with `kubectl edit`, and the provider fills the new id in",
        kind = resource.role.kind(),
        name = redact::name(resource.object_name.unwrap_or(resource.key)),
    );
    problems.add(Reason::GroupReplaced, "spec.resourceRefs", message);
}
