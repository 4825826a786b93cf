//! The docs lead only to files and headings that exist.

use std::fs;
use std::path::{Path, PathBuf};

/// As GitHub makes them: lower case, with dashes for spaces and no other punctuation.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter_map(|it| it.strip_prefix('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let is_kept = |it: &char| it.is_alphanumeric() || "-_".contains(*it);
        words.replace(' ', "-").chars().filter(is_kept).collect()
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_within_the_project_leads_somewhere() {
    let files = [".", "docs"]
        .map(|it| fs::read_dir(it).unwrap())
        .into_iter();
    let pages = files.flatten().map(|it| it.unwrap().path());
    let pages = Vec::from_iter(pages.filter(|it| it.extension() == Some("md".as_ref())));
    let (mut checked, mut broken) = (0, Vec::new());
    for page in &pages {
        let text = fs::read_to_string(page).unwrap();
        let links = text.split("](").skip(1).flat_map(|it| it.split(')').next());
        for link in links.filter(|it| !it.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target: PathBuf = match file {
                "" => page.clone(),
                file => page.with_file_name(Path::new(file)),
            };
            let has_anchor =
                || anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.into());
            if !(target.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 100, "{checked}");
    assert!(broken.is_empty(), "{broken:#?}");
}
