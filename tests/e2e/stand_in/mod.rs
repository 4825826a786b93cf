//! Runs the provider's model as a controller of the API server's managed resources.
//!
//! It never polls, as the real provider's poll is ten minutes away. A change that it would refuse
//! for ever fails the test.

mod reconciler;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use testkit::provider::{Ec2, Kind, Model, Provider, Version};

use self::reconciler::Reconciler;
use crate::plane::api::Api;

pub struct StandIn {
    pub version: Version,
    provider: Arc<Mutex<Provider<Model>>>,
    is_instant: Arc<AtomicBool>,
    /// Its threads end when the API server does.
    threads: OnceLock<Vec<JoinHandle<()>>>,
}

impl StandIn {
    pub fn new(version: Version) -> Self {
        Self {
            version,
            provider: Arc::new(Provider::new(Model::new(version)).into()),
            is_instant: Arc::default(),
            threads: OnceLock::new(),
        }
    }

    pub fn start(&self, api: &Api) {
        let groups: &[&str] = match self.version {
            Version::V1 => &["aws.upbound.io"],
            Version::V2 => &["aws.upbound.io", "aws.m.upbound.io"],
        };
        let (sender, events) = mpsc::channel();
        let mut threads = Vec::new();
        for group in groups {
            for kind in Kind::ALL {
                let (service, plural) = (kind.service(), kind.plural());
                let mut watch = api.watch(&format!("/apis/{service}.{group}/v1beta1/{plural}"));
                let sender = sender.clone();
                threads.push(thread::spawn(move || {
                    let _ = watch.try_for_each(|event| sender.send(event));
                }));
            }
        }
        let reconciler =
            Reconciler::new(api.clone(), self.provider.clone(), self.is_instant.clone());
        threads.push(thread::spawn(move || reconciler.run(&events)));
        self.threads.set(threads).unwrap();
    }

    fn lock(&self) -> MutexGuard<'_, Provider<Model>> {
        self.provider.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// From now on it ends each operation before it writes, so that Crossplane sees no state in between.
    pub fn answer_at_once(&self) {
        self.is_instant.store(true, Ordering::SeqCst);
    }

    /// Lets events queue up while `meanwhile` runs, as they do on a busy machine.
    pub fn lag_behind<T>(&self, meanwhile: impl FnOnce() -> T) -> T {
        let _held = self.lock();
        meanwhile()
    }

    /// As someone at the AWS console would.
    pub fn terminate(&self, id: &str) {
        self.lock().terraform.ec2.set_state(id, "terminated");
    }

    /// As a new provider would, with the credentials of an account that is in use.
    pub fn take_over(&self, aws: Ec2) {
        self.lock().terraform.ec2 = aws;
    }

    /// What AWS would hold now.
    pub fn ec2(&self) -> Ec2 {
        self.lock().terraform.ec2.clone()
    }

    pub fn assert_no_fault(&self) {
        let provider = self.lock();
        // The provider meets a replaced instance's interface before the function can.
        let refused = provider
            .replacements
            .iter()
            .filter(|it| *it != "primary_network_interface");
        let faults: Vec<_> = provider
            .terraform
            .ec2
            .faults
            .iter()
            .chain(refused)
            .collect();
        assert!(
            faults.is_empty(),
            "the provider's stand-in found faults, or was asked to replace: {faults:#?}"
        );
        let mut threads = self.threads.get().into_iter().flatten();
        assert!(
            !threads.any(JoinHandle::is_finished),
            "the provider's stand-in has stopped"
        );
    }
}
