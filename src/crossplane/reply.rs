//! A step's own part of a response, and how it joins what earlier steps made.

use std::collections::BTreeMap;
use std::time::Duration;

use prost::Message;
use serde::Serialize;

use super::proto::{
    self, Ready, Requirements, Resource, RunFunctionRequest, RunFunctionResponse, Severity, Status,
};
use super::{
    Condition, Conditions, EncodeError, Encoder, MAX_RESPONSE_BYTES, Reader, Struct, Value,
};

/// A condition to set on the XR.
#[derive(Debug)]
pub struct DesiredCondition {
    pub condition: &'static str,
    /// `None` is `Unknown`.
    pub status: Option<bool>,
    pub reason: &'static str,
    pub message: String,
    /// Whether its event is a warning.
    pub warns: bool,
}

impl DesiredCondition {
    /// The event for this condition, if it is news. Crossplane emits every result on every reconcile.
    fn event(&self, observed: &[(&[u8], Condition)]) -> Option<proto::Result> {
        let before = observed
            .iter()
            .rfind(|(kind, _)| *kind == self.condition.as_bytes());
        let before = before.map(|&(_, before)| before).unwrap_or_default();
        let unchanged = (before.status, before.reason(), before.message())
            == (self.status, self.reason, &self.message);
        let was_never_in_doubt = before.status.is_none() && self.message.is_empty();
        if unchanged || was_never_in_doubt {
            return None;
        }
        let severity = match self.warns {
            true => Severity::Warning,
            false => Severity::Normal,
        };
        let message = match self.message.as_str() {
            "" => format!("{} is now true", self.condition),
            message => message.to_owned(),
        };
        Some(result(severity, self.reason, message))
    }

    fn into_condition(self) -> proto::Condition {
        let status = match self.status {
            Some(true) => Status::ConditionTrue,
            Some(false) => Status::ConditionFalse,
            None => Status::ConditionUnknown,
        };
        proto::Condition {
            r#type: self.condition.into(),
            status: status.into(),
            reason: self.reason.into(),
            message: Some(self.message).filter(|message| !message.is_empty()),
            target: None,
        }
    }
}

fn result(severity: Severity, reason: &str, message: String) -> proto::Result {
    proto::Result {
        severity: severity.into(),
        message,
        reason: Some(reason.into()),
        target: None,
    }
}

#[derive(Default)]
pub struct Reply {
    /// Something that the XR needs is not composed, so Crossplane would call it ready too soon.
    pub incomplete: bool,
    pub conditions: Vec<DesiredCondition>,
    pub requirements: Option<Requirements>,
    pub ttl: Option<Duration>,
    /// For the server to count. It is no part of the response.
    pub has_expired_disk: bool,
    resources: Vec<(String, Resource)>,
    status: Option<Struct>,
    metadata: Option<Struct>,
    results: Vec<proto::Result>,
    size: usize,
    encoder: Encoder,
}

impl Reply {
    pub fn compose(
        &mut self,
        key: String,
        object: &impl Serialize,
        ready: bool,
    ) -> Result<(), EncodeError> {
        let object = self.encoder.encode_for_response(object)?;
        self.compose_encoded(key, object, ready)
    }

    pub(crate) fn compose_encoded(
        &mut self,
        key: String,
        object: Struct,
        ready: bool,
    ) -> Result<(), EncodeError> {
        // Stop early: a small request can ask for a very large response.
        self.size = self.size.saturating_add(object.encoded_len());
        if self.size > MAX_RESPONSE_BYTES {
            return Err(EncodeError::TooLarge);
        }
        // An explicit "no" keeps function-auto-ready from overruling it.
        let ready = if ready { Ready::True } else { Ready::False };
        let resource = Resource {
            resource: Some(object),
            connection_details: BTreeMap::new(),
            ready: ready.into(),
        };
        self.resources.push((key, resource));
        Ok(())
    }

    pub fn set_status(&mut self, status: &impl Serialize) -> Result<(), EncodeError> {
        self.status = Some(self.encoder.encode_for_response(status)?);
        Ok(())
    }

    /// Makes Crossplane drop a "ready" if the XR has changed since it was read, and call again.
    ///
    /// Crossplane marks `Ready` with the generation that the XR has after the call, so an edit that
    /// comes during one would pass for done. A `resourceVersion` makes its write of the status conflict.
    pub(crate) fn pin_resource_version_if_ready(&mut self, xr: Value) -> Result<(), EncodeError> {
        const VERSION: &str = "resourceVersion";
        let is_ready = |(_, it): &(_, Resource)| it.ready() == Ready::True;
        if !self.incomplete
            && self.resources.iter().all(is_ready)
            && let Some(version) = xr.get("metadata").get(VERSION).filled()
        {
            self.metadata = Some(
                self.encoder
                    .encode_for_response(&BTreeMap::from([(VERSION, version)]))?,
            );
        }
        Ok(())
    }

    /// Stops the pipeline. Crossplane then changes nothing but the XR's conditions.
    pub fn fail(&mut self, reason: &str, message: String) {
        self.results = vec![result(Severity::Fatal, reason, message)];
    }

    /// Adds a Warning event that no condition carries. Crossplane emits it on each call that does so.
    pub(crate) fn warn(&mut self, reason: &str, message: String) {
        self.results
            .push(result(Severity::Warning, reason, message));
    }

    /// Adds an event for each condition that differs from the XR's `observed` ones.
    pub fn announce_changes(&mut self, observed: Conditions) {
        if self
            .results
            .iter()
            .all(|it| it.severity() != Severity::Fatal)
        {
            let observed: Vec<_> = observed.iter().collect();
            let events = self.conditions.iter().filter_map(|it| it.event(&observed));
            self.results.extend(events);
        }
    }

    /// Joins this reply to the desired state and the context, which it takes out of `request`.
    pub fn into_response(
        self,
        request: &mut RunFunctionRequest,
        reader: &Reader,
    ) -> RunFunctionResponse {
        let mut desired = request.desired.take().unwrap_or_default();
        for (field, value) in [("metadata", &self.metadata), ("status", &self.status)] {
            if let Some(value) = value {
                let composite = desired.composite.get_or_insert_default();
                let object = composite.resource.get_or_insert_default();
                // Merging copies it, which is not worth the memory for a response that is refused.
                if object.encoded_len() <= MAX_RESPONSE_BYTES {
                    object.merge_into(field, value, reader);
                }
            }
        }
        desired
            .resources
            .append(&mut self.resources.into_iter().collect());
        // Left unset otherwise, as Crossplane then lists the unready resources in the Ready message.
        if self.incomplete {
            desired.composite.get_or_insert_default().ready = Ready::False.into();
        }
        RunFunctionResponse {
            meta: Some(proto::ResponseMeta {
                tag: request
                    .meta
                    .as_ref()
                    .map(|meta| meta.tag.clone())
                    .unwrap_or_default(),
                ttl: self.ttl.and_then(|ttl| ttl.try_into().ok()),
            }),
            desired: Some(desired),
            results: self.results,
            context: request.context.take(),
            requirements: self.requirements,
            conditions: self
                .conditions
                .into_iter()
                .map(DesiredCondition::into_condition)
                .collect(),
            output: None,
        }
    }
}
