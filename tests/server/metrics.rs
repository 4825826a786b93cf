//! What Prometheus sees.

use serde_json::json;
use testkit::server::client::{
    V1, V1BETA1, assert_answers, call, insecure_server, request, request_for, resource,
    retiring_request,
};
use testkit::server::scrape::{count, get, handled, labels};

#[tokio::test]
async fn calls_are_counted_by_service_in_the_go_sdks_series() {
    let (server, channel) = insecure_server(&[]);
    for _ in 0..3 {
        assert_answers(&channel).await;
    }
    for (service, calls) in [(V1, 3), (V1BETA1, 0)] {
        let labels = labels(service);
        for series in [
            format!("grpc_server_started_total{{{labels}}}"),
            format!("grpc_server_msg_received_total{{{labels}}}"),
            format!("grpc_server_msg_sent_total{{{labels}}}"),
            format!("grpc_server_handling_seconds_count{{{labels}}}"),
            format!(r#"grpc_server_handling_seconds_bucket{{le="+Inf",{labels}}}"#),
        ] {
            assert_eq!(count(&server, &series), calls, "{series}");
        }
        assert_eq!(handled(&server, service, "OK"), calls);
        assert_eq!(handled(&server, service, "Internal"), 0);
    }
    assert_eq!(count(&server, "function_upbox_panics_total"), 0);
}

#[tokio::test]
async fn a_lasting_problem_is_counted_on_every_call() {
    let (server, channel) = insecure_server(&[]);
    let problems = r#"function_upbox_problems_total{kind="Upbox",reason="MissingField"}"#;
    let fatal = r#"function_upbox_fatal_total{kind="Upbox"}"#;
    let required = ["company", "owner", "networkId", "amiId", "publicKey"];

    for calls in 1..=3 {
        call(&channel, request("")).await.unwrap();
        assert_eq!(count(&server, problems), calls * required.len());
        assert_eq!(count(&server, fatal), calls);
    }
}

#[tokio::test]
async fn a_valid_box_counts_no_fatal_and_a_foreign_kind_counts_as_unknown() {
    let (server, channel) = insecure_server(&[]);
    let example = include_str!("../../examples/upbox/xr.yaml");
    let example = serde_saphyr::from_str(example).unwrap();
    call(&channel, request_for("", &example)).await.unwrap();
    let page = get(&server, "/metrics");
    assert!(!page.contains("{kind="), "{page}");

    let foreign = json!({"apiVersion": "example.org/v1", "kind": "Bucket"});
    call(&channel, request_for("", &foreign)).await.unwrap();
    let fatal = r#"function_upbox_fatal_total{kind="unknown"}"#;
    assert_eq!(count(&server, fatal), 1);
}

#[tokio::test]
async fn only_the_metrics_path_is_served_and_it_is_openmetrics() {
    let (server, _) = insecure_server(&[]);
    let page = get(&server, "/metrics?from=prometheus");
    assert!(page.starts_with("HTTP/1.1 200"), "{page}");
    assert!(page.contains("content-type: application/openmetrics-text"));
    assert!(page.ends_with("# EOF\n"));
    assert!(get(&server, "/").starts_with("HTTP/1.1 404"));
}

#[tokio::test]
async fn a_secret_counts_as_missing_only_once_crossplane_has_kept_that_answer() {
    let (server, channel) = insecure_server(&[]);
    let mut xr: serde_json::Value =
        serde_saphyr::from_str(include_str!("../../examples/upbox/xr.yaml")).unwrap();
    xr["spec"]["parameters"]["envSecretRef"] = json!({"name": "lab-env", "namespace": "labs"});
    let asking = call(&channel, request_for("", &xr)).await.unwrap();
    let page = get(&server, "/metrics");
    assert!(!page.contains("SecretNotFound"), "{page}");

    // Crossplane v1 never answers, and stores the conditions of the response that asks.
    let stored = asking.conditions.iter().filter(|it| it.message.is_some());
    let stored = stored.map(|it| json!({"type": it.r#type, "status": "False", "reason": it.reason, "message": it.message}));
    xr["status"]["conditions"] = stored.collect();
    call(&channel, request_for("", &xr)).await.unwrap();
    let series = r#"function_upbox_problems_total{kind="Upbox",reason="SecretNotFound"}"#;
    assert_eq!(count(&server, series), 1);
}

#[tokio::test]
async fn neither_a_seed_nor_a_password_hash_reaches_a_metric_or_the_debug_log() {
    const SEED: &str = "test-only-seed-0123456789abcdef";
    let (server, channel) = insecure_server(&["--debug"]);
    let mut xr: serde_json::Value =
        serde_saphyr::from_str(include_str!("../../examples/upbox/xr.yaml")).unwrap();
    xr["spec"]["parameters"]["passwordSecretRef"] = json!({"name": "lab", "namespace": "labs"});
    let mut request = request_for("", &xr);
    let asked = call(&channel, request.clone()).await.unwrap().requirements;
    let encoded = base64_simd::STANDARD.encode_to_string(SEED);
    let labels = json!({"upbox.aws.platform.upbound.io/password": "true"});
    let secret =
        json!({"metadata": {"namespace": "labs", "labels": labels}, "data": {"seed": encoded}});
    let vpc = serde_saphyr::from_str(include_str!("../../examples/vpc.yaml")).unwrap();
    for (key, selector) in asked.unwrap().resources {
        let found = resource(if selector.kind == "Secret" {
            &secret
        } else {
            &vpc
        });
        request
            .required_resources
            .entry(key)
            .or_default()
            .items
            .push(found);
    }
    let response = call(&channel, request).await.unwrap();
    let instance = response
        .desired
        .unwrap()
        .resources
        .remove("instance")
        .unwrap();
    assert!(
        instance
            .resource
            .unwrap()
            .to_json()
            .unwrap()
            .to_string()
            .contains("$6$")
    );

    let page = get(&server, "/metrics");
    server.wait_for_log("call answered", 2);
    let said = format!("{page}{:?}", server.log());
    assert!(
        [SEED, &encoded, "$6$"].iter().all(|it| !said.contains(it)),
        "{said}"
    );
}

#[tokio::test]
async fn a_retired_disk_is_counted_on_every_call() {
    let (server, channel) = insecure_server(&[]);
    for calls in 1..=2 {
        call(&channel, retiring_request()).await.unwrap();
        assert_eq!(
            count(&server, r#"function_upbox_retired_total{kind="UpboxSet"}"#),
            calls
        );
    }
}
