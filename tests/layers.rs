//! The crate's modules depend on one another in one direction.

use std::fs;
use std::path::Path;

/// Each may use only those after it.
const LAYERS: [&str; 23] = [
    "internals",
    "api",
    "cli",
    "server",
    "function",
    "upboxset",
    "upbox",
    "own_seed",
    "protection",
    "retirement",
    "timetable",
    "parameters",
    "schedule",
    "step",
    "first_boot",
    "password",
    "route53",
    "ec2",
    "problem",
    "xr",
    "names",
    "named_enum",
    "crossplane",
];

fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|it| source(&it.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

/// The first name of each path in `crate::…`, which may be a list in braces.
fn first_names(path: &str) -> Vec<&str> {
    let name = |text| {
        str::split(str::trim_start(text), |it: char| {
            !it.is_alphanumeric() && it != '_'
        })
        .next()
        .unwrap()
    };
    let Some(list) = path.strip_prefix('{') else {
        return vec![name(path)];
    };
    let mut depth = 0;
    let items = list.split(';').next().unwrap().split(|letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        letter == ',' && depth == 0
    });
    items.map(name).filter(|it| !it.is_empty()).collect()
}

#[test]
fn no_module_uses_one_that_comes_before_it() {
    for entry in fs::read_dir("src").unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if matches!(module, "lib" | "main") {
            continue;
        }
        let place = LAYERS.iter().position(|it| *it == module);
        let allowed = &LAYERS[place.unwrap_or_else(|| panic!("{module} has no layer"))..];
        for used in source(&path).split("crate::").skip(1).flat_map(first_names) {
            assert!(allowed.contains(&used), "{module} uses {used}");
        }
    }
}
