//! The limits on what a box's resources show: its type, its disk, its account and its rules.

use std::collections::BTreeSet;

use ipnet::IpNet;

use super::findings::{Findings, NOT_BUILT};
use crate::aws::ec2::EVERYWHERE;
use crate::spec::policy::Limits;
use crate::spec::{Parameter, Parameters, firewall};
use crate::upbox::observe::{Generation, Observed};

/// A value that is refused counts as invalid from here on, so the box keeps the one that it has.
pub(super) fn enforce(
    limits: &Limits,
    spec: &mut Parameters,
    observed: &Observed,
    findings: &mut Findings,
) {
    let present = observed.present(spec.reset_count.unwrap_or_default());
    let generations = || present.into_iter().chain(observed.all().rev());
    let built = generations().find(|it| it.instance.is_some());
    // Without a list, a box keeps the ranges that it has.
    let kept = generations()
        .find_map(Generation::allowed_cidrs)
        .unwrap_or([EVERYWHERE].into());
    for breach in limits.breaches(spec, &kept) {
        let asks_for_no_more = |built| match breach.parameter {
            Parameter::AllowedCidrs => opens_nothing_new(limits, spec, &kept, built),
            parameter => has_already(parameter, spec, built),
        };
        match built {
            Some(built) if asks_for_no_more(built) => {
                findings.remark(&breach);
                continue;
            }
            Some(_) => findings.refuse(&breach, "the box keeps what it has", "undo the edit"),
            None => findings.refuse(&breach, NOT_BUILT, "change it"),
        }
        spec.invalidate(breach.parameter);
    }
}

fn has_already(parameter: Parameter, spec: &Parameters, built: &Generation) -> bool {
    let instance = built.instance.as_ref();
    match parameter {
        Parameter::Size | Parameter::InstanceType => {
            let wanted = spec.machine_type().ok().map(|it| it.1);
            wanted.as_deref() == instance.and_then(|it| it.machine_type)
        }
        Parameter::DiskGiB => {
            let size = instance.and_then(|it| it.disk.volume_size.max(it.in_aws.disk.volume_size));
            spec.disk_gib.unwrap_or_default() <= size
        }
        Parameter::ProviderConfigName => {
            spec.provider_config_name == Ok(built.first(|it| it.config_name))
        }
        _ => false,
    }
}

/// A box that is open to a range beyond the limit may close a port or narrow the range, but not open a port to it.
fn opens_nothing_new(
    limits: &Limits,
    spec: &Parameters,
    kept: &BTreeSet<IpNet>,
    built: &Generation,
) -> bool {
    let (Ok(ports), Ok(cidrs)) = (&spec.open_ports, &spec.allowed_cidrs) else {
        return true;
    };
    let is_reset = spec.reset_count.unwrap_or_default() > Some(built.number);
    let may_have_terminal =
        is_reset || (built.begun_instance()).is_none_or(|it| it.built.has_terminal());
    let has_terminal = spec.wants_terminal() == Ok(true) && may_have_terminal;
    let ports = firewall::with_terminal(ports.as_ref(), has_terminal);
    let open = Vec::from_iter(built.inbound());
    firewall::inbound(ports.as_deref(), cidrs.as_ref().or(Some(kept))).all(|(ports, cidr)| {
        limits.allows_range(&cidr) || open.iter().any(|it| it.0 == ports && it.1.contains(&cidr))
    })
}
