//! `maxLifetime`. No resource shows a box's expiry, so the last one that was allowed is remembered.

use std::fmt;

use jiff::Timestamp;

use super::findings::{Findings, NOT_BUILT};
use crate::spec::policy::{Limit, Limits};
use crate::spec::read::{self, OnExpiry};
use crate::spec::{Parameter, Parameters};
use crate::step::Call;
use crate::upbox::observe::Observed;

const NEVER: &str = "never";

/// Ordered by how long the box lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expiry {
    At(Timestamp),
    Never,
}

/// Returns the expiry to remember, if there is a limit.
pub(super) fn enforce(
    call: &Call,
    limits: &Limits,
    spec: &mut Parameters,
    observed: &Observed,
    findings: &mut Findings,
) -> Option<Expiry> {
    let [_, remembered] = observed.remembered();
    let had = remembered.map(|it| read::parse_time(it).map_or(Expiry::Never, Expiry::At));
    let expiry = match (&limits.max_lifetime, spec.expires_at) {
        (Limit::None, _) => return None,
        (Limit::Unknown, _) if had.is_none() => return None,
        // The box then stops at that time.
        (_, Err(_)) => return had,
        (_, Ok(expiry)) => expiry,
    };
    let (wanted, created) = (
        expiry.map_or(Expiry::Never, Expiry::At),
        call.created.unwrap_or(call.now),
    );
    let Some(breach) = limits.breach_of_lifetime(expiry, created) else {
        return Some(wanted);
    };
    let latest = limits.latest_expiry(created).unwrap_or(created);
    let remedy = format!("give a time up to {latest}");
    match had {
        Some(Expiry::At(had)) if Expiry::At(had) < wanted => {
            findings.refuse(&breach, &format!("the box still stops at {had}"), &remedy);
            // The trainer has asked for more time, so the old expiry must not delete the disk.
            (spec.expires_at, spec.on_expiry) = (Ok(Some(had)), Ok(Some(OnExpiry::Stop)));
            Some(Expiry::At(had))
        }
        None if !observed.has_instance_object() && wanted > Expiry::At(call.now) => {
            findings.refuse(&breach, NOT_BUILT, &remedy);
            spec.invalidate(Parameter::ExpiresAt);
            None
        }
        _ => {
            findings.remark(&breach);
            Some(wanted)
        }
    }
}

impl Expiry {
    pub fn time(self) -> Option<Timestamp> {
        match self {
            Self::At(time) => Some(time),
            Self::Never => None,
        }
    }
}

impl fmt::Display for Expiry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::At(time) => time.fmt(f),
            Self::Never => f.write_str(NEVER),
        }
    }
}
