//! The one model of provider-aws-ec2 and provider-aws-route53, in the layers that the real ones have:
//!
//! ```text
//! upjet  ->  terraform (a trait)  ->  model  ->  ec2
//! ```
//!
//! `tests/contract` puts the real Terraform provider and moto behind the same trait, and fails
//! where they and [`Model`] disagree. `upjet` follows that program's source, and no test checks it.

mod addresses;
mod ec2;
mod managed;
mod model;
mod references;
mod terraform;
mod upjet;

pub use addresses::{DOMAIN, OVER_QUOTA_TAG, TAKEN_NAME, ZONE_ID};
pub use ec2::{Call, Ec2, IMAGES, MISSING_TYPE, Resource, SOLD_OUT_TYPE, UNSUPPORTED_ZONE};
pub use managed::{EXTERNAL_NAME, KEY_ANNOTATION, Kind, Managed, is_tags, is_zero, items, text};
pub use model::Model;
pub use references::resolve;
pub use terraform::{Plan, Terraform, Version};
pub use upjet::Provider;
