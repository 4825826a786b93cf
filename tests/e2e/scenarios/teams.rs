//! Two teams on one cluster: the admin's page as it is typed, and then what a trainer with the shipped Role can and cannot do.

use std::path::PathBuf;
use std::{env, fs};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testkit::programs::{function_binary, in_repository, write_program};
use testkit::provider::{IMAGES, Kind, items, text};

use super::{assert_contains, code_blocks, problem};
use crate::class::{Class, Site, public_key};
use crate::plane::ControlPlane;
use crate::plane::api::is_true;

const POLICY: &str = "/apis/apiextensions.crossplane.io/v1beta1/environmentconfigs/upbox-policy";

/// Someone with a shell, `kubectl` and the plugin.
struct Desk<'a> {
    plane: &'a ControlPlane,
    kubeconfig: PathBuf,
    folder: PathBuf,
}

impl<'a> Desk<'a> {
    fn of_admin(plane: &'a ControlPlane) -> Self {
        Self::new(plane, "admin", plane.folder.join("kubeconfig"))
    }

    fn of_trainer(site: Site<'a>) -> Self {
        let team = site.namespace.unwrap();
        Self::new(site.plane, team, site.plane.kubeconfig_of_a_trainer(team))
    }

    fn new(plane: &'a ControlPlane, name: &str, kubeconfig: PathBuf) -> Self {
        let folder = plane.folder.join(format!("desk-of-{name}"));
        if fs::create_dir_all(folder.join(".ssh")).is_ok() && !folder.join("examples").exists() {
            let link =
                |from: PathBuf, to| std::os::unix::fs::symlink(from, folder.join(to)).unwrap();
            link(function_binary(), "kubectl-upbox");
            link(in_repository("examples"), "examples");
            write_program(&folder.join("aws"), "#!/bin/sh\nexec cat \"$2.json\"\n");
            testkit::local_ssh::install(&folder);
            fs::write(folder.join(".ssh/id_ed25519"), "").unwrap();
        }
        Self {
            plane,
            kubeconfig,
            folder,
        }
    }

    /// Returns all that the script printed.
    #[track_caller]
    fn run(&self, script: &str, status: i32) -> String {
        let path = format!("{}:{}", self.folder.display(), env::var("PATH").unwrap());
        let mut shell = self.plane.command("bash");
        shell
            .args(["-ec", &format!("set -o pipefail; exec 2>&1\n{script}")])
            .current_dir(&self.folder);
        let output = shell
            .env("KUBECONFIG", &self.kubeconfig)
            .env("PATH", path)
            .env("HOME", &self.folder)
            .output()
            .unwrap();
        let said = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(status), "{script}\n{said}");
        said
    }

    fn write(&self, file: &str, content: &Value) {
        fs::write(self.folder.join(file), content.to_string()).unwrap();
    }

    /// Applies the class on the shared network with no plan, as a trainer who wants to get round one would.
    fn apply(&self, classes: &[(Class, usize, Value)]) {
        let sets = classes.iter().map(|(class, size, parameters)| {
            let mut set = class.manifest(*size, parameters.clone());
            let parameters = set["spec"]["parameters"].as_object_mut().unwrap();
            parameters.insert("networkId".into(), "lab-network".into());
            parameters.remove("amiId");
            set
        });
        self.write(
            "sets.json",
            &json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(sets)}),
        );
        self.run("kubectl apply --server-side -f sets.json", 0);
    }
}

fn edit_policy(plane: &ControlPlane, data: Value) {
    plane.api.merge(POLICY, &json!({"data": data})).unwrap();
}

fn team<'a>(plane: &'a ControlPlane, name: &'a str) -> Site<'a> {
    Site {
        plane,
        namespace: Some(name),
    }
}

