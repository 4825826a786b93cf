//! Boots a machine for each instance of a control plane's provider, for as long as a scenario runs.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use testkit::boot::{Machines, archive, metadata, network};

use crate::plane::ControlPlane;

const POLL: Duration = Duration::from_millis(300);

pub fn with_booted_boxes(plane: &ControlPlane, scenario: impl FnOnce()) {
    network::set_up();
    let (running, ended) = mpsc::channel::<()>();
    let follow = move || {
        let mut machines = Machines::new(plane.folder.join("machines"));
        let (source, mut services) = (archive::start(0), BTreeMap::new());
        while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            let ec2 = plane.provider.ec2();
            for id in machines.make_disks(&[&ec2]) {
                let machine = &machines.by_id[&id];
                machine.write("etc/apt/sources.list", &source);
                services.insert(id, metadata::serve(machine, ""));
            }
            for (id, address) in machines.switch(&[&ec2]) {
                services[&id].lock().unwrap().public_ip = address;
            }
        }
    };
    thread::scope(|scope| {
        scope.spawn(follow);
        // Dropped also by a panic, which then stops the machines.
        let _running = running;
        scenario();
    });
}
