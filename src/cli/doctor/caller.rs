//! What the person who runs this may do in the cluster, and whether they can log in to a box.

use std::env;
use std::process::{Command, Stdio};

use anyhow::Result;

use super::site::{Finding, Site};
use crate::aws::Role;
use crate::cli::kubectl::{Kubectl, Right};
use crate::cli::object::group;
use crate::crossplane::Scope;
use crate::spec::policy;
use crate::xr::{self, Kind};

fn on_xrs<'a>(scope: Scope<'a>, kind: Kind, verb: &'static str) -> Right<'a> {
    Right {
        verb,
        group: group(xr::api_version(scope)),
        resource: kind.plural().into(),
        namespace: scope.namespace(),
        name: None,
    }
}

pub fn may_list_cluster_scoped_sets(kubectl: &Kubectl) -> Result<bool> {
    Ok(kubectl
        .lacks(vec![on_xrs(Scope::Cluster, Kind::UpboxSet, "list")])?
        .is_empty())
}

/// What the commands of the trainer's guide need.
pub fn rights(site: &Site) -> Result<Finding> {
    let scope = site.scope;
    let mut needed = Vec::from(
        ["get", "list", "create", "patch", "delete"].map(|it| on_xrs(scope, Kind::UpboxSet, it)),
    );
    needed.extend(["get", "list", "patch"].map(|it| on_xrs(scope, Kind::Upbox, it)));
    let composed = Role::ALL
        .iter()
        .map(|it| (it.api_version(scope), it.kind()));
    for (api_version, kind) in composed.chain([(Role::Group.api_version(scope), "VPC")]) {
        needed.push(Right {
            group: group(api_version),
            resource: format!("{}s", kind.to_lowercase()),
            ..on_xrs(scope, Kind::Upbox, "list")
        });
    }
    needed.push(Right {
        verb: "get",
        group: "",
        resource: "secrets".into(),
        // That is where `new` has a cluster-scoped class keep its seed.
        namespace: scope.namespace().or(Some("default")),
        name: None,
    });
    needed.push(Right {
        verb: "get",
        group: group(policy::KIND.0),
        resource: "environmentconfigs".into(),
        namespace: None,
        name: Some(policy::NAME),
    });
    let lacking = site.kubectl.lacks(needed)?;
    let lacking = Vec::from_iter(
        lacking
            .iter()
            .map(|it| format!("{} {}", it.verb, it.resource)),
    );
    Ok(match lacking.is_empty() {
        true => Finding::Fine("all that the commands need".into()),
        false => Finding::failed(
            format!("you may not {}", lacking.join(", ")),
            "check -n, or ask the admin for the rights in examples/shared-cluster/team.yaml",
        ),
    })
}

pub fn ssh(_: &Site) -> Result<Finding> {
    let run = |program, flag| {
        Command::new(program)
            .arg(flag)
            .stdin(Stdio::null())
            .output()
    };
    let Ok(output) = run("ssh", "-V") else {
        return Ok(Finding::failed(
            "cannot run ssh",
            "install OpenSSH's client",
        ));
    };
    let said = String::from_utf8_lossy(&output.stderr);
    let version = said.split([',', ' ', '\n']).next().unwrap_or_default();
    let is_there =
        |file: &&str| env::home_dir().is_some_and(|it| it.join(".ssh").join(file).is_file());
    let file = ["id_ed25519", "id_ecdsa", "id_rsa"]
        .into_iter()
        .find(is_there);
    Ok(
        match (
            run("ssh-add", "-l").is_ok_and(|it| it.status.success()),
            file,
        ) {
            (true, _) => Finding::Fine(format!("{version}, with a key in the agent")),
            (false, Some(file)) => Finding::Fine(format!(
                "{version}, with ~/.ssh/{file}; if that has a passphrase, run ssh-add"
            )),
            (false, None) => Finding::failed(
                "ssh has no key in its agent and none in its usual files, so no command could log in to a box",
                "run `ssh-add YOUR_KEY`, or make one with `ssh-keygen -t ed25519`",
            ),
        },
    )
}
