//! The resources that outlive a reset.

use std::collections::BTreeMap;

use crate::crossplane::{Metadata, Reply, ReplyError};
use crate::ec2::{Association, ElasticIp};
use crate::retirement::DeleteAt;
use crate::route53::Record;
use crate::upbox::keys;
use crate::upbox::plan::{Lasting, Plan};
use crate::xr::{annotation, label};

pub fn compose(lasting: &Lasting, present: &Plan, reply: &mut Reply) -> Result<(), ReplyError> {
    let metadata = || Metadata {
        labels: BTreeMap::from([(label::ID, &*present.names.id)]),
        ..Metadata::default()
    };
    if let Some(wanted) = &lasting.address {
        let mut tags = present.tags.clone();
        tags.insert("Name", &present.names.id);
        let address = ElasticIp {
            domain: "vpc",
            region: wanted.site.region,
            tags: &tags,
        };
        let delete_at = wanted.delete_at.wanted.map(DeleteAt::annotation);
        let delete_at = annotation::or_blank(delete_at.as_deref(), wanted.delete_at.is_observed);
        let metadata = Metadata {
            annotations: BTreeMap::from_iter(delete_at.map(|it| (annotation::DELETE_AT, it))),
            ..metadata()
        };
        let managed = wanted.site.provider.manage(metadata, address);
        let managed = managed.late_initialized(wanted.late_initializes);
        reply.compose(keys::ADDRESS.into(), &managed, wanted.ready)?;
    }
    if let Some(wanted) = lasting.association() {
        let association = Association {
            allocation_id: wanted.allocation_id,
            instance_id: wanted.instance_id,
            region: present.site.region,
        };
        let managed = present.site.provider.manage(metadata(), association);
        reply.compose(
            keys::association(wanted.instance_id),
            &managed,
            wanted.ready,
        )?;
    }
    for wanted in lasting.records.iter().flatten() {
        let record = Record {
            name: &wanted.host,
            records: [wanted.address],
            region: wanted.has_region.then_some(wanted.site.region),
            ttl: wanted.ttl,
            record_type: "A",
            zone_id: wanted.zone_id,
        };
        let managed = wanted.site.provider.manage(metadata(), record);
        reply.compose(
            keys::record(wanted.zone_id, &wanted.host),
            &managed,
            wanted.ready,
        )?;
    }
    Ok(())
}
