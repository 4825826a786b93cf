//! One bridge, in the namespace that the suite's script has made. It leads nowhere else.

use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::programs::{assert_only_loopback, empty_folder, in_target, run};

/// The test's own address. The provider's model gives the boxes theirs from the same /24.
pub const GATEWAY: &str = "203.0.113.254";

/// A bridge that is given none borrows the lowest of its ports' MAC addresses. When that box stops,
/// the others go on answering to an address that is gone, and their logins hang.
const GATEWAY_MAC: &str = "02:00:00:00:00:fe";

/// What this namespace has as `/etc/hosts`.
static HOSTS: LazyLock<PathBuf> = LazyLock::new(|| {
    assert_only_loopback();
    let outer = env::var_os("OUTER_MOUNTS").expect("needs mounts of its own: run scripts/boot");
    assert_ne!(fs::read_link("/proc/self/ns/mnt").unwrap(), outer);
    // Otherwise each box's port gets an IPv6 address, and at any change of address another test's
    // Chromium drops the requests that it has queued. A kernel with no IPv6 has no such file.
    let no_ipv6 = "/proc/sys/net/ipv6/conf/default/disable_ipv6";
    if fs::exists(no_ipv6).unwrap() {
        fs::write(no_ipv6, "1").unwrap();
    }
    ip(&format!("link add lab address {GATEWAY_MAC} type bridge"));
    ip(&format!("address add {GATEWAY}/24 dev lab"));
    ip("link set lab up");

    let hosts = empty_folder(in_target("network")).join("hosts");
    fs::write(&hosts, "127.0.0.1 localhost\n").unwrap();
    run(Command::new("mount")
        .arg("--bind")
        .arg(&hosts)
        .arg("/etc/hosts"));
    // `ip netns` and systemd-nspawn keep their state there.
    run(Command::new("mount").args(["--types=tmpfs", "tmpfs", "/run"]));
    hosts
});

pub fn ip(arguments: &str) -> String {
    run(Command::new("ip").args(arguments.split(' ')))
}

pub fn set_up() {
    LazyLock::force(&HOSTS);
}

/// The lines of an HTTP request, up to its body.
pub fn read_request(connection: &TcpStream) -> Vec<String> {
    let lines = BufReader::new(connection).lines().map_while(Result::ok);
    lines.take_while(|it| !it.is_empty()).collect()
}

/// Stands in for a record in Route 53.
pub fn add_name(name: &str, address: &str) {
    let mut hosts = File::options().append(true).open(&*HOSTS).unwrap();
    hosts
        .write_all(format!("{address} {name}\n").as_bytes())
        .unwrap();
}

/// The bridge's end of the link to the namespace `name`.
pub fn port_of(name: &str) -> String {
    format!("port-{}", &name[name.len().saturating_sub(10)..])
}

/// Makes a namespace with one interface on the bridge and no default route, and returns its path.
pub fn plug_in(name: &str, address: &str) -> String {
    let port = port_of(name);
    ip(&format!("netns add {name}"));
    ip(&format!(
        "link add {port} type veth peer name eth0 netns {name}"
    ));
    ip(&format!("link set {port} master lab up"));
    ip(&format!("-netns {name} link set eth0 up"));
    ip(&format!("-netns {name} link set lo up"));
    set_address(name, address);
    format!("/run/netns/{name}")
}

pub fn set_address(name: &str, address: &str) {
    ip(&format!("-netns {name} -4 address flush dev eth0"));
    ip(&format!("-netns {name} address add {address}/24 dev eth0"));
    ip(&format!("neighbour flush to {address}"));
}

pub fn unplug(name: &str) {
    ip(&format!("-netns {name} link delete eth0"));
    ip(&format!("netns delete {name}"));
}
