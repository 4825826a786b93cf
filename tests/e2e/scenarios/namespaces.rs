//! The namespaced API.

use serde_json::json;
use testkit::provider::Kind;

use super::secrets::env_secret;
use super::{assert_contains, problem};
use crate::class::{Class, Site};
use crate::plane::api::{is_true, items, text};

pub fn equal_classes_in_two_namespaces_share_nothing(site: Site) {
    let plane = site.plane;
    let first = site.class("twin");
    let second = Site::new_namespace(plane, "team-b").class("twin");
    for class in [&first, &second] {
        class.apply(
            2,
            json!({"envSecretRef": {"name": "lab-env", "delivery": "UserData"}}),
        );
    }
    let give_secret = |class: &Class| {
        let namespace = class.site.namespace.unwrap();
        plane.apply(&env_secret(namespace, &format!("token-of-{namespace}")));
    };

    first.site.create_network("twin");
    give_secret(&first);
    first.wait_until_ready(2);
    second.wait_for(
        "the other namespace's VPC and Secret are not seen",
        |status| {
            ["NetworkNotFound", "SecretNotFound"]
                .iter()
                .all(|it| problem(status, it).is_some())
        },
    );
    assert!(second.all_managed().is_empty());

    second.site.create_network("twin");
    give_secret(&second);
    second.wait_until_ready(2);
    let [names, other_names] = [&first, &second].map(|class| {
        let instance = class.machine("user-01").settings;
        let token = format!("API_TOKEN='token-of-{}'", class.site.namespace.unwrap());
        assert_contains(text(&instance["userData"]), &token);
        let vpc = plane.api.get(&class.site.vpc_path("twin"));
        let cloud = plane.provider.ec2();
        let group = cloud
            .find(Kind::SecurityGroup, &instance["vpcSecurityGroupIds"][0])
            .unwrap();
        assert_eq!(group.settings["vpcId"], vpc["status"]["atProvider"]["id"]);
        [
            &instance["keyName"],
            &instance["tags"]["Name"],
            &group.settings["name"],
        ]
        .map(Clone::clone)
    });
    assert!(
        names.iter().all(|it| !other_names.contains(it)),
        "{names:?} and {other_names:?}"
    );
}

pub fn the_activation_policy_covers_every_kind_that_a_box_uses(site: Site) {
    let policies = "/apis/apiextensions.crossplane.io/v1alpha1/managedresourceactivationpolicies";
    let from_our_package = || {
        let mut policies = site.plane.api.list(policies).into_iter();
        policies
            .find(|it| it["metadata"]["ownerReferences"].is_array())
            .unwrap_or_default()
    };
    let policy = site.plane.wait_for(
        "Crossplane accepts the policy",
        from_our_package,
        |policy| is_true(&policy["status"], "Healthy"),
    );
    for kind in Kind::ALL {
        let name = json!(format!(
            "{}.{}.aws.m.upbound.io",
            kind.plural(),
            kind.service()
        ));
        assert!(
            items(&policy["spec"]["activate"]).contains(&name),
            "{name} is not activated"
        );
    }
}
