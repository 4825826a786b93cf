//! The policy's limits, and which of them a box's values pass.

use std::collections::BTreeSet;

use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};
use wildmatch::WildMatch;

use super::layout::{NAME, has_only};
use crate::crossplane::Value;
use crate::problem::{Field, Invalid, Parsed, redact};
use crate::spec::table::{Parameter, Parameters};
use crate::spec::{firewall, read};

const MAX_BOXES: &str = "maxBoxes";
const INSTANCE_TYPES: &str = "instanceTypes";
const MAX_DISK: &str = "maxDiskGiB";
const MAX_LIFETIME: &str = "maxLifetime";
const PROVIDER_CONFIGS: &str = "providerConfigs";
const ALLOWED_CIDRS: &str = "allowedCidrs";

/// Each is read by itself, so that a slip in one holds no edit that another decides.
#[derive(Debug, Default)]
pub struct Limits<'a> {
    pub max_boxes: Limit<'a, u32>,
    pub max_lifetime: Limit<'a, SignedDuration>,
    instance_types: Limit<'a, Vec<&'a str>>,
    max_disk_gib: Limit<'a, u32>,
    provider_configs: Limit<'a, Vec<&'a str>>,
    allowed_cidrs: Limit<'a, BTreeSet<IpNet>>,
}

#[derive(Debug, Default)]
pub enum Limit<'a, T> {
    #[default]
    None,
    Set(T, Origin<'a>),
    /// There may be one, but the policy does not say which.
    Unknown,
}

/// Who has set a limit, and where.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    admin: Option<&'a str>,
    namespace: Option<&'a str>,
    name: &'static str,
}

/// A value that the policy does not allow.
#[derive(Debug)]
pub struct Breach {
    pub parameter: Parameter,
    /// What the limit allows and who has set it. `None` if the limit cannot be read.
    rule: Option<String>,
}

impl<'a> Limits<'a> {
    pub(super) fn unknown() -> Self {
        let mut limits = Self::default();
        limits.doubt_the_absent();
        limits
    }

    /// For a policy with an unknown field, which may be any of the limits that it lacks.
    pub(super) fn doubt_the_absent(&mut self) {
        self.max_boxes.doubt();
        self.max_lifetime.doubt();
        self.instance_types.doubt();
        self.max_disk_gib.doubt();
        self.provider_configs.doubt();
        self.allowed_cidrs.doubt();
    }

    /// Lays those of one section over these. `Err` says that it has a field which is no limit.
    pub(super) fn add(
        &mut self,
        field: &Field<'a, '_>,
        admin: Option<&'a str>,
        namespace: Option<&'a str>,
    ) -> Parsed<()> {
        let at = |name| {
            let origin = Origin {
                admin,
                namespace,
                name,
            };
            (field.get(name), origin)
        };
        (self.max_boxes).read(at(MAX_BOXES), |it| read::whole(&unquoted(it), 0, u32::MAX));
        (self.max_lifetime).read(at(MAX_LIFETIME), lifetime);
        (self.instance_types).read(at(INSTANCE_TYPES), |it| it.items(type_pattern));
        (self.max_disk_gib).read(at(MAX_DISK), |it| read::disk_gib(&unquoted(it)));
        (self.provider_configs).read(at(PROVIDER_CONFIGS), |it| it.items(read::object_name));
        (self.allowed_cidrs).read(at(ALLOWED_CIDRS), firewall::read_cidrs);
        #[rustfmt::skip]
        let known = [MAX_BOXES, MAX_LIFETIME, INSTANCE_TYPES, MAX_DISK, PROVIDER_CONFIGS, ALLOWED_CIDRS];
        has_only(field, &known)
    }

    pub(super) fn ranges(&self) -> Option<Vec<String>> {
        Some(spelt(self.allowed_cidrs.value()?))
    }

    /// The latest expiry of a box that was made then, in whole seconds.
    pub fn latest_expiry(&self, created: Timestamp) -> Option<Timestamp> {
        let latest = created.checked_add(*self.max_lifetime.value()?).ok()?;
        Timestamp::from_second(latest.as_second()).ok()
    }

    /// Whether the policy lets this range in, as far as it can be read.
    pub fn allows_range(&self, range: &IpNet) -> bool {
        (self.allowed_cidrs).allows(|limit| limit.iter().any(|it| it.contains(range)))
    }

    /// Of the values in force but the expiry. One that is invalid has a problem of its own.
    /// `if_unset` are the ranges that the box lets in when the spec has no list.
    pub fn breaches(&self, spec: &Parameters, if_unset: &BTreeSet<IpNet>) -> Vec<Breach> {
        let of_type = || {
            let (parameter, wanted) = spec.machine_type().ok()?;
            let fits = |it: &&str| WildMatch::new_case_insensitive(it).matches(&wanted);
            (self.instance_types).check(
                parameter,
                |limit| limit.iter().any(fits),
                |limit| format!("only the instance types [{}]", redact::names(limit)),
            )
        };
        let of_disk = || {
            let wanted = spec.disk_gib.ok()??;
            (self.max_disk_gib).check(
                Parameter::DiskGiB,
                |&limit| wanted <= limit,
                |limit| format!("a disk of at most {limit} GiB"),
            )
        };
        let of_config = || {
            let wanted = spec.provider_config_name.ok()??;
            (self.provider_configs).check(
                Parameter::ProviderConfigName,
                |limit| limit.contains(&wanted),
                |limit| format!("only the provider configs [{}]", redact::names(limit)),
            )
        };
        let of_ranges = || {
            let wanted = spec
                .allowed_cidrs
                .as_ref()
                .ok()?
                .as_ref()
                .unwrap_or(if_unset);
            (self.allowed_cidrs).check(
                Parameter::AllowedCidrs,
                |_| wanted.iter().all(|it| self.allows_range(it)),
                |limit| format!("only ranges within [{}]", redact::names(&spelt(limit))),
            )
        };
        let all = [of_type(), of_disk(), of_config(), of_ranges()];
        all.into_iter().flatten().collect()
    }

