//! Reads a cluster by running `kubectl`, which has the user's contexts and credentials.
//! Only [`annotate`] writes.

use std::cell::RefCell;
use std::collections::HashMap;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::object::{self, Identity, Object};
use crate::crossplane::proto::ResourceSelector;
use crate::crossplane::proto::resource_selector::Match;
use crate::spec::env::SecretRef;

/// The flags that choose a cluster and a namespace, as `kubectl` spells them.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct Target {
    /// The namespace, under the namespaced API [default: kubectl's]
    #[arg(short, long)]
    pub namespace: Option<String>,

    /// The kubeconfig context of the cluster [default: kubectl's]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,

    /// The kubeconfig file [default: kubectl's]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<String>,
}

impl Target {
    fn cluster_flags(&self) -> impl Iterator<Item = String> {
        let flags = [("context", &self.context), ("kubeconfig", &self.kubeconfig)];
        (flags.into_iter()).filter_map(|(flag, it)| Some(format!("--{flag}={}", it.as_ref()?)))
    }
}

#[derive(Debug)]
pub struct Kubectl {
    pub target: Target,
    wording: Wording,
    /// Every box of a class asks for the same VPC and Secret.
    answers: RefCell<Vec<(ResourceSelector, Vec<Value>)>>,
    /// And for the same kinds.
    served: RefCell<HashMap<String, bool>>,
}

/// How a command's messages end when there is no kubectl, and when a read fails.
#[derive(Debug)]
pub struct Wording {
    pub if_missing: &'static str,
    pub if_failed: &'static str,
}

impl Kubectl {
    pub fn new(target: &Target, wording: Wording) -> Self {
        Self {
            target: target.clone(),
            wording,
            answers: RefCell::default(),
            served: RefCell::default(),
        }
    }

    /// Where `kubectl apply` puts an object that names no namespace.
    pub fn default_namespace(&self) -> Result<String> {
        let config = self.run(vec!["config".into(), "view".into(), "--minify".into()]);
        let config = config.context("cannot tell the namespace; name it with -n")?;
        let namespace = object::text(&config, "/contexts/0/context/namespace");
        Ok(namespace.unwrap_or("default").into())
    }

    /// Every object of these kinds, with the record of who wrote each field.
    pub fn list(
        &self,
        api_version: &str,
        kinds: &[&str],
        namespace: Option<&str>,
    ) -> Result<Vec<Object>> {
        let types: Vec<_> = kinds.iter().map(|it| type_name(api_version, it)).collect();
        let items = self.get(types.join(","), namespace, "--show-managed-fields".into())?;
        Ok(items.into_iter().map(from_cluster).collect())
    }

    pub fn secret(&self, named: SecretRef) -> Result<Option<Object>> {
        let found = self.select(&named.selector())?;
        Ok(found.into_iter().next().map(from_cluster))
    }

    /// Answers one of the function's requirements.
    pub fn select(&self, selector: &ResourceSelector) -> Result<Vec<Value>> {
        let mut answers = self.answers.borrow_mut();
        if let Some((_, answer)) = answers.iter().find(|(asked, _)| asked == selector) {
            return Ok(answer.clone());
        }
        let kind = type_name(&selector.api_version, &selector.kind);
        let (what, flag) = match &selector.r#match {
            Some(Match::MatchName(name)) => (format!("{kind}/{name}"), "--ignore-not-found".into()),
            Some(Match::MatchLabels(wanted)) => {
                let labels = wanted.labels.iter().map(|(key, it)| format!("{key}={it}"));
                let labels = Vec::from_iter(labels).join(",");
                (kind, format!("--selector={labels}"))
            }
            None => return Ok(Vec::new()),
        };
        let namespace = selector.namespace.as_deref().filter(|it| !it.is_empty());
        let answer = self.get(what, namespace, flag)?;
        answers.push((selector.clone(), answer.clone()));
        Ok(answer)
    }

    /// Whether the cluster has the kind of this CRD. Anyone may ask that, and few may read a CRD.
    pub fn serves(&self, crd: &str) -> Result<bool> {
        if let Some(&known) = self.served.borrow().get(crd) {
            return Ok(known);
        }
        let (_, group) = crd.split_once('.').unwrap_or_default();
        let arguments = vec!["api-resources".into(), format!("--api-group={group}")];
        let (_, names) = self.output(arguments, "name")?;
        let is_served = String::from_utf8_lossy(&names).lines().any(|it| it == crd);
        self.served.borrow_mut().insert(crd.into(), is_served);
        Ok(is_served)
    }

    fn get(&self, what: String, namespace: Option<&str>, flag: String) -> Result<Vec<Value>> {
        let mut arguments = vec!["get".into(), what, flag];
        arguments.extend(namespace.map(|it| format!("--namespace={it}")));
        self.run(arguments).map(object::items)
    }

    fn run(&self, arguments: Vec<String>) -> Result<Value> {
        let (shown, json) = self.output(arguments, "json")?;
        // `--ignore-not-found` prints nothing at all.
        let mut documents = serde_json::Deserializer::from_slice(&json).into_iter();
        let document = documents.next().unwrap_or(Ok(Value::Null));
        document.with_context(|| format!("{shown} did not print JSON"))
    }

    /// The command, for a message, and what it printed. Standard error is the user's own, as a login
    /// plugin may print a link there and wait.
    fn output(&self, mut arguments: Vec<String>, format: &str) -> Result<(String, Vec<u8>)> {
        arguments.extend(self.target.cluster_flags());
        let shown = format!("`kubectl {}`", arguments.join(" "));
        let mut command = Command::new("kubectl");
        command.args(arguments).arg(format!("--output={format}"));
        command.stdin(Stdio::inherit()).stderr(Stdio::inherit());
        let (if_missing, if_failed) = (self.wording.if_missing, self.wording.if_failed);
        let output =
            (command.output()).with_context(|| format!("cannot run kubectl; {if_missing}"))?;
        ensure!(output.status.success(), "{shown} failed, {if_failed}");
        Ok((shown, output.stdout))
    }
}

/// Sets one annotation of an object. Many of these may run at a time.
pub fn annotate(target: &Target, object: &Identity, annotation: &str) -> Result<()> {
    let name = format!("{}.{}/{}", object.kind, object.group, object.name);
    let namespace = &object.namespace;
    let mut command = Command::new("kubectl");
    command.args(["annotate", "--overwrite", &name, annotation]);
    command.args(namespace.iter().map(|it| format!("--namespace={it}")));
    command.args(target.cluster_flags());
    let output = command.output().context("cannot run kubectl")?;
    let said = String::from_utf8_lossy(&output.stderr);
    let (has_worked, said) = (output.status.success(), said.trim());
    ensure!(has_worked, "`kubectl annotate` failed: {said}");
    Ok(())
}

fn from_cluster(value: Value) -> Object {
    Object::new("the cluster".into(), value)
}

/// In full, since RDS has an `Instance` too, and a provider's versions differ in shape.
fn type_name(api_version: &str, kind: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("{kind}.{version}.{group}"),
        None => kind.into(),
    }
}
