//! A managed resource, and what the provider knows of each kind.

use serde_json::{Value, json};

pub const EXTERNAL_NAME: &str = "crossplane.io/external-name";
pub const KEY_ANNOTATION: &str = "crossplane.io/composition-resource-name";

/// The string, or an empty one for any other value.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The list, or an empty one for any other value.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether the field is a map of tags. Every other object is a block.
pub fn is_tags(field: &str) -> bool {
    matches!(field, "tags" | "tagsAll" | "volumeTags")
}

/// Whether Go would take it for absent.
pub fn is_zero(value: &Value) -> bool {
    [
        json!(null),
        json!(""),
        json!(0),
        json!(false),
        json!([]),
        json!({}),
    ]
    .contains(value)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Vpc,
    Subnet,
    KeyPair,
    SecurityGroup,
    SecurityGroupRule,
    Instance,
    InstanceState,
    Eip,
    EipAssociation,
    Record,
}

impl Kind {
    pub const ALL: [Self; 10] = [
        Self::Vpc,
        Self::Subnet,
        Self::KeyPair,
        Self::SecurityGroup,
        Self::SecurityGroupRule,
        Self::Instance,
        Self::InstanceState,
        Self::Eip,
        Self::EipAssociation,
        Self::Record,
    ];

    pub fn of(object: &Value) -> Option<Self> {
        let name = text(&object["kind"]).to_lowercase();
        Self::ALL.into_iter().find(|it| it.singular() == name)
    }

    pub fn singular(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn plural(self) -> String {
        self.singular() + "s"
    }

    /// What its API group starts with.
    pub fn service(self) -> &'static str {
        match self {
            Self::Record => "route53",
            _ => "ec2",
        }
    }

    pub fn has_tags(self) -> bool {
        !matches!(
            self,
            Self::SecurityGroupRule | Self::InstanceState | Self::EipAssociation | Self::Record
        )
    }

    /// Whether the provider copies this field from AWS into a spec that lacks it.
    pub fn late_initializes(self, field: &str) -> bool {
        !matches!(
            (self, field),
            (_, "id" | "tagsAll")
                | (Self::KeyPair, "keyName" | "keyNamePrefix")
                | (
                    Self::SecurityGroup,
                    "name" | "namePrefix" | "ingress" | "egress"
                )
                | (
                    Self::SecurityGroupRule,
                    "cidrBlocks" | "ipv6CidrBlocks" | "self"
                )
                | (
                    Self::Instance,
                    "subnetId"
                        | "vpcSecurityGroupIds"
                        | "associatePublicIpAddress"
                        | "rootBlockDevice"
                        | "networkInterface"
                        | "securityGroups"
                        | "privateIp"
                        | "sourceDestCheck"
                        | "ipv6Addresses"
                        | "ipv6AddressCount"
                        | "cpuCoreCount"
                        | "cpuThreadsPerCore"
                        | "cpuOptions"
                )
        )
    }
}

#[derive(Clone, Debug)]
pub struct Managed {
    pub kind: Kind,
    pub object: Value,
}

impl Managed {
    /// `None` for an object that is not this provider's.
    pub fn new(object: Value) -> Option<Self> {
        let kind = Kind::of(&object)?;
        let is_aws = text(&object["apiVersion"]).starts_with(&format!("{}.aws.", kind.service()));
        is_aws.then_some(Self { kind, object })
    }

    pub fn metadata(&self, field: &str) -> &str {
        text(&self.object["metadata"][field])
    }

    pub fn uid(&self) -> &str {
        self.metadata("uid")
    }

    pub fn version(&self) -> u64 {
        self.metadata("resourceVersion").parse().unwrap()
    }

    pub fn annotation(&self, key: &str) -> &str {
        text(&self.object["metadata"]["annotations"][key])
    }

    /// Its composition resource name.
    pub fn key(&self) -> &str {
        self.annotation(KEY_ANNOTATION)
    }

