//! The shipped IAM policy has each call that the provider makes in this suite, and no other.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use testkit::programs::in_repository;
use testkit::provider::{items, text};

const POLICY: &str = "examples/shared-cluster/iam-policy.json";

fn allowed() -> BTreeSet<String> {
    let policy: Value = serde_json::from_slice(&fs::read(in_repository(POLICY)).unwrap()).unwrap();
    let statements = items(&policy["Statement"])
        .iter()
        .filter(|it| it["Effect"] == "Allow");
    let actions = statements.flat_map(|it| items(&it["Action"]));
    actions.map(|it| text(it).into()).collect()
}

pub fn assert_allows(called: &BTreeSet<String>) {
    let lacking = called - &allowed();
    assert!(lacking.is_empty(), "{POLICY} lacks {lacking:#?}");
}

pub fn assert_allows_only(called: &BTreeSet<String>) {
    let needless = &allowed() - called;
    assert!(
        needless.is_empty(),
        "no scenario needs these of {POLICY}: {needless:#?}"
    );
}
