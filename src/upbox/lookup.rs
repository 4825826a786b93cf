//! The look-up stage: asks Crossplane for what the request lacks, and reads its answers.

use std::collections::BTreeMap;

use super::keys::Role;
use super::observe::{self, Generation};
use crate::crossplane::Value;
use crate::crossplane::proto::resource_selector::Match;
use crate::crossplane::proto::{Requirements, ResourceSelector};
use crate::parameters::env::{self, SecretRef};
use crate::parameters::{Parameter, Parameters};
use crate::problem::{Field, Parsed, Problems, Reason, redact};
use crate::step::Call;
use crate::step::unlisted::{self, Search, with_label};
use crate::xr::label;
use crate::{ec2, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network<'a> {
    /// A resource is in AWS, and knows its region.
    NotNeeded,
    /// `networkId` is invalid, so there is nothing to ask for.
    Unknown,
    Asked,
    Missing,
    Ambiguous,
    Found {
        region: &'a str,
    },
}

#[derive(Debug)]
pub enum Secret<'a> {
    Asked,
    Unusable,
    /// Empty when the box names no Secret.
    Found(BTreeMap<&'a str, String>),
}

pub struct Lookups<'a> {
    pub network: Network<'a>,
    pub secret: Secret<'a>,
    pub unlisted: Search<'a>,
    /// Crossplane calls until two responses in a row have the same, so an answered one is repeated.
    pub requirements: Option<Requirements>,
}

pub fn look_up<'a>(
    call: &Call<'a>,
    spec: &Parameters,
    present: Option<&Generation>,
    problems: &Problems,
) -> Lookups<'a> {
    let mut requirements = None;
    // Only a new generation needs the VPC: a resource that is in AWS knows its region.
    let needs_network = present
        .is_none_or(|it| !it.is_begun() || Some(it.number) < spec.reset_count.unwrap_or_default());
    let network = match spec.network_id {
        _ if !needs_network => Network::NotNeeded,
        Ok(Some(id)) => network(call, id, &mut requirements, problems),
        _ => Network::Unknown,
    };
    let secret = match spec.env_secret_ref {
        Ok(Some(name)) => secret(call, name, requirements.get_or_insert_default(), problems),
        Ok(None) => Secret::Found(BTreeMap::new()),
        Err(_) => Secret::Unusable,
    };
    Lookups {
        network,
        secret,
        unlisted: unlisted(call, present, &mut requirements),
        requirements,
    }
}

/// Searches only if the status remembers a box or an instance that is not observed.
fn unlisted<'a>(
    call: &Call<'a>,
    present: Option<&Generation>,
    requirements: &mut Option<Requirements>,
) -> Search<'a> {
    let mut search = Search::new(observe::is_ours);
    if present.is_some_and(|it| it.instance.is_some()) {
        return search;
    }
    let [id, instance_id] = call.status().pick(["id", "instanceId"]).map(Value::filled);
    let Some(id) = id.filter(|_| present.is_none() || instance_id.is_some()) else {
        return search;
    };
    let mut look_for = |search: &mut Search<'a>, role: Role, wanted| {
        search.look_for(
            call,
            (ec2::api_version(call.scope), role.kind()),
            wanted,
            requirements,
        );
    };
    for role in [Role::Instance, Role::KeyPair] {
        look_for(&mut search, role, with_label(label::ID, id));
    }
    for role in [Role::Group, Role::Rule] {
        look_for(&mut search, role, unlisted::of_the_same_composite(call));
    }
    // Asking for a kind that is not installed fails the step, and a box that was never stopped
    // does not need this one.
    if search.found().any(observe::may_have_been_stopped) {
        look_for(
            &mut search,
            Role::State,
            unlisted::of_the_same_composite(call),
        );
    }
    search
}

impl Lookups<'_> {
    /// Crossplane v1 never answers for a Secret, so the response that asks for one also says that it
    /// is missing. Later versions throw that response away. A Fatal does not say so, as it ends the
    /// reconcile before any version could answer.
    pub fn report_undelivered_secret(&self, problems: &Problems) {
        if let Secret::Asked = self.secret {
            let message = "Crossplane has not delivered the Secret, and before v2 it cannot; upgrade it, or use env";
            problems.add(
                Reason::SecretNotFound,
                Parameter::EnvSecretRef.path(),
                message,
            );
        }
    }

    pub fn lack_something(&self) -> bool {
        matches!(self.network, Network::Missing | Network::Ambiguous)
            || matches!(self.secret, Secret::Unusable)
    }
}

/// Older engines ignore a selector's namespace.
fn is_in(namespace: Option<&str>, object: Value) -> bool {
    let actual = object.get("metadata").get("namespace").filled();
    namespace.is_none_or(|namespace| actual.unwrap_or("default") == namespace)
}

