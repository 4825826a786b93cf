//! The errors of AWS and the provider that have a remedy of their own.

use crate::aws::Role;
use crate::problem::{Audience, Remedy};
use crate::spec::Parameter::{self, *};
use crate::spec::Parameters;

pub const STOPPED_BY_HAND: &str = "the argument \"associate_public_ip_address\"";
pub const OLD_INTERFACE: &str = "the argument \"primary_network_interface";
pub const OUTSIDE_ZONE: &str = "give the hosted zone's own domain or one below it";

const THROTTLED: &str = "AWS is limiting the rate of calls, so wait: the provider tries again";
const FORBIDDEN: &str = "allow that action to the provider's credentials";

/// Texts of which the provider's message has one, the parameter that it points to, and the remedy.
type Cause = (&'static [&'static str], Option<Parameter>, &'static str);

/// The first that matches wins. Not all are EC2's: the Terraform provider looks an image up itself when
/// the disk has settings, and puts "updating EC2 Instance (ID) type: " before any error of a resize.
#[rustfmt::skip]
const CAUSES: &[Cause] = &[
    (&[STOPPED_BY_HAND], Some(Running), "the box was stopped outside Crossplane, so set running to true or false"),
    (&["requires replacing it"], Some(ResetCount), "undo the change to that argument"),
    (&["referenced Provider"], Some(ProviderConfigName), "create that provider config, or correct its name"),
    (&["AuthFailure", "InvalidClientTokenId", "ExpiredToken", "SignatureDoesNotMatch"], Some(ProviderConfigName),
        "AWS does not accept the provider config's credentials, so renew them"),
    (&["UnauthorizedOperation"], Some(ProviderConfigName), FORBIDDEN),
    // An account may encrypt every disk by default, and turning `encryptDisk` off would take a reset.
    (&["InvalidKMSKey", "KMS key"], Some(ProviderConfigName),
        "enable the KMS key that encrypts the account's disks, and let the provider's credentials use it, kms:CreateGrant included"),
    (&["instance settings: couldn't find resource", "instance settings: empty result", "Expected 1 AMI for ID", "InvalidAMIID"],
        Some(AmiId), "give an AMI that this account can use in the VPC's region"),
    (&["does not match the architecture"], Some(AmiId), "give an AMI for the instance type's architecture"),
    (&["image is not eligible for Free Tier"], Some(AmiId), "move the AWS account to a paid plan, or give an AMI of the Free Tier"),
    (&["not eligible for Free Tier"], Some(Size), "move the AWS account to a paid plan, or choose a size of the Free Tier, such as small"),
    (&["not supported in your requested Availability Zone"], Some(Zone), "choose a zone that has this instance type, or another type"),
    (&["InsufficientFreeAddressesInSubnet"], Some(Zone), "the subnet is full, so choose another zone"),
    (&["RequestLimitExceeded"], None, THROTTLED),
    // Taking `stableAddress` out of a set would release everyone else's address.
    (&["AddressLimitExceeded"], Some(StableAddress),
        "the box works at an address that changes with each start; in Service Quotas, raise \
         \"EC2-VPC Elastic IPs\" (5 a region by default), and the provider tries again"),
    (&["LimitExceeded"], None, "ask AWS for a higher quota, or use fewer or smaller boxes"),
    (&["InsufficientInstanceCapacity"], Some(Size), "wait, or choose another size, such as the one that the box had before"),
    (&["InvalidBlockDeviceMapping"], Some(DiskGiB), "give a disk at least as large as the AMI's"),
    (&[") type: "], Some(Size), "undo the edit, or choose a size that the instance family has"),
];

/// The same for Route 53, which has codes of its own. The Terraform provider looks the zone up first.
#[rustfmt::skip]
const RECORD_CAUSES: &[Cause] = &[
    (&["couldn't find resource"], Some(Dns), "give as zoneId a hosted zone of the provider's AWS account"),
    (&["but it already exists", "conflicting RRSet", "conflicts with other records"], Some(Dns),
        "something else has that name, so give this box another dns.name, or its class another domain"),
    (&["is not permitted in zone"], Some(Dns), OUTSIDE_ZONE),
    (&["AccessDenied"], Some(ProviderConfigName), FORBIDDEN),
    (&["Throttling", "PriorRequestNotComplete"], None, THROTTLED),
];

/// The parameter that the provider's `message` points to, and the remedy.
pub fn explain(
    role: Role,
    message: &str,
    spec: &Parameters,
    audience: Audience,
) -> Option<(Option<Parameter>, String)> {
    let own = RECORD_CAUSES.iter().filter(|_| role == Role::Record);
    let is_it = |(marks, ..): &&Cause| marks.iter().any(|it| message.contains(it));
    let &(_, parameter, remedy) = own.chain(CAUSES).find(is_it)?;
    let reset = Remedy::Reset.worded_for(audience);
    Some(match parameter {
        Some(Size) if spec.instance_type != Ok(None) => (Some(InstanceType), remedy.into()),
        Some(ResetCount) => (parameter, format!("{remedy}, or {reset}")),
        _ => (parameter, remedy.into()),
    })
}