    pub fn api_version(&self) -> &str {
        text(&self.object["apiVersion"])
    }

    pub fn is_namespaced(&self) -> bool {
        !self.metadata("namespace").is_empty()
    }

    pub fn is_deleted(&self) -> bool {
        !self.metadata("deletionTimestamp").is_empty()
    }

    pub fn controller(&self) -> Option<&Value> {
        let mut owners = items(&self.object["metadata"]["ownerReferences"]).iter();
        owners
            .find(|owner| owner["controller"] == true)
            .map(|owner| &owner["uid"])
    }

    pub fn path(&self) -> String {
        let namespace = match self.metadata("namespace") {
            "" => String::new(),
            namespace => format!("/namespaces/{namespace}"),
        };
        let (plural, name) = (self.kind.plural(), self.metadata("name"));
        format!("/apis/{}{namespace}/{plural}/{name}", self.api_version())
    }

    pub fn for_provider(&self) -> &Value {
        &self.object["spec"]["forProvider"]
    }

    pub fn is_only_observed(&self) -> bool {
        self.object["spec"]["managementPolicies"] == json!(["Observe"])
    }

    pub fn may_late_initialize(&self) -> bool {
        let policies = &self.object["spec"]["managementPolicies"];
        policies.is_null() || (items(policies).iter()).any(|it| it == "*" || it == "LateInitialize")
    }

    /// What Terraform is given. A field that only `initProvider` has counts only at creation.
    pub fn config(&self, state: Option<&Value>) -> Value {
        let mut config = Self::settings(&self.object["spec"]["initProvider"]);
        if let Some(state) = state {
            for (field, value) in config.as_object_mut().unwrap() {
                *value = state[field].clone();
            }
        }
        json_patch::merge(&mut config, &Self::settings(self.for_provider()));
        if self.kind == Kind::KeyPair {
            config["keyName"] = self.annotation(EXTERNAL_NAME).into();
        }
        config
    }

    /// Terraform's state, as the status has it.
    pub fn state(&self) -> Value {
        Self::settings(&self.object["status"]["atProvider"])
    }

    /// A spec or a status with no references, and each block as an object.
    fn settings(part: &Value) -> Value {
        let fields = part.as_object().into_iter().flatten();
        fields
            .filter(|(name, _)| {
                !["Ref", "Refs", "Selector"]
                    .iter()
                    .any(|end| name.ends_with(end))
            })
            .map(|(name, value)| match items(value) {
                [block @ Value::Object(_)] if !matches!(name.as_str(), "ingress" | "egress") => {
                    (name.clone(), block.clone())
                }
                _ => (name.clone(), value.clone()),
            })
            .collect()
    }

    /// The reverse of [`Self::settings`]: the cluster-scoped API spells a block as a list of one.
    pub fn in_api_shape(&self, mut settings: Value) -> Value {
        for (name, value) in settings.as_object_mut().unwrap() {
            let is_block = value.is_object() && !is_tags(name);
            if is_block && !self.is_namespaced() {
                *value = Value::Array(vec![value.take()]);
            }
        }
        settings
    }

    /// Sets a condition, and leaves the others. It is true unless it has a `failure`'s message.
    pub fn set_condition(&mut self, name: &str, reason: &str, failure: Option<&str>) {
        let mut new = json!({"type": name, "status": "True", "reason": reason});
        if let Some(message) = failure {
            (new["status"], new["message"]) = (json!("False"), json!(message));
        }
        // The API server demands a time, and nothing reads it.
        new["lastTransitionTime"] = json!("2030-01-01T00:00:00Z");
        let mut conditions = items(&self.object["status"]["conditions"]).to_vec();
        match conditions.iter_mut().find(|old| old["type"] == name) {
            Some(old) => *old = new,
            None => conditions.push(new),
        }
        self.object["status"]["conditions"] = conditions.into();
    }
}
