//! One instance: an overlay on the shared root, booted by systemd-nspawn.

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use crate::programs::{Process, empty_folder, run};
use serde_json::json;

use super::{PATIENCE, network, wait_for};

/// What makes Debian's root behave as Ubuntu's image does. With NoCloud as the only datasource,
/// nothing asks a metadata address.
const IMAGE: [(&str, &str); 7] = [
    (
        "etc/cloud/cloud.cfg.d/90-test.cfg",
        concat!(
            "datasource_list: [NoCloud]\n",
            "network: {config: disabled}\n",
            "locale: false\nresize_rootfs: false\ngrowpart: {mode: 'off'}\n",
            "system_info: {default_user: {name: ubuntu, groups: [adm, sudo]}}\n",
        ),
    ),
    (
        "etc/ssh/sshd_config.d/60-cloudimg-settings.conf",
        "PasswordAuthentication no\n",
    ),
    ("etc/locale.conf", "LANG=C.UTF-8\n"),
    ("etc/hosts", "127.0.0.1 localhost box\n"),
    ("etc/resolv.conf", ""),
    ("etc/machine-id", ""),
    ("etc/apt/sources.list", ""),
];

/// systemd needs cgroups of its own, and no systemd is there outside to make them.
const IN_CGROUPS: &str = r#"for it in $CGROUPS; do mkdir "$it" && echo $$ > "$it/cgroup.procs" || exit; done; exec "$@""#;

pub struct Machine {
    id: String,
    folder: PathBuf,
    nspawn: Option<Process>,
    address: String,
}

impl Machine {
    /// Where cloud-init reads it at the first boot.
    pub const USER_DATA: &str = "var/lib/cloud/seed/nocloud/user-data";

    /// A new disk. `key` is the one in the instance's key pair.
    pub fn launch(folder: PathBuf, id: &str, user_data: &str, key: Option<&str>) -> Self {
        let shared = env::var("BOX_FOLDER").expect("needs a root: run scripts/boot");
        let folder = empty_folder(folder);
        let [upper, work, root] = ["upper", "work", "root"].map(|it| empty_folder(folder.join(it)));
        let layers = format!(
            "lowerdir={shared}/root,upperdir={},workdir={}",
            upper.display(),
            work.display()
        );
        run(Command::new("mount")
            .args(["--types=overlay", "-o", &layers, "overlay"])
            .arg(root));

        let machine = Self {
            id: id.into(),
            folder,
            nspawn: None,
            address: String::new(),
        };
        IMAGE
            .iter()
            .for_each(|(path, text)| machine.write(path, text));
        let keys = Vec::from_iter(key);
        let meta_data = json!({"instance-id": id, "local-hostname": "box", "public-keys": keys});
        machine.write(
            "var/lib/cloud/seed/nocloud/meta-data",
            &meta_data.to_string(),
        );
        machine.write(Self::USER_DATA, user_data);
        // Nothing listens there. It keeps every box's scripts away from the real service's address.
        machine.set_metadata_service("127.0.0.1:9");
        machine
    }

    pub fn set_metadata_service(&self, address: &str) {
        let setting = format!(
            "[Manager]\nDefaultEnvironment=AWS_EC2_METADATA_SERVICE_ENDPOINT=http://{address}\n"
        );
        self.write("etc/systemd/system.conf.d/90-test.conf", &setting);
    }

    fn path(&self, path: &str) -> PathBuf {
        self.folder.join("root").join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    /// A file of the disk, or nothing.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    pub fn is_on(&self) -> bool {
        self.nspawn.is_some()
    }

    /// Starts it, or moves it there as an Elastic IP would.
    pub fn run_at(&mut self, address: &str) {
        match self.is_on() {
            false => self.start(address),
            true if self.address != address => network::set_address(&self.id, address),
            true => {}
        }
        self.address = address.into();
    }

    /// Meanwhile packets are lost with no word to either end, as when the Wi-Fi drops.
    pub fn cut_off_for(&self, time: Duration) {
        let port = network::port_of(&self.id);
        network::ip(&format!("link set {port} down"));
        thread::sleep(time);
        network::ip(&format!("link set {port} up"));
        let connect = || TcpStream::connect((&*self.address, 22));
        wait_for("the box is back", connect, Result::is_ok).unwrap();
    }

    fn start(&mut self, address: &str) {
        let mut command = Command::new("sh");
        command.args([
            "-c",
            IN_CGROUPS,
            "-",
            "systemd-nspawn",
            "--boot",
            "--machine",
            &self.id,
        ]);
        command.args([
            "--register=no",
            "--keep-unit",
            "--console=pipe",
            "--link-journal=no",
        ]);
        command.args(["--resolv-conf=off", "--timezone=off"]);
        // To systemd this is the power button, which is what EC2 presses.
        command.arg("--kill-signal=SIGRTMIN+4");
        command.args([
            "--network-namespace-path",
            &network::plug_in(&self.id, address),
        ]);
        command.arg("--directory").arg(self.path(""));
        command
            .env("CGROUPS", self.cgroups().join(" "))
            .env("SYSTEMD_NSPAWN_UNIFIED_HIERARCHY", "1");
        self.nspawn = Some(Process::start(
            &mut command,
            self.folder.join("console.log"),
        ));
    }

    pub fn wait_for_cloud_init(&mut self) {
        let finished = self.end_of_boot();
        let nspawn = self.nspawn.as_mut().unwrap();
        let look = || {
            nspawn.assert_running();
            finished.exists()
        };
        wait_for("cloud-init has ended", look, |&it| it);
    }

    /// Waits until the box has shut itself down, as it does here for a reboot too.
    pub fn wait_for_shutdown(&mut self) {
        let nspawn = self.nspawn.as_mut().unwrap();
        wait_for("the box is down", || nspawn.has_ended(), |&it| it);
        self.stop();
    }

    pub fn stop(&mut self) {
        let Some(mut nspawn) = self.nspawn.take() else {
            return;
        };
        let has_shut_down = nspawn.terminate(PATIENCE);
        // At a second SIGTERM, systemd-nspawn kills the box.
        nspawn.terminate(PATIENCE);
        network::unplug(&self.id);
        let remove = ["-depth", "-type", "d", "-delete"];
        run(Command::new("find").args(self.cgroups()).args(remove));
        _ = fs::remove_file(self.end_of_boot());
        // A second panic would abort all the tests, and leave their boxes running.
        assert!(
            has_shut_down || thread::panicking(),
            "the box did not shut down; see {}",
            self.folder.join("console.log").display()
        );
    }

    /// The file that cloud-init writes last, at each boot.
    fn end_of_boot(&self) -> PathBuf {
        self.path(&format!(
            "var/lib/cloud/instances/{}/boot-finished",
            self.id
        ))
    }

    /// One below the test's own, in each hierarchy that systemd uses.
    fn cgroups(&self) -> Vec<String> {
        let own = fs::read_to_string("/proc/self/cgroup").unwrap();
        let below = |mount: &str, hierarchy: &str| {
            let (_, path) = own.lines().find_map(|it| it.split_once(hierarchy)).unwrap();
            format!(
                "/sys/fs/cgroup/{mount}{path}/upbox-{}-{}",
                std::process::id(),
                self.id
            )
        };
        match Path::new("/sys/fs/cgroup/unified").exists() {
            true => vec![below("unified", "0::"), below("systemd", ":name=systemd:")],
            false => vec![below("", "0::")],
        }
    }
}

/// What the box has written stays in `upper`, for a look after a failure.
impl Drop for Machine {
    fn drop(&mut self) {
        self.stop();
        _ = Command::new("umount").arg(self.path("")).status();
    }
}
