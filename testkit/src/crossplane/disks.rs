//! The disks that EC2 holds, whatever the function says of them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use super::{Class, LiveBox};
use crate::provider::{KEY_ANNOTATION, Kind, text};

pub const DELETE_AT: &str = "upbox.aws.platform.upbound.io/delete-at";
const USER: &str = "upbox.aws.platform.upbound.io/user";

/// Each box has an EC2 of its own, so an instance's id alone does not tell two disks apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DiskId {
    pub box_uid: String,
    pub box_name: String,
    pub instance_id: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Disk {
    /// Empty for a box that has no set.
    pub user: String,
    pub is_running: bool,
    /// From its Instance's annotation, or else its Upbox's.
    pub delete_at: Option<Timestamp>,
    /// Whether a reset or an expiry has retired it.
    pub has_own_time: bool,
}

fn annotation<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    Some(text(&object["metadata"]["annotations"][name])).filter(|it| !it.is_empty())
}

impl LiveBox {
    pub fn disks(&self) -> BTreeMap<DiskId, Disk> {
        let upbox = &self.scene.xr;
        let key = annotation(upbox, KEY_ANNOTATION).and_then(|it| it.strip_prefix("upbox-"));
        let instances = self.provider.terraform.ec2.all(Kind::Instance);
        let disks = instances.map(|instance| {
            let mut objects = self.scene.observed.values().chain(&self.scene.unlisted);
            let managed = objects.find(|it| {
                it["kind"] == "Instance"
                    && annotation(it, "crossplane.io/external-name") == Some(&instance.id)
            });
            let mut holders = managed.into_iter().chain([upbox]);
            let id = DiskId {
                box_uid: text(&upbox["metadata"]["uid"]).into(),
                box_name: text(&upbox["metadata"]["name"]).into(),
                instance_id: instance.id.clone(),
            };
            let disk = Disk {
                user: annotation(upbox, USER).or(key).unwrap_or_default().into(),
                has_own_time: managed.is_some_and(|it| annotation(it, DELETE_AT).is_some()),
                is_running: instance.address.is_some(),
                delete_at: holders.find_map(|it| annotation(it, DELETE_AT)?.parse().ok()),
            };
            (id, disk)
        });
        disks.collect()
    }
}

impl Class {
    pub fn disks(&self) -> BTreeMap<DiskId, Disk> {
        self.boxes.values().flat_map(LiveBox::disks).collect()
    }

    /// The disk that each user has and that is not retired.
    pub fn disks_in_use(&self) -> BTreeMap<String, DiskId> {
        let in_use = self
            .disks()
            .into_iter()
            .filter(|(_, it)| it.delete_at.is_none());
        in_use.map(|(id, disk)| (disk.user, id)).collect()
    }
}
