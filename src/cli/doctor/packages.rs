//! The versions of Crossplane, of its packages and of this plugin.

use anyhow::Result;
use serde_json::Value;

use super::site::{Finding, Site, unless};
use crate::cli::class;
use crate::cli::kubectl::{EVERY_NAMESPACE, Refusal};
use crate::cli::object::{self, Object, text};
use crate::crossplane::Scope;
use crate::spec::Parameter;
use crate::xr::{self, Kind};

const PACKAGES: &str = "pkg.crossplane.io/v1";
const COMPOSITION: (&str, &str) = ("apiextensions.crossplane.io/v1", "Composition");
const OWN_VERSION: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const INSTALL: &str = "apply the install file, examples/operating/configuration.yaml";

/// An image's tag, and its numbers. One that is pinned by its digest alone has neither.
fn version_of(image: &str) -> Option<(&str, Vec<u32>)> {
    let (_, tag) = image
        .split('@')
        .next()?
        .rsplit('/')
        .next()?
        .split_once(':')?;
    let numbers = tag.trim_start_matches('v').split(['.', '-', '+']).take(3);
    Some((
        tag,
        numbers.map(|it| it.parse().ok()).collect::<Option<_>>()?,
    ))
}

/// The last part of an image's path.
fn name_of(image: &str) -> &str {
    let last = image.rsplit('/').next().unwrap_or_default();
    last.split([':', '@']).next().unwrap_or_default()
}

fn image_of(package: &Object) -> &str {
    package.text("/spec/package").unwrap_or_default()
}

pub fn crossplane(site: &Site) -> Result<Finding> {
    if !site.serves(COMPOSITION.0, "compositions")? {
        return Ok(Finding::failed(
            "the cluster has no Crossplane",
            "check --context, or install Crossplane v2",
        ));
    }
    let deployments = match site.kubectl.labelled(
        ("apps/v1", "Deployment"),
        Some(EVERY_NAMESPACE),
        "app=crossplane",
    ) {
        Err(error) if Refusal::says(&error, "(Forbidden)") => Vec::new(),
        found => found?,
    };
    let mut images = deployments
        .iter()
        .filter_map(|it| it.text("/spec/template/spec/containers/0/image"));
    // Only v2 has this kind, and anyone may ask for that.
    let by_its_kinds = match site.serves(COMPOSITION.0, "managedresourcedefinitions")? {
        true => ("v2, by the kinds that it serves", vec![2, u32::MAX]),
        false => ("v1, by the kinds that it serves", vec![1, u32::MAX]),
    };
    let (shown, version) = images.find_map(version_of).unwrap_or(by_its_kinds);
    let secrets = site.values([Parameter::PasswordSecretRef, Parameter::EnvSecretRef]);
    let (least, what) = match site.scope {
        Scope::Namespace(_) => ([2, 0, 3], "the namespaced API"),
        Scope::Cluster if secrets.iter().flatten().any(|it| !it.is_null()) => {
            ([2, 0, 0], "a class with a Secret")
        }
        Scope::Cluster => ([1, 18, 3], "the function"),
    };
    Ok(match version < least.to_vec() {
        true => Finding::failed(
            format!("{shown} is too old for {what}"),
            format!(
                "upgrade it to v{} or later",
                least.map(|it| it.to_string()).join(".")
            ),
        ),
        false => Finding::Fine(shown.into()),
    })
}

/// The step of each kind's Composition that has this function's input.
fn steps(site: &Site) -> Result<Vec<Value>> {
    let mut steps = Vec::new();
    for plural in Kind::ALL.map(Kind::plural) {
        let name = format!("{plural}.{}", object::group(xr::api_version(site.scope)));
        let composition = site.get(COMPOSITION, "compositions", None, &name)?;
        let mut all = composition.iter().flat_map(|it| it.list("/spec/pipeline"));
        let is_ours = |it: &&Value| {
            text(it, "/input/apiVersion").is_some_and(|it| it.starts_with("upbox.fn."))
        };
        steps.extend(all.find(is_ours).cloned());
    }
    Ok(steps)
}

