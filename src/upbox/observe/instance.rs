//! What is read of an Instance.

use jiff::{SignedDuration, Timestamp};

use crate::aws::ec2::{self, PublicIpFlag, RootDisk, State};
use crate::aws::read_block;
use crate::aws::resource::{Parts, Resource};
use crate::crossplane::{PAUSED_ANNOTATION, Value};
use crate::first_boot::Built;
use crate::spec::read;
use crate::status::retirement::DeleteAt;
use crate::xr::annotation::*;
use crate::xr::label;

/// The policy's annotations: the box's defaults, and its allowed expiry.
pub type Remembered<'a> = [Option<&'a str>; 2];

#[derive(Debug)]
pub struct ObservedInstance<'a> {
    pub resource: Resource<'a>,
    pub owner_label: Option<&'a str>,
    pub power_annotation: Option<State>,
    pub replaces: Option<&'a str>,
    pub resized_at: Option<Timestamp>,
    pub claimed_at: Option<Timestamp>,
    pub delete_at: Option<DeleteAt<'a>>,
    pub keep_for: Option<SignedDuration>,
    pub elastic_ip: Option<&'a str>,
    pub is_paused: bool,
    pub remembered: Remembered<'a>,
    pub ami: Option<&'a str>,
    pub machine_type: Option<&'a str>,
    pub key_name: Option<&'a str>,
    pub name_tag: Option<&'a str>,
    pub user_data: Option<&'a str>,
    /// What that installs.
    pub built: Built<'a>,
    /// The whole name, such as `eu-west-1a`.
    pub zone: Option<&'a str>,
    pub disk: RootDisk,
    pub disk_writer: DiskWriter,
    /// Those of the spec, and `Name`. Null if it has never had any.
    pub volume_tags: Value<'a>,
    pub public_ip_flag: PublicIpFlag,
    /// Provider v2.1.1 and later fills this in.
    pub interface_id: Option<&'a str>,
    /// The list of its security groups' ids.
    pub group_ids: Value<'a>,
    /// Whether the provider found those with our selector. A later step may have given others.
    pub has_selected_group: bool,
    pub in_aws: InAws<'a>,
}

/// Who wrote `rootBlockDevice`, as far as its fields show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiskWriter {
    Function,
    /// It has fields that the function never sets, such as `volumeType`.
    FunctionAndLaterStep,
    /// Before v1.21, the provider copied the whole block from AWS.
    Provider,
}

/// From `status.atProvider`, which may be ten minutes old.
#[derive(Debug)]
pub struct InAws<'a> {
    pub public_ip: Option<&'a str>,
    pub has_ipv6_address: bool,
    pub state: Option<State>,
    pub ami: Option<&'a str>,
    pub machine_type: Option<&'a str>,
    pub disk: RootDisk,
    pub interface_id: Option<&'a str>,
}

