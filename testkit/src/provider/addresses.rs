//! What AWS would do with Elastic IPs and Route 53 records.

use serde_json::{Value, json};

use super::ec2::{Ec2, Resource, refusal};
use super::managed::{Kind, text};

/// The only hosted zone, and its domain. These constants stand in `tests/contract/aws.py` too.
pub const ZONE_ID: &str = "Z0123456789";
pub const DOMAIN: &str = "lab.example.org";
/// Someone else has a record of this name in the zone.
pub const TAKEN_NAME: &str = "www";
/// An address with this tag is one more than the quota allows.
pub const OVER_QUOTA_TAG: &str = "over-quota";

impl Ec2 {
    /// The Elastic IP that an instance has, or else the one that it was given at its start.
    pub fn address_of(&self, instance: &Resource) -> Option<String> {
        match self.association("instanceId", &instance.id) {
            Some(association) => Some(text(&association.settings["publicIp"]).into()),
            None => instance.address.map(|it| it.to_string()),
        }
    }

    pub fn association(&self, field: &str, id: &str) -> Option<&Resource> {
        let mut all = self.all(Kind::EipAssociation);
        all.find(|it| it.settings[field] == id)
    }

    pub(super) fn allocate(&mut self, settings: &mut Value, id: &str) -> Result<(), String> {
        if !settings["tags"][OVER_QUOTA_TAG].is_null() {
            let message = "The maximum number of addresses has been reached.";
            return Err(refusal("AddressLimitExceeded", message));
        }
        settings["allocationId"] = id.into();
        settings["publicIp"] = self.next_address().to_string().into();
        Ok(())
    }

    /// It takes the address from any instance that has it.
    pub(super) fn associate(&mut self, settings: &mut Value) -> Result<(), String> {
        if !settings["networkInterfaceId"].is_null() {
            let message = "Give an instance or an interface, not both.";
            return Err(refusal("InvalidParameterCombination", message));
        }
        let address = self.find(Kind::Eip, &settings["allocationId"]);
        let address = address.ok_or_else(|| refusal("InvalidAllocationID.NotFound", "None."))?;
        let instance = self.find(Kind::Instance, &settings["instanceId"]);
        let instance = instance.ok_or_else(|| refusal("InvalidInstanceID.NotFound", "None."))?;
        if instance.settings["instanceState"] == "pending" {
            let message = "The pending instance is not in a valid state for this operation.";
            return Err(refusal("InvalidInstanceID", message));
        }
        settings["publicIp"] = address.settings["publicIp"].clone();
        settings["networkInterfaceId"] = instance.settings["primaryNetworkInterfaceId"].clone();
        for field in ["allocationId", "instanceId"] {
            self.disassociate(field, text(&settings[field]));
        }
        self.instance(text(&settings["instanceId"])).address = None;
        Ok(())
    }

    /// Ends the association whose `field` is `id`. A running instance gets an address of its own again.
    pub fn disassociate(&mut self, field: &str, id: &str) {
        let Some(association) = self.association(field, id).cloned() else {
            return;
        };
        self.forget(&association.id);
        let id = &association.settings["instanceId"];
        if let Some(instance) = self.find(Kind::Instance, id) {
            let state = instance.settings["instanceState"].clone();
            self.set_state(text(id), text(&state));
        }
    }

    /// Returns the record's id.
    pub(super) fn add_record(&mut self, settings: &mut Value) -> Result<String, String> {
        if settings["zoneId"] != ZONE_ID {
            let zone_id = text(&settings["zoneId"]);
            return Err(format!(
                "reading Route 53 Hosted Zone ({zone_id}): couldn't find resource"
            ));
        }
        let name = text(&settings["name"]).to_owned();
        let id = format!("{ZONE_ID}_{name}_A");
        if name == format!("{TAKEN_NAME}.{DOMAIN}") || self.find(Kind::Record, &json!(id)).is_some()
        {
            let message = format!(
                "[Tried to create resource record set [name='{name}.', type='A'] but it already exists]"
            );
            return Err(refusal("InvalidChangeBatch", &message));
        }
        settings["fqdn"] = match name.ends_with(DOMAIN) {
            true => name.into(),
            false => format!("{name}.{DOMAIN}").into(),
        };
        Ok(id)
    }

    /// What a resolver would answer.
    pub fn resolve(&self, host: &str) -> Option<&str> {
        let record = self
            .all(Kind::Record)
            .find(|it| it.settings["fqdn"] == host)?;
        Some(text(&record.settings["records"][0]))
    }
}
