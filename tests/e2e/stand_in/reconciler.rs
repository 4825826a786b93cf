//! Feeds watch events to the provider's model, and writes what it changes under the real
//! provider's field managers.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use testkit::provider::{Managed, Model, Provider, resolve};

use crate::plane::api::{self, Api};

/// How long an operation takes in AWS, and a failed resource waits.
const TICK: Duration = Duration::from_secs(1);
const RESOLVER: &str = "managed.crossplane.io/api-simple-reference-resolver";

pub struct Reconciler {
    api: Api,
    provider: Arc<Mutex<Provider<Model>>>,
    is_instant: Arc<AtomicBool>,
    /// Every managed resource, by UID.
    objects: BTreeMap<String, Managed>,
}

fn managed(mut object: Value) -> Managed {
    let metadata = object["metadata"].as_object_mut().unwrap();
    metadata.remove("managedFields");
    Managed::new(object).unwrap()
}

impl Reconciler {
    pub fn new(
        api: Api,
        provider: Arc<Mutex<Provider<Model>>>,
        is_instant: Arc<AtomicBool>,
    ) -> Self {
        Self {
            api,
            provider,
            is_instant,
            objects: BTreeMap::new(),
        }
    }

    pub fn run(mut self, events: &Receiver<Value>) {
        let mut next_tick = Instant::now();
        loop {
            match events.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
                // A watch ends after an error, and starts anew.
                Ok(event) if event["type"] == "ERROR" => eprintln!("watch: {event}"),
                Ok(event) => self.notice(event),
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if Instant::now() >= next_tick {
                self.provider().retry();
                let due = self
                    .objects
                    .values()
                    .filter(|it| self.provider().is_due(it));
                for managed in due.cloned().collect::<Vec<_>>() {
                    self.reconcile(managed);
                }
                next_tick = Instant::now() + TICK;
            }
        }
    }

    fn notice(&mut self, mut event: Value) {
        let managed = managed(event["object"].take());
        let known = self.objects.get(managed.uid());
        if event["type"] == "DELETED" {
            self.objects.remove(managed.uid());
        } else if known.is_none_or(|known| known.version() < managed.version()) {
            self.objects.insert(managed.uid().into(), managed.clone());
            let is_busy = self.provider().is_busy(&managed);
            if !is_busy && self.provider().is_due(&managed) {
                self.reconcile(managed);
            }
        }
    }

    fn reconcile(&mut self, mut managed: Managed) {
        match self.try_to_reconcile(&mut managed) {
            Ok(()) => {}
            Err(api::Error::Stale) => self.provider().start_over(&managed),
            Err(api::Error::Other(error)) => {
                let fault = format!("cannot write {}: {error}", managed.path());
                self.provider().terraform.ec2.faults.insert(fault);
            }
        }
        self.objects.insert(managed.uid().into(), managed);
    }

    /// Leaves in `stored` what the API server last returned.
    fn try_to_reconcile(&self, stored: &mut Managed) -> Result<(), api::Error> {
        let path = stored.path();
        let resolved = resolve(stored, self.objects.values()).unwrap_or_default();
        if !resolved.is_empty() {
            // An apply would create an object that has gone. With a UID, it is a conflict instead.
            let patch = json!({
                "apiVersion": stored.api_version(),
                "kind": stored.object["kind"],
                "metadata": {"uid": stored.uid(), "resourceVersion": stored.metadata("resourceVersion")},
                "spec": {"forProvider": resolved},
            });
            *stored = managed(self.api.apply(&path, RESOLVER, &patch)?);
        }

        let mut changed = stored.clone();
        // An operation takes three: to begin it, to end it, and to read its result.
        let reconciles = if self.is_instant.load(Ordering::SeqCst) {
            3
        } else {
            1
        };
        for _ in 0..reconciles {
            let all = self.objects.values();
            self.provider()
                .reconcile(&mut changed, all, Timestamp::now());
        }
        for (subresource, parts) in [("", &["metadata", "spec"][..]), ("/status", &["status"])] {
            let mut object = stored.object.clone();
            for &part in parts {
                object[part] = changed.object[part].clone();
            }
            if object != stored.object {
                let path = format!("{path}{subresource}?fieldManager=provider");
                *stored = managed(self.api.replace(&path, &object)?);
            }
        }
        Ok(())
    }

    fn provider(&self) -> MutexGuard<'_, Provider<Model>> {
        // A scenario that fails with the lock held must not stop the provider for the others.
        self.provider.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
