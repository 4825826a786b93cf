//! The build stage: an Upbox for each user, and for each user who has left and is still kept.

use std::collections::BTreeMap;

use super::observe;
use super::plan::{PlannedSet, RetiredBox};
use crate::crossplane::{Collection, EncodeError, Encoder, Metadata, Reply, Scope, Struct, Value};
use crate::names;
use crate::spec::Parameter;
use crate::spec::layers::Setting;
use crate::status::{BoxView, Marks, retirement};
use crate::step::Call;
use crate::xr::{self, Kind, annotation, label};

pub fn compose(call: &Call, plan: &PlannedSet, reply: &mut Reply) -> Result<(), EncodeError> {
    let mut template = Template::new(call.scope, plan)?;
    let shared = plan.shared.iter().map(|&(parameter, value)| {
        let entry = (template.encoder).build(|it| it.put(parameter.name(), &Setting::Given(value)));
        Ok((parameter, entry?))
    });
    let shared = shared.collect::<Result<Vec<_>, EncodeError>>()?;

    for planned in plan.listed.iter().filter(|planned| planned.name.is_some()) {
        let email = planned.email.map(|it| it.to_string());
        let marks = Marks {
            running_unset: planned.is_running_unset,
            ..Marks::default()
        };
        let annotations = annotations(planned.observed, planned.user, email.as_deref(), marks);
        let upbox = template.upbox(planned.name.as_deref(), None, &annotations, |parameters| {
            for (_, entry) in shared.iter().filter(|&&(it, _)| planned.inherits(it)) {
                parameters.put_all(entry);
            }
            (planned.own.given()).try_for_each(|(name, setting)| parameters.put(name, setting))
        })?;
        let key = (planned.observed).map_or_else(|| observe::key(planned.user), observe::key_of);
        reply.compose_encoded(key, upbox, planned.is_ready(call.now))?;
    }
    for retired @ RetiredBox { observed, .. } in &plan.retired {
        let delete_at = retired.delete_at.to_string();
        // Upstream's XRD has no `running`, and the API server would refuse the whole box for it.
        let marks = Marks {
            delete_at: Some(&delete_at),
            retired: !call.extended_status,
            running_unset: false,
        };
        let annotations = annotations(Some(observed), retired.user, observed.email_digest, marks);
        let keep_for = retired.longer_keep_for.map(|it| format!("{it:#}"));
        let mut kept: BTreeMap<_, _> = observed.parameters.entries().collect();
        let keep_for = keep_for.as_deref().map(Value::Text);
        kept.extend(keep_for.map(|it| (Parameter::KeepFor.name(), it)));
        if !marks.retired {
            kept.insert(Parameter::Running.name(), Value::Bool(false));
        }
        let key = observe::key_of(observed);
        // A box that is still being built keeps changing, and a conflict would put off its retirement.
        let is_pinned = observed.marks.delete_at.is_some() || observed.health.is_ready();
        let version = retirement::version_to_pin(call.observed_object(&key)).filter(|_| is_pinned);
        let upbox = template.upbox(observed.name, version, &annotations, |parameters| {
            (kept.iter()).try_for_each(|(name, value)| parameters.put(name, value))
        })?;
        reply.compose_encoded(key, upbox, retired.is_ready())?;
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
    fn new(scope: Scope, plan: &PlannedSet) -> Result<Self, EncodeError> {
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
        resource_version: Option<&str>,
        annotations: &BTreeMap<&str, &str>,
        parameters: impl FnOnce(&mut Collection) -> Result<(), EncodeError>,
    ) -> Result<Struct, EncodeError> {
        self.encoder.build(|upbox| {
            upbox.put_all(&self.type_meta);
            upbox.put_object("metadata", |metadata| {
                if let Some(name) = name {
                    metadata.put("name", name)?;
                }
                if let Some(version) = resource_version {
                    metadata.put("resourceVersion", version)?;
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
    observed: Option<&BoxView>,
    user: &'a str,
    email_digest: Option<&'a str>,
    marks: Marks<'a>,
) -> BTreeMap<&'a str, &'a str> {
    use annotation::{DELETE_AT, EMAIL_DIGEST, RETIRED, RUNNING_UNSET, USER};

    let mut annotations = BTreeMap::new();
    let mut put = |key, wanted, is_observed| {
        annotations.extend(annotation::or_blank(wanted, is_observed).map(|it| (key, it)));
    };
    let has = |part: fn(&BoxView) -> bool| observed.is_some_and(part);
    let had = observed.map(|it| it.marks).unwrap_or_default();
    let renamed = observed
        .filter(|it| it.first_user != Some(user))
        .map(|_| user);
    put(USER, renamed, has(|it| it.renamed_to.is_some()));
    put(
        EMAIL_DIGEST,
        email_digest,
        has(|it| it.email_digest.is_some()),
    );
    put(DELETE_AT, marks.delete_at, had.delete_at.is_some());
    put(RETIRED, marks.retired.then_some("true"), had.retired);
    put(
        RUNNING_UNSET,
        marks.running_unset.then_some("true"),
        had.running_unset,
    );
    annotations
}
