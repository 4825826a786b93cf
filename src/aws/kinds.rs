//! The one table of the kinds that a box composes.

use crate::crossplane::Scope;

/// What a resource is to its box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Role {
    Instance,
    KeyPair,
    Group,
    Rule,
    State,
    Address,
    Association,
    Record,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Each generation has its own.
    Generation,
    /// The same, once it has been stopped or started.
    OnceManaged,
    /// A box has it if its spec asks for it, and it outlives a reset.
    Lasting,
}

pub struct Definition {
    pub kind: &'static str,
    /// What a message calls it.
    pub noun: &'static str,
    /// Its composition resource name, or how that starts if it ends with `-`. Renaming one deletes
    /// its resource, so these never change.
    pub key: &'static str,
    pub lifetime: Lifetime,
    /// Its selector of what it lies in, and the field in which the provider puts what that has found.
    pub selector: Option<[&'static str; 2]>,
    /// Whether it has the label with the box's id.
    pub has_id_label: bool,
}

impl Role {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    #[rustfmt::skip]
    #[inline(always)]
    pub const fn definition(self) -> Definition {
        use Lifetime::*;

        let (kind, noun, key, lifetime, has_id_label, selector) = match self {
            Self::Instance    => ("Instance",          "instance",                 "instance",    Generation,  true,  Some(["subnetIdSelector", "subnetId"])),
            Self::KeyPair     => ("KeyPair",           "key pair",                 "key",         Generation,  true,  None),
            Self::Group       => ("SecurityGroup",     "security group",           "sg",          Generation,  false, Some(["vpcIdSelector", "vpcId"])),
            Self::Rule        => ("SecurityGroupRule", "security group's rule",    "sgr-",        Generation,  false, Some(["securityGroupIdSelector", "securityGroupId"])),
            Self::State       => ("InstanceState",     "instance state",           "state-",      OnceManaged, false, None),
            Self::Address     => ("EIP",               "Elastic IP",               "elastic-ip",  Lasting,     true,  None),
            Self::Association => ("EIPAssociation",    "Elastic IP's association", "elastic-ip-", Lasting,     true,  None),
            Self::Record      => ("Record",            "DNS record",               "dns-",        Lasting,     true,  None),
        };
        Definition { kind, noun, key, lifetime, selector, has_id_label }
    }

    pub fn with_lifetime(lifetime: Lifetime) -> impl Iterator<Item = Self> {
        (Self::ALL.iter().copied()).filter(move |it| it.definition().lifetime == lifetime)
    }

    pub const fn kind(self) -> &'static str {
        self.definition().kind
    }

    pub const fn key(self) -> &'static str {
        self.definition().key
    }

    pub fn api_version(self, scope: Scope) -> &'static str {
        match (self, scope) {
            (Self::Record, Scope::Cluster) => "route53.aws.upbound.io/v1beta1",
            (Self::Record, Scope::Namespace(_)) => "route53.aws.m.upbound.io/v1beta1",
            (_, Scope::Cluster) => "ec2.aws.upbound.io/v1beta1",
            (_, Scope::Namespace(_)) => "ec2.aws.m.upbound.io/v1beta1",
        }
    }
}
