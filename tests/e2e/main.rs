//! The function on a real control plane, with a stand-in for the provider. `scripts/e2e` runs
//! these tests, and `docs/testing.md` describes them.
//!
//! Each test starts a control plane of its own, on which its scenarios run side by side.

mod booting;
mod class;
mod pipeline;
mod plane;
mod scenarios;
mod stand_in;
mod trainer;

use testkit::programs;
use testkit::provider::Version::{self, V1, V2};

use class::Site;
use plane::ControlPlane;
use scenarios::{
    apis, backup, day, deletion, faults, first_class, guide, hours, life, logins, migration,
    namespaces, scale, secrets, side_by_side, slips, teams, undo, upgrade,
};

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn classes_run_on_provider_v1() {
    classes_run_on(V1);
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn classes_run_on_provider_v2() {
    classes_run_on(V2);
}

fn classes_run_on(version: Version) {
    let plane = ControlPlane::start(version);
    let function = plane.install("configuration-upbox");
    plane.install_route_53();
    let site = Site::cluster(&plane);
    side_by_side!(
        site,
        first_class::the_example_becomes_ready_and_then_causes_no_writes,
        first_class::a_class_waits_for_its_network_and_goes_on_by_itself,
        first_class::a_refused_instance_is_explained_on_the_set,
        faults::losing_the_network_label_or_a_key_deletes_nothing,
        faults::roster_edits_pass_an_open_circuit_breaker,
        apis::our_files_pass_strict_validation,
        apis::an_empty_entry_survives_only_server_side_apply,
        life::a_box_stops_and_starts_with_its_disk,
        life::ports_disks_and_tags_change_on_a_running_box,
        secrets::no_object_but_a_secret_holds_a_value_or_the_seed,
        hours::a_class_sleeps_and_wakes_and_its_cards_stay_true,
        day::a_class_goes_up_is_reset_and_ends,
        day::up_goes_on_with_the_others_when_aws_refuses_a_box,
        life::one_attendee_is_reset_alone,
        life::boxes_expire_by_stopping_or_by_deletion,
        slips::a_replaced_set_retires_only_the_user_who_left,
        slips::a_replaced_box_keeps_its_resources_and_holds_the_edit,
        slips::a_box_stops_although_its_instance_has_lost_its_managed_fields,
        slips::a_zone_that_lacks_the_type_is_corrected,
        slips::a_refused_resize_is_undone_and_a_stopped_box_stays_stopped,
        slips::a_terminated_instance_is_announced_and_its_replacement_takes_updates,
    );
    faults::killing_the_function_deletes_nothing(site, function);
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn a_class_moves_from_upstream_on_provider_v1() {
    migration::no_box_notices_the_move(&ControlPlane::start(V1));
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn a_class_moves_from_upstream_on_provider_v2() {
    migration::no_box_notices_the_move(&ControlPlane::start(V2));
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn the_last_release_is_upgraded_on_provider_v1() {
    let plane = ControlPlane::start(V1);
    upgrade::no_box_notices_the_upgrade(Site::cluster(&plane), "configuration-upbox");
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn the_last_release_is_upgraded_in_a_namespace_on_provider_v2() {
    let plane = ControlPlane::start(V2);
    let site = Site::new_namespace(&plane, "team-a");
    upgrade::no_box_notices_the_upgrade(site, "configuration-upbox-namespaced");
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn a_class_is_restored_from_a_backup() {
    backup::a_class_is_restored_into_a_new_cluster(V2);
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn namespaced_classes_run_on_provider_v2() {
    let plane = ControlPlane::start(V2);
    let _function = plane.install("configuration-upbox-namespaced");
    plane.install_route_53();
    side_by_side!(
        Site::new_namespace(&plane, "team-a"),
        hours::a_class_sleeps_and_wakes_and_its_cards_stay_true,
        day::a_class_goes_up_is_reset_and_ends,
        namespaces::equal_classes_in_two_namespaces_share_nothing,
        namespaces::the_activation_policy_covers_every_kind_that_a_box_uses,
        apis::our_files_pass_strict_validation,
        life::a_box_stops_and_starts_with_its_disk,
        life::ports_disks_and_tags_change_on_a_running_box,
        life::one_attendee_is_reset_alone,
        life::boxes_expire_by_stopping_or_by_deletion,
        slips::a_replaced_set_retires_only_the_user_who_left,
        slips::a_replaced_box_keeps_its_resources_and_holds_the_edit,
        slips::a_box_stops_although_its_instance_has_lost_its_managed_fields,
        slips::a_zone_that_lacks_the_type_is_corrected,
        slips::a_refused_resize_is_undone_and_a_stopped_box_stays_stopped,
        slips::a_terminated_instance_is_announced_and_its_replacement_takes_updates,
    );
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn slips_are_undone_on_provider_v1() {
    let plane = ControlPlane::start(V1);
    let _function = plane.install("configuration-upbox");
    slips_are_undone(Site::cluster(&plane));
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn slips_are_undone_in_a_namespace_on_provider_v2() {
    let plane = ControlPlane::start(V2);
    let _function = plane.install("configuration-upbox-namespaced");
    let site = Site::new_namespace(&plane, "team-a");
    slips_are_undone(site);
    side_by_side!(
        site,
        secrets::no_object_but_a_secret_holds_a_value_or_the_seed,
        deletion::a_namespace_stays_while_it_holds_a_protected_set_or_box,
    );
}

fn slips_are_undone(site: Site) {
    side_by_side!(
        site,
        logins::a_class_with_no_keys_gets_one_and_loses_it_again,
        hours::with_no_route_53_a_class_still_stops_and_expires,
        undo::a_reset_count_at_the_level_of_the_set,
        undo::a_respelt_name_and_a_stale_copy,
        undo::last_months_file,
        undo::a_past_expiry_with_delete,
        undo::a_retired_disk_goes_at_its_time,
        undo::no_reconcile_puts_back_a_deletion_time_that_was_moved,
        undo::a_second_set_is_told_who_has_the_name,
        undo::plan_knows_which_fields_an_apply_leaves,
        undo::a_stale_copy_drops_the_address_and_the_allowed_ranges,
        deletion::a_class_that_has_expired_is_deleted_as_it_is,
        deletion::a_box_alone_is_protected_too,
        deletion::the_stand_in_passes_over_resources_that_went_before_it_saw_them,
    );
    deletion::each_way_of_deleting_is_refused(site);
}

#[test]
#[ignore = "needs Crossplane and function-patch-and-transform: run scripts/e2e"]
fn a_box_is_rendered_in_a_pipeline_with_other_steps() {
    pipeline::other_steps_leave_a_running_box_as_it_is();
}

#[test]
#[ignore = "needs a control plane: run scripts/e2e"]
fn two_teams_share_a_cluster() {
    let plane = ControlPlane::start(V2);
    let _function = plane.install("configuration-upbox-namespaced");
    teams::the_admins_page_leads_to_two_teams(&plane);
    side_by_side!(
        &plane,
        teams::a_trainer_reads_no_secret_of_another_and_writes_nothing_that_aws_obeys,
        teams::no_object_that_a_trainer_may_write_passes_a_limit,
    );
    teams::a_stricter_a_broken_and_a_deleted_policy_harm_no_box(&plane);
}

/// It needs root, and leaves a bridge beside which no other control plane may start. So `scripts/e2e` runs it only by name.
mod booted {
    use super::*;

    #[test]
    #[ignore = "needs a control plane and a root to boot: run scripts/e2e booted::"]
    fn the_guide_and_the_readme_work_as_typed() {
        let plane = ControlPlane::start(V2);
        let _function = plane.install("configuration-upbox");
        plane.add_configuration("configuration-upbox-namespaced");
        plane.install_network_and_credential_kinds();
        booting::with_booted_boxes(&plane, || {
            guide::the_trainers_guide_works_for_one_who_has_only_the_shipped_role(&plane);
            guide::the_readmes_commands_work_as_typed(Site::cluster(&plane));
        });
    }
}

/// Measurements, which take from twenty minutes to an hour. `scripts/e2e` runs one only by name.
mod measure {
    use super::*;
    use scale::Settled;

    fn on_a_new_plane(scenario: impl FnOnce(Site, &programs::Process)) {
        let plane = ControlPlane::start(V2);
        let function = plane.install("configuration-upbox");
        scenario(Site::cluster(&plane), &function);
    }

    #[test]
    #[ignore = "run scripts/e2e measure::writes_with_a_bad_key"]
    fn writes_with_a_bad_key() {
        on_a_new_plane(|site, _| scale::writes(site, Settled::RunningWithABadKey));
    }

    #[test]
    #[ignore = "run scripts/e2e measure::writes_asleep"]
    fn writes_asleep() {
        on_a_new_plane(|site, _| scale::writes(site, Settled::Asleep));
    }

    #[test]
    #[ignore = "run scripts/e2e measure::writes_with_every_feature"]
    fn writes_with_every_feature() {
        on_a_new_plane(|site, _| scale::writes(site, Settled::Full));
    }

    #[test]
    #[ignore = "run scripts/e2e measure::walk_ins"]
    fn walk_ins() {
        on_a_new_plane(|site, _| scale::walk_ins(site));
    }

    #[test]
    #[ignore = "run scripts/e2e measure::a_walk_in_while_many_retire"]
    fn a_walk_in_while_many_retire() {
        on_a_new_plane(|site, _| scale::a_walk_in_while_many_retire(site));
    }

    fn with_an_instant_provider(size: usize) {
        on_a_new_plane(|site, _| {
            site.plane.provider.answer_at_once();
            scale::until_ready(site, size);
        });
    }

    #[test]
    #[ignore = "run scripts/e2e measure::instant_30"]
    fn instant_30() {
        with_an_instant_provider(30);
    }

    #[test]
    #[ignore = "run scripts/e2e measure::instant_1000"]
    fn instant_1000() {
        with_an_instant_provider(1000);
    }

    #[test]
    #[ignore = "run scripts/e2e measure::a_class_of_30"]
    fn a_class_of_30() {
        on_a_new_plane(|site, function| scale::a_whole_life(site, 30, function));
    }

    #[test]
    #[ignore = "run scripts/e2e measure::a_class_of_1000"]
    fn a_class_of_1000() {
        on_a_new_plane(|site, function| scale::a_whole_life(site, 1000, function));
    }
}
