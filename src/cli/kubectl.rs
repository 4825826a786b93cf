//! Reaches a cluster by running `kubectl`, which has the user's contexts and credentials.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use serde_json::{Value, json};

use super::object::{self, Identity, Object};
use crate::crossplane::proto::ResourceSelector;
use crate::crossplane::proto::resource_selector::Match;
use crate::spec::env::SecretRef;

/// In the place of a namespace, for a list.
pub const EVERY_NAMESPACE: &str = "*";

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
    pub fn names_a_cluster(&self) -> bool {
        self.cluster_flags().next().is_some()
    }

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
    /// And for the same kinds. These are each API group's, one on a line.
    served: RefCell<HashMap<String, String>>,
}

/// How a command's messages end when there is no kubectl, and when a read fails.
#[derive(Debug)]
pub struct Wording {
    pub if_missing: &'static str,
    pub if_failed: &'static str,
}

/// Something that RBAC may allow.
#[derive(Serialize)]
pub struct Right<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: String,
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
}

/// The API server's answer, as `kubectl` has printed it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

impl Refusal {
    pub fn says(error: &anyhow::Error, word: &str) -> bool {
        let refusal = error.downcast_ref::<Self>();
        refusal.is_some_and(|it| it.0.contains(word))
    }
}

impl Wording {
    /// For a command that only looks its class up.
    pub const USUAL: Self = Self {
        if_missing: "install it",
        if_failed: "so the class could not be read",
    };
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

    pub fn labelled(
        &self,
        (api_version, kind): (&str, &str),
        namespace: Option<&str>,
        selector: &str,
    ) -> Result<Vec<Object>> {
        let items = self.get(
            type_name(api_version, kind),
            namespace,
            format!("--selector={selector}"),
        )?;
        Ok(items.into_iter().map(from_cluster).collect())
    }

    pub fn named(
        &self,
        (api_version, kind): (&str, &str),
        namespace: Option<&str>,
        name: &str,
    ) -> Result<Option<Object>> {
        let found = self.select(&ResourceSelector {
            api_version: api_version.into(),
            kind: kind.into(),
            r#match: Some(Match::MatchName(name.into())),
            namespace: namespace.map(Into::into),
        })?;
        Ok(found.into_iter().next().map(from_cluster))
    }

