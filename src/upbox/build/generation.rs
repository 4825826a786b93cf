//! One generation's resources.

use std::collections::BTreeMap;

use crate::crossplane::{Metadata, PAUSED_ANNOTATION, Reply, ReplyError};
use crate::ec2::{
    Instance, InstanceAtCreation, InstanceState, KeyPair, Managed, NetworkInterface, SecurityGroup,
    SecurityGroupRule, Selector, State, Tags,
};
use crate::retirement::DeleteAt;
use crate::upbox::keys;
use crate::upbox::plan::{self, Plan, PublicIp};
use crate::xr::{annotation, label};

/// A key, and its value if it is to be set.
type Annotation<'a> = (&'static str, Option<&'a str>);

pub fn compose(plan: &Plan, reply: &mut Reply) -> Result<(), ReplyError> {
    let key = |key: &str| keys::in_generation(key, plan.generation);
    let generation = plan
        .has_generation_label
        .then(|| plan.generation.to_string());
    let group_labels = generation
        .iter()
        .map(|it| (label::GENERATION, it.as_str()))
        .collect();
    let own_group = Selector::sibling(group_labels);
    let recheck = plan.recheck.map(|it| it.to_string());
    let recheck = (annotation::RECHECK, recheck.as_deref());

    if let Some(wanted) = &plan.key_pair {
        reply.compose(key(keys::KEY_PAIR), &key_pair(plan, wanted), wanted.ready)?;
    }
    if let Some(wanted) = &plan.group {
        reply.compose(
            key(keys::GROUP),
            &group(plan, wanted, &own_group),
            wanted.ready,
        )?;
    }
    for wanted in &plan.rules {
        let cidr = wanted.cidr.to_string();
        reply.compose(
            key(&wanted.key),
            &rule(plan, wanted, &cidr, &own_group),
            wanted.ready,
        )?;
    }
    if let Some(wanted) = &plan.instance {
        let mut tags = plan.tags.clone();
        tags.insert("Name", &plan.names.name_tag);
        let (note, time) = match wanted.public_ip {
            PublicIp::Always | PublicIp::AtCreation => ("", None),
            PublicIp::DuringResize(time) => (annotation::RESIZED_AT, Some(time.to_string())),
            PublicIp::Claim(time) | PublicIp::Release(time) => {
                (annotation::CLAIMED_AT, Some(time.to_string()))
            }
        };
        let keep_for = wanted.keep_for.wanted.map(|it| format!("{it:#}"));
        let delete_at = wanted.delete_at.wanted.map(DeleteAt::annotation);
        let annotations = those_set([
            (
                annotation::KEEP_FOR,
                annotation::or_blank(keep_for.as_deref(), wanted.keep_for.is_observed),
            ),
            (
                annotation::DELETE_AT,
                annotation::or_blank(delete_at.as_deref(), wanted.delete_at.is_observed),
            ),
            (
                annotation::ADDRESS,
                annotation::or_blank(wanted.elastic_ip.wanted, wanted.elastic_ip.is_observed),
            ),
            (
                PAUSED_ANNOTATION,
                annotation::or_blank(wanted.paused.wanted, wanted.paused.is_observed),
            ),
            (annotation::POWER, wanted.last_state.map(State::name)),
            (
                annotation::REPLACES,
                wanted.replacement.map(|it| it.replaces),
            ),
            (note, time.as_deref()),
            recheck,
        ]);
        reply.compose(
            key(keys::INSTANCE),
            &instance(plan, wanted, &tags, &own_group, annotations),
            wanted.ready,
        )?;
    }
    for wanted in &plan.states {
        reply.compose(
            key(&keys::state(wanted.instance_id)),
            &state(plan, wanted, recheck),
            wanted.ready,
        )?;
    }
    Ok(())
}

