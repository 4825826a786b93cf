//! A model of the Terraform AWS provider: how it reads, plans and changes what [`Ec2`] holds.

use heck::ToSnakeCase;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::ec2::{Call, Ec2, IMAGES};
use super::managed::{Kind, text};
use super::terraform::{Plan, Terraform, Version};

/// What only AWS sets.
const COMPUTED: [&str; 5] = [
    "fingerprint",
    "fqdn",
    "instanceState",
    "primaryNetworkInterfaceId",
    "publicIp",
];

#[derive(Clone, Debug)]
pub struct Model {
    pub ec2: Ec2,
    version: Version,
}

impl Model {
    pub fn new(version: Version) -> Self {
        Self {
            ec2: Ec2::default(),
            version,
        }
    }

    fn instance_state(&self, id: &Value) -> Option<&Value> {
        Some(&self.ec2.find(Kind::Instance, id)?.settings["instanceState"])
    }

    fn can_update(&self, kind: Kind, field: &str, old: &Value, new: &Value) -> bool {
        let is_arm = |name: &Value| text(name).split('.').next().unwrap().ends_with('g');
        match (kind, field) {
            (Kind::Instance, "instanceType") => is_arm(old) == is_arm(new),
            (Kind::Instance, "rootBlockDevice") => old["encrypted"] == new["encrypted"],
            (Kind::Instance, "userData" | "volumeTags" | "vpcSecurityGroupIds")
            | (Kind::SecurityGroupRule, "description")
            | (Kind::InstanceState, "state")
            | (Kind::Record, "records" | "ttl")
            | (_, "tags") => true,
            _ => false,
        }
    }

    fn switch(&mut self, config: &Value) -> Result<(), String> {
        let id = &config["instanceId"];
        let call = match (self.instance_state(id).map(text), text(&config["state"])) {
            (Some(present), wanted) if present == wanted => return Ok(()),
            (_, "stopped") => Call::Stop,
            _ => Call::Start,
        };
        self.ec2.ask(text(id), call)
    }

    fn update(&mut self, kind: Kind, state: &Value, config: &Value) -> Result<(), String> {
        let id = text(&state["id"]);
        if self.ec2.find(kind, &state["id"]).is_none() {
            return Err("couldn't find resource".into());
        }
        for (field, new) in self.changes(state, config) {
            let restart_for = match field {
                "instanceType" => Some(Call::Resize(text(&new).into())),
                "userData" => Some(Call::SetUserData),
                _ => None,
            };
            // It ends with a start, also when the instance was stopped before.
            if let Some(change) = restart_for {
                for call in [Call::Stop, change, Call::Start] {
                    self.ec2
                        .ask(id, call)
                        .map_err(|error| format!("updating EC2 Instance ({id}) type: {error}"))?;
                }
            }
            if field == "vpcSecurityGroupIds" {
                self.ec2.require_group(&new[0])?;
            }
            if new["volumeSize"].as_u64() < state[field]["volumeSize"].as_u64() {
                self.ec2.faults.insert(format!("{id} cannot shrink"));
            }
            self.ec2.settings(id)[field] = new;
        }
        Ok(())
    }

    /// The fields that `config` would change, with their new values. One that it lacks stays.
    fn changes<'a>(&self, state: &Value, config: &'a Value) -> Vec<(&'a str, Value)> {
        let fields = config.as_object().unwrap().iter().map(|(field, value)| {
            let mut new = value.clone();
            if field == "rootBlockDevice" {
                new = state[field].clone();
                json_patch::merge(&mut new, value);
            }
            (field.as_str(), new)
        });
        fields
            .filter(|(field, new)| *field != "region" && state[field] != self.as_read(field, new))
            .collect()
    }

    /// Version 5 has no region on a resource, and keeps only a hash of the user data.
    fn as_read(&self, field: &str, value: &Value) -> Value {
        match (self.version, field) {
            (Version::V1, "region") => Value::Null,
            (Version::V1, "userData") => Sha256::digest(text(value))[..20]
                .iter()
                .map(|it| format!("{it:02x}"))
                .collect::<String>()
                .into(),
            _ => value.clone(),
        }
    }
}

