//! The provider config, and the policy that guards its account.

use anyhow::Result;

use super::site::{Finding, Site};
use crate::cli::policy;
use crate::crossplane::Scope;
use crate::names;
use crate::problem::{Problems, redact};
use crate::spec::Parameter::{ProviderConfigKind, ProviderConfigName};
use crate::spec::policy::{NAME, Policy, Prices, State, namespaces};
use crate::spec::read::DEFAULT_PROVIDER_CONFIG_KIND;

pub fn provider_config(site: &Site) -> Result<Finding> {
    let mut named = Vec::new();
    for [kind, name] in site.values([ProviderConfigKind, ProviderConfigName]) {
        named.push((kind.text(), name.text().unwrap_or_default()));
    }
    named.sort_unstable();
    named.dedup();
    let mut found = Vec::new();
    for (kind, name) in named {
        let (api_version, kind, page) = match site.scope {
            Scope::Cluster => ("aws.upbound.io/v1beta1", "ProviderConfig", "install"),
            Scope::Namespace(_) => (
                "aws.m.upbound.io/v1beta1",
                kind.unwrap_or(DEFAULT_PROVIDER_CONFIG_KIND),
                "shared-cluster",
            ),
        };
        let namespace = site
            .scope
            .namespace()
            .filter(|_| kind != DEFAULT_PROVIDER_CONFIG_KIND);
        let plural = format!("{}s", kind.to_lowercase());
        let Some(config) = site.get((api_version, kind), &plural, namespace, name)? else {
            let remedy = format!("make it as docs/{page}.md shows, or correct providerConfigName");
            return Ok(Finding::failed(
                format!("there is no {kind} {name} of {api_version}"),
                remedy,
            ));
        };
        let source = config.text("/spec/credentials/source").unwrap_or("nowhere");
        found.push(format!("{name}, with credentials from {source}"));
    }
    Ok(Finding::Fine(found.join("; ")))
}

/// Every section, as an admin runs this after an edit of any.
pub fn policy(site: &Site) -> Result<Finding> {
    let Some(object) = policy::read(site.kubectl)? else {
        return Ok(Finding::Fine("there is none, so nothing is limited".into()));
    };
    let sections = namespaces(object.fields()).map(Scope::Namespace);
    let mut faults = Vec::new();
    for scope in sections.chain([site.scope]) {
        let of_prices = Problems::default();
        Prices::read(object.fields(), scope, &of_prices);
        let policy = Policy::read(object.fields(), scope);
        faults.extend(policy.defaults_beyond_limits());
        if let State::Unreadable(found) = policy.state {
            faults.extend(found);
        }
        faults.extend(of_prices.into_vec());
    }
    let mut faults = Vec::from_iter(
        faults
            .iter()
            .map(|it| format!("{} {}", it.field, it.message)),
    );
    let misnamed =
        namespaces(object.fields()).filter(|it| !names::is_dns_label(&it.to_ascii_lowercase()));
    faults.extend(
        misnamed.map(|it| format!("data.namespaces.{} cannot be a namespace", redact::name(it))),
    );
    faults.sort_unstable();
    faults.dedup();
    Ok(match faults.is_empty() {
        true => Finding::Fine(format!("{NAME} can be read")),
        false => Finding::failed(
            faults.join(". "),
            format!("the admin corrects it, with `kubectl edit environmentconfig {NAME}`"),
        ),
    })
}
