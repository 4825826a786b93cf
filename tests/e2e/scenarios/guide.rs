//! The README's steps, and the trainer's guide from top to bottom, with each page's own commands.

use std::path::{Path, PathBuf};
use std::{env, fs, vec};

use jiff::Timestamp;
use serde_json::json;
use testkit::local_ssh;
use testkit::programs::{empty_folder, in_repository};

use super::{assert_contains, deletion};
use crate::class::{Site, public_key};
use crate::plane::PATIENCE;
use crate::plane::api::{is_true, text};

/// The year of the page's class. It will pass, so the test moves it.
const YEAR: &str = "2030-";
/// As attendees type them. The page's own commands name only `user-02`.
const ACCENTED: &str = "Üser Ñúmero 01";
const KEYLESS: &str = "Üser Sans Clé 03";
const TRAINER: &str = "trainer";

pub fn the_readmes_four_steps_work_as_typed(site: Site) {
    let mut readme = Guide::open(site, "README.md");
    write_sign_ups(&readme.folder.join("sign-ups.xlsx"));
    readme.run("--passwords");
    let (class, cards) = (site.class("workshop"), readme.read("cards.html"));
    assert_eq!(cards.matches("<dt>Password</dt><dd><code>").count(), 4);
    assert_contains(&cards, &class.address(KEYLESS).unwrap());
    assert!(!readme.read("class.yaml").contains("kind: Secret"));
    assert_eq!(
        class.machine(KEYLESS).settings["rootBlockDevice"]["encrypted"],
        true
    );
    site.wait_until_protected(&class.path(), true);
}

pub fn the_trainers_guide_works_as_written(site: Site) {
    let mut guide = Guide::open(site, "docs/trainer-guide.md");
    let class = site.class("workshop");
    write_sign_ups(&guide.folder.join("Sign-ups (Responses).xlsx"));
    let script = guide.next_block("sh");
    assert!(script.matches("kubectl ").count() <= 5, "{script}");
    assert_contains(&guide.shell(&script, 0), "Users: 3 added");
    assert_contains(&guide.read("chase.csv"), "user-03@example.org");
    let first = class.machine("user-02");
    assert_contains(text(&first.settings["userData"]), &public_key(TRAINER));
    let composed = json!([class.boxes(), class.all_managed()]).to_string();
    assert_contains(&composed, &public_key("corrected"));
    assert!(!composed.contains("first-try") && !composed.contains("user-03@example.org"));
    assert_eq!(
        class.set()["spec"]["parameters"]["users"][KEYLESS]["email"],
        "user-03@example.org"
    );

    let table = guide.run("--format ssh-config");
    let (cards, address) = (guide.read("cards.html"), class.address("user-02"));
    for output in [&table, &cards, &guide.read("ssh-config")] {
        for user in [ACCENTED, "user-02", KEYLESS] {
            assert_contains(output, user);
            assert_contains(output, &class.address(user).unwrap());
        }
    }
    assert_contains(&guide.read("ssh-config"), " user-numero-01\n");
    assert_contains(&guide.read("inventory.yaml"), "acme-workshop-spare-1:");
    for on_each in [
        "<dt>Password</dt><dd><code>",
        "11–15 Mar 2130",
        "Wi-Fi: Lab guests",
    ] {
        assert_eq!(cards.matches(on_each).count(), 4, "{on_each}");
    }

    let with_variables = format!("  parameters:\n{}", guide.next_block("yaml"));
    guide.edit_class("  parameters:\n", &with_variables);
    guide.write("workshop.env", "ANTHROPIC_API_KEY=example-key\n");
    assert_contains(&guide.run("create secret"), "Synced 4 of 4 boxes.");
    assert_contains(
        &local_ssh::read(&guide.folder, &first.id, ".upbox/env"),
        "example-key",
    );

    // To play a night, the time for trying the boxes is made to end now.
    let file = guide.read("class.yaml");
    let set_up_until = file
        .lines()
        .find_map(|it| it.trim().strip_prefix("keepOnUntil: "));
    let (set_up_until, past) = (set_up_until.unwrap(), Timestamp::now().to_string());
    guide.edit_class(set_up_until, &past);
    // A new box would run for 15 minutes before its first stop.
    let long_ago = json!({"crossplane.io/external-create-pending": "2020-01-01T00:00:00Z"});
    class.annotate_instances(&long_ago);
    guide.apply_class();
    assert_eq!(
        class.machine("user-02").settings["instanceState"],
        "stopped"
    );
    assert_contains(&guide.run("--now"), "Plan: 4 started");

    // The page's evening is years away, so it keeps the box on from now.
    let late = format!("user-02:\n{}", guide.next_block("yaml"));
    guide.edit_class("user-02:\n", &late);
    assert_contains(&guide.run("apply"), "Plan: 1 started");
    guide.edit_class(&past, set_up_until);
    guide.apply_class();
    let morning = class.machine("user-02");
    assert_eq!(morning.settings["instanceState"], "running");
    assert_eq!(class.address("user-02"), address);

    guide.write("user-04.pub", &public_key("user-04"));
    let table = guide.run("roster user-04.pub");
    assert_contains(&table, &class.address("user-04").unwrap());
    let walk_in = class.machine("user-04");
    assert!(!text(&walk_in.settings["userData"]).contains("example-key"));
    assert_contains(
        &local_ssh::read(&guide.folder, &walk_in.id, ".upbox/env"),
        "example-key",
    );

    guide.write("user-02.pub", &public_key("a-new-laptop"));
    assert_contains(&guide.run("sync workshop"), "Synced 5 of 5 boxes.");
    let keys = local_ssh::read(&guide.folder, &first.id, ".ssh/authorized_keys");
    assert_contains(&keys, &public_key("a-new-laptop"));
    let look = || class.upbox("user-02")["status"].take();
    (site.plane).wait_for("the key counts as applied", look, |it| {
        is_true(it, "SpecApplied")
    });
    assert_eq!(class.machine("user-02"), morning);

    let with_reset = format!("user-02:\n{}", guide.next_block("yaml"));
    guide.edit_class("user-02:\n", &with_reset);
    assert_contains(&guide.run_to_status("plan", 3), "user-02   retired until");
    guide.run("apply");
    assert_ne!(class.machine("user-02").id, first.id);
    assert_eq!(class.address("user-02"), address);

    guide.edit_class(&with_reset, "user-02:\n");
    assert_contains(&guide.run_to_status("plan", 3), "restored with its disk");
    guide.run("apply");
    assert_eq!(class.machine("user-02").id, first.id);
    assert_eq!(class.address("user-02"), address);

    guide.run("delete upboxset");
    deletion::wait_until_nothing_is_left(&class);
    assert_eq!(
        guide.blocks.next(),
        None,
        "the test has not followed the page to its end"
    );
}