impl Terraform for Model {
    fn read(&mut self, kind: Kind, state: &Value) -> Result<Option<Value>, String> {
        let id = &state["id"];
        if kind == Kind::InstanceState {
            let read = |state| json!({"id": id, "instanceId": id, "state": state});
            return Ok(self.instance_state(id).map(read));
        }
        let Some(resource) = self.ec2.find(kind, id) else {
            return Ok(None);
        };
        let settings = resource.settings.as_object().unwrap().iter();
        let read = settings.map(|(field, value)| (field, self.as_read(field, value)));
        let mut read: Value = read.filter(|(_, value)| !value.is_null()).collect();
        read["id"] = id.clone();
        // EC2 never gives a key back, so whatever key has that name is taken for this one.
        if kind == Kind::KeyPair {
            read["publicKey"] = state["publicKey"].clone();
        }
        // With this in its spec, the address would go back to that instance after a reset.
        if let (Kind::Eip, Some(association)) =
            (kind, self.ec2.association("allocationId", &resource.id))
        {
            read["instance"] = association.settings["instanceId"].clone();
        }
        if kind == Kind::Record {
            read.as_object_mut().unwrap().remove("region");
        }
        if kind == Kind::Instance {
            let address = self.ec2.address_of(resource);
            // So a spec that says `true` asks to replace a stopped instance.
            read["associatePublicIpAddress"] = json!(address.is_some());
            read["publicIp"] = json!(address.unwrap_or_default());
            if self.version == Version::V2 {
                read["primaryNetworkInterface"] =
                    json!({"networkInterfaceId": read["primaryNetworkInterfaceId"]});
            }
        }
        Ok(Some(read))
    }

    fn plan(&mut self, kind: Kind, state: &Value, config: &Value) -> Result<Plan, String> {
        let changes = self.changes(state, config);
        let fixed = changes
            .iter()
            .find(|(field, new)| !self.can_update(kind, field, &state[field], new));
        Ok(match fixed {
            Some((field, _)) => Plan::Replace(field.to_snake_case()),
            None if changes.is_empty() => Plan::UpToDate,
            None => Plan::InPlace,
        })
    }

    fn begin(&mut self, kind: Kind, state: &Value, config: Option<&Value>) {
        let id = &state["id"];
        let present = self.instance_state(id).map(text);
        let passing = match (kind, config, present) {
            (Kind::Instance, None, _) => "shutting-down",
            (Kind::Instance, Some(config), Some("running"))
                if config["instanceType"] != state["instanceType"] =>
            {
                "stopping"
            }
            (Kind::InstanceState, Some(_), Some("running")) => "stopping",
            (Kind::InstanceState, Some(_), Some("stopped")) => "pending",
            _ => return,
        };
        self.ec2.set_state(text(id), passing);
    }

    fn apply(
        &mut self,
        kind: Kind,
        state: Option<&Value>,
        config: &Value,
    ) -> Result<Value, String> {
        let mut new = config.clone();
        match (kind, state) {
            (Kind::InstanceState, _) => {
                self.switch(config)?;
                new["id"] = config["instanceId"].clone();
            }
            (_, Some(state)) => {
                self.update(kind, state, config)?;
                new["id"] = state["id"].clone();
            }
            // To name the disk, the provider looks the image up before it asks for an instance.
            (Kind::Instance, None)
                if config["rootBlockDevice"].is_object()
                    && !IMAGES.contains(&text(&config["ami"])) =>
            {
                return Err("collecting instance settings: couldn't find resource".into());
            }
            (_, None) => new["id"] = self.ec2.create(kind, config.clone())?.into(),
        }
        Ok(self.read(kind, &new)?.unwrap())
    }

    fn destroy(&mut self, kind: Kind, state: &Value) -> Result<(), String> {
        match kind {
            Kind::InstanceState => Ok(()),
            Kind::Instance => self.ec2.ask(text(&state["id"]), Call::Terminate),
            Kind::EipAssociation => {
                if self.ec2.find(kind, &state["id"]).is_some() {
                    self.ec2
                        .disassociate("instanceId", text(&state["instanceId"]));
                }
                Ok(())
            }
            _ => self.ec2.delete(text(&state["id"])),
        }
    }

    fn arguments(&self, kind: Kind, state: &Value) -> Value {
        let mut arguments = state.as_object().unwrap().clone();
        arguments.retain(|field, _| match (kind, field.as_str()) {
            (Kind::EipAssociation, "publicIp") => true,
            (Kind::Eip, "allocationId") => false,
            (_, field) => !COMPUTED.contains(&field),
        });
        arguments.into()
    }
}
