//! The build stage: an Upbox for each member, and for each user who has left and is still kept.

use std::collections::BTreeMap;

use serde::Serialize;

use super::observe::{self, ObservedBox};
use super::plan::{BoxParameters, Plan, Retired};
use crate::crossplane::{Metadata, Reply, ReplyError, Scope, Value};
use crate::names;
use crate::parameters::Parameter;
use crate::xr::{self, Kind, annotation, label};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Upbox<'a, P> {
    api_version: &'static str,
    kind: &'static str,
    metadata: &'a Metadata<'a>,
    spec: Spec<P>,
}

#[derive(Serialize)]
struct Spec<P> {
    parameters: P,
}

pub fn compose(scope: Scope, plan: &Plan, reply: &mut Reply) -> Result<(), ReplyError> {
    let (company, owner) = (names::label(plan.company), names::label(plan.owner));
    let mut metadata = Metadata {
        namespace: scope.namespace(),
        labels: BTreeMap::from([(label::COMPANY, &*company), (label::OWNER, &*owner)]),
        ..Metadata::default()
    };
    for member in plan.members.iter().filter(|member| member.name.is_some()) {
        metadata.name = member.name.as_deref();
        metadata.annotations = (member.observed)
            .map(|it| annotations(it, member.user, None))
            .unwrap_or_default();
        let shared = &plan.shared;
        reply.compose(
            observe::key(member.observed.map_or(member.user, |it| it.first_user)),
            &upbox(scope, &metadata, BoxParameters { shared, member }),
            member.is_ready(),
        )?;
    }
    for retired @ Retired { observed, .. } in &plan.retired {
        let delete_at = retired.delete_at.annotation();
        let metadata = Metadata {
            name: observed.name,
            labels: metadata.labels.clone(),
            annotations: annotations(observed, observed.user(), Some(&delete_at)),
            ..metadata
        };
        let keep_for = retired.longer_keep_for.map(|it| format!("{it:#}"));
        let mut parameters: BTreeMap<_, _> = observed.parameters().entries().collect();
        parameters.extend(
            keep_for
                .as_deref()
                .map(|it| (Parameter::KeepFor.name(), Value::Text(it))),
        );
        parameters.insert(Parameter::Running.name(), Value::Bool(false));
        reply.compose(
            observe::key(observed.first_user),
            &upbox(scope, &metadata, parameters),
            retired.is_ready(),
        )?;
    }
    Ok(())
}

fn upbox<'a, P>(scope: Scope, metadata: &'a Metadata, parameters: P) -> Upbox<'a, P> {
    Upbox {
        api_version: xr::api_version(scope),
        kind: Kind::Upbox.name(),
        metadata,
        spec: Spec { parameters },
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
    annotations
}
