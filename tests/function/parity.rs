//! Upstream's answers, value for value, through a real server.

use std::fs;
use std::path::Path;

use function_upbox::crossplane::proto::function_runner_service_client::FunctionRunnerServiceClient;
use function_upbox::crossplane::proto::resource_selector::Match;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};
use testkit::crossplane::{Answer, Dialect, Scene};
use testkit::server::process::Server;

fn documents(case: &Path, file: &str) -> Vec<Value> {
    let text = fs::read_to_string(case.join(file)).unwrap_or_default();
    serde_saphyr::from_multiple(&text).unwrap()
}

/// As under upstream's Compositions, which give the step no input.
fn scene(case: &Path, dialect: Dialect) -> Scene {
    let key = |it: &Value| {
        it["metadata"]["annotations"]["crossplane.io/composition-resource-name"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    Scene {
        observed: documents(case, "observed.yaml")
            .into_iter()
            .map(|it| (key(&it), it))
            .collect(),
        cluster: documents(case, "required.yaml"),
        input: None,
        dialect,
        ..Scene::of(documents(case, "xr.yaml").remove(0))
    }
}

/// In the form of `expected.yaml`.
fn actual(answer: &Answer) -> Value {
    let mut actual = json!({"resources": answer.resources});
    if !answer.status.is_null() {
        actual["status"] = answer.status.clone();
    }
    if let Some(requirements) = &answer.response.requirements {
        assert_eq!(requirements.resources, requirements.extra_resources);
        let [selector] = Vec::from_iter(requirements.resources.values())[..] else {
            panic!("{requirements:?}")
        };
        let Some(Match::MatchLabels(labels)) = &selector.r#match else {
            panic!("{selector:?}")
        };
        actual["requirement"] = json!({"apiVersion": selector.api_version, "kind": selector.kind, "matchLabels": labels.labels});
    }
    actual
}

#[test]
fn every_case_matches_upstream_on_crossplane_v1_and_v2() {
    let server = Server::start(&["--insecure"]);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let endpoint = tonic::transport::Endpoint::new(server.url()).unwrap();
    let mut client =
        FunctionRunnerServiceClient::new(runtime.block_on(endpoint.connect()).unwrap());

    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/function/fixtures/parity");
    let cases: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(cases.len(), 7);
    for case in &cases {
        for dialect in [Dialect::V1, Dialect::V2] {
            let scene = scene(case, dialect);
            let answer = scene.call_through(scene.request(), |request| {
                runtime
                    .block_on(client.run_function(request))
                    .unwrap()
                    .into_inner()
                    .into()
            });
            assert_eq!(
                actual(&answer),
                documents(case, "expected.yaml")[0],
                "{case:?} on {dialect:?}"
            );
            assert_eq!(answer.condition("Valid").0, "True", "{case:?}");
            assert_eq!(answer.condition("SpecApplied").0, "True", "{case:?}");
            assert_eq!(
                answer.is_ready(),
                case.ends_with("upbox-running"),
                "{case:?}"
            );
        }
    }
}
