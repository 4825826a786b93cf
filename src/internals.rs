//! What this project's own tests and generators read. Any release may change it.

pub use crate::crossplane::error::{MAX_DEPTH, MAX_RESPONSE_BYTES};
pub use crate::crossplane::object::Scope;
pub use crate::crossplane::reader::Reader;
pub use crate::spec::policy::MAY_HAVE_A_DEFAULT;
pub use crate::spec::{Effect, Inherit, Parameter, Place, Schema, env, public_key};
pub use crate::status::schema::{SetStatus, UpboxStatus};
pub use crate::status::{Phase, conditions};
pub use crate::xr::api_version;
