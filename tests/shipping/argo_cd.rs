//! Runs the example health check in Lua 5.1, with only the libraries that Argo CD opens.

use std::process::Command;

use pretty_assertions::assert_eq;

use crate::shell::{documents_in, locate, run};

const KEYS: [&str; 4] = [
    "resource.customizations.health.aws.platform.upbound.io_UpboxSet",
    "resource.customizations.health.aws.platform.upbound.io_Upbox",
    "resource.customizations.health.aws.m.platform.upbound.io_UpboxSet",
    "resource.customizations.health.aws.m.platform.upbound.io_Upbox",
];

fn checks() -> serde_json::Value {
    documents_in("examples/operating/argocd-cm.yaml")[0]["data"].clone()
}

#[test]
fn each_kind_has_the_check_under_an_exact_key_and_no_other_key_is_touched() {
    let checks = checks();
    let expected = KEYS.map(|key| (key, checks[KEYS[0]].clone()));
    assert_eq!(checks, serde_json::Value::from_iter(expected));
}

/// The health of an object at generation 2 with conditions spelt `Type=Status/Reason[@generation]`.
fn health(conditions: &str) -> String {
    let check = &checks()[KEYS[0]];
    let program = format!(
        r#"
        local obj = {{ metadata = {{ generation = 2 }} }}
        for type, status, reason, generation in ("{conditions}"):gmatch("(%a+)=(%a+)/(%a+)@?(%d*)") do
          obj.status = obj.status or {{ conditions = {{}} }}
          table.insert(obj.status.conditions, {{
            type = type, status = status, reason = reason, observedGeneration = tonumber(generation),
            message = status == "False" and "because of " .. reason or nil,
          }})
        end
        local check = assert(loadstring([==[{}]==]))
        local health = setfenv(check, {{ obj = obj, ipairs = ipairs, pairs = pairs, table = table }})()
        io.write(health.status, ": ", health.message)
        "#,
        check.as_str().unwrap()
    );
    run(Command::new(locate("lua", "lua5.1")).args(["-e", &program]))
}

#[test]
#[ignore = "needs Lua 5.1"]
fn argo_cd_shows_the_most_telling_condition() {
    let synced = "Synced=True/ReconcileSuccess@2";
    let failed = "Synced=False/ReconcileError@2";
    let (ready, unready) = ("Ready=True/Available", "Ready=False/Creating");
    for (conditions, expected) in [
        (&[][..], "Progressing: Waiting for Crossplane"),
        (&[synced], "Progressing: ReconcileSuccess"),
        (&[synced, unready], "Progressing: because of Creating"),
        (&[synced, ready], "Healthy: Available"),
        (
            &[synced, ready, "Active=False/Stopped"],
            "Healthy: Available",
        ),
        (
            &[synced, ready, "Responsive=False/WatchCircuitOpen"],
            "Healthy: Available",
        ),
        (
            &["Synced=True/ReconcileSuccess", ready],
            "Healthy: Available",
        ),
        (
            &["Synced=True/ReconcileSuccess@1", ready],
            "Progressing: Waiting for Crossplane",
        ),
        (
            &["Synced=False/ReconcilePaused@2", ready],
            "Suspended: because of ReconcilePaused",
        ),
        (
            &[synced, unready, "NetworkFound=False/NetworkNotFound"],
            "Progressing: because of NetworkNotFound",
        ),
        (
            &[failed, unready, "NetworkFound=False/NetworkAmbiguous"],
            "Degraded: because of ReconcileError",
        ),
        (
            &[failed, ready, "Valid=Unknown/FatalError"],
            "Degraded: because of ReconcileError",
        ),
        (
            &[failed, ready, "Valid=False/MissingField"],
            "Degraded: because of MissingField",
        ),
        (
            &[synced, unready, "CloudAccepted=False/CloudError"],
            "Degraded: because of CloudError",
        ),
        (
            &[synced, ready, "Retired=True/DeletionScheduled"],
            "Healthy: DeletionScheduled",
        ),
        (
            &[
                synced,
                ready,
                "Retired=True/DeletionScheduled",
                "Active=False/Retired",
            ],
            "Suspended: DeletionScheduled",
        ),
        (
            &[synced, ready, "Retired=False/NothingRetired"],
            "Healthy: Available",
        ),
        (
            &[synced, ready, "SpecApplied=False/ResetRequired"],
            "Degraded: because of ResetRequired",
        ),
        (
            &[synced, ready, "WithinPolicy=False/RefusedByPolicy"],
            "Degraded: because of RefusedByPolicy",
        ),
        (
            &[synced, ready, "WithinPolicy=False/PredatesLimit"],
            "Healthy: Available",
        ),
    ] {
        assert_eq!(health(&conditions.join(" ")), expected, "{conditions:?}");
    }
}