    pub fn breach_of_lifetime(
        &self,
        expiry: Option<Timestamp>,
        created: Timestamp,
    ) -> Option<Breach> {
        let latest = self.latest_expiry(created);
        (self.max_lifetime).check(
            Parameter::ExpiresAt,
            |_| expiry.is_some() && expiry <= latest,
            |&limit| format!("an expiry at most {} after the box is made", in_days(limit)),
        )
    }

    /// `count` is how many boxes there would be.
    pub fn breach_of_count(&self, count: usize) -> Option<Breach> {
        (self.max_boxes).check(
            Parameter::Users,
            |&limit| count <= limit as usize,
            |limit| format!("at most {limit} boxes in all classes together"),
        )
    }
}

impl<'a, T> Limit<'a, T> {
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::Set(value, _) => Some(value),
            Self::None | Self::Unknown => None,
        }
    }

    fn doubt(&mut self) {
        if let Self::None = self {
            *self = Self::Unknown;
        }
    }

    fn read(
        &mut self,
        (field, origin): (Field<'a, '_>, Origin<'a>),
        read: impl FnOnce(&Field<'a, '_>) -> Parsed<T>,
    ) {
        if !field.value.is_null() {
            *self = read(&field).map_or_else(|Invalid| Self::Unknown, |it| Self::Set(it, origin));
        }
    }

    fn allows(&self, allows: impl FnOnce(&T) -> bool) -> bool {
        match self {
            Self::None => true,
            Self::Set(limit, _) => allows(limit),
            Self::Unknown => false,
        }
    }

    fn check(
        &self,
        parameter: Parameter,
        allows: impl FnOnce(&T) -> bool,
        describe: impl FnOnce(&T) -> String,
    ) -> Option<Breach> {
        let rule = match self {
            _ if self.allows(allows) => return None,
            Self::Set(limit, origin) => Some(origin.allows(&describe(limit))),
            Self::None | Self::Unknown => None,
        };
        Some(Breach { parameter, rule })
    }
}

impl Origin<'_> {
    fn allows(self, what: &str) -> String {
        let admin = self
            .admin
            .map_or("the cluster's admin".into(), redact::name);
        let section = self.namespace.map(|it| format!("namespaces.{it}."));
        let (section, name) = (section.unwrap_or_default(), self.name);
        format!("{admin} allows {what} ({section}limits.{name} in the EnvironmentConfig {NAME})")
    }
}

impl Breach {
    pub(super) fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }

    /// `outcome` is what the function does about it, and `remedy` what the trainer can.
    pub fn refusal(&self, outcome: &str, remedy: &str) -> String {
        match &self.rule {
            Some(rule) => format!("{rule}, so {outcome}; {remedy}, or ask for a higher limit"),
            None => while_unreadable(outcome),
        }
    }

    /// For a box that had the value before the limit. `None` if it may well be within it.
    pub fn remark(&self, what: &str) -> Option<String> {
        let rule = self.rule.as_ref()?;
        Some(format!(
            "{rule}; {what} from before that limit, and is left as it is"
        ))
    }
}

pub fn while_unreadable(outcome: &str) -> String {
    format!("the policy cannot be read, so {outcome} until the admin corrects it")
}

fn spelt(ranges: &BTreeSet<IpNet>) -> Vec<String> {
    ranges.iter().map(IpNet::to_string).collect()
}

fn in_days(duration: SignedDuration) -> String {
    match duration.as_secs() % const { 24 * 60 * 60 } {
        0 => format!("{}d", duration.as_hours() / 24),
        _ => format!("{duration:#}"),
    }
}

/// Admins are used to quoting each number in a ConfigMap's `data`, and no schema stops them here.
fn unquoted<'a, 'p>(field: &Field<'a, 'p>) -> Field<'a, 'p> {
    let number = field.value.text().and_then(|it| it.trim().parse().ok());
    field.with_value(number.map_or(field.value, Value::Number))
}

fn lifetime(field: &Field) -> Parsed<SignedDuration> {
    match read::duration(field)? {
        lifetime if lifetime.is_positive() => Ok(lifetime),
        _ => field.invalid("is zero; give a duration like 14d, or take it out for no limit"),
    }
}

fn type_pattern<'a>(field: &Field<'a, '_>) -> Parsed<&'a str> {
    let pattern = field.text()?.trim();
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-*".contains(&byte);
    match pattern.len() <= 64 && pattern.contains(['.', '*']) && pattern.bytes().all(is_allowed) {
        true => Ok(pattern),
        false => field.invalid(
            r#"is not an instance type; write one like m7g.large or "t4g.*" in each item"#,
        ),
    }
}
