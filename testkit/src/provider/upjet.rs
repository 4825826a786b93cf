//! The provider's controller, following upjet and crossplane-runtime.
//!
//! Creation, update and deletion are asynchronous: one reconcile begins the operation and the next
//! ends it. A resource at rest is read again only when its object changes, or at a poll.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::managed::{EXTERNAL_NAME, Kind, Managed, is_zero, items};
use super::references;
use super::terraform::{Plan, Terraform};

const FINALIZER: &str = "finalizer.managedresource.crossplane.io";

/// The real provider tries for ever, with ever longer waits. [`Provider::retry`] ends such a wait.
const ATTEMPTS: u8 = 2;

#[derive(Clone, Debug)]
enum Operation {
    Create(Value),
    Update(Value),
    Refuse(String),
    Delete,
}

/// What the provider keeps in memory of one managed resource.
#[derive(Clone, Debug, Default)]
struct Tracker {
    state: Option<Value>,
    operation: Option<Operation>,
    /// The part of the object whose change causes a reconcile, as it was after the last one.
    seen: Value,
    is_queued: bool,
    failures: u8,
}

#[derive(Clone, Debug)]
pub struct Provider<T> {
    pub terraform: T,
    /// By the object's UID.
    trackers: BTreeMap<String, Tracker>,
    /// Each update that it refused, as the resource would have to be replaced.
    pub replacements: BTreeSet<String>,
    /// The key of each object for which it has begun a creation, an update or a deletion.
    pub operations: Vec<String>,
}

impl<T: Terraform> Provider<T> {
    pub fn new(terraform: T) -> Self {
        Self {
            terraform,
            trackers: BTreeMap::new(),
            replacements: BTreeSet::new(),
            operations: Vec::new(),
        }
    }

    pub fn is_due(&self, managed: &Managed) -> bool {
        self.trackers.get(managed.uid()).is_none_or(|it| {
            it.is_queued || (1..ATTEMPTS).contains(&it.failures) || it.seen != watched(managed)
        })
    }

    pub fn is_busy(&self, managed: &Managed) -> bool {
        let tracker = self.trackers.get(managed.uid());
        tracker.is_some_and(|it| it.operation.is_some())
    }

    /// What happens every ten minutes.
    pub fn poll(&mut self) {
        let trackers = self.trackers.values_mut();
        trackers.for_each(|it| it.is_queued = true);
    }

    /// Returns whether any resource has failed, and so is tried again.
    pub fn retry(&mut self) -> bool {
        let failed = self.trackers.values_mut().filter(|it| it.failures > 0);
        failed.map(|it| it.is_queued = true).count() > 0
    }

    /// Forgets all but what is in the objects, as a new process does.
    pub fn restart(&mut self) {
        self.trackers.clear();
    }

    /// The object changed during the last reconcile, so its writes were lost. A creation waits for those.
    pub fn start_over(&mut self, managed: &Managed) {
        let tracker = self.trackers.entry(managed.uid().into()).or_default();
        let is_creation = |it: &mut Operation| matches!(it, Operation::Create(_));
        tracker.operation.take_if(is_creation);
        tracker.is_queued = true;
    }