fn instance<'a>(
    plan: &'a Plan,
    wanted: &'a plan::Instance,
    tags: &'a Tags,
    own_group: &Selector<'a>,
    annotations: BTreeMap<&'a str, &'a str>,
) -> Managed<'a, Instance<'a>> {
    let (provider, machine) = (plan.site.provider, &wanted.machine);
    let metadata = Metadata {
        labels: BTreeMap::from([(label::ID, &*plan.names.id), (label::OWNER, &machine.owner)]),
        annotations,
        ..Metadata::default()
    };
    let interface = wanted.replacement.and_then(|it| it.interface_id);
    let instance = Instance {
        ami: machine.ami,
        associate_public_ip_address: matches!(
            wanted.public_ip,
            PublicIp::Always | PublicIp::Claim(_)
        )
        .then_some(true),
        instance_type: &machine.machine_type,
        key_name: plan.names.instance_key.as_deref(),
        primary_network_interface: interface.map(|network_interface_id| {
            provider.block(NetworkInterface {
                network_interface_id,
            })
        }),
        region: plan.site.region,
        root_block_device: machine.disk.map(|disk| provider.block(disk)),
        subnet_id_selector: Selector::labels([
            (label::NETWORK_ID, plan.site.network_id),
            ("access", "public"),
            ("zone", &machine.zone),
        ]),
        tags,
        user_data: machine.user_data.as_deref(),
        volume_tags: wanted.has_volume_tags.then_some(tags),
        vpc_security_group_id_selector: own_group.clone(),
    };
    let at_creation = InstanceAtCreation {
        associate_public_ip_address: true,
    };
    provider
        .manage(metadata, instance)
        .at_creation((wanted.public_ip != PublicIp::Always).then_some(at_creation))
}

fn key_pair<'a>(plan: &'a Plan, wanted: &'a plan::KeyPair) -> Managed<'a, KeyPair<'a>> {
    let metadata = Metadata {
        name: Some(&plan.names.key_pair),
        labels: BTreeMap::from([(label::ID, &*plan.names.id)]),
        ..Metadata::default()
    };
    let key_pair = KeyPair {
        public_key: wanted.public_key,
        region: plan.site.region,
        tags: &plan.tags,
    };
    plan.site.provider.manage(metadata, key_pair)
}

fn group<'a>(
    plan: &'a Plan,
    wanted: &'a plan::Group,
    own_group: &Selector<'a>,
) -> Managed<'a, SecurityGroup<'a>> {
    let cidrs = &wanted.allowed_cidrs;
    let cidrs = annotation::or_blank(cidrs.wanted.as_deref(), cidrs.is_observed);
    let metadata = Metadata {
        labels: own_group.match_labels.clone(),
        annotations: those_set([(annotation::ALLOWED_CIDRS, cidrs)]),
        ..Metadata::default()
    };
    let group = SecurityGroup {
        description: wanted.description,
        name: plan.names.group.as_deref(),
        region: plan.site.region,
        tags: &plan.tags,
        vpc_id_selector: Selector::labels([(label::NETWORK_ID, plan.site.network_id)]),
    };
    plan.site.provider.manage(metadata, group)
}

fn rule<'a>(
    plan: &'a Plan,
    wanted: &'a plan::Rule,
    cidr: &'a str,
    own_group: &Selector<'a>,
) -> Managed<'a, SecurityGroupRule<'a>> {
    let is_v4 = wanted.cidr.addr().is_ipv4();
    let rule = SecurityGroupRule {
        cidr_blocks: is_v4.then_some([cidr]),
        description: wanted.description,
        from_port: wanted.ports.from,
        ipv6_cidr_blocks: (!is_v4).then_some([cidr]),
        protocol: wanted.ports.protocol,
        region: plan.site.region,
        security_group_id_selector: own_group.clone(),
        to_port: wanted.ports.to,
        direction: wanted.direction,
    };
    plan.site.provider.manage(Metadata::default(), rule)
}

fn state<'a>(
    plan: &'a Plan,
    wanted: &'a plan::InstanceState,
    recheck: Annotation<'a>,
) -> Managed<'a, InstanceState<'a>> {
    let metadata = Metadata {
        annotations: those_set((!wanted.is_failing).then_some(recheck)),
        ..Metadata::default()
    };
    let state = InstanceState {
        instance_id: wanted.instance_id,
        region: plan.site.region,
        state: wanted.state.name(),
    };
    plan.site.provider.manage(metadata, state)
}

fn those_set<'a>(
    annotations: impl IntoIterator<Item = Annotation<'a>>,
) -> BTreeMap<&'a str, &'a str> {
    let annotations = annotations.into_iter();
    annotations
        .filter_map(|(key, value)| Some((key, value?)))
        .collect()
}
