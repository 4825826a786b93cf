//! The README's commands, and the trainer's guide from top to bottom, as each page has them. `kubectl`,
//! Crossplane, `ssh` and the boxes are real.

use std::path::{Path, PathBuf};
use std::{fs, vec};

use jiff::Timestamp;
use serde_json::json;
use testkit::boot::Person;
use testkit::programs::{function_binary, in_repository, write_program};
use testkit::provider::{IMAGES, text};

use super::{assert_contains, code_blocks, deletion};
use crate::class::{Class, Site, public_key};
use crate::plane::ControlPlane;

/// The year of the page's class. It will pass, so the test moves it.
const YEAR: &str = "2030-";
/// As attendees type them. The page's own commands name only `user-02`.
const ACCENTED: &str = "Üser Ñúmero 01";
const KEYLESS: &str = "Üser Sans Clé 03";

const SETUP: &str =
    "set -e\nmkdir -p /opt/lab\necho \"$UPBOX_USER $UPBOX_CLASS $UPBOX_HOST\" > /opt/lab/about\n";

pub fn the_readmes_commands_work_as_typed(site: Site) {
    let mut readme = Guide::open(site, "README.md");
    write_sign_ups(
        &readme.trainer.home.join("sign-ups.xlsx"),
        &public_key("user-02"),
    );
    let script = readme.next_block("sh");
    assert_eq!(script.matches("kubectl ").count(), 3, "{script}");
    assert_contains(
        &readme.shell(&script, 0),
        "The check passed on 4 of 4 boxes.",
    );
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

pub fn the_trainers_guide_works_for_one_who_has_only_the_shipped_role(plane: &ControlPlane) {
    for file in ["provider-config", "policy", "team"] {
        let path = in_repository(&format!("examples/shared-cluster/{file}.yaml"));
        plane.kubectl(&["apply", "--filename", path.to_str().unwrap()]);
    }
    // The class is a century ahead.
    let data = json!({"data": {"defaults": {"amiId": IMAGES[0]}, "limits": {"maxLifetime": null}}});
    plane.kubectl(&[
        "patch",
        "environmentconfig/upbox-policy",
        "--type=merge",
        "--patch",
        &data.to_string(),
    ]);
    plane.pretend_that_packages_run();
    let site = Site {
        plane,
        namespace: Some("team-a"),
    };
    let (mut guide, class) = (
        Guide::open(site, "docs/trainer-guide.md"),
        site.class("workshop"),
    );
    let attendee = Person::new("booted", "attendee");
    guide.run("doctor");
    rehearse(&mut guide, &class);
    build_the_class(&mut guide, &class, &attendee);
    teach(&mut guide, &class, &attendee);
    run_late_and_reset(&mut guide, &class);

    assert_contains(
        &guide.run("collect"),
        "Collected from 5 of 5 boxes into day-1.",
    );
    assert_eq!(
        guide.read(&format!("day-1/{ACCENTED}/exercises/answer")),
        "42\n"
    );
    assert_contains(&guide.run("list"), "workshop   Running   5/5");
    // `script` gives `end` a terminal to ask on.
    let end = guide.next_block("sh");
    guide.write("end.sh", &end);
    let said = guide.shell("echo workshop | script -qec 'bash -e end.sh' /dev/null", 0);
    assert_contains(&said, "5 boxes, 7 disks and 5 stable addresses");
    assert_eq!(guide.read("work/user-02/exercises/answer"), "42\n");
    assert!(class.all_managed().is_empty() && class.set().is_null());
    deletion::wait_until_nothing_is_left(&class);

    guide.run("--like");
    assert_contains(&guide.read("autumn.yaml"), "owner: autumn");
    assert_eq!(
        guide.blocks.next(),
        None,
        "the test has not followed the page to its end"
    );
}

fn rehearse(guide: &mut Guide, class: &Class) {
    guide.write(
        "setup.sh",
        "echo 'E: Unable to locate package golang-og'; exit 100",
    );
    let said = guide.run_to_status("new workshop", 1);
    assert_contains(
        &said,
        "spare-1: bootScript failed with status 100\n  E: Unable to locate",
    );
    assert_eq!(class.status()["ready"], 1, "the cluster sees nothing wrong");
    let first = class.machine("spare-1").id;

    guide.write("setup.sh", SETUP);
    let said = guide.run("--boot-script setup.sh");
    assert_eq!(
        said.matches("spare-1   ok    ok      up").count(),
        2,
        "{said}"
    );
    assert_ne!(class.machine("spare-1").id, first);
}

fn build_the_class(guide: &mut Guide, class: &Class, attendee: &Person) {
    write_sign_ups(
        &guide.trainer.home.join("Sign-ups (Responses).xlsx"),
        &attendee.key,
    );
    let said = guide.run("--cards");
    assert_contains(&said, "Users: 3 added");
    assert_contains(&said, "Uses: 4 t4g.small for ");
    assert_contains(&said, "The check passed on 4 of 4 boxes.");
    assert_contains(&guide.read("chase.csv"), "user-03@example.org");
    let composed = json!([class.boxes(), class.all_managed()]).to_string();
    assert_contains(&composed, &public_key("corrected"));
    assert!(!composed.contains("first-try") && !composed.contains("user-03@example.org"));
    let (cards, address) = (guide.read("cards.html"), class.address("user-02").unwrap());
    for user in [ACCENTED, "user-02", KEYLESS] {
        assert_contains(&cards, user);
        assert_contains(&cards, &class.address(user).unwrap());
    }
    for on_each in [
        "<dt>Password</dt><dd><code>",
        "11–15 Mar 2130",
        "Wi-Fi: Lab guests",
        ":8080",
    ] {
        assert_eq!(cards.matches(on_each).count(), 4, "{on_each}");
    }
    assert_eq!(
        attendee.ssh(&address, "cat /opt/lab/about"),
        format!("user-02 workshop {address}\n")
    );

    let password = password_in(&guide.run("--format text"));
    assert_contains(&guide.read("drafts/user-02.eml"), "<user-02@example.org>");
    assert!(Person::new("booted", "remote").can_log_in_with(&password, &address, ""));

    let with_variables = format!("  parameters:\n{}", guide.next_block("yaml"));
    guide.edit_class("  parameters:\n", &with_variables);
    guide.write("workshop.env", "ANTHROPIC_API_KEY=example-key\n");
    guide.run("create secret");
    assert_eq!(
        attendee.ssh(&address, "printenv ANTHROPIC_API_KEY"),
        "example-key\n"
    );
}

fn teach(guide: &mut Guide, class: &Class, attendee: &Person) {
    assert_contains(&guide.run("check"), "The check passed on 4 of 4 boxes.");
    let exercises = guide.trainer.home.join("exercises");
    fs::create_dir(&exercises).unwrap();
    write_program(
        &exercises.join("prepare.sh"),
        "#!/bin/sh\necho 42 > answer\n",
    );
    let hand_out = guide.next_block("sh");
    assert_contains(&guide.shell(&hand_out, 0), "Succeeded on 4 of 4 boxes.");
    assert_contains(&guide.run("ssh"), " answer\n");

    let walk_in = Person::new("booted", "walk-in");
    guide.write("user-04.pub", &walk_in.key);
    assert_contains(
        &guide.run("roster user-04.pub"),
        "Plan: 1 new, 4 unchanged.",
    );
    let address = class.address("user-04").unwrap();
    assert_eq!(
        walk_in.ssh(&address, "printenv ANTHROPIC_API_KEY"),
        "example-key\n"
    );
    assert!(!text(&class.machine("user-04").settings["userData"]).contains("example-key"));
    guide.shell(&hand_out, 0);

    let (before, address) = (class.machine("user-02"), class.address("user-02").unwrap());
    let new_laptop = Person::new("booted", "new-laptop");
    guide.write("user-02.pub", &new_laptop.key);
    guide.run("--replace-keys");
    assert!(new_laptop.can_log_in(&address) && !attendee.can_log_in(&address));
    let password = password_in(&guide.run("password"));
    assert!(attendee.can_log_in_with(&password, &address, ""));
    assert!(!guide.read("cards.html").contains(&password));
    class.wait_for("nothing is left to install", |it| it["problems"].is_null());
    assert_eq!(class.machine("user-02"), before);
}

fn run_late_and_reset(guide: &mut Guide, class: &Class) {
    // To play a night, the time for trying the boxes is made to end now.
    let (file, address) = (guide.read("class.yaml"), class.address("user-02"));
    let set_up_until = file
        .lines()
        .find_map(|it| it.trim().strip_prefix("keepOnUntil: "));
    guide.edit_class(set_up_until.unwrap(), &Timestamp::now().to_string());
    // A new box would run for 15 minutes before its first stop.
    class.annotate_instances(
        &json!({"crossplane.io/external-create-pending": "2020-01-01T00:00:00Z"}),
    );
    assert_contains(
        &guide.shell("kubectl upbox up class.yaml 2>&1", 0),
        "not checked, as the box is off",
    );
    let said = guide.shell("kubectl upbox end workshop --collect work --yes 2>&1", 1);
    assert_contains(&said, "nothing is deleted, as a box was missed");

    let said = guide.run("extend");
    assert_contains(&said, "Plan: 5 started");
    assert_contains(&said, "The check passed on 5 of 5 boxes.");
    let first = class.machine("user-02").id;
    assert_contains(&guide.run("reset"), "user-02   retired until");
    assert_ne!(class.machine("user-02").id, first);
    assert_eq!(class.address("user-02"), address);
    assert_contains(&guide.run("--undo"), "restored with its disk");
    assert_eq!(
        (class.machine("user-02").id, class.address("user-02")),
        (first, address)
    );
}

fn password_in(card: &str) -> String {
    let password = card.lines().find_map(|it| it.strip_prefix("Password: "));
    password.expect(card).into()
}

/// As Google Forms has them, with an answer that was corrected and one with no key.
fn write_sign_ups(path: &Path, key_of_user_02: &str) {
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
        ["user-02@example.org", "user-02", "", key_of_user_02],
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

/// The page's code blocks but those that only show an output, and who types them.
struct Guide<'a> {
    site: Site<'a>,
    kubeconfig: PathBuf,
    blocks: vec::IntoIter<String>,
    trainer: Person,
}

impl<'a> Guide<'a> {
    fn open(site: Site<'a>, page: &str) -> Self {
        site.create_network("lab-network");
        let page = fs::read_to_string(in_repository(page)).unwrap();
        let page = page.replace(YEAR, "2130-");
        let trainer = Person::new("booted", "trainer");
        let plugin = trainer.home.join("kubectl-upbox");
        std::os::unix::fs::symlink(function_binary(), plugin).unwrap();
        let admins = || site.plane.folder.join("kubeconfig");
        Self {
            site,
            kubeconfig: site
                .namespace
                .map_or_else(admins, |it| site.plane.kubeconfig_of_a_trainer(it)),
            blocks: code_blocks(&page).into_iter(),
            trainer,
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
    fn edit_class(&self, old: &str, new: &str) {
        let class = self.read("class.yaml");
        assert_contains(&class, old);
        self.write("class.yaml", &class.replace(old, new));
    }

    #[track_caller]
    fn shell(&self, script: &str, status: i32) -> String {
        let mut shell = self.trainer.shell(&format!("set -euo pipefail\n{script}"));
        let kubectl = self.site.plane.command("kubectl");
        shell.envs(kubectl.get_envs().map(|(name, it)| (name, it.unwrap())));
        let output = shell.env("KUBECONFIG", &self.kubeconfig).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{script}{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.trainer.home.join(file)).unwrap()
    }

    fn write(&self, file: &str, content: &str) {
        fs::write(self.trainer.home.join(file), content).unwrap();
    }
}
