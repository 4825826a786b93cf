//! One generation's resources.

use std::collections::BTreeMap;

use crate::aws::ec2::{
    Instance, InstanceState, KeyPair, PublicIpFlag, SecurityGroup, SecurityGroupRule, Selector,
};
use crate::aws::{Managed, Role, Tags, keys};
use crate::crossplane::{EncodeError, Metadata, PAUSED_ANNOTATION, Reply};
use crate::status::retirement::{DeleteAt, version_to_pin};
use crate::step::Call;
use crate::upbox::plan::{
    PlannedGeneration, PlannedGroup, PlannedInstance, PlannedInstanceState, PlannedKeyPair,
    PlannedRule, PublicIp,
};
use crate::xr::annotation::*;
use crate::xr::label;

/// A key, and its value if it is to be set.
pub type Annotation = (&'static str, Option<String>);

/// `of_the_policy` goes on the Instance and on the group.
pub fn compose(
    call: &Call,
    plan: &PlannedGeneration,
    of_the_policy: &[Annotation; 2],
    reply: &mut Reply,
) -> Result<(), EncodeError> {
    let key = |key: &str| keys::in_generation(key, plan.generation);
    let ready = |is_ready| plan.counts_as_ready(is_ready);
    let generation = (plan.has_generation_label).then(|| plan.generation.to_string());
    let group_labels = generation.iter().map(|it| (label::GENERATION, it.as_str()));
    let own_group = Selector::sibling(group_labels.collect());
    let recheck = || (RECHECK, plan.recheck.map(|it| it.to_string()));

    if let Some(wanted) = &plan.key_pair {
        let key_pair = key_pair(plan, wanted);
        reply.compose(key(Role::KeyPair.key()), &key_pair, ready(wanted.ready))?;
    }
    if let Some(wanted) = &plan.group {
        let [defaults, expiry] = of_the_policy.clone();
        let notes = [
            (ALLOWED_CIDRS, wanted.allowed_cidrs.text(String::clone)),
            defaults,
            expiry,
        ];
        let group = group(plan, wanted, &own_group, &notes);
        reply.compose(key(Role::Group.key()), &group, ready(wanted.ready))?;
    }
    for wanted in &plan.rules {
        let cidr = wanted.cidr.to_string();
        let rule = rule(plan, wanted, &cidr, &own_group);
        reply.compose(key(&wanted.key), &rule, ready(wanted.ready))?;
    }
    if let Some(wanted) = &plan.instance {
        let mut tags = plan.tags.clone();
        tags.insert("Name", &plan.names.name_tag);
        let [defaults, expiry] = of_the_policy.clone();
        let notes = [
            defaults,
            expiry,
            (KEEP_FOR, wanted.keep_for.text(|it| format!("{it:#}"))),
            (DELETE_AT, wanted.delete_at.text(DeleteAt::to_string)),
            (ADDRESS, wanted.elastic_ip.text(<&str>::to_string)),
            (PAUSED_ANNOTATION, wanted.paused.text(bool::to_string)),
            (POWER, wanted.last_state.map(|it| it.to_string())),
            (REPLACES, wanted.replacement.map(|it| it.replaces.into())),
            match wanted.public_ip {
                PublicIp::Always | PublicIp::AtCreation => ("", None),
                PublicIp::DuringResize(time) => (RESIZED_AT, Some(time.to_string())),
                PublicIp::Claim(time) | PublicIp::Release(time) => {
                    (CLAIMED_AT, Some(time.to_string()))
                }
            },
            recheck(),
        ];
        let key = key(Role::Instance.key());
        let metadata = Metadata {
            resource_version: (wanted.delete_at.wanted)
                .and_then(|_| version_to_pin(call.observed_object(&key))),
            ..annotated(&notes)
        };
        let instance = instance(plan, wanted, &tags, &own_group, metadata);
        let is_ready = wanted.ready && plan.summary.situation.row().ready;
        reply.compose(key, &instance, ready(is_ready))?;
    }
    for wanted in &plan.states {
        let notes = Vec::from_iter((!wanted.is_failing).then(recheck));
        let key = key(&keys::for_instance(Role::State, wanted.instance_id));
        reply.compose(key, &state(plan, wanted, &notes), ready(wanted.ready))?;
    }
    Ok(())
}

fn instance<'a>(
    plan: &'a PlannedGeneration,
    wanted: &'a PlannedInstance,
    tags: &'a Tags,
    own_group: &Selector<'a>,
    metadata: Metadata<'a>,
) -> Managed<'a, Instance<'a>> {
    let (provider, machine) = (plan.site.provider, &wanted.machine);
    let metadata = Metadata {
        labels: BTreeMap::from([(label::ID, &*plan.names.id), (label::OWNER, &machine.owner)]),
        ..metadata
    };
    let flag = wanted.public_ip.flag();
    let interface = wanted.replacement.and_then(|it| it.interface_id);
    let interface = interface.map(|id| BTreeMap::from([("networkInterfaceId", id)]));
    let instance = Instance {
        ami: machine.ami,
        associate_public_ip_address: (flag != PublicIpFlag::InitProvider).then_some(true),
        instance_type: &machine.machine_type,
        key_name: plan.names.instance_key.as_deref(),
        primary_network_interface: interface.map(|it| provider.block(it)),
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
    let at_creation = (flag != PublicIpFlag::ForProvider).then_some(PublicIpFlag::FIELD);
    provider
        .manage(Role::Instance, metadata, instance)
        .at_creation(at_creation)
}

fn key_pair<'a>(
    plan: &'a PlannedGeneration,
    wanted: &'a PlannedKeyPair,
) -> Managed<'a, KeyPair<'a>> {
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
    plan.site.manage(Role::KeyPair, metadata, key_pair)
}

fn group<'a>(
    plan: &'a PlannedGeneration,
    wanted: &'a PlannedGroup,
    own_group: &Selector<'a>,
    annotations: &'a [Annotation],
) -> Managed<'a, SecurityGroup<'a>> {
    let metadata = Metadata {
        labels: own_group.match_labels.clone(),
        ..annotated(annotations)
    };
    let group = SecurityGroup {
        description: wanted.description,
        name: plan.names.group.as_deref(),
        region: plan.site.region,
        tags: &plan.tags,
        vpc_id_selector: Selector::labels([(label::NETWORK_ID, plan.site.network_id)]),
    };
    plan.site.manage(Role::Group, metadata, group)
}

fn rule<'a>(
    plan: &'a PlannedGeneration,
    wanted: &'a PlannedRule,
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
    plan.site.manage(Role::Rule, Metadata::default(), rule)
}

fn state<'a>(
    plan: &'a PlannedGeneration,
    wanted: &'a PlannedInstanceState,
    annotations: &'a [Annotation],
) -> Managed<'a, InstanceState<'a>> {
    let state = InstanceState {
        instance_id: wanted.instance_id,
        region: plan.site.region,
        state: wanted.state.into(),
    };
    plan.site.manage(Role::State, annotated(annotations), state)
}

fn annotated(annotations: &[Annotation]) -> Metadata<'_> {
    let set = (annotations.iter()).filter_map(|(key, it)| Some((*key, it.as_deref()?)));
    Metadata {
        annotations: set.collect(),
        ..Metadata::default()
    }
}
