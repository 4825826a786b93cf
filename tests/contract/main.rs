//! The function against the real Terraform AWS provider, with moto as AWS. `scripts/contract` runs
//! these tests, and `docs/testing.md` says which parts are real.

mod addresses;
mod convert;
mod faults;
mod fields;
mod iam;
mod life;
mod moto;
mod network;
mod protocol;
mod real;
mod twins;

use std::collections::BTreeSet;
use std::{env, thread};

use testkit::programs;
use testkit::provider::Version;

use moto::Moto;
use real::Real;
use twins::Site;

macro_rules! named {
    ($($scenario:path),+ $(,)?) => { &[$((stringify!($scenario), $scenario)),+] };
}

type Scenario = fn(Site);

const SCENARIOS: &[(&str, Scenario)] = named![
    life::tags_disk_and_ports_change_with_no_restart,
    life::a_box_is_resized_stopped_and_started,
    life::a_box_with_a_password_and_no_key_is_set_up_stopped_and_given_one,
    life::every_held_edit_changes_nothing_until_a_reset,
    life::a_box_expires_and_comes_back,
    life::a_reset_and_an_expiry_are_undone_with_the_same_instance,
    life::the_provider_plans_each_edit_as_the_docs_say,
    faults::a_size_with_no_capacity_is_explained_and_undone,
    faults::a_size_that_does_not_exist_is_explained_and_undone,
    faults::a_stopped_box_is_stopped_again_after_a_resize,
    faults::a_box_that_is_powered_off_stays_off_unless_it_was_ever_stopped,
    faults::a_terminated_instance_is_replaced_and_takes_updates,
    faults::an_expired_box_stops_the_replacement_for_a_terminated_instance,
    faults::a_wrong_image_or_zone_is_pointed_at_and_corrected,
    faults::a_leftover_key_pair_is_noticed,
    faults::a_group_that_was_made_again_is_noticed_and_its_remedy_works,
    addresses::an_address_outlasts_a_stop_a_reset_and_its_undo,
    addresses::an_address_over_the_quota_is_explained_and_the_box_works,
    addresses::an_address_is_attached_again_after_the_console_took_it_off,
    addresses::a_name_follows_a_box_that_sleeps,
    addresses::a_name_that_route_53_refuses_is_explained,
    network::the_printed_network_carries_a_box_also_when_it_is_only_observed,
];

#[test]
#[ignore = "needs the provider and moto: run scripts/contract"]
fn the_contract_holds_on_terraform_providers_5_and_6_with_the_least_iam_policy() {
    let word = env::var("SCENARIO").unwrap_or_default();
    let called = thread::scope(|scope| {
        let five = scope.spawn(|| play(Version::V1, "5.82.2", 5001, &word));
        let six = scope.spawn(|| play(Version::V2, "6.46.0", 5002, &word));
        &five.join().unwrap() | &six.join().unwrap()
    });
    iam::assert_allows(&called);
    if word.is_empty() {
        iam::assert_allows_only(&called);
    }
}

/// Plays the scenarios side by side in both APIs, as most of their time is the provider's fixed waits.
/// Returns the IAM actions that the provider has used.
fn play(version: Version, terraform_version: &str, port: u16, word: &str) -> BTreeSet<String> {
    programs::assert_only_loopback();
    let folder = programs::empty_folder(programs::in_target(terraform_version));
    let moto = Moto::start(port, &folder);
    let real = Real::start(terraform_version, &moto.url, &folder);

    let chosen: Vec<_> = SCENARIOS.iter().filter(|it| it.0.contains(word)).collect();
    assert!(!chosen.is_empty(), "no scenario's name holds {word:?}");
    thread::scope(|scope| {
        for &(name, scenario) in chosen {
            for namespace in [None, Some("labs")] {
                let site = Site {
                    version,
                    real: &real,
                    moto: &moto,
                    namespace,
                };
                let thread = thread::Builder::new().name(format!(
                    "{name} on {terraform_version} in {}",
                    namespace.unwrap_or("the cluster")
                ));
                thread.spawn_scoped(scope, move || scenario(site)).unwrap();
            }
        }
    });
    moto.actions()
}