impl<'a> ObservedInstance<'a> {
    pub(super) fn read(mut resource: Resource<'a>, parts: &Parts<'a>) -> Self {
        #[rustfmt::skip]
        let [ami, machine_type, key_name, tags, volume_tags, user_data, subnet, disk, public_ip, interface, group_ids, group_refs] =
            parts.for_provider.pick([
                "ami", "instanceType", "keyName", "tags", "volumeTags", "userData", "subnetIdSelector", "rootBlockDevice",
                PublicIpFlag::FIELD, "primaryNetworkInterface", "vpcSecurityGroupIds", "vpcSecurityGroupIdRefs",
            ]);
        #[rustfmt::skip]
        let [power, replaces, resized_at, claimed_at, delete_at, keep_for, elastic_ip, paused, remembered @ ..] = parts.annotations.pick([
            POWER, REPLACES, RESIZED_AT, CLAIMED_AT, DELETE_AT, KEEP_FOR, ADDRESS, PAUSED_ANNOTATION, DEFAULTS, ALLOWED_EXPIRY,
        ]);
        let check = &mut resource.types;
        let disk = read_block(disk);
        check.read("rootBlockDevice", disk, Value::object);
        let [encrypted, size] = disk.pick(["encrypted", "volumeSize"]);
        Self {
            owner_label: parts.labels.get(label::OWNER).text(),
            power_annotation: State::read(power),
            replaces: replaces.filled(),
            resized_at: resized_at.time(),
            claimed_at: claimed_at.time(),
            delete_at: delete_at.filled().map(DeleteAt::read),
            keep_for: keep_for.filled().and_then(read::parse_duration),
            elastic_ip: elastic_ip.filled(),
            is_paused: paused.text() == Some("true"),
            remembered: remembered.map(Value::filled),
            ami: check.text("ami", ami),
            machine_type: check.text("instanceType", machine_type),
            key_name: check.text("keyName", key_name),
            name_tag: check.text("tags.Name", tags.get("Name")),
            user_data: check.text("userData", user_data),
            built: Built::read(user_data.text()),
            zone: check.text("zone", subnet.get("matchLabels").get("zone")),
            disk: RootDisk {
                encrypted: check.read("rootBlockDevice.encrypted", encrypted, Value::bool),
                volume_size: check.read("rootBlockDevice.volumeSize", size, Value::whole),
            },
            disk_writer: DiskWriter::of(disk),
            volume_tags,
            public_ip_flag: match (parts.init_provider.get(PublicIpFlag::FIELD), public_ip) {
                (Value::Null, _) => PublicIpFlag::ForProvider,
                (_, Value::Null) => PublicIpFlag::InitProvider,
                _ => PublicIpFlag::Both,
            },
            interface_id: read_block(interface).get("networkInterfaceId").filled(),
            group_ids,
            has_selected_group: !group_refs.is_null(),
            in_aws: InAws::read(parts.at_provider),
            resource,
        }
    }

    /// Its id, if that is fit to be part of a key or a message.
    pub fn id(&self) -> Option<&'a str> {
        self.resource.id.filter(|id| ec2::is_instance_id(id))
    }

    /// Whether the provider has a change of type to make.
    pub fn awaits_resize(&self) -> bool {
        self.in_aws
            .machine_type
            .is_some_and(|it| Some(it) != self.machine_type)
    }
}

/// Whether `object` is an Instance that may have an InstanceState.
pub fn may_have_been_stopped(object: Value) -> bool {
    let at_creation = object.get("spec").get("initProvider");
    !at_creation.get(PublicIpFlag::FIELD).is_null()
}

/// Whether `object` is an Instance that may have an EIP.
pub fn has_had_elastic_ip(object: Value) -> bool {
    object.annotation(ADDRESS).is_some()
}

impl DiskWriter {
    fn of(block: Value) -> Self {
        let is_foreign = |(field, _)| !matches!(field, "encrypted" | "volumeSize");
        let whole = block.pick(["deleteOnTermination", "iops", "volumeSize", "volumeType"]);
        if whole.iter().all(|it| !it.is_null()) {
            Self::Provider
        } else if block.entries().any(is_foreign) {
            Self::FunctionAndLaterStep
        } else {
            Self::Function
        }
    }
}

impl<'a> InAws<'a> {
    fn read(at_provider: Value<'a>) -> Self {
        let [public_ip, ipv6, state, ami, machine_type, disk, interface] = at_provider.pick([
            "publicIp",
            "ipv6Addresses",
            "instanceState",
            "ami",
            "instanceType",
            "rootBlockDevice",
            "primaryNetworkInterfaceId",
        ]);
        let [encrypted, size] = read_block(disk).pick(["encrypted", "volumeSize"]);
        Self {
            public_ip: public_ip.filled(),
            has_ipv6_address: ipv6.items().next().is_some(),
            state: State::read(state),
            ami: ami.filled(),
            machine_type: machine_type.filled(),
            disk: RootDisk {
                encrypted: encrypted.bool(),
                volume_size: size.whole(),
            },
            interface_id: interface.filled(),
        }
    }
}
