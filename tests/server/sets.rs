//! Sets whose boxes need no key, so that a small request can ask for a large answer.

use serde_json::{Value, json};
use testkit::server::client::request_for;
use testkit::server::frames::framed;

pub fn set(parameters: Value) -> Value {
    let mut set = json!({
        "apiVersion": "aws.platform.upbound.io/v1alpha1",
        "kind": "UpboxSet",
        "spec": {"parameters": {
            "company": "acme", "owner": "training", "networkId": "lab", "amiId": "ami-01234567",
            "passwordSecretRef": {"name": "passwords", "namespace": "labs"}, "users": {},
        }},
    });
    json_patch::merge(&mut set["spec"]["parameters"], &parameters);
    set
}

/// A request of 8 KB, whose response has as much for each spare: 3.5 MB for 450.
pub fn asking_for_spares(spares: usize) -> Vec<u8> {
    let set = set(json!({"spares": spares, "bootScript": "x".repeat(7500)}));
    framed(&request_for("", &set))
}
