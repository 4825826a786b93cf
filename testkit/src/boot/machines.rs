//! A machine for each instance of the provider's model.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Machine;
use crate::provider::{Ec2, Kind, text};

pub struct Machines {
    folder: PathBuf,
    pub by_id: BTreeMap<String, Machine>,
}

impl Machines {
    pub fn new(folder: PathBuf) -> Self {
        let by_id = BTreeMap::new();
        Self { folder, by_id }
    }

    /// Gives each new instance a disk, and returns their ids.
    pub fn make_disks(&mut self, accounts: &[&Ec2]) -> Vec<String> {
        let mut new = Vec::new();
        for ec2 in accounts {
            for instance in ec2.all(Kind::Instance) {
                let (id, settings) = (&instance.id, &instance.settings);
                let key = ec2.find(Kind::KeyPair, &settings["keyName"]);
                let key = key.map(|it| text(&it.settings["publicKey"]));
                self.by_id.entry(id.clone()).or_insert_with(|| {
                    new.push(id.clone());
                    Machine::launch(self.folder.join(id), id, text(&settings["userData"]), key)
                });
            }
        }
        new
    }

    /// Switches each machine on or off as the model has it, and returns the addresses of those that run.
    pub fn switch(&mut self, accounts: &[&Ec2]) -> BTreeMap<String, String> {
        let mut addresses = BTreeMap::new();
        for ec2 in accounts {
            let running =
                (ec2.all(Kind::Instance)).filter(|it| it.settings["instanceState"] == "running");
            addresses.extend(running.map(|it| (it.id.clone(), ec2.address_of(it).unwrap())));
        }
        // These first, as another may be about to get the address.
        let stopped = (self.by_id.iter_mut()).filter(|(id, _)| !addresses.contains_key(*id));
        stopped.for_each(|(_, machine)| machine.stop());
        for (id, address) in &addresses {
            self.by_id.get_mut(id).unwrap().run_at(address);
        }
        addresses
    }
}
