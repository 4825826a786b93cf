//! Whom a box lets in, and at which ports, once for all of its generations.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ipnet::IpNet;

use crate::aws::ec2::{EVERYWHERE, Ports};
use crate::problem::{Field, Invalid, Parsed, Problems, Reason, redact};
use crate::spec::{Parameter, Parameters, firewall};
use crate::upbox::observe::{Generation, Observed};

pub struct Inbound<'a> {
    pub ports: Cow<'a, BTreeSet<Ports>>,
    /// `None` lets everyone in. One that is owned is what the box had, and not what its spec asks for.
    pub cidrs: Option<Cow<'a, BTreeSet<IpNet>>>,
}

impl<'a> Inbound<'a> {
    /// A box with an instance keeps what it has of either while that is invalid.
    pub fn of(
        spec: &'a Parameters,
        observed: &Observed,
        present: &Generation,
        problems: &Problems,
    ) -> Parsed<Self> {
        // Crossplane may have been cut off in a reset, before the new generation had its group and rules.
        let generations = || [present].into_iter().chain(observed.all().rev());
        let had_cidrs = || generations().find_map(Generation::allowed_cidrs);
        let had_ports = || {
            let with_rules = generations().filter(|it| !it.rules.is_empty()).take(1);
            BTreeSet::from_iter(with_rules.flat_map(Generation::inbound).map(|it| it.0))
        };
        let as_it_is = || Self {
            ports: Cow::Owned(had_ports()),
            cidrs: Some(Cow::Owned(had_cidrs().unwrap_or_default())),
        };
        let inbound = Self {
            ports: match &spec.open_ports {
                Ok(Some(ports)) => Cow::Borrowed(ports),
                _ => as_it_is().ports,
            },
            cidrs: match &spec.allowed_cidrs {
                Ok(Some(cidrs)) => Some(Cow::Borrowed(cidrs)),
                // A stale file that lacks the list must not open a narrow box to everyone.
                Ok(None) => had_cidrs()
                    .filter(|it| !it.contains(&EVERYWHERE))
                    .inspect(|it| report_kept(it, problems))
                    .map(Cow::Owned),
                Err(Invalid) => as_it_is().cidrs,
            },
        };
        let is_valid = spec.open_ports.is_ok() && spec.allowed_cidrs.is_ok();
        if !is_valid && !observed.has_instance() {
            return Err(Invalid);
        }
        // The spec's own two lists were checked together when they were read.
        if !is_valid || matches!(inbound.cidrs, Some(Cow::Owned(_))) {
            let ports =
                firewall::with_terminal(Some(&inbound.ports), spec.web_terminal == Ok(Some(true)));
            let path = Parameter::OpenPorts.to_string();
            let field = Field::at(&path, problems);
            if firewall::check_rule_count(&field, ports.as_deref(), inbound.cidrs.as_deref())
                .is_err()
            {
                return observed.has_instance().then(as_it_is).ok_or(Invalid);
            }
        }
        Ok(inbound)
    }
}

fn report_kept(cidrs: &BTreeSet<IpNet>, problems: &Problems) {
    let listed = redact::names(&Vec::from_iter(cidrs.iter().map(IpNet::to_string)));
    let message = format_args!(
        "is unset, and the box goes on letting in only [{listed}]; write that list again, or [0.0.0.0/0] to let everyone in"
    );
    problems.add(Reason::CidrsKept, Parameter::AllowedCidrs, message);
}
