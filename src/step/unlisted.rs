//! Takes back the resources that an XR has composed and no longer lists.
//!
//! `kubectl replace` drops `resourceRefs` and keeps the status. Crossplane then shows the function
//! nothing, so a held edit would reach a running instance, and a removed user's box would never be
//! deleted. A step looks up what the status remembers, and for one reconcile composes all of it
//! as it is. The next reconcile observes it, and applies the spec by the usual rules.

use std::collections::BTreeMap;

use super::call::Call;
use super::ttl::WAITING_TTL;
use super::{protection, unchanged};
use crate::crossplane::proto::MatchLabels;
use crate::crossplane::proto::resource_selector::Match;
use crate::crossplane::{EncodeError, KEY_ANNOTATION, Reply, Value};

/// Crossplane gives this label to all that an XR composes, with the name of the outermost XR.
const COMPOSITE_LABEL: &str = "crossplane.io/composite";

/// Whether an object under this composition resource name is the step's own.
pub type IsOurs = fn(&Call, &str, Value) -> bool;

/// A step's search for its unlisted resources.
pub struct Search<'a> {
    is_ours: IsOurs,
    is_unanswered: bool,
    found: BTreeMap<&'a str, Value<'a>>,
    /// For each object that was found and is another's, the reference to its controller.
    controllers: BTreeMap<&'a str, Value<'a>>,
}

pub fn with_label(key: &str, value: &str) -> Match {
    Match::MatchLabels(MatchLabels {
        labels: [(key.into(), value.into())].into(),
    })
}

/// Selects what this XR has composed and, for a box in a set, what the other boxes have.
pub fn of_the_same_composite(call: &Call) -> Match {
    let name = call.xr().label(COMPOSITE_LABEL).or(call.name.text());
    with_label(COMPOSITE_LABEL, name.unwrap_or_default())
}

impl<'a> Search<'a> {
    pub fn new(is_ours: IsOurs) -> Self {
        Self {
            is_ours,
            is_unanswered: false,
            found: BTreeMap::new(),
            controllers: BTreeMap::new(),
        }
    }

    /// Asks for the objects that match, and keeps those that the XR controls and does not list.
    pub fn look_for(&mut self, call: &Call<'a>, (api_version, kind): (&str, &str), wanted: Match) {
        let key = match &wanted {
            Match::MatchName(name) => format!("unlisted-{kind}/{name}"),
            Match::MatchLabels(_) => format!("unlisted-{kind}"),
        };
        let Some(answer) = call.require(key, (api_version, kind), wanted) else {
            self.is_unanswered = true;
            return;
        };
        let uid = call.xr().get("metadata").get("uid").text();
        for object in answer {
            let [name, annotations, deleted_at] =
                (object.get("metadata")).pick(["name", "annotations", "deletionTimestamp"]);
            let Some(controller) = object.controller() else {
                continue;
            };
            if controller.get("uid").text() != uid {
                self.controllers.extend(name.text().zip(Some(controller)));
            } else if let Some(key) = annotations.get(KEY_ANNOTATION).text()
                && deleted_at.is_null()
                && !call.observed().contains_key(key)
                && (self.is_ours)(call, key, object)
            {
                self.found.insert(key, object);
            }
        }
    }

    pub fn found(&self) -> impl Iterator<Item = Value<'a>> {
        self.found.values().copied()
    }

    /// The kind and the name of what controls the object `name`, if it was found and is another's.
    pub fn controller_of(&self, name: &str) -> Option<[&'a str; 2]> {
        let fields = self.controllers.get(name)?.pick(["kind", "name"]);
        Some(fields.map(|it| it.text().unwrap_or_default()))
    }

    /// Whether the step must answer with [`Self::keep_all`], as it cannot see all that it has made.
    pub fn blocks_the_step(&self) -> bool {
        self.is_unanswered || !self.found.is_empty()
    }

    /// Composes what is observed and what was found, unchanged.
    pub fn keep_all(self, call: &Call<'a>) -> Result<Reply, EncodeError> {
        let observed = (call.observed_objects()).filter(|&(key, it)| (self.is_ours)(call, key, it));
        let mut reply = unchanged::keep(call, observed.chain(self.found))?;
        protection::take_back(call, &mut reply)?;
        reply.requirements = call.requirements.take();
        if !self.is_unanswered {
            reply.ttl = Some(WAITING_TTL);
            let message = "resourceRefs had lost some of the composed resources, as it does in `kubectl replace`; \
                           they are listed again, and nothing else is needed";
            reply.warn("ResourcesAdopted", message.into());
        }
        Ok(reply)
    }
}
