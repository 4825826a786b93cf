//! The build stage: an Upbox for each member, and for each user who has left and is still kept.

use std::collections::BTreeMap;

use super::observe::{self, ObservedBox};
use super::plan::{Plan, Retired, Setting};
use crate::crossplane::{
    Collection, EncodeError, Encoder, Metadata, Reply, ReplyError, Scope, Struct, Value,
};
use crate::names;
use crate::parameters::Parameter;
use crate::step::Call;
use crate::xr::{self, Kind, annotation, label};

pub fn compose(call: &Call, plan: &Plan, reply: &mut Reply) -> Result<(), ReplyError> {
    let mut template = Template::new(call.scope, plan)?;
    let shared = plan.shared.iter().map(|&(parameter, value)| {
        let entry = (template.encoder).build(|it| it.put(parameter.name(), &Setting::Given(value)));
        Ok((parameter, entry?))
    });
    let shared = shared.collect::<Result<Vec<_>, EncodeError>>()?;

    for member in plan.members.iter().filter(|member| member.name.is_some()) {
        let annotations = (member.observed)
            .map(|it| annotations(it, member.user, None))
            .unwrap_or_default();
        let upbox = template.upbox(member.name.as_deref(), &annotations, |parameters| {
            for (_, entry) in shared.iter().filter(|&&(it, _)| member.inherits(it)) {
                parameters.put_all(entry);
            }
            (member.overrides()).try_for_each(|(name, setting)| parameters.put(name, setting))
        })?;
        let key = observe::key(member.observed.map_or(member.user, |it| it.first_user));
        reply.compose_encoded(key, upbox, member.is_ready())?;
    }
    for retired @ Retired { observed, .. } in &plan.retired {
        let delete_at = retired.delete_at.annotation();
        let mut annotations = annotations(observed, observed.user(), Some(&delete_at));
        let keep_for = retired.longer_keep_for.map(|it| format!("{it:#}"));
        let mut kept: BTreeMap<_, _> = observed.parameters().entries().collect();
        kept.extend(
            keep_for
                .as_deref()
                .map(|it| (Parameter::KeepFor.name(), Value::Text(it))),
        );
        // Upstream's XRD has no `running`, and the API server would refuse the whole box for it.
        match call.extended_status {
            true => _ = kept.insert(Parameter::Running.name(), Value::Bool(false)),
            false => _ = annotations.insert(annotation::RETIRED, "true"),
        }
        let upbox = template.upbox(observed.name, &annotations, |parameters| {
            (kept.iter()).try_for_each(|(name, value)| parameters.put(name, value))
        })?;
        reply.compose_encoded(observe::key(observed.first_user), upbox, retired.is_ready())?;
    }
    Ok(())
}

/// What all of a set's boxes have in common, encoded once.
struct Template {
    encoder: Encoder,
    type_meta: Struct,
    metadata: Struct,
}

impl Template {
    fn new(scope: Scope, plan: &Plan) -> Result<Self, EncodeError> {
        let (company, owner) = (names::label(plan.company), names::label(plan.owner));
        let mut encoder = Encoder::default();
        Ok(Self {
            type_meta: encoder.encode(&BTreeMap::from([
                ("apiVersion", xr::api_version(scope)),
                ("kind", Kind::Upbox.name()),
            ]))?,
            metadata: encoder.encode(&Metadata {
                namespace: scope.namespace(),
                labels: BTreeMap::from([(label::COMPANY, &*company), (label::OWNER, &*owner)]),
                ..Metadata::default()
            })?,
            encoder,
        })
    }

    fn upbox(
        &mut self,
        name: Option<&str>,
        annotations: &BTreeMap<&str, &str>,
        parameters: impl FnOnce(&mut Collection) -> Result<(), EncodeError>,
    ) -> Result<Struct, EncodeError> {
        self.encoder.build(|upbox| {
            upbox.put_all(&self.type_meta);
            upbox.put_object("metadata", |metadata| {
                if let Some(name) = name {
                    metadata.put("name", name)?;
                }
                metadata.put_all(&self.metadata);
                if !annotations.is_empty() {
                    metadata.put("annotations", annotations)?;
                }
                Ok(())
            })?;
            upbox.put_object("spec", |spec| spec.put_object("parameters", parameters))
        })
    }
}

fn annotations<'a>(
    observed: &ObservedBox,
    user: &'a str,
    delete_at: Option<&'a str>,
) -> BTreeMap<&'a str, &'a str> {
    let new_name = Some(user).filter(|&it| it != observed.first_user);
    let mut annotations = BTreeMap::new();
    if let Some(user) = annotation::or_blank(new_name, observed.renamed_to.is_some()) {
        annotations.insert(annotation::USER, user);
    }
    if let Some(time) = annotation::or_blank(delete_at, observed.delete_at.is_some()) {
        annotations.insert(annotation::DELETE_AT, time);
    }
    if observed.is_marked_retired {
        annotations.insert(annotation::RETIRED, "");
    }
    annotations
}
