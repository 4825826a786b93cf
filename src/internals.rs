//! What this project's own tests and generators read. Any release may change it.

pub use crate::crossplane::encoder::MAX_DEPTH;
pub use crate::crossplane::object::Scope;
pub use crate::crossplane::reader::Reader;
pub use crate::crossplane::reply::MAX_RESPONSE_BYTES;
pub use crate::parameters::{Effect, Inherit, Parameter, Place, Schema, env, public_key};
pub use crate::problem::conditions;
pub use crate::xr::status::{SetStatus, UpboxStatus};
pub use crate::xr::{Phase, api_version};