pub fn the_admins_page_leads_to_two_teams(plane: &ControlPlane) {
    let admin = Desk::of_admin(plane);
    plane.install_network_and_credential_kinds();
    let page = fs::read_to_string(in_repository("docs/shared-cluster.md")).unwrap();
    let blocks = code_blocks(&page);
    let blocks = Vec::from_iter(blocks.iter().map(|it| it.strip_prefix("sh\n").unwrap()));
    let [_helm, _iam, packages, teams, network, observers, check] = blocks[..] else {
        panic!("the test does not follow the page: {blocks:#?}");
    };
    // No provider can run here, and the packages come from the test's own registry.
    admin.run("kubectl apply --server-side --dry-run=server --force-conflicts -f examples/shared-cluster/provider.yaml", 0);
    let before = admin.run("kubectl upbox doctor -n default", 1);
    assert_contains(&before, "there is no ClusterProviderConfig default");
    assert_contains(
        &before,
        "`function-upbox network lab-network --region REGION -n default`",
    );
    admin.run(packages.lines().last().unwrap(), 0);

    admin.run(teams, 0);
    admin.run(network, 0);
    play_the_routes(&admin);
    admin.run(observers, 0);
    assert_eq!(plane.provider.ec2().all(Kind::Vpc).count(), 1);

    plane.pretend_that_packages_run();
    let said = admin.run(check, 0);
    assert_contains(&said, "lab-network in eu-west-1, zones a, b");
    assert_contains(&said, "there is no class");
    let said = Desk::of_trainer(team(plane, "team-b")).run("kubectl upbox doctor", 0);
    assert!(
        said.lines().all(|it| it.starts_with("ok ")) && said.lines().count() == 12,
        "{said}"
    );
    let said = Desk::of_trainer(team(plane, "team-b")).run("kubectl upbox doctor -n team-a", 1);
    assert_contains(&said, "you may not get upboxsets, list upboxsets");

    let limits = json!({"team-b": {"limits": {"maxBoxes": 3}}});
    edit_policy(
        plane,
        json!({"defaults": {"amiId": IMAGES[0]}, "namespaces": limits}),
    );
}

/// The provider's model has no routes, and `aws` no account. The contract suite has both.
fn play_the_routes(admin: &Desk) {
    let (plane, all) = (
        admin.plane,
        "/apis/ec2.aws.m.upbound.io/v1beta1/namespaces/upbox-network",
    );
    let ready = json!({"type": "Ready", "status": "True", "reason": "Available", "lastTransitionTime": "2030-01-01T00:00:00Z"});
    for plural in [
        "internetgateways",
        "routes",
        "routetables",
        "routetableassociations",
    ] {
        for object in plane.api.list(&format!("{all}/{plural}")) {
            let path = format!(
                "{all}/{plural}/{}/status",
                text(&object["metadata"]["name"])
            );
            plane
                .api
                .merge(&path, &json!({"status": {"conditions": [ready]}}))
                .unwrap();
        }
    }
    let subnets = || {
        let ec2 = plane.provider.ec2();
        let subnets = ec2.all(Kind::Subnet).map(
            |it| json!({"SubnetId": it.id, "AvailabilityZone": it.settings["availabilityZone"]}),
        );
        subnets.collect()
    };
    let subnets = plane.wait_for("both subnets exist", subnets, |it| items(it).len() == 2);
    admin.write("describe-subnets.json", &json!({"Subnets": subnets}));
    let route = json!({"DestinationCidrBlock": "0.0.0.0/0", "GatewayId": "igw-01234567"});
    admin.write(
        "describe-route-tables.json",
        &json!({"RouteTables": [{"Associations": [{"Main": true}], "Routes": [route]}]}),
    );
}

pub fn a_trainer_reads_no_secret_of_another_and_writes_nothing_that_aws_obeys(
    plane: &ControlPlane,
) {
    let trainer = Desk::of_trainer(team(plane, "team-a"));
    for namespace in ["team-b", "crossplane-system"] {
        plane.apply(&super::secrets::env_secret(namespace, "not-for-team-a"));
    }
    for command in [
        "-n team-b get secret lab-env",
        "-n crossplane-system get secret lab-env",
        "get secrets -A",
        "-n team-b get upboxsets",
        "patch environmentconfig upbox-policy --type=merge -p '{\"data\":{\"limits\":null}}'",
        "delete environmentconfig upbox-policy",
        "label vpcs.ec2.aws.m.upbound.io lab-network a=b",
        "label clusterproviderconfig default a=b",
        "delete validatingadmissionpolicybinding upbox-trainers-team-a",
        "label namespace team-a a=b",
        "create role wider --verb='*' --resource=secrets",
        "create -f <(sed 's/namespace: default/namespace: team-a/' examples/namespaced/upbox/xr.yaml)",
        "create -f <(kubectl upbox network other --region eu-west-1 -n team-a)",
    ] {
        assert_contains(&trainer.run(&format!("kubectl {command}"), 1), "orbidden");
    }
    // All that it may write, whatever else the cluster serves.
    let rights = trainer.run("kubectl auth can-i --list --no-headers", 0);
    let writes = rights.lines().filter(|it| {
        ["create", "patch", "update", "delete", "*]"]
            .iter()
            .any(|verb| it.rsplit('[').next().unwrap().contains(verb))
    });
    let mut written = Vec::from_iter(
        writes
            .filter_map(|it| it.split([' ', '.']).next())
            .filter(|it| !it.starts_with("selfsubject")),
    );
    written.sort_unstable();
    assert_eq!(written, ["secrets", "upboxes", "upboxsets"]);

    // Crossplane can read every namespace, so a class must not get it to. The API server drops the field.
    let class = team(plane, "team-a").class("nosy");
    let secret = json!({"name": "lab-env", "namespace": "team-b", "delivery": "UserData"});
    let parameters = json!({"envSecretRef": secret, "deletionProtection": false});
    let mut nosy = class.manifest(1, parameters);
    nosy["spec"]["parameters"]["networkId"] = "lab-network".into();
    trainer.write("nosy.json", &nosy);
    trainer.run("kubectl create --validate=false -f nosy.json", 0);
    class.wait_for("it looks in its own namespace", |it| {
        problem(it, "SecretNotFound").is_some()
    });
    assert_eq!(
        trainer.run("kubectl get instances.ec2.aws.m.upbound.io -o name", 0),
        ""
    );
    trainer.run("kubectl delete upboxset nosy --cascade=foreground", 0);
}

