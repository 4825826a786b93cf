//! The example networks fit the example classes.

use testkit::server::process::binary;

use crate::shell::{documents, documents_in, of_kind, run};

#[test]
fn the_example_class_finds_its_vpc_subnet_and_credentials_in_the_example_network() {
    for (examples, folder) in [
        ("examples", "examples/network"),
        ("examples/namespaced", "examples/network/namespaced"),
    ] {
        let network_file = format!("{folder}/network.yaml");
        let network = documents_in(&network_file);
        let credentials = &documents_in(format!("{folder}/provider-config.yaml"))[0];
        let class = documents(&run(binary()
            .args(["render", &format!("{examples}/upboxset/xr.yaml")])
            .args(["--required-resources", &network_file])));

        let subnet = &of_kind(&network, "Subnet")[0]["metadata"];
        let instances = of_kind(&class, "Instance");
        assert!(!instances.is_empty(), "{folder}");
        for instance in instances {
            let spec = &instance["spec"];
            let selector = &spec["forProvider"]["subnetIdSelector"];
            assert_eq!(selector["matchLabels"], subnet["labels"]);
            assert_eq!(instance["metadata"]["namespace"], subnet["namespace"]);

            let reference = &spec["providerConfigRef"];
            let kind = reference["kind"].as_str().unwrap_or("ProviderConfig");
            assert_eq!(credentials["kind"], kind);
            assert_eq!(credentials["metadata"]["name"], reference["name"]);
        }
    }
}
