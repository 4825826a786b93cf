//! The example alert rules, against promtool and against what the server exposes.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::crossplane::{Class, Scene};
use testkit::server::{client, scrape};

use crate::shell::{documents_in, run, tool};

fn rules() -> Value {
    documents_in("examples/operating/alerts.yaml")[0]["spec"].clone()
}

#[test]
#[ignore = "needs promtool"]
fn each_alert_fires_on_its_fault_and_not_otherwise() {
    let folder = TempDir::new().unwrap();
    let test = folder.path().join("test.yaml");
    fs::write(folder.path().join("rules.json"), rules().to_string()).unwrap();
    fs::copy("tests/shipping/alerts-test.yaml", &test).unwrap();
    run(tool("promtool").args(["test", "rules"]).arg(test));
}

#[tokio::test]
async fn the_server_has_every_counter_that_the_alerts_read() {
    let (server, channel) = client::insecure_server(&[]);
    client::assert_answers(&channel).await;
    let mut expired =
        Class::running(Scene::set(1).with(json!({"expiresAt": "2030-01-01T10:00:00Z"})));
    expired.wait(60);
    for request in [client::retiring_request(), expired.scene.request()] {
        client::call(&channel, request).await.unwrap();
    }
    let (metrics, rules) = (scrape::get(&server, "/metrics"), rules().to_string());

    let words = rules.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let counters: Vec<_> = words.flat_map(|word| word.strip_suffix("_total")).collect();
    assert!(!counters.is_empty());
    for counter in counters {
        let declaration = format!("# TYPE {counter} counter");
        assert!(metrics.contains(&declaration), "{counter}:\n{metrics}");
    }
}