pub fn no_object_that_a_trainer_may_write_passes_a_limit(plane: &ControlPlane) {
    let site = team(plane, "team-b");
    let trainer = Desk::of_trainer(site);
    fs::write(trainer.folder.join("key.pub"), public_key("trainer")).unwrap();
    trainer.run(
        "kubectl upbox new small -n team-b --key key.pub --passwords -o class.yaml",
        0,
    );
    let said = trainer.run("kubectl upbox plan class.yaml", 0);
    assert_contains(&said, "Uses: 1 t4g.small for ");
    assert_contains(&said, " USD a day, until you end the class.");
    let said = trainer.run("sed 's/spares: 1/spares: 1000/; s/size: small/instanceType: p5.48xlarge/' class.yaml | kubectl upbox up -", 1);
    assert_contains(
        &said,
        "the platform team allows only the instance types [t4g.*]",
    );
    assert!(site.class("small").set().is_null());

    // Applied at once, each could count the namespace as empty.
    let classes = ["first", "second", "third"].map(|it| site.class(it));
    trainer.apply(&classes.map(|it| (it, 3, json!({}))));
    for class in classes {
        class.wait_for("it is refused, or has the room", |it| {
            problem(it, "RefusedByPolicy").is_some() || it["ready"] == 3
        });
    }
    let boxes = || classes.iter().map(|it| it.boxes().len()).sum::<usize>();
    assert!(boxes() <= 3);
    let kept = *classes.iter().max_by_key(|it| it.boxes().len()).unwrap();
    for class in classes.iter().filter(|it| it.name != kept.name) {
        trainer.run(&format!("kubectl delete upboxset {}", class.name), 0);
    }
    kept.wait_until_ready(3);
    let disk = &kept.machine("user-01").settings["rootBlockDevice"];
    assert_eq!(disk["encrypted"], true);

    let (before, upbox) = (
        kept.machine("user-01"),
        format!("acme-{}-user-01", kept.name),
    );
    let patch = |what: &str, patch: Value, status| {
        trainer.run(
            &format!("kubectl patch {what} --type=merge -p '{patch}'"),
            status,
        )
    };
    let beyond = json!({"instanceType": "p5.48xlarge", "diskGiB": 16000, "expiresAt": "2130-01-01T00:00:00Z", "resetCount": 1});
    let expiry = kept.upbox("user-01")["status"]["expiresAt"].take();
    patch(
        &format!("upbox {upbox}"),
        json!({"spec": {"parameters": beyond}}),
        0,
    );
    let status = plane.wait_for(
        "the patch is held",
        || kept.upbox("user-01")["status"].take(),
        |it| problem(it, "RefusedByPolicy").is_some(),
    );
    assert_eq!(
        (kept.machine("user-01"), &status["expiresAt"]),
        (before, &expiry)
    );
    for what in [format!("upbox {upbox}"), format!("upboxset {}", kept.name)] {
        let many = Value::from_iter((0..1001).map(|it| (format!("a{it}"), "")));
        for edit in [
            json!({"metadata": {"annotations": {"crossplane.io/paused": "true"}}}),
            json!({"metadata": {"finalizers": ["orphan"]}}),
            json!({"metadata": {"annotations": many}}),
            json!({"spec": {"crossplane": {"compositionRef": {"name": "another"}}}}),
            json!({"spec": {"crossplane": {"compositionUpdatePolicy": "Manual"}}}),
            json!({"spec": {"crossplane": {"resourceRefs": null}}}),
        ] {
            assert_contains(&patch(&what, edit, 1), "upbox-trainers-team-b");
        }
    }
    let mut pinned = site.class("pinned").manifest(1, json!({}));
    pinned["spec"]["crossplane"] = json!({"compositionRevisionRef": {"name": "older"}});
    trainer.write("pinned.json", &pinned);
    assert_contains(
        &trainer.run("kubectl create -f pinned.json", 1),
        "only an admin may set spec.crossplane",
    );

    // Boxes that have lost their set still count.
    kept.lift_protection();
    trainer.run(
        &format!("kubectl delete upboxset {} --cascade=orphan", kept.name),
        0,
    );
    let next = site.class("next");
    trainer.apply(&[(next, 1, json!({}))]);
    let status = next.wait_for("it is refused", |it| {
        problem(it, "RefusedByPolicy").is_some()
    });
    assert_contains(
        problem(&status, "RefusedByPolicy").unwrap(),
        "(namespaces.team-b.limits.maxBoxes in",
    );
    assert!(next.boxes().is_empty());
    trainer.run("kubectl delete upboxset next", 0);
}

