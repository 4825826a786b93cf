//! The policy stage: gives a new box the admin's defaults, and keeps its spec within the limits.
//!
//! It changes only the parameters, and `decide` goes on from those by its usual rules. A value that a
//! box already has stays, whatever the policy says by now.

mod defaults;
mod findings;
mod lifetime;
mod limits;

pub use defaults::{Defaults, takes_defaults};

use jiff::Timestamp;

use super::observe::Observed;
use super::plan::ManagedAnnotation;
use crate::problem::Problems;
use crate::spec::policy::{self, Policy, State};
use crate::spec::{Parameter, Parameters};
use crate::step::Call;
use crate::step::policy::Census;
use crate::xr::annotation;
use findings::{Findings, NOT_BUILT};
use lifetime::Expiry;

/// What the policy stage has settled.
pub struct Admission {
    /// Whether the box must wait for the policy, or for an edit that it allows, to get an instance.
    pub withholds_instance: bool,
    /// Whether it also waits for an answer of Crossplane's.
    pub is_asking: bool,
    /// Whether the policy has a say in the expiry, so that the spec alone does not tell it.
    pub governs_expiry: bool,
    /// When it stops if `expiresAt` is invalid and the status has lost the last valid one.
    pub allowed_expiry: Option<Timestamp>,
    /// What the Instance and the SecurityGroup remember. The group outlasts an expiry that deletes.
    pub annotations: [(&'static str, Option<String>); 2],
}

pub fn admit<'a>(
    call: &Call<'a>,
    policy: &Policy,
    defaults: &Defaults,
    spec: &mut Parameters<'a>,
    observed: &Observed,
    problems: &Problems,
) -> Admission {
    let mut findings = Findings::default();
    let allowed_expiry = lifetime::enforce(call, &policy.limits, spec, observed, &mut findings);
    let is_new = !observed.has_instance_object() && !is_over_for_good(call, spec, observed);
    let mut is_asking = policy.state == State::Asked;
    if is_new && policy.state != State::Sound {
        findings.refusals = vec![(None, policy::while_unreadable(NOT_BUILT))];
    } else if call.reads_policy && (is_new || observed.has_instance_object()) {
        limits::enforce(&policy.limits, spec, observed, &mut findings);
    }
    // A set has counted its boxes before it composed them.
    if observed.is_empty() && !call.is_box_of_a_set() && policy.limits.max_boxes.value().is_some() {
        let count = Census::take(call).map(|it| it.ahead_of(call.xr()).saturating_add(1));
        is_asking |= count.is_none();
        if let Some(breach) = count.and_then(|it| policy.limits.breach_of_count(it)) {
            let message = breach.refusal(NOT_BUILT, "end a class that is over");
            findings.refusals.push((None, message));
        }
    }

    let is_refused = !findings.refusals.is_empty();
    if !is_asking {
        findings.report(problems);
        // A set says this once for all its boxes.
        if !call.is_box_of_a_set() {
            policy.report(problems);
        }
    }
    let [had_defaults, had_expiry] = observed.remembered().map(|it| it.is_some());
    let text =
        |wanted, is_observed| ManagedAnnotation::new(wanted, is_observed).text(String::clone);
    Admission {
        withholds_instance: !observed.has_instance() && (is_asking || is_refused),
        is_asking,
        governs_expiry: allowed_expiry.is_some() || defaults.has(Parameter::ExpiresAt),
        allowed_expiry: allowed_expiry.and_then(Expiry::time),
        annotations: [
            (
                annotation::DEFAULTS,
                text(defaults.to_remember(), had_defaults),
            ),
            (
                annotation::ALLOWED_EXPIRY,
                text(allowed_expiry.map(|it| it.to_string()), had_expiry),
            ),
        ],
    }
}

/// Whether an expiry has taken the instance, and the spec asks for no other.
fn is_over_for_good(call: &Call, spec: &Parameters, observed: &Observed) -> bool {
    let count = spec.reset_count.unwrap_or_default();
    matches!(spec.expires_at, Ok(Some(expiry)) if expiry <= call.now)
        && observed
            .present(count)
            .is_some_and(|it| count <= Some(it.number))
}
