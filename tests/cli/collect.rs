//! What `collect` makes of a box's files, and of an archive that its attendee has made up.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use flate2::write::GzEncoder;
use pretty_assertions::assert_eq;
use tar::EntryType::{self, Char, Directory, GNULongName, Link, Regular, Symlink};
use testkit::crossplane::Scene;
use testkit::programs::write_program;
use testkit::{kubectl, local_ssh};

use crate::boxes::{class_of, home};
use crate::support::{Folder, Output};
use crate::sync::run;

/// Each file and link below `folder`.
fn files(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(Result::unwrap)
    {
        let name = entry.file_name().into_string().unwrap();
        match entry.file_type().unwrap() {
            it if it.is_dir() => {
                found.extend(files(&entry.path()).iter().map(|it| format!("{name}/{it}")))
            }
            it if it.is_symlink() => found.push(format!("{name}@")),
            _ => found.push(name),
        }
    }
    found.sort();
    found
}

#[test]
fn each_user_has_a_folder_that_no_name_leads_out_of() {
    let users = ["Üser Ñ", "../up", "José", "JOSÉ", "a\u{1b}b/c"];
    let (mut class, folder) = (class_of(Scene::set_of(&users)), Folder::new());
    for user in users {
        fs::write(home(&mut class, &folder, user).join("f"), user).unwrap();
    }
    run(&mut class, &folder, "collect class f").clean();
    let collected = files(&folder.path().join("collected"));
    let mut contents = Vec::from_iter(
        collected
            .iter()
            .map(|it| folder.read(&format!("collected/{it}"))),
    );
    contents.sort_by_key(|it| users.iter().position(|user| user == it));
    assert_eq!(contents, users);
    let named = Vec::from_iter(
        collected
            .iter()
            .filter(|it| !it.starts_with("acme-training-")),
    );
    assert_eq!(named, ["a_b_c/f", "Üser Ñ/f"]);
}

#[test]
fn a_second_run_overwrites_nothing_and_writes_through_no_link() {
    let (mut class, folder) = (class_of(Scene::set(1)), Folder::new().with("mine/kept", ""));
    let home = home(&mut class, &folder, "user-01");
    fs::create_dir(home.join("out")).unwrap();
    for name in ["same", "changed", "out/file"] {
        fs::write(home.join(name), "first").unwrap();
    }
    let collect = "collect class same 'ch*' out";
    run(&mut class, &folder, collect).clean();
    run(&mut class, &folder, collect).clean();

    let own = folder.path().join("collected/user-01");
    fs::write(home.join("changed"), "other").unwrap();
    fs::remove_dir_all(own.join("out")).unwrap();
    symlink("../../mine", own.join("out")).unwrap();
    let error = "error: user-01: not all is collected: tar: gone: Cannot stat";
    run(&mut class, &folder, &format!("{collect} gone")).says(1, &[error]);
    assert_eq!(
        files(&own),
        ["changed", "changed.~1~", "out.~1~@", "out/file", "same"]
    );
    assert_eq!(folder.read("collected/user-01/changed.~1~"), "first");
    assert_eq!(files(&folder.path().join("mine")), ["kept"]);
}

/// The library would refuse to write most of these names.
fn entry(kind: EntryType, name: &str, link: &str, size: u64, content: &[u8]) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_link_name_literal(link).unwrap();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o6777);
    header.set_mtime(u64::MAX >> 1);
    header.set_cksum();
    let mut bytes = [header.as_bytes(), content].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

fn file(name: &str) -> Vec<u8> {
    entry(Regular, name, "", 4, b"evil")
}

/// Collects from a box whose `tar` prints these entries.
fn collect(entries: &[Vec<u8>], flags: &str) -> (Folder, Output) {
    let mut archive = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    entries.iter().for_each(|it| archive.write_all(it).unwrap());
    let folder = Folder::new()
        .with("archive", archive.finish().unwrap())
        .with("outside/kept", "mine");
    kubectl::serve(&mut class_of(Scene::set(1)), folder.path());
    local_ssh::install(folder.path());
    write_program(
        &folder.path().join("tar"),
        "#!/bin/sh\ngunzip < ../archive\n",
    );
    let output = folder.run_with_stand_ins(&format!("collect class {flags}"));
    assert_eq!(
        (
            files(&folder.path().join("outside")),
            &*folder.read("outside/kept")
        ),
        (vec!["kept".into()], "mine")
    );
    (folder, output)
}

#[test]
fn what_a_box_sends_stays_in_its_folder_as_plain_files() {
    let entries = [
        entry(Symlink, "link", "../../outside", 0, b""),
        file("link/through"),
        entry(Link, "hard", "../../outside/kept", 0, b""),
        file("hard"),
        entry(Char, "device", "", 0, b""),
        entry(Directory, ".", "", 0, b""),
        file("/absolute"),
        file("a\u{1b}[2J"),
    ];
    let (folder, output) = collect(&entries, "");
    output.says(0, &["note: user-01: files that were collected earlier"]);
    let own = folder.path().join("collected/user-01");
    assert_eq!(
        files(&own),
        ["a_[2J", "absolute", "hard", "link.~1~", "link/through"]
    );
    assert_eq!(
        fs::metadata(own.join("hard")).unwrap().permissions().mode() & 0o7777,
        0o755
    );

    for name in ["../../outside/new", "a/../../user-02/f", ".."] {
        let (folder, output) = collect(&[file(name)], "");
        output.says(1, &["error: user-01: the box sends a path that leads out"]);
        assert_eq!(files(&folder.path().join("collected")), [""; 0]);
    }
}

#[test]
fn an_archive_that_is_too_large_or_cut_off_is_refused_and_leaves_no_part_of_a_file() {
    let too_much = "error: user-01: it has more than 1 MiB there";
    let long_name = vec![b'a'; 1 << 20];
    for (entries, error) in [
        (vec![entry(Regular, "huge", "", 1 << 40, b"")], too_much),
        (
            Vec::from_iter((0..300).map(|it| entry(Directory, &it.to_string(), "", 0, b""))),
            too_much,
        ),
        (
            vec![entry(GNULongName, "", "", 1 << 40, &long_name)],
            "error: user-01: the box sends a damaged archive",
        ),
        (
            vec![entry(Regular, "cut", "", 9000, b"start")],
            "error: user-01: cannot save cut: the connection was cut",
        ),
    ] {
        let (folder, output) = collect(&entries, "--max-mib 1");
        output.says(1, &[error]);
        assert_eq!(files(&folder.path().join("collected")), [""; 0]);
    }
}

#[test]
fn work_behind_a_link_is_collected_wherever_the_attendees_shell_starts() {
    let (mut class, folder) = (
        class_of(Scene::set(1)),
        Folder::new().with("opt/answer", "42"),
    );
    let home = home(&mut class, &folder, "user-01");
    symlink("../opt", home.join("lab")).unwrap();
    fs::write(home.join(".elsewhere"), "").unwrap();
    run(&mut class, &folder, "collect class lab").clean();
    assert_eq!(folder.read("collected/user-01/lab/answer"), "42");

    run(&mut class, &folder, "collect class '~' -o homes").clean();
    let target = folder.path().canonicalize().unwrap().join("opt/answer");
    let mut expected = [".elsewhere", "lab", &target.to_str().unwrap()[1..]];
    expected.sort();
    assert_eq!(files(&folder.path().join("homes/user-01")), expected);
}