pub fn a_stricter_a_broken_and_a_deleted_policy_harm_no_box(plane: &ControlPlane) {
    let site = team(plane, "team-a");
    let (trainer, class) = (Desk::of_trainer(site), site.class("live"));
    trainer.apply(&[(class, 3, json!({"diskGiB": 20}))]);
    class.wait_until_ready(3);
    let (untouched, resources) = (class.machine("user-03"), class.resources_of("user-03"));
    let specs = |resources: &Value| {
        Vec::from_iter(
            resources
                .as_object()
                .unwrap()
                .values()
                .map(|it| json!([it["metadata"]["uid"], it["spec"]])),
        )
    };

    let stricter = json!({"maxBoxes": 1, "instanceTypes": [], "maxDiskGiB": 8, "maxLifetime": "1s", "allowedCidrs": []});
    let sections = [
        (json!({"limits": stricter}), "PredatesLimit"),
        (json!({"limts": {}}), "InvalidPolicy"),
    ];
    for (user, (section, reason)) in ["user-01", "user-02"].into_iter().zip(sections) {
        edit_policy(plane, json!({"namespaces": {"team-a": null}}));
        edit_policy(plane, json!({"namespaces": {"team-a": section}}));
        class.wait_for(&format!("it reports {reason}"), |it| {
            problem(it, reason).is_some()
        });
        let due = Timestamp::now() + SignedDuration::from_secs(15);
        class.edit(json!({"users": {user: {"expiresAt": format!("{due:.0}")}}}));
        class.wait_for_phase(user, "Expired");
        assert_eq!(class.machine(user).settings["instanceState"], "stopped");
    }
    let said = trainer.run("kubectl upbox doctor", 1);
    assert_contains(
        &said,
        "data.namespaces.team-a.limts is not a field of the policy there; write limits",
    );
    class.add_user("user-04");
    class.wait_for("the walk-in waits", |it| {
        it["boxes"]["user-04"]["problem"] == "RefusedByPolicy"
    });

    // The walk-in's box gets its expiry from a policy that is gone by then.
    edit_policy(
        plane,
        json!({"namespaces": {"team-a": {"limts": null, "limits": {"maxLifetime": "75s"}}}}),
    );
    class.wait_for_phase("user-04", "Running");
    plane.kubectl(&["delete", "environmentconfig", "upbox-policy"]);
    class.wait_for("nothing is reported", |it| {
        is_true(it, "WithinPolicy") && is_true(it, "Ready")
    });
    class.wait_for_phase("user-04", "Expired");
    assert_eq!(
        (
            class.machine("user-03"),
            specs(&class.resources_of("user-03"))
        ),
        (untouched, specs(&resources))
    );

    let status = class.wait_for("one runs", |it| it["running"] == 1);
    let row = |said: &str| {
        Vec::from_iter(
            said.lines()
                .find(|it| it.contains("live "))
                .expect(said)
                .split_whitespace(),
        )
        .join(" ")
    };
    let expiry = text(&status["expiresAt"]);
    assert_contains(
        &row(&trainer.run("kubectl get upboxsets", 0)),
        &format!(" 1 {expiry} "),
    );
    let listed = format!("team-a live Running 1/4 {expiry} 4 (80 GiB) 0");
    assert_eq!(row(&trainer.run("kubectl upbox list", 0)), listed);
    let all = Desk::of_admin(plane).run("kubectl upbox list -A", 0);
    assert_contains(&row(&all), &listed);
    assert_eq!(all.matches("team-b      upbox/").count(), 3, "{all}");
}
