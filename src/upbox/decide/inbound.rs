//! Whom a box lets in, and at which ports, once for all of its generations.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ipnet::IpNet;

use crate::aws::ec2::{EVERYWHERE, Ports};
use crate::problem::{Field, Invalid, Parsed, Problems, Reason, redact};
use crate::spec::{Parameter, Parameters, firewall};
use crate::upbox::observe::{Generation, Observed};

/// A list that is owned is what the box had, and not what its spec asks for.
pub struct Inbound<'a> {
    pub ports: Cow<'a, BTreeSet<Ports>>,
    /// `None` lets everyone in.
    pub cidrs: Option<Cow<'a, BTreeSet<IpNet>>>,
}

impl<'a> Inbound<'a> {
    /// While either list is invalid, a box with an instance keeps its rules: a new port that came with a
    /// mistyped `allowedCidrs` would be opened to everyone.
    pub fn of(
        spec: &'a Parameters,
        observed: &Observed,
        present: &Generation,
        problems: &Problems,
    ) -> Parsed<Self> {
        // Crossplane may have been cut off in a reset, before the new generation had its group and rules.
        let generations = || [present].into_iter().chain(observed.all().rev());
        let had_cidrs = || generations().find_map(Generation::allowed_cidrs);
        let as_it_is = || {
            let with_rules = generations().filter(|it| !it.rules.is_empty()).take(1);
            let ports = with_rules.flat_map(Generation::inbound).map(|it| it.0);
            let (ports, cidrs) = (ports.collect(), had_cidrs().unwrap_or_default());
            let (ports, cidrs) = (Cow::Owned(ports), Some(Cow::Owned(cidrs)));
            observed
                .has_instance()
                .then_some(Self { ports, cidrs })
                .ok_or(Invalid)
        };
        let (Ok(Some(ports)), Ok(cidrs)) = (&spec.open_ports, &spec.allowed_cidrs) else {
            return as_it_is();
        };
        let cidrs = match cidrs {
            Some(cidrs) => Some(Cow::Borrowed(cidrs)),
            // A stale file that lacks the list must not open a narrow box to everyone.
            None => had_cidrs()
                .filter(|it| !it.contains(&EVERYWHERE))
                .map(Cow::Owned),
        };
        // The spec's own two lists were checked together when they were read.
        if let Some(Cow::Owned(kept)) = &cidrs {
            report_kept(kept, problems);
            let all = firewall::with_terminal(Some(ports), spec.wants_terminal() == Ok(true));
            let path = Parameter::OpenPorts.to_string();
            let field = Field::at(&path, problems);
            if firewall::check_rule_count(&field, all.as_deref(), Some(kept)).is_err() {
                return as_it_is();
            }
        }
        let ports = Cow::Borrowed(ports);
        Ok(Self { ports, cidrs })
    }
}

fn report_kept(cidrs: &BTreeSet<IpNet>, problems: &Problems) {
    let listed = redact::names(&Vec::from_iter(cidrs.iter().map(IpNet::to_string)));
    let message = format_args!(
        "is unset, and the box goes on letting in only [{listed}]; write that list again, or [0.0.0.0/0] to let everyone in"
    );
    problems.add(Reason::CidrsKept, Parameter::AllowedCidrs, message);
}