    /// One reconcile, which writes to `managed`. Selectors choose among `all`.
    pub fn reconcile<'a>(
        &mut self,
        managed: &mut Managed,
        all: impl Iterator<Item = &'a Managed> + Clone,
        now: Timestamp,
    ) {
        let mut tracker = self.trackers.remove(managed.uid()).unwrap_or_default();
        if tracker.seen != watched(managed) {
            tracker.failures = 0;
        }
        tracker.is_queued = false;
        let outcome = match tracker.operation.take() {
            Some(operation) => self.finish(operation, managed, &mut tracker),
            None if managed.annotation("crossplane.io/paused") == "true" => {
                managed.set_condition(
                    "Synced",
                    "ReconcilePaused",
                    Some("Reconciliation is paused"),
                );
                Ok(())
            }
            None => match prepare(managed, all) {
                Ok(()) => self.observe(managed, &mut tracker, now),
                Err(waiting) => {
                    tracker.is_queued = true;
                    Err(waiting)
                }
            },
        };
        if let Err(error) = outcome {
            managed.set_condition("Synced", "ReconcileError", Some(&error));
            tracker.failures = tracker.failures.saturating_add(1);
        }
        tracker.seen = watched(managed);
        self.trackers.insert(managed.uid().into(), tracker);
    }

    /// Reads the resource, and begins whatever operation it needs.
    fn observe(
        &mut self,
        managed: &mut Managed,
        tracker: &mut Tracker,
        now: Timestamp,
    ) -> Result<(), String> {
        let kind = managed.kind;
        let failed = |error| format!("observe failed: {error}");
        if let Some(known) = tracker.state.take().or_else(|| imported(managed)) {
            tracker.state = self.terraform.read(kind, &known).map_err(failed)?;
        }
        let operation = match (&tracker.state, managed.is_deleted()) {
            (state, true) if state.is_none() || managed.is_only_observed() => {
                set_finalizer(managed, false);
                return Ok(());
            }
            (state, _) if managed.is_only_observed() => {
                self.publish(
                    managed,
                    state.as_ref().ok_or("external resource does not exist")?,
                );
                succeed(managed);
                return Ok(());
            }
            (Some(state), true) => {
                self.terraform.begin(kind, state, None);
                managed.set_condition("Ready", "Deleting", Some(""));
                Operation::Delete
            }
            (None, _) => {
                begin_creating(managed, now);
                Operation::Create(managed.config(None))
            }
            (Some(state), false) => {
                let config = managed.config(Some(state));
                let plan = self.terraform.plan(kind, state, &config).map_err(failed)?;
                self.publish(managed, state);
                match plan {
                    Plan::UpToDate => {
                        tracker.failures = 0;
                        succeed(managed);
                        return Ok(());
                    }
                    Plan::Replace(argument) => Operation::Refuse(argument),
                    Plan::InPlace => {
                        self.terraform.begin(kind, state, Some(&config));
                        Operation::Update(config)
                    }
                }
            }
        };
        (tracker.operation, tracker.is_queued) = (Some(operation), true);
        self.operations.push(managed.key().into());
        Ok(())
    }

    fn publish(&self, managed: &mut Managed, state: &Value) {
        set_finalizer(managed, true);
        if managed.may_late_initialize() {
            self.late_initialize(managed, state);
        }
        managed.object["status"]["atProvider"] = managed.in_api_shape(state.clone());
        managed.set_condition("Ready", "Available", None);
    }

    /// After an asynchronous creation, the external name is stored only by this write.
    fn late_initialize(&self, managed: &mut Managed, state: &Value) {
        managed.object["metadata"]["annotations"][EXTERNAL_NAME] = state["id"].clone();
        let arguments = managed.in_api_shape(self.terraform.arguments(managed.kind, state));
        for (field, value) in arguments.as_object().unwrap() {
            if managed.kind.late_initializes(field)
                && managed.for_provider()[field].is_null()
                && !is_zero(value)
            {
                managed.object["spec"]["forProvider"][field] = value.clone();
            }
        }
    }

    /// Writes only conditions. The new state reaches the object with the next read.
    fn finish(
        &mut self,
        operation: Operation,
        managed: &mut Managed,
        tracker: &mut Tracker,
    ) -> Result<(), String> {
        let (kind, state) = (managed.kind, tracker.state.as_ref());
        let (verb, outcome) = match &operation {
            Operation::Create(config) => ("Create", self.terraform.apply(kind, None, config)),
            // v1.17 to v2.5 send a record's TTL only if it changes (provider-upjet-aws issue 1806).
            Operation::Update(config)
                if kind == Kind::Record
                    && state.is_some_and(|it| it["ttl"].as_f64() == config["ttl"].as_f64()) =>
            {
                let error = "InvalidInput: Invalid request: Expected exactly one of [AliasTarget, all of [TTL, and ResourceRecords]]";
                ("Update", Err(error.into()))
            }
            Operation::Update(config) => ("Update", self.terraform.apply(kind, state, config)),
            Operation::Refuse(argument) => {
                self.replacements.insert(argument.clone());
                let error = format!(
                    "refuse to update the external resource because the following update requires \
                     replacing it: cannot change the value of the argument \"{argument}\" from \"…\" to \"…\""
                );
                ("Update", Err(error))
            }
            Operation::Delete => match self.terraform.destroy(kind, state.unwrap()) {
                Ok(()) => {
                    set_finalizer(managed, false);
                    return Ok(());
                }
                Err(error) => ("Delete", Err(error)),
            },
        };
        match outcome {
            Ok(state) => {
                (tracker.state, tracker.is_queued) = (Some(state), true);
                succeed(managed);
                Ok(())
            }
            Err(error) => {
                let (reason, verb) = (format!("Async{verb}Failure"), verb.to_lowercase());
                let message = format!("async {verb} failed: {error}");
                managed.set_condition("LastAsyncOperation", &reason, Some(&message));
                Err(format!("{verb} failed: {message}"))
            }
        }
    }
}

