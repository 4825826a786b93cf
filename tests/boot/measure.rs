//! Measurements, which `scripts/boot` runs only by name. Each prints its figures for the docs.

use std::time::{Duration, Instant};
use std::{env, fs, thread};

use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Scene, public_key};
use testkit::kubectl;
use testkit::programs::run;

use crate::rig::Lab;
use crate::rig::browser::{Brand, Browser};

const ROUNDS: usize = 5;
const FILES: usize = 50;

#[test]
#[ignore = "run scripts/boot measure::a_class_of_40 --nocapture"]
fn a_class_of_40_gets_new_keys() {
    let mut lab = Lab::running(
        "class-of-40",
        Scene::set(40).with(json!({"anthropicApiKey": "spent-key"})),
    );
    let users = (1..=40).map(|it| format!("user-{it:02}"));
    let users = users.map(|it| (it.clone(), json!({"publicKey": public_key(&it)})));
    lab.edit(json!({"anthropicApiKey": "new-key", "users": Value::from_iter(users)}));
    kubectl::serve(&mut lab.class, &lab.trainer.home);
    let start = Instant::now();
    let said = run(&mut lab.trainer.shell("function-upbox sync class"));
    assert_eq!(said, "Synced 40 of 40 boxes.\n");
    println!("sync took {:.1?}", start.elapsed());
    assert_eq!(lab.on("user-40", "printenv ANTHROPIC_API_KEY"), "new-key\n");
}

/// All work on ten boxes at a time, and each run's result is checked.
#[test]
#[ignore = "run scripts/boot measure::beside_ansible --nocapture"]
fn beside_ansible() {
    let boxes = env::var("BOXES").map_or(20, |it| it.parse().unwrap());
    let mut lab = Lab::running("beside-ansible", Scene::set(boxes));
    kubectl::serve(&mut lab.class, &lab.trainer.home);
    let shell = |script: &str| run(&mut lab.trainer.shell(script));
    shell("function-upbox access class --format ansible > inventory.yaml");
    shell(
        "function-upbox access class --format ssh-config > config; sed -n 's/^Host //p' config > hosts",
    );
    shell(&format!(
        "function-upbox run class 'mkdir work; for it in $(seq {FILES}); do head -c 15000 /dev/urandom | base64 > work/$it; done'"
    ));

    const ANSIBLE: &str = "ansible all -i inventory.yaml --forks 10";
    let ours = [
        "function-upbox run class 'echo $((6 * 7))'",
        "function-upbox collect class work",
    ]
    .map(String::from);
    let theirs = |prefix: &str, module: &str| {
        let run = format!("{prefix} {ANSIBLE} -m {module} -a 'echo $((6 * 7))'");
        let pack = format!(
            "{prefix} {ANSIBLE} --become -m {module} -a 'tar czf /tmp/work.tgz -C /home/ubuntu work'"
        );
        let fetch = format!("{prefix} {ANSIBLE} -m fetch -a 'src=/tmp/work.tgz dest=collected'");
        [run, format!("{pack} && {fetch}")]
    };
    let bare = [
        "ssh -F config $0 echo 42",
        "mkdir -p collected/$0 && ssh -F config $0 \"sudo tar -c work | gzip -1\" | tar -xzC collected/$0",
    ];
    let bare = bare.map(|it| format!("xargs -n 1 -P 10 sh -c '{it}' < hosts"));
    // Ansible keeps each connection for a minute, which only a command that follows at once can use.
    let close = "for it in .ansible/cp/*; do [ ! -S $it ] || ssh -S $it -O exit any; done";
    let peers = [
        ("function-upbox", ours, close),
        ("ssh alone", bare, close),
        ("ansible", theirs("", "shell"), close),
        ("ansible, connections open", theirs("", "shell"), "true"),
        (
            "ansible, raw and pipelining",
            theirs("ANSIBLE_PIPELINING=1", "raw"),
            close,
        ),
    ];
    let mut times = vec![[Vec::new(), Vec::new()]; peers.len()];
    // The first round warms the caches, and the peers take turns.
    for _ in 0..=ROUNDS {
        for ((name, commands, before), times) in peers.iter().zip(&mut times) {
            for (job, command) in commands.iter().enumerate() {
                shell(&format!("rm -rf collected; {before}"));
                let start = Instant::now();
                let output = shell(command);
                times[job].push(start.elapsed());
                let done = match job {
                    0 if *name == "function-upbox" => {
                        output.lines().next().unwrap().split(", ").count()
                    }
                    0 => output.lines().filter(|it| it.trim() == "42").count(),
                    _ => fs::read_dir(lab.trainer.home.join("collected"))
                        .unwrap()
                        .count(),
                };
                assert_eq!(done, boxes, "{command}: {output}");
            }
        }
    }
    shell(close);
    let median = |times: &Vec<Duration>| {
        let mut times = times[1..].to_vec();
        times.sort();
        times[ROUNDS / 2].as_secs_f64()
    };
    println!("| {boxes} boxes | Run | Collect |");
    for ((name, ..), own) in peers.iter().zip(&times) {
        let cell = |job: usize| {
            format!(
                "{:.1} s ({:.1}×)",
                median(&own[job]),
                median(&own[job]) / median(&times[0][job])
            )
        };
        println!("| {name} | {} | {} |", cell(0), cell(1));
    }
}

/// The proportional set size counts a page that processes share once.
#[test]
#[ignore = "run scripts/boot measure::the_editors_memory --nocapture"]
fn the_editors_memory() {
    const USER: &str = "spare-1";
    const MIB: &str = "sudo sh -c 'cat /proc/[0-9]*/smaps_rollup 2> /dev/null' | awk '/^Pss:/ { sum += $2 } END { print int(sum / 1024) }'";
    let scene = Scene::set(0).with_password().with(json!({"spares": 1}));
    let mut lab = Lab::with_editor("memory", scene, &[USER]);
    lab.boot();
    assert!(
        lab.with_cluster("function-upbox check class --wait")
            .status
            .success()
    );
    lab.on(
        USER,
        "echo 'print(1)' > app.py; echo 'console.log(1)' > app.ts",
    );
    let browser = Browser::start(Brand::Chromium, &lab.trainer.home);
    let [url, password] = browser.read_card(&mut lab);
    let mut print = |state| {
        let sample = |_| {
            thread::sleep(Duration::from_secs(1));
            lab.on(USER, MIB).trim().parse::<u32>().unwrap()
        };
        let samples = Vec::from_iter((0..30).map(sample));
        println!(
            "| {state} | {} MiB | {} MiB |",
            samples.iter().max().unwrap(),
            samples[29]
        );
    };
    print("Nobody has logged in");
    browser.log_in(&url, &password);
    browser.open_in_editor("app.py");
    browser.open_editors_terminal();
    print("One tab, with a Python file and a terminal");
    browser.click_on("//*[@role='treeitem']//span[.='app.ts']");
    print("With a TypeScript file too");
    println!("On the disk: {}", lab.on(USER, "du -sm /opt/upbox-editor"));
}
