//! The resources that outlive a reset.

use std::collections::BTreeMap;

use crate::aws::ec2::{Association, ElasticIp};
use crate::aws::route53::Record;
use crate::aws::{Role, keys};
use crate::crossplane::{EncodeError, Metadata, Reply};
use crate::status::retirement::{DeleteAt, version_to_pin};
use crate::step::Call;
use crate::upbox::plan::{PlannedGeneration, PlannedLasting};
use crate::xr::{annotation, label};

pub fn compose(
    call: &Call,
    lasting: &PlannedLasting,
    present: &PlannedGeneration,
    reply: &mut Reply,
) -> Result<(), EncodeError> {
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
        let delete_at = wanted.delete_at.text(DeleteAt::to_string);
        let delete_at = delete_at.as_deref();
        let key = Role::Address.key();
        let metadata = Metadata {
            resource_version: (wanted.delete_at.wanted)
                .and_then(|_| version_to_pin(call.observed_object(key))),
            annotations: BTreeMap::from_iter(delete_at.map(|it| (annotation::DELETE_AT, it))),
            ..metadata()
        };
        let managed = wanted.site.manage(Role::Address, metadata, address);
        let managed = managed.late_initialized(wanted.late_initializes);
        reply.compose(key.into(), &managed, wanted.ready)?;
    }
    if let Some(wanted) = lasting.association() {
        let association = Association {
            allocation_id: wanted.allocation_id,
            instance_id: wanted.instance_id,
            region: present.site.region,
        };
        let managed = present
            .site
            .manage(Role::Association, metadata(), association);
        let key = keys::for_instance(Role::Association, wanted.instance_id);
        reply.compose(key, &managed, wanted.ready)?;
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
        let managed = wanted.site.manage(Role::Record, metadata(), record);
        let key = keys::record(wanted.zone_id, &wanted.host);
        reply.compose(key, &managed, wanted.ready)?;
    }
    Ok(())
}
