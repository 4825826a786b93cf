//! What EC2 would hold and refuse: one account, in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::managed::{Kind, items, text};

/// The only AMIs that exist. These four constants stand in `tests/contract/aws.py` too.
pub const IMAGES: [&str; 2] = ["ami-0123456789abcdef0", "ami-0fedcba9876543210"];
/// It is spelt like an instance type, but EC2 has none of that name.
pub const MISSING_TYPE: &str = "m7g.small";
/// An instance can be changed to this type, and then cannot start.
pub const SOLD_OUT_TYPE: &str = "t4g.2xlarge";
pub const UNSUPPORTED_ZONE: &str = "eu-west-1f";

const IMAGE_GIB: u64 = 8;

/// A request to EC2 that the user of an instance would notice.
#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    Launch,
    Stop,
    Resize(String),
    SetUserData,
    Start,
    Terminate,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub kind: Kind,
    pub id: String,
    pub settings: Value,
    /// An instance has an address while it runs, and a new one after each start, unless it has an Elastic IP.
    pub address: Option<Ipv4Addr>,
}

#[derive(Clone, Debug, Default)]
pub struct Ec2 {
    resources: BTreeMap<String, Resource>,
    serial: u32,
    addresses: u32,
    /// Each with its instance's id. A launch that EC2 refuses has none, and is left out.
    pub calls: Vec<(String, Call)>,
    /// What the function must never cause.
    pub faults: BTreeSet<String>,
}

