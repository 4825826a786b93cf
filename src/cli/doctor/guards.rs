//! What refuses to delete a class, its namespace or the Configuration, and what keeps a team to its limits.

use anyhow::Result;

use super::site::{Finding, Site};
use crate::cli::policy;

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const USAGE: (&str, &str) = ("apiextensions.crossplane.io/v1alpha1", "Usage");
const INSTALL: &str = "apply the install file, examples/operating/configuration.yaml, under your Configuration's name";

pub fn check(site: &Site) -> Result<Finding> {
    let webhook = (ADMISSION, "ValidatingWebhookConfiguration");
    if site
        .get(
            webhook,
            "validatingwebhookconfigurations",
            None,
            "crossplane-no-usages",
        )?
        .is_none()
    {
        let remedy = "turn Crossplane's webhooks on, and on v1 start it with --enable-usages";
        return Ok(Finding::failed(
            "Crossplane does not enforce Usages, so deletionProtection refuses nothing",
            remedy,
        ));
    }
    let usages = site.list(USAGE, "usages", None)?;
    let configurations = site.list(
        ("pkg.crossplane.io/v1", "Configuration"),
        "configurations",
        None,
    )?;
    let ours = (configurations.iter()).filter(|it| {
        it.text("/spec/package")
            .is_some_and(|it| it.contains("configuration-upbox"))
    });
    for name in ours.filter_map(|it| it.name()) {
        let mut targets = usages.iter().map(|it| {
            [
                it.text("/spec/of/kind"),
                it.text("/spec/of/resourceRef/name"),
            ]
        });
        if !targets.any(|it| it == [Some("Configuration"), Some(name)]) {
            return Ok(Finding::failed(
                format!(
                    "the Configuration {name} has no Usage, and deleting it would delete every class"
                ),
                INSTALL,
            ));
        }
    }
    let Some(namespace) = site.scope.namespace() else {
        return Ok(Finding::Fine("on a class and on the Configuration".into()));
    };
    let is_in_force = |name: &str| -> Result<bool> {
        let rule = site.get(
            (ADMISSION, "ValidatingAdmissionPolicy"),
            "validatingadmissionpolicies",
            None,
            name,
        )?;
        let binding = site.get(
            (ADMISSION, "ValidatingAdmissionPolicyBinding"),
            "validatingadmissionpolicybindings",
            None,
            name,
        )?;
        Ok(rule.and(binding).is_some())
    };
    if !(is_in_force("upbox-namespace-of-a-set")? && is_in_force("upbox-namespace-of-a-box")?) {
        let fault = "deleting the namespace would delete its classes";
        return Ok(Finding::failed(
            fault,
            format!("{INSTALL}; it needs Kubernetes 1.30"),
        ));
    }
    if policy::read(site.kubectl)?.is_some()
        && !is_in_force(&format!("upbox-trainers-{namespace}"))?
    {
        let fault = format!(
            "a trainer in {namespace} could pause a box or choose another Composition, and so pass the policy's limits"
        );
        return Ok(Finding::failed(
            fault,
            format!("apply examples/shared-cluster/team.yaml, with {namespace} for team-a"),
        ));
    }
    Ok(Finding::Fine(
        "on a class, its namespace and the Configuration".into(),
    ))
}
