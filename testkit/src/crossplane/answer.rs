//! A response, read as Crossplane reads it.

use std::collections::BTreeMap;

use function_upbox::api::{Problem, Reason};
use function_upbox::crossplane::proto::{
    Condition, Ready, Resource, RunFunctionResponse, Severity, Status,
};
use function_upbox::function::Outcome;
use serde_json::{Value, json};

pub const USAGE_KEY: &str = "deletion-protection";

#[derive(Debug)]
pub struct Answer {
    pub response: RunFunctionResponse,
    /// Without the Usage.
    pub resources: BTreeMap<String, Value>,
    pub usage: Option<Value>,
    pub status: Value,
    pub problems: Vec<Problem>,
}

/// Null for what is too deep to read.
fn json(resource: &Resource) -> Value {
    resource
        .resource
        .as_ref()
        .and_then(|it| it.to_json().ok())
        .unwrap_or_default()
}

impl From<RunFunctionResponse> for Answer {
    fn from(response: RunFunctionResponse) -> Self {
        let desired = response.desired.clone().unwrap_or_default();
        let resources = desired.resources.iter();
        let mut resources = BTreeMap::from_iter(resources.map(|(key, it)| (key.clone(), json(it))));
        Self {
            usage: resources.remove(USAGE_KEY),
            resources,
            status: json(&desired.composite.unwrap_or_default())["status"].clone(),
            problems: Vec::new(),
            response,
        }
    }
}

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        Self {
            problems: outcome.problems,
            ..outcome.response.into()
        }
    }
}

fn status(condition: &Condition) -> &'static str {
    match condition.status() {
        Status::ConditionTrue => "True",
        Status::ConditionFalse => "False",
        _ => "Unknown",
    }
}

impl Answer {
    pub fn fatal(&self) -> Option<&str> {
        let fatal = self
            .response
            .results
            .iter()
            .find(|it| it.severity() == Severity::Fatal);
        fatal.map(|it| it.message.as_str())
    }

    pub fn keys(&self) -> Vec<&str> {
        self.resources.keys().map(String::as_str).collect()
    }

    pub fn for_provider(&self, key: &str) -> &Value {
        &self.resources[key]["spec"]["forProvider"]
    }

    /// The parameters that a set gives a user's box.
    pub fn parameters(&self, user: &str) -> &Value {
        &self.resources[&format!("upbox-{user}")]["spec"]["parameters"]
    }

    /// Each problem's reason and field, less `spec.parameters.`.
    pub fn faults(&self) -> Vec<(Reason, &str)> {
        let faults = self
            .problems
            .iter()
            .map(|it| (it.reason, it.field.trim_start_matches("spec.parameters.")));
        faults.collect()
    }

    /// A condition's status and reason.
    pub fn condition(&self, kind: &str) -> (&str, &str) {
        let condition = self
            .response
            .conditions
            .iter()
            .find(|it| it.r#type == kind)
            .unwrap();
        (status(condition), &condition.reason)
    }

    pub fn message(&self, kind: &str) -> &str {
        let mut conditions = self.response.conditions.iter();
        conditions.find(|it| it.r#type == kind).unwrap().message()
    }

    pub fn conditions(&self) -> Vec<Value> {
        let json = |it: &Condition| json!({"type": it.r#type, "status": status(it), "reason": it.reason, "message": it.message});
        self.response.conditions.iter().map(json).collect()
    }

    pub fn events(&self) -> Vec<(Severity, &str)> {
        self.response
            .results
            .iter()
            .map(|it| (it.severity(), it.reason()))
            .collect()
    }

    /// Crossplane's rule: the composite's own flag, else no resource unready.
    pub fn is_ready(&self) -> bool {
        let desired = self.response.desired.as_ref().unwrap();
        match desired.composite.as_ref().map(Resource::ready) {
            Some(Ready::True) => true,
            Some(Ready::False) => false,
            _ => desired
                .resources
                .values()
                .all(|it| it.ready() == Ready::True),
        }
    }

    pub fn ttl(&self) -> Option<i64> {
        Some(self.response.meta.as_ref()?.ttl?.seconds)
    }

    /// All that people get to read.
    pub fn said(&self) -> String {
        let response = &self.response;
        format!(
            "{:?} {:?} {} {:?}",
            response.results, response.conditions, self.status, self.problems
        )
    }
}