impl Ec2 {
    /// Makes the next ids and addresses differ from those of a model with another `number`.
    pub fn count_from(&mut self, number: u32) {
        (self.serial, self.addresses) = (number << 16, number << 2);
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Resource> {
        self.resources.values().filter(move |it| it.kind == kind)
    }

    pub fn find(&self, kind: Kind, id: &Value) -> Option<&Resource> {
        self.resources.get(text(id)).filter(|it| it.kind == kind)
    }

    pub(super) fn settings(&mut self, id: &str) -> &mut Value {
        &mut self.resources.get_mut(id).unwrap().settings
    }

    pub(super) fn instance(&mut self, id: &str) -> &mut Resource {
        self.resources.get_mut(id).unwrap()
    }

    pub(super) fn forget(&mut self, id: &str) {
        self.resources.remove(id);
    }

    pub(super) fn next_address(&mut self) -> Ipv4Addr {
        self.addresses += 1;
        Ipv4Addr::from_bits(Ipv4Addr::new(203, 0, 113, 0).to_bits() + self.addresses)
    }

    /// Returns the new resource's id.
    pub fn create(&mut self, kind: Kind, mut settings: Value) -> Result<String, String> {
        self.serial += 1;
        let serial = self.serial;
        let id = match kind {
            Kind::Vpc => format!("vpc-{serial:017x}"),
            Kind::Subnet => format!("subnet-{serial:017x}"),
            Kind::SecurityGroup => format!("sg-{serial:017x}"),
            Kind::SecurityGroupRule => {
                self.require_group(&settings["securityGroupId"])?;
                format!("sgrule-{serial}")
            }
            Kind::KeyPair => {
                settings["fingerprint"] = fingerprint(text(&settings["publicKey"]));
                text(&settings["keyName"]).to_owned()
            }
            Kind::Instance => {
                self.launch(&mut settings)?;
                format!("i-{serial:017x}")
            }
            Kind::Eip => {
                let id = format!("eipalloc-{serial:017x}");
                self.allocate(&mut settings, &id)?;
                id
            }
            Kind::EipAssociation => {
                self.associate(&mut settings)?;
                format!("eipassoc-{serial:017x}")
            }
            Kind::Record => self.add_record(&mut settings)?,
            Kind::InstanceState => unreachable!("only Terraform has this"),
        };
        let new = Resource {
            kind,
            id: id.clone(),
            settings,
            address: None,
        };
        if self.all(kind).any(|other| collide(&new, other)) {
            self.faults.insert(format!(
                "two managed resources stand for one in AWS: {new:?}"
            ));
        }
        self.resources.insert(id.clone(), new);
        if kind == Kind::Instance {
            self.ask(&id, Call::Launch)?;
        }
        Ok(id)
    }

    /// Checks a new instance as EC2 does, and fills in what EC2 decides.
    fn launch(&mut self, settings: &mut Value) -> Result<(), String> {
        if !IMAGES.contains(&text(&settings["ami"])) {
            let message = format!("The image id '[{}]' does not exist", text(&settings["ami"]));
            return Err(refusal("InvalidAMIID.NotFound", &message));
        }
        if settings["keyName"].is_string()
            && self.find(Kind::KeyPair, &settings["keyName"]).is_none()
        {
            let message = format!("The key pair {} does not exist", settings["keyName"]);
            return Err(refusal("InvalidKeyPair.NotFound", &message));
        }
        let subnet = self.find(Kind::Subnet, &settings["subnetId"]).unwrap();
        let subnet = subnet.settings.clone();
        if subnet["availabilityZone"] == UNSUPPORTED_ZONE {
            let message = format!(
                "Your requested instance type ({}) is not supported in your requested Availability Zone ({UNSUPPORTED_ZONE}).",
                text(&settings["instanceType"])
            );
            return Err(refusal("Unsupported", &message));
        }
        let group = self.require_group(&settings["vpcSecurityGroupIds"][0])?;
        if group.settings["vpcId"] != subnet["vpcId"]
            || items(&settings["vpcSecurityGroupIds"]).len() > 1
        {
            self.faults.insert(format!(
                "an instance needs one group, in its VPC: {settings}"
            ));
        }
        let disk = &mut settings["rootBlockDevice"];
        disk["volumeSize"] = disk["volumeSize"].as_u64().unwrap_or(IMAGE_GIB).into();
        disk["encrypted"] = (disk["encrypted"] == true).into();
        settings["availabilityZone"] = subnet["availabilityZone"].clone();
        settings["primaryNetworkInterfaceId"] = json!(format!("eni-{:017x}", self.serial));
        Ok(())
    }

    pub(super) fn require_group(&self, id: &Value) -> Result<&Resource, String> {
        let message = format!("The security group {id} does not exist");
        self.find(Kind::SecurityGroup, id)
            .ok_or_else(|| refusal("InvalidGroup.NotFound", &message))
    }

    /// Records `call` and carries it out, to its end.
    pub(super) fn ask(&mut self, id: &str, call: Call) -> Result<(), String> {
        if !self.resources.contains_key(id) {
            let message = format!("The instance ID '{id}' does not exist");
            return Err(refusal("InvalidInstanceID.NotFound", &message));
        }
        if self.settings(id)["instanceState"] == "shutting-down" && call != Call::Terminate {
            return Err(refusal("IncorrectInstanceState", "It is shutting down."));
        }
        self.calls.push((id.into(), call.clone()));
        match call {
            Call::Start if self.settings(id)["instanceType"] == SOLD_OUT_TYPE => {
                self.set_state(id, "stopped");
                return Err(refusal("InsufficientInstanceCapacity", "None is left."));
            }
            Call::Resize(to) if to == MISSING_TYPE => {
                return Err(refusal("InvalidInstanceAttributeValue", "No such type."));
            }
            Call::Resize(to) => self.settings(id)["instanceType"] = to.into(),
            Call::Launch | Call::Start => self.set_state(id, "running"),
            Call::Stop => self.set_state(id, "stopped"),
            Call::Terminate => self.set_state(id, "terminated"),
            Call::SetUserData => _ = self.faults.insert(format!("{id} restarted for user data")),
        }
        Ok(())
    }

    /// Puts an instance in one of EC2's six states, as the console or time does.
    pub fn set_state(&mut self, id: &str, state: &str) {
        let has_elastic_ip = self.association("instanceId", id).is_some();
        let Some(instance) = self.resources.get_mut(id) else {
            return;
        };
        instance.settings["instanceState"] = state.into();
        match state {
            "terminated" => {
                self.forget(id);
                self.disassociate("instanceId", id);
            }
            "stopped" => instance.address = None,
            "running" if instance.address.is_none() && !has_elastic_ip => {
                self.instance(id).address = Some(self.next_address());
            }
            _ => {}
        }
    }

    /// A group stays while an instance is in it, and takes its rules with it.
    pub fn delete(&mut self, id: &str) -> Result<(), String> {
        let is_member = |it: &Resource| it.settings["vpcSecurityGroupIds"][0] == id;
        if self.all(Kind::Instance).any(is_member) {
            return Err(refusal("DependencyViolation", "An instance is in it."));
        }
        self.disassociate("allocationId", id);
        self.resources
            .retain(|_, it| it.id != id && it.settings["securityGroupId"] != id);
        Ok(())
    }

    /// Takes an instance out of its group, as only someone at the console would.
    pub fn leave_group(&mut self, id: &str) {
        self.settings(id)["vpcSecurityGroupIds"] = json!(["sg-0"]);
    }
}

pub(super) fn refusal(code: &str, message: &str) -> String {
    format!(
        "operation error EC2, https response error StatusCode: 400, \
         RequestID: 00000000-0000-4000-8000-000000000000, api error {code}: {message}"
    )
}

/// Null for an RSA key. The tests of those use fingerprints that OpenSSL made.
fn fingerprint(key: &str) -> Value {
    let base64 = base64_simd::STANDARD;
    let blob = key.strip_prefix("ssh-ed25519 ");
    let blob = blob.and_then(|it| base64.decode_to_vec(it.split(' ').next()?).ok());
    json!(blob.map(|it| base64.encode_to_string(Sha256::digest(it))))
}

/// Whether AWS would take the two for the same thing.
fn collide(one: &Resource, other: &Resource) -> bool {
    let identity: &[&str] = match one.kind {
        Kind::SecurityGroup => &["vpcId", "name"],
        Kind::SecurityGroupRule => &[
            "securityGroupId",
            "type",
            "protocol",
            "fromPort",
            "toPort",
            "cidrBlocks",
            "ipv6CidrBlocks",
        ],
        _ => return one.id == other.id,
    };
    identity
        .iter()
        .all(|field| one.settings[field] == other.settings[field])
}