fn network<'a>(
    call: &Call<'a>,
    id: &str,
    requirements: &mut Option<Requirements>,
    problems: &Problems,
) -> Network<'a> {
    // Crossplane may answer a key from the previous reconcile's selector, so the key holds the id.
    let key = format!("vpc-{id}");
    let kind = (ec2::api_version(call.scope), "VPC");
    let Some(answer) = call.require(key, kind, with_label(label::NETWORK_ID, id), requirements)
    else {
        return Network::Asked;
    };
    let namespace = call.scope.namespace();
    let vpcs: Vec<_> = answer.filter(|&vpc| is_in(namespace, vpc)).collect();
    let labelled = format_args!("the label {}={id}", label::NETWORK_ID);
    let place = namespace.map_or(String::new(), |it| format!(" in the namespace {it}"));
    let (network, reason, message) = match *vpcs.as_slice() {
        [vpc] => match vpc.get("spec").get("forProvider").get("region").text() {
            Some(region) if names::is_label(region) => return Network::Found { region },
            _ => (
                Network::Missing,
                Reason::NetworkNotFound,
                format!(
                    "the VPC with {labelled} has no valid spec.forProvider.region; give it one"
                ),
            ),
        },
        [] => (
            Network::Missing,
            Reason::NetworkNotFound,
            format!("no VPC{place} has {labelled}; create or label the VPC, or correct the id"),
        ),
        _ => (
            Network::Ambiguous,
            Reason::NetworkAmbiguous,
            format!(
                "several VPCs{place} have {labelled} ({}); leave it on one",
                first_names(&vpcs)
            ),
        ),
    };
    problems.add(reason, Parameter::NetworkId.path(), message);
    network
}

/// Sorted, as Crossplane's order varies and a changed message is a write.
fn first_names(objects: &[Value]) -> String {
    let names = objects
        .iter()
        .filter_map(|it| it.get("metadata").get("name").text());
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names
        .into_iter()
        .take(5)
        .map(redact::name)
        .collect::<Vec<_>>()
        .join(", ")
}

fn secret<'a>(
    call: &Call<'a>,
    secret: SecretRef,
    requirements: &mut Requirements,
    problems: &Problems,
) -> Secret<'a> {
    let (name, namespace) = (secret.name, secret.namespace.unwrap_or_default());
    let key = format!("secret-{namespace}/{name}");
    let answer = call.answer(&key);
    // Not in `extra_resources`: Crossplane v1 drops the namespace, and would fail the step.
    let selector = ResourceSelector {
        api_version: "v1".into(),
        kind: "Secret".into(),
        r#match: Some(Match::MatchName(name.into())),
        namespace: Some(namespace.into()),
    };
    requirements.resources.insert(key, selector);

    let path = Parameter::EnvSecretRef.path();
    let Some(mut answer) = answer else {
        return Secret::Asked;
    };
    let is_offered =
        |it: Value| it.get("metadata").get("labels").get(label::ENV).text() == Some("true");
    // One message for both causes, so that an XR cannot probe for Secrets.
    let Some(object) = answer.find(|&it| is_in(secret.namespace, it) && is_offered(it)) else {
        let message = format_args!(
            "the Secret does not exist or lacks its label; create it, and run \
             `kubectl -n {namespace} label secret {name} {}=true`",
            label::ENV
        );
        problems.add(Reason::SecretNotFound, path, message);
        return Secret::Unusable;
    };
    variables(object, &path, problems).map_or(Secret::Unusable, Secret::Found)
}

fn variables<'a>(
    secret: Value<'a>,
    path: &str,
    problems: &Problems,
) -> Parsed<BTreeMap<&'a str, String>> {
    let read = |part: &str, decode: fn(&str) -> Option<String>| {
        let field = Field::root(path, secret.get(part), problems);
        field.entries(|name, value| {
            let value = value
                .text()
                .and_then(decode)
                .filter(|text| !text.contains('\0'));
            let flaw = match (env::name_flaw(name), value) {
                (None, Some(value)) => return Ok(value),
                (None, None) => "holds something other than text; store text in it",
                (Some(flaw), _) => flaw,
            };
            let name = redact::name(env::shown_name(name));
            Err(field.refuse(
                Reason::InvalidSecret,
                format_args!("the Secret's key {name} {flaw}"),
            ))
        })
    };
    let data = read("data", |text| {
        String::from_utf8(base64_simd::STANDARD.decode_to_vec(text).ok()?).ok()
    });
    // Only a file given to `render` still has this.
    let typed = read("stringData", |text| Some(text.to_owned()));
    Ok(data?.into_iter().chain(typed?).collect())
}
