//! What the commands print. A format may gain lines, and a line may gain columns at its end.

use std::fs;
use std::path::Path;

use testkit::server::process::binary;

use crate::releases;

/// Each file's name, and the arguments that print it. They read the release's own copy of `INPUTS`.
const OUTPUTS: [(&str, &str); 8] = [
    ("access.txt", "access class.yaml"),
    ("access.csv", "access class.yaml --format csv"),
    // Since 0.2.0 it takes this flag to get the users' names as aliases.
    (
        "access.ssh-config",
        "access class.yaml --format ssh-config --standalone",
    ),
    ("access.html", "access class.yaml --format html"),
    ("render-box.yaml", "render box.yaml --region eu-west-1"),
    ("render-set.yaml", "render set.yaml --region eu-west-1"),
    ("roster.yaml", "roster sign-ups.csv"),
    ("roster-set.yaml", "roster sign-ups.csv --set set.yaml"),
];

const INPUTS: [(&str, &str); 4] = [
    ("class.yaml", "tests/cli/fixtures/class.yaml"),
    ("box.yaml", "examples/upbox/xr.yaml"),
    ("set.yaml", "examples/namespaced/upboxset/xr.yaml"),
    ("sign-ups.csv", "examples/roster/sign-ups.csv"),
];

fn print(release: &Path, arguments: &str) -> String {
    let mut command = binary();
    command.args(arguments.split(' '));
    let output = command
        .current_dir(release.join("inputs"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The lines of a text, or what a reader sees of a page.
fn lines<'a>(name: &str, output: &'a str) -> Vec<&'a str> {
    if !name.ends_with(".html") {
        return output.lines().collect();
    }
    let (_, body) = output.split_once("<body").unwrap();
    let texts = body
        .split('<')
        .filter_map(|it| Some(it.split_once('>')?.1.trim()));
    texts.filter(|it| !it.is_empty()).collect()
}

pub fn record(folder: &Path) {
    for part in ["inputs", "outputs"] {
        fs::create_dir(folder.join(part)).unwrap();
    }
    for (name, source) in INPUTS {
        fs::copy(source, folder.join("inputs").join(name)).unwrap();
    }
    for (name, arguments) in OUTPUTS {
        fs::write(folder.join("outputs").join(name), print(folder, arguments)).unwrap();
    }
}

#[test]
fn each_command_still_prints_the_lines_that_it_printed_in_their_order() {
    for release in releases() {
        for (name, arguments) in OUTPUTS {
            let then = fs::read_to_string(release.join("outputs").join(name)).unwrap();
            let now = print(&release, arguments);
            let mut rest = lines(name, &now).into_iter();
            for line in lines(name, &then) {
                let continues = |it: &str| {
                    let added = it.strip_prefix(line);
                    added.is_some_and(|it| it.is_empty() || it.starts_with([' ', ',']))
                };
                assert!(rest.any(continues), "{name} lacks {line:?}:\n{now}");
            }
        }
    }
}
