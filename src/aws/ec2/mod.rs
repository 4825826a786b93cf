//! The `spec.forProvider` of each EC2 kind.

mod elastic_ip;
mod instance;
mod instance_state;
mod key_pair;
mod security_group;
mod security_group_rule;
mod selector;

pub use elastic_ip::{Association, ElasticIp};
pub use instance::{Instance, Machine, PublicIpFlag, RootDisk, is_instance_id};
pub use instance_state::{InstanceState, State};
pub use key_pair::KeyPair;
pub use security_group::SecurityGroup;
pub use security_group_rule::{EVERYWHERE, Ports, SecurityGroupRule};
pub use selector::Selector;
