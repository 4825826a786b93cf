//! What a step is given.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::crossplane::proto::resource_selector::Match;
use crate::crossplane::proto::{
    Capability, Requirements, Resource, ResourceSelector, Resources, RunFunctionRequest,
};
use crate::crossplane::{Conditions, KEY_ANNOTATION, Reader, Scope, Value};
use crate::problem::Audience;
use crate::spec::env::SecretRef;
use crate::xr::{BOX_KEY_PREFIX, Kind, label};

/// One request, with the XR's outer fields picked out.
pub struct Call<'a> {
    pub request: &'a RunFunctionRequest,
    pub reader: &'a Reader,
    pub now: Timestamp,
    pub scope: Scope<'a>,
    /// Whether the XRD has our status fields. Writing one that it lacks fails the reconcile.
    pub extended_status: bool,
    /// Whether the Composition has the step follow the admin's policy.
    pub reads_policy: bool,
    pub name: Value<'a>,
    pub created: Option<Timestamp>,
    pub spec: Value<'a>,
    pub conditions: Conditions<'a>,
    /// What the step has asked for. Crossplane calls until two responses in a row have the same, so an
    /// answered one is repeated. It stays `None` until then, as even an empty one costs a call.
    pub requirements: RefCell<Option<Requirements>>,
    /// Many parts of the box's step ask this.
    pub is_box_of_a_set: OnceCell<bool>,
}

impl<'a> Call<'a> {
    pub(crate) fn xr(&self) -> Value<'a> {
        self.reader.xr(self.request)
    }

    /// By its key and label and not its owner, as a box that is back from a backup has no owner at first.
    pub(crate) fn is_box_of_a_set(&self) -> bool {
        *self.is_box_of_a_set.get_or_init(|| {
            let xr = self.xr();
            (xr.annotation(KEY_ANNOTATION)).is_some_and(|it| it.starts_with(BOX_KEY_PREFIX))
                && xr.get("kind").text() == Some(Kind::Upbox.name())
                && xr.label(label::COMPANY).is_some()
        })
    }

    pub(crate) fn audience(&self) -> Audience {
        match self.is_box_of_a_set() {
            true => Audience::Set,
            false => Audience::Upbox,
        }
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

    /// The one under this composition resource name, or null.
    pub(crate) fn observed_object(&self, key: &str) -> Value<'a> {
        (self.observed().get(key)).map_or(Value::Null, |it| self.reader.resource(it))
    }

    /// Asks, in a dialect that this Crossplane knows, for objects beside the XR. Returns them once it has.
    pub(crate) fn require(
        &self,
        key: String,
        kind: (&str, &str),
        wanted: Match,
    ) -> Option<impl Iterator<Item = Value<'a>> + use<'a>> {
        self.require_in(self.scope, key, kind, wanted)
    }

    /// The same for objects that may be elsewhere, such as those of a cluster-scoped kind.
    pub(crate) fn require_in(
        &self,
        scope: Scope,
        key: String,
        (api_version, kind): (&str, &str),
        wanted: Match,
    ) -> Option<impl Iterator<Item = Value<'a>> + use<'a>> {
        let selector = ResourceSelector {
            api_version: api_version.into(),
            kind: kind.into(),
            r#match: Some(wanted),
            namespace: scope.namespace().map(Into::into),
        };
        let answer = self.answer(&key);
        let mut asked = self.requirements.borrow_mut();
        let asked = asked.get_or_insert_default();
        // Asking in both dialects gets each object twice, and costs Crossplane v2.4 a second call.
        let mut capabilities = self.request.meta.iter().flat_map(|it| it.capabilities());
        if !capabilities.any(|it| it == Capability::RequiredResources) {
            asked.extra_resources.insert(key.clone(), selector.clone());
        }
        asked.resources.insert(key, selector);
        answer
    }

    /// Asks for a Secret. `None` until Crossplane has answered, and null if there is no such Secret.
    pub(crate) fn require_secret(&self, named: SecretRef) -> Option<Value<'a>> {
        let namespace = named.namespace.unwrap_or_default();
        let key = format!("secret-{namespace}/{}", named.name);
        let answer = self.answer(&key);
        // Not in `extra_resources`: Crossplane v1 drops the namespace, and would fail the step.
        let mut asked = self.requirements.borrow_mut();
        (asked.get_or_insert_default().resources).insert(key, named.selector());
        let found = answer?.find(|it| it.is_in(named.namespace));
        Some(found.unwrap_or_default())
    }

    /// What Crossplane found for a requirement; `None` until it has been asked.
    pub fn answer(&self, key: &str) -> Option<impl Iterator<Item = Value<'a>> + use<'a>> {
        let (request, reader) = (self.request, self.reader);
        let answer = request.required_resources.get(key);
        let Resources { items } = answer.or(request.extra_resources.get(key))?;
        Some(items.iter().map(|item| reader.resource(item)))
    }
}