    /// Those of `rights` that the caller does not have. Asking stores nothing.
    pub fn lacks<'a>(&self, rights: Vec<Right<'a>>) -> Result<Vec<Right<'a>>> {
        let reviews = rights.iter().map(|it| {
            json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": it}})
        });
        let list = json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter(reviews)});
        let arguments = ["create", "--validate=false", "--filename=-"].map(Into::into);
        let (_, answers) = self.output(
            arguments.into(),
            r#"jsonpath={.status.allowed}{"\n"}"#,
            Some(&list),
        )?;
        let answers = String::from_utf8_lossy(&answers);
        let mut answers = answers.lines();
        Ok(rights
            .into_iter()
            .filter(|_| answers.next() != Some("true"))
            .collect())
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
        let (_, group) = crd.split_once('.').unwrap_or_default();
        let mut served = self.served.borrow_mut();
        if !served.contains_key(group) {
            let arguments = vec!["api-resources".into(), format!("--api-group={group}")];
            let (_, names) = self.output(arguments, "name", None)?;
            served.insert(group.into(), String::from_utf8_lossy(&names).into());
        }
        Ok(served
            .get(group)
            .is_some_and(|it| it.lines().any(|it| it == crd)))
    }

    /// Applies the objects on the server's side, as they were read and planned.
    pub fn apply(&self, objects: &[Object], forces_conflicts: bool) -> Result<()> {
        let mut arguments = vec![
            "apply".into(),
            "--server-side".into(),
            "--filename=-".into(),
        ];
        arguments.extend(forces_conflicts.then(|| "--force-conflicts".into()));
        arguments.extend(
            self.target
                .namespace
                .iter()
                .map(|it| format!("--namespace={it}")),
        );
        let items = Vec::from_iter(objects.iter().map(Object::json));
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        self.output(arguments, "name", Some(&list)).map(drop)
    }

    pub fn patch(&self, object: &Identity, patch: &Value) -> Result<()> {
        let flags = ["--type=merge".into(), format!("--patch={patch}")];
        let arguments = on(object, "patch").chain(flags).collect();
        self.output(arguments, "name", None).map(drop)
    }

    /// The object stays until all that it owns has gone. This does not wait for that.
    pub fn delete(&self, object: &Identity) -> Result<()> {
        let flags = ["--cascade=foreground", "--wait=false", "--ignore-not-found"];
        let arguments = on(object, "delete").chain(flags.map(Into::into)).collect();
        self.output(arguments, "name", None).map(drop)
    }

    fn get(&self, what: String, namespace: Option<&str>, flag: String) -> Result<Vec<Value>> {
        let mut arguments = vec!["get".into(), what, flag];
        arguments.extend(namespace.map(|it| match it {
            EVERY_NAMESPACE => "--all-namespaces".into(),
            _ => format!("--namespace={it}"),
        }));
        self.run(arguments).map(object::items)
    }

    fn run(&self, arguments: Vec<String>) -> Result<Value> {
        let (shown, json) = self.output(arguments, "json", None)?;
        // `--ignore-not-found` prints nothing at all.
        let mut documents = serde_json::Deserializer::from_slice(&json).into_iter();
        let document = documents.next().unwrap_or(Ok(Value::Null));
        document.with_context(|| format!("{shown} did not print JSON"))
    }

    /// The command, for a message, and what it printed.
    fn output(
        &self,
        mut arguments: Vec<String>,
        format: &str,
        input: Option<&Value>,
    ) -> Result<(String, Vec<u8>)> {
        arguments.extend(self.target.cluster_flags());
        let shown = format!("`kubectl {}`", arguments.join(" "));
        let mut command = Command::new("kubectl");
        command.args(arguments).arg(format!("--output={format}"));
        command.stdin(input.map_or_else(Stdio::inherit, |_| Stdio::piped()));
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let (if_missing, if_failed) = (self.wording.if_missing, self.wording.if_failed);
        let mut kubectl =
            (command.spawn()).with_context(|| format!("cannot run kubectl; {if_missing}"))?;
        let (stdin, stderr) = (kubectl.stdin.take(), kubectl.stderr.take());
        let (output, refusals) = thread::scope(|scope| {
            let refusals = scope.spawn(|| pass_on(stderr?).ok());
            if let Some((mut stdin, input)) = stdin.zip(input) {
                // If it has ended early, its status says so.
                scope.spawn(move || stdin.write_all(input.to_string().as_bytes()));
            }
            (kubectl.wait_with_output(), refusals.join().ok().flatten())
        });
        let (output, failed) = (output?, format!("{shown} failed, {if_failed}"));
        match refusals.filter(|it| !it.is_empty()) {
            _ if output.status.success() => Ok((shown, output.stdout)),
            Some(refusals) => Err(anyhow!(Refusal(refusals.join("; "))).context(failed)),
            None => Err(anyhow!(failed)),
        }
    }
}

/// Passes kubectl's standard error on as it comes, since a login plugin may ask something there and wait.
/// It returns the API server's refusals instead, as the caller may have another way.
fn pass_on(stderr: impl Read) -> io::Result<Vec<String>> {
    const REFUSAL: &str = "Error from server";
    // The provider says the first of the version that the function composes, and Crossplane the second of
    // the one Usage that v1 has too. A trainer can change neither.
    const DEPRECATIONS: [&str; 2] = [
        "Warning: This API version is deprecated",
        "Warning: apiextensions.crossplane.io Usage is deprecated",
    ];

    let (mut stderr, mut refusals) = (BufReader::new(stderr), Vec::new());
    loop {
        let heard = stderr.fill_buf()?;
        let Some(line) = heard.split_inclusive(|&it| it == b'\n').next() else {
            return Ok(refusals);
        };
        match String::from_utf8_lossy(line) {
            text if text.starts_with(REFUSAL) => refusals.push(text.trim().into()),
            text if DEPRECATIONS.iter().any(|it| text.starts_with(it)) => {}
            _ => _ = io::stderr().write_all(line),
        }
        let length = line.len();
        stderr.consume(length);
    }
}

/// Sets annotations of an object, each as `KEY=VALUE`. Many of these may run at a time.
pub fn annotate(target: &Target, object: &Identity, annotations: &[String]) -> Result<()> {
    let mut command = Command::new("kubectl");
    command.args(on(object, "annotate")).args(annotations);
    command.arg("--overwrite").args(target.cluster_flags());
    let output = command.output().context("cannot run kubectl")?;
    let said = String::from_utf8_lossy(&output.stderr);
    let (has_worked, said) = (output.status.success(), said.trim());
    ensure!(has_worked, "`kubectl annotate` failed: {said}");
    Ok(())
}

/// The start of a command that does `verb` to one object.
fn on(object: &Identity, verb: &str) -> impl Iterator<Item = String> {
    let name = format!("{}.{}/{}", object.kind, object.group, object.name);
    let namespace = (object.namespace.iter()).map(|it| format!("--namespace={it}"));
    [verb.into(), name].into_iter().chain(namespace)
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
