//! Right after `kubectl apply`, a set's boxes still have the keys from before.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;

use crate::cli::diagnostics::Diagnostics;
use crate::cli::dry_run::{self, Cluster, Elsewhere, Inputs};
use crate::cli::kubectl::Kubectl;
use crate::cli::named;
use crate::cli::object::{Identity, Object, text};
use crate::crossplane::Scope;
use crate::parameters::Parameter;
use crate::xr;

/// Longer than a set's TTL, which is all that wakes it while Crossplane's circuit breaker is open.
const PATIENCE: Duration = Duration::from_secs(150);
const PAUSE: Duration = Duration::from_secs(1);

/// Returns once the set has passed its last edit on.
pub fn wait_for_edit(kubectl: &Kubectl, scope: Scope, set: &Identity) -> Result<()> {
    let start = Instant::now();
    loop {
        let sets = kubectl.list(xr::api_version(scope), &[&set.kind], scope.namespace())?;
        let live = sets.iter().find(|it| it.identity() == *set);
        let (live, synced) = (live.and_then(|it| Some((it, it.condition("Synced")?))))
            .with_context(|| format!("{set} has no boxes yet"))?;
        let seen = synced.get("observedGeneration");
        if seen.is_none_or(|it| Some(it) == live.value.pointer("/metadata/generation")) {
            if text(synced, "/status") != Some("True") {
                let cause = text(synced, "/message").or(text(synced, "/reason"));
                bail!(
                    "{set} is not synced, so its edits have not reached the boxes: {}",
                    cause.unwrap_or_default()
                );
            }
            // Crossplane v1 does not say which generation it has seen.
            if seen.is_some() || has_reached_the_boxes(live, named::list(kubectl, scope)?)? {
                return Ok(());
            }
        }
        ensure!(
            start.elapsed() < PATIENCE,
            "the last edit of {set} has not reached its boxes; check that Crossplane runs"
        );
        thread::sleep(PAUSE);
    }
}

/// Whether each box has the keys and variables that the function would give it now.
fn has_reached_the_boxes(set: &Object, xrs: Vec<Object>) -> Result<bool> {
    let inputs = Inputs {
        files: Vec::new(),
        observed: xrs,
        required: Vec::new(),
    };
    let cluster = Cluster::new(inputs, Elsewhere::Nowhere, &[], &mut Diagnostics::default());
    let desired = dry_run::call(set, &cluster, Timestamp::now())?.resources;
    let synced = |upbox: &Object| {
        let parameters = Parameter::ALL.iter().filter(|it| it.can_be_synced());
        Vec::from_iter(parameters.map(|it| upbox.map("/spec/parameters")?.get(it.name()).cloned()))
    };
    let is_live = |it: &Object| cluster.live(&it.identity()).map(synced) == Some(synced(it));
    Ok(desired.is_some_and(|it| {
        it.values()
            .filter(|it| it.our_kind().is_some())
            .all(is_live)
    }))
}