fn watched(managed: &Managed) -> Value {
    let metadata = &managed.object["metadata"];
    let parts = ["annotations", "labels", "deletionTimestamp"].map(|it| &metadata[it]);
    json!([managed.object["spec"], parts])
}

/// Gives a key pair its name in AWS, adds the provider's three tags, and resolves selectors.
fn prepare<'a>(
    managed: &mut Managed,
    all: impl Iterator<Item = &'a Managed> + Clone,
) -> Result<(), String> {
    let name = json!(managed.metadata("name"));
    if managed.kind == Kind::KeyPair && managed.annotation(EXTERNAL_NAME).is_empty() {
        managed.object["metadata"]["annotations"][EXTERNAL_NAME] = name.clone();
    }
    if managed.kind.has_tags() && !managed.is_only_observed() {
        let group = managed.api_version().trim_end_matches("/v1beta1");
        let kind = format!("{}.{group}", managed.kind.singular());
        let config = managed.object["spec"]["providerConfigRef"]["name"].clone();
        let tags = &mut managed.object["spec"]["forProvider"]["tags"];
        tags["crossplane-kind"] = kind.into();
        tags["crossplane-name"] = name;
        tags["crossplane-providerconfig"] = config;
    }
    for (field, value) in references::resolve(managed, all)? {
        managed.object["spec"]["forProvider"][field] = value;
    }
    Ok(())
}

/// The state of a resource that the provider knows only by its object's external name.
fn imported(managed: &Managed) -> Option<Value> {
    let mut state = managed.config(None);
    state["id"] = managed.annotation(EXTERNAL_NAME).into();
    (state["id"] != "").then_some(state)
}

/// `succeeded` only says that the operation has begun.
fn begin_creating(managed: &mut Managed, now: Timestamp) {
    set_finalizer(managed, true);
    for stage in ["pending", "succeeded"] {
        let annotation = format!("crossplane.io/external-create-{stage}");
        managed.object["metadata"]["annotations"][annotation] = format!("{now:.0}").into();
    }
    managed.set_condition("Ready", "Creating", Some(""));
    managed.set_condition("Synced", "ReconcileSuccess", None);
}

fn succeed(managed: &mut Managed) {
    managed.set_condition("Synced", "ReconcileSuccess", None);
    managed.set_condition("LastAsyncOperation", "Success", None);
}

fn set_finalizer(managed: &mut Managed, is_wanted: bool) {
    let finalizers = &mut managed.object["metadata"]["finalizers"];
    if items(finalizers).contains(&json!(FINALIZER)) != is_wanted {
        let others = items(finalizers).iter().filter(|it| *it != FINALIZER);
        let ours = is_wanted.then(|| json!(FINALIZER));
        *finalizers = others.cloned().chain(ours).collect();
    }
}