pub fn api(site: &Site) -> Result<Finding> {
    let (version, place) = (xr::api_version(site.scope), site.scope.namespace());
    if !class::is_served(site.kubectl, site.scope)? {
        let remedy = match place {
            Some(_) => format!("{INSTALL}, with configuration-upbox-namespaced"),
            None => format!("pass -n for the namespaced API, or {INSTALL}"),
        };
        return Ok(Finding::failed(
            format!("the cluster does not serve {version}"),
            remedy,
        ));
    }
    let steps = steps(site)?;
    let reads_policy = |it: &Value| it.pointer("/input/policy") == Some(&Value::Bool(true));
    Ok(
        match steps.len() == Kind::ALL.len() && steps.iter().all(reads_policy) {
            true => Finding::Fine(place.map_or(version.into(), |it| {
                format!("{version}, in the namespace {it}")
            })),
            false => Finding::failed(
                format!(
                    "the Compositions of {version} do not follow the policy, so no limit holds"
                ),
                format!(
                    "upgrade the Configuration to {OWN_VERSION}, or set `policy: true` in the input of your own steps"
                ),
            ),
        },
    )
}

/// The one that the Compositions call, or else one of this project's name.
fn function_package(site: &Site) -> Result<Option<Object>> {
    let steps = steps(site)?;
    let called = steps.first().and_then(|it| text(it, "/functionRef/name"));
    let mut functions = site
        .list((PACKAGES, "Function"), "functions", None)?
        .into_iter();
    Ok(functions.find(|it| {
        called.map_or(name_of(image_of(it)) == env!("CARGO_PKG_NAME"), |name| {
            it.name() == Some(name)
        })
    }))
}

pub fn function(site: &Site) -> Result<Finding> {
    Ok(match function_package(site)? {
        None => Finding::failed(
            "function-upbox is not installed under the name that the Compositions call",
            INSTALL,
        ),
        Some(function) => health(&function),
    })
}

fn health(package: &Object) -> Finding {
    let (kind, name) = (
        package.kind().to_lowercase(),
        package.name().unwrap_or_default(),
    );
    match unless(package, "Healthy") {
        Some(fault) => Finding::failed(
            fault,
            format!("wait a minute, or see `kubectl describe {kind}.pkg.crossplane.io/{name}`"),
        ),
        None => Finding::Fine(image_of(package).into()),
    }
}

/// `plan` runs the function inside this plugin, so the two must be of one release.
pub fn plugin(site: &Site) -> Result<Finding> {
    let function = function_package(site)?;
    let own = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
    ]
    .map(|it| it.parse().unwrap_or_default());
    Ok(
        match function.as_ref().and_then(|it| version_of(image_of(it))) {
            None => Finding::Unknown(format!(
                "{OWN_VERSION}; the function has no version to compare it with"
            )),
            Some((_, version)) if version.starts_with(&own) => Finding::Fine(OWN_VERSION.into()),
            Some((tag, _)) => Finding::failed(
                format!(
                    "it is {OWN_VERSION} and the function is {tag}, so `plan` may not say what the function does"
                ),
                "upgrade the older of the two",
            ),
        },
    )
}

pub fn ec2_provider(site: &Site) -> Result<Finding> {
    provider(
        site,
        "provider-aws-ec2",
        Finding::failed("provider-aws-ec2 is not installed", INSTALL),
    )
}

pub fn route_53_provider(site: &Site) -> Result<Finding> {
    let if_absent = match site
        .values([Parameter::Dns])
        .iter()
        .flatten()
        .any(|it| !it.is_null())
    {
        true => Finding::failed(
            "the class has dns, and provider-aws-route53 is not installed",
            "install it, at the version of provider-aws-ec2",
        ),
        false => Finding::Fine("not installed; only dns needs it".into()),
    };
    provider(site, "provider-aws-route53", if_absent)
}

fn provider(site: &Site, name: &str, if_absent: Finding) -> Result<Finding> {
    let mut providers = site.list((PACKAGES, "Provider"), "providers", None)?;
    providers.retain(|it| name_of(image_of(it)) == name);
    let (majors, wanted) = match site.scope {
        Scope::Cluster => (1..=2, "v1 or v2"),
        Scope::Namespace(_) => (2..=2, "v2"),
    };
    Ok(match providers.as_slice() {
        [] => if_absent,
        [provider] => match version_of(image_of(provider)) {
            Some((tag, version)) if !version.first().is_some_and(|it| majors.contains(it)) => {
                Finding::failed(
                    format!("{name} is {tag}, and this API needs {wanted}"),
                    "set that version in the Provider's spec.package",
                )
            }
            _ => health(provider),
        },
        _ => Finding::failed(
            format!("{name} is installed more than once, and the copies compete for its kinds"),
            "keep the one that is healthy, and set skipDependencyResolution in the Configuration",
        ),
    })
}