/// As Google Forms has them, with an answer that was corrected and one with no key.
fn write_sign_ups(path: &Path) {
    let pasted = format!(
        "$ cat ~/.ssh/id_ed25519.pub\n{}\n$",
        public_key("corrected")
    );
    let rows = [
        ["Email Address", "First name", "Last name", "SSH public key"],
        [
            "user-01@example.org",
            "user",
            "Numero 01",
            &public_key("first-try"),
        ],
        ["user-02@example.org", "user-02", "", &public_key("user-02")],
        [
            "user-03@example.org",
            "Üser",
            "Sans Clé 03",
            "I don't have one",
        ],
        ["User-01@example.org", "Üser", "Ñúmero 01", &pasted],
    ];
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook
        .add_worksheet()
        .write_row_matrix(0, 0, rows)
        .unwrap();
    workbook.save(path).unwrap();
}

/// The page's code blocks but those that reach a box, and the trainer's folder.
struct Guide<'a> {
    site: Site<'a>,
    blocks: vec::IntoIter<String>,
    folder: PathBuf,
}

impl<'a> Guide<'a> {
    fn open(site: Site<'a>, page: &str) -> Self {
        site.create_network("lab-network");
        let page = fs::read_to_string(in_repository(page)).unwrap();
        let page = page.replace(YEAR, "2130-");
        let blocks = page.split("```").skip(1).step_by(2);
        let blocks = blocks.filter(|block| !block.starts_with("console\n"));
        let folder = empty_folder(site.plane.folder.join("trainer"));
        // The binary that serves may be the image's, which reads no workbook.
        std::os::unix::fs::symlink(
            env!("CARGO_BIN_EXE_function-upbox"),
            folder.join("kubectl-upbox"),
        )
        .unwrap();
        local_ssh::install(&folder);
        fs::create_dir_all(folder.join(".ssh")).unwrap();
        fs::write(folder.join(".ssh/id_ed25519.pub"), public_key(TRAINER)).unwrap();
        Self {
            site,
            blocks: Vec::from_iter(blocks.map(String::from)).into_iter(),
            folder,
        }
    }

    #[track_caller]
    fn next_block(&mut self, language: &str) -> String {
        let block = self.blocks.next().unwrap();
        let (found, content) = block.split_once('\n').unwrap();
        assert_eq!(found, language, "the page goes on with:\n{content}");
        content.to_owned()
    }

    /// Runs the next block, which must hold `landmark`, and returns its output.
    #[track_caller]
    fn run(&mut self, landmark: &str) -> String {
        self.run_to_status(landmark, 0)
    }

    #[track_caller]
    fn run_to_status(&mut self, landmark: &str, status: i32) -> String {
        let script = self.next_block("sh");
        assert_contains(&script, landmark);
        self.shell(&script, status)
    }

    #[track_caller]
    fn apply_class(&self) {
        let wait = "kubectl wait upboxset/workshop --for=condition=Ready --timeout=15m";
        self.shell(
            &format!("kubectl apply --server-side -f class.yaml; {wait}"),
            0,
        );
    }

    #[track_caller]
    fn edit_class(&self, old: &str, new: &str) {
        let class = self.read("class.yaml");
        assert_contains(&class, old);
        self.write("class.yaml", &class.replace(old, new));
    }

    #[track_caller]
    fn shell(&self, script: &str, status: i32) -> String {
        let path = format!("{}:{}", self.folder.display(), env::var("PATH").unwrap());
        let mut shell = self.site.plane.command("timeout");
        shell.arg(PATIENCE.as_secs().to_string());
        shell.args(["bash", "-euo", "pipefail", "-c", script]);
        let output = shell
            .current_dir(&self.folder)
            .env("PATH", path)
            .env("HOME", &self.folder)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(status), "{script}{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    fn write(&self, file: &str, content: &str) {
        fs::write(self.folder.join(file), content).unwrap();
    }
}
