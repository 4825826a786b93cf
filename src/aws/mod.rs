//! The AWS provider's resources, as far as a box uses them: what is written, and what is read back.

pub mod ec2;
pub mod keys;
mod kinds;
mod managed;
pub mod resource;
pub mod route53;

pub use kinds::{Lifetime, Role};
pub use managed::{Block, Managed, Provider, Tags, read_block};
pub use resource::{Existence, Resource};
