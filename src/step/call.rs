//! What a step is given.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::crossplane::proto::resource_selector::Match;
use crate::crossplane::proto::{
    Requirements, Resource, ResourceSelector, Resources, RunFunctionRequest,
};
use crate::crossplane::{Conditions, KEY_ANNOTATION, Reader, Scope, Value};
use crate::xr::{BOX_KEY_PREFIX, Kind, label};

/// One request, with the XR's outer fields picked out.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub request: &'a RunFunctionRequest,
    pub reader: &'a Reader,
    pub now: Timestamp,
    pub scope: Scope<'a>,
    /// Whether the XRD has our status fields. Writing one that it lacks fails the reconcile.
    pub extended_status: bool,
    pub name: Value<'a>,
    pub created: Value<'a>,
    pub spec: Value<'a>,
    pub conditions: Conditions<'a>,
}

impl<'a> Call<'a> {
    pub(crate) fn xr(&self) -> Value<'a> {
        self.reader.xr(self.request)
    }

    /// The XR's status, as the last reconcile left it.
    pub(crate) fn status(&self) -> Value<'a> {
        self.xr().get("status")
    }

    /// By its key and label and not its owner, as a box that is back from a backup has no owner at first.
    pub(crate) fn is_box_of_a_set(&self) -> bool {
        let [kind, metadata] = self.xr().pick(["kind", "metadata"]);
        let [annotations, labels] = metadata.pick(["annotations", "labels"]);
        let key = annotations.get(KEY_ANNOTATION).text();
        kind.text() == Some(Kind::Upbox.name())
            && key.is_some_and(|it| it.starts_with(BOX_KEY_PREFIX))
            && !labels.get(label::COMPANY).is_null()
    }

    pub(crate) fn created_at(&self) -> Option<Timestamp> {
        self.created.time()
    }

    /// The composed resources that exist, by composition resource name.
    pub fn observed(&self) -> &'a BTreeMap<String, Resource> {
        static NONE: BTreeMap<String, Resource> = BTreeMap::new();
        let state = self.request.observed.as_ref();
        state.map_or(&NONE, |state| &state.resources)
    }

    /// The same, each as an object, in order of name.
    pub(crate) fn observed_objects(&self) -> impl Iterator<Item = (&'a str, Value<'a>)> + use<'a> {
        let (resources, reader) = (self.observed().iter(), self.reader);
        resources.map(|(key, resource)| (key.as_str(), reader.resource(resource)))
    }

    /// Asks, in the dialect of every Crossplane, for objects beside the XR. Returns them once it has.
    ///
    /// `requirements` stays `None` until something is asked for, as even an empty one costs a call.
    pub(crate) fn require(
        &self,
        key: String,
        kind: (&str, &str),
        wanted: Match,
        requirements: &mut Option<Requirements>,
    ) -> Option<impl Iterator<Item = Value<'a>> + use<'a>> {
        self.require_in(self.scope, key, kind, wanted, requirements)
    }

    /// The same for objects that may be elsewhere, such as those of a cluster-scoped kind.
    pub(crate) fn require_in(
        &self,
        scope: Scope,
        key: String,
        (api_version, kind): (&str, &str),
        wanted: Match,
        requirements: &mut Option<Requirements>,
    ) -> Option<impl Iterator<Item = Value<'a>> + use<'a>> {
        let selector = ResourceSelector {
            api_version: api_version.into(),
            kind: kind.into(),
            r#match: Some(wanted),
            namespace: scope.namespace().map(Into::into),
        };
        let answer = self.answer(&key);
        let requirements = requirements.get_or_insert_default();
        requirements
            .extra_resources
            .insert(key.clone(), selector.clone());
        requirements.resources.insert(key, selector);
        answer
    }

    /// What Crossplane found for a requirement; `None` until it has been asked.
    pub fn answer(&self, key: &str) -> Option<impl Iterator<Item = Value<'a>> + use<'a>> {
        let (request, reader) = (self.request, self.reader);
        let answer = request.required_resources.get(key);
        let Resources { items } = answer.or(request.extra_resources.get(key))?;
        Some(items.iter().map(|item| reader.resource(item)))
    }
}
