//! The paths that version 0.1 made public, and that have since moved. Nothing in the crate uses
//! them, and nothing is added here.

pub use crate::first_boot::MAX_USER_DATA_BYTES;
pub use crate::parameters::{
    Definition, Effect, Inherit, MAX_USERS, Parameter, Parameters, Place, Schema, Values,
};
pub use crate::problem::{Field, Invalid, Parsed, Problem, Problems, Reason};
pub use crate::step::{Call, SETTLED_TTL};
pub use crate::xr::{
    BOX_KEY_PREFIX, GROUP, Kind, LOGIN, NAMESPACED_GROUP, Phase, api_version, ssh_command,
};

pub mod conditions {
    pub use crate::problem::conditions::{
        ACTIVE, CLOUD_ACCEPTED, EXPIRING_SOON, NETWORK_FOUND, SPEC_APPLIED, VALID, condition_for,
        fail, from_problems as verdict, refusal, types, unchecked,
    };
}

pub mod env {
    pub use crate::parameters::env::{
        SecretRef, name_flaw, read_api_key, read_map, read_script_text, read_secret_ref,
        shown_name, too_large,
    };
}

pub mod firewall {
    pub use crate::parameters::firewall::{
        EVERYWHERE, Ports, check_rule_count, inbound, read_cidrs, read_ports,
    };
}

pub mod label {
    pub use crate::xr::label::{COMPANY, ENV, GENERATION, ID, NETWORK_ID, OWNER};
}

pub mod names {
    pub use crate::names::{
        MAX_OBJECT_NAME, box_name, is_label, is_namespace, is_object_name, label, object_name,
        provider_would_evaluate, security_group_name, tag_value,
    };
}

pub mod public_key {
    pub use crate::parameters::public_key::{PublicKey, Refusal, parse, read_authorized, read_one};
}

pub mod read {
    pub use crate::parameters::read::{
        DEFAULT_PROVIDER_CONFIG_KIND, MAX_RESET_COUNT, MAX_TAGS, NOT_A_NAME, ON_EXPIRY, OnExpiry,
        PROVIDER_CONFIG_KINDS, SIZES, ami_id, disk_gib, flag, instance_type, is_name_part,
        name_part, network_id, object_name, on_expiry, provider_config_kind, reset_count, size,
        tags, time, users, zone,
    };
}

pub mod redact {
    pub use crate::problem::redact::{cause, holds_private_key, name, shorten};
}

pub mod user_data {
    pub use crate::parameters::user_data::SOURCES;
}

impl<'a> Parameters<'a> {
    /// Reads and checks the `values` of the map `field`. A user's are checked with the `set`'s.
    pub fn parse(
        values: &Values<'a>,
        field: &Field<'a, '_>,
        call: &Call<'a>,
        set: Option<&Self>,
    ) -> Self {
        Self::read(values, field, call, set, |_| false)
    }
}
