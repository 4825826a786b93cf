//! `end`: deletes a class, and waits until nothing of it is billed.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::attendee::Who;
use super::boxes::BOXES;
use super::class::{self, Class};
use super::collect::{Collection, Limit};
use super::console::{self, count};
use super::diagnostics::Diagnostics;
use super::escape::one_line;
use super::kubectl::{Kubectl, Refusal, Target, Wording};
use super::object::{Identity, Object};
use super::ssh::Ssh;
use super::{boxes, duration, sync};
use crate::aws::Role;
use crate::problem::redact;
use crate::spec::Parameter::DeletionProtection;
use crate::status::Phase;
use crate::xr::Kind;

const WORDING: Wording = Wording {
    if_missing: "install it",
    if_failed: "so the class has not ended",
};

/// Crossplane puts the name of the outermost XR in this label.
const COMPOSITE_LABEL: &str = "/metadata/labels/crossplane.io~1composite";
/// In the name of the webhook that refuses to delete what a Usage protects.
const PROTECTED: &str = "nousages";
const PAUSE: Duration = Duration::from_secs(2);

const EXAMPLES: &str = "\
Example:
  function-upbox end workshop --collect work";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The name of an UpboxSet in the cluster, or of an Upbox that has no set; or the class's file
    #[arg(value_name = "SET")]
    name: String,

    /// First collect each attendee's home into this folder, and delete nothing if a box is missed
    #[arg(long, value_name = "DIR")]
    collect: Option<PathBuf>,

    /// Do not ask for the class's name
    #[arg(short, long)]
    yes: bool,

    /// How long to wait for the deletion, and how long each box may take to collect
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = duration::parse)]
    timeout: Duration,

    #[command(flatten)]
    limit: Limit,

    #[command(flatten)]
    target: Target,

    #[command(flatten)]
    ssh: Ssh,
}

pub fn run(options: &Options, diagnostics: &mut Diagnostics) -> Result<String> {
    let kubectl = Kubectl::new(&options.target, WORDING);
    let class = Class::find(&kubectl, &options.name)?;
    let xr = class.xr.identity();
    if let Some(set) = class
        .xr
        .owner()
        .filter(|it| it.kind == Kind::UpboxSet.name())
    {
        bail!(
            "{xr} belongs to {set}, which would make it again; take its user out of the file, or end the set"
        );
    }
    let resources = resources_of(&class, &kubectl)?;
    if !class.xr.is_being_deleted() {
        console::print(&what_goes(&class, &resources))?;
        console::print(match options.collect {
            Some(_) => "First it collects each attendee's home, and no other file.\n",
            None => "Nothing is collected; --collect DIR would save each attendee's home.\n",
        })?;
        confirm(&xr, options.yes)?;
        if !options.collect(&class, diagnostics)? {
            diagnostics.note("nothing is deleted, as a box was missed");
            return Ok(String::new());
        }
        delete(&class.xr, &kubectl, options.timeout)?;
    } else if options.collect.is_some() {
        diagnostics.error(format_args!(
            "nothing is collected now, as {xr} was being deleted already"
        ));
    }
    name_what_stays(&class, &resources, diagnostics);
    if let Err(error) = wait_until_gone(&class, &kubectl, options.timeout) {
        diagnostics.error(format_args!("{error:#}"));
        return Ok(String::new());
    }
    Ok(format!("{xr} is gone, with all its resources.\n"))
}

impl Options {
    /// Whether all that was asked for is collected.
    fn collect(&self, class: &Class, diagnostics: &mut Diagnostics) -> Result<bool> {
        let Some(folder) = &self.collect else {
            return Ok(true);
        };
        self.ssh.keys.check()?;
        let mut attendees = class.in_use(&Who::default())?;
        // Whoever has never had a box has no work on it.
        attendees.retain(|it| it.view.phase != Phase::Invalid && it.view.has_run());
        let (limit, timeout) = (self.limit, self.timeout);
        let collection = Collection {
            paths: &[],
            folder,
            limit,
            timeout,
        };
        console::print(&collection.make(class, &attendees, &self.ssh, diagnostics)?)?;
        Ok(diagnostics.errors() == 0)
    }
}

/// By the label too, as a box that was deleted in the background is gone before its resources.
fn resources_of(class: &Class, kubectl: &Kubectl) -> Result<Vec<Object>> {
    let xrs = Vec::from_iter(class.objects().cloned());
    let boxes = HashSet::<_>::from_iter(class.boxes().map(Object::identity));
    let mut resources = class::resources_in(kubectl, class.xr.scope(), Role::ALL, &xrs)?;
    resources.retain(|it| {
        it.owner().is_some_and(|it| boxes.contains(&it))
            || (it.is_being_deleted() && it.text(COMPOSITE_LABEL) == class.xr.name())
    });
    Ok(resources)
}

fn what_goes(class: &Class, resources: &[Object]) -> String {
    let of = |role: Role, words| {
        count(
            resources
                .iter()
                .filter(|it| it.kind() == role.kind())
                .count(),
            words,
        )
    };
    let mut text = format!(
        "This deletes {} for good: {}, {} and {}.\n",
        class.xr.identity(),
        count(class.boxes().count(), BOXES),
        of(Role::Instance, ["disk", "disks"]),
        of(Role::Address, ["stable address", "stable addresses"]),
    );
    let attendees = class.attendees();
    let retired = attendees
        .iter()
        .filter(|it| it.view.has_something_retired() && it.source.is(Kind::Upbox));
    if let Some((users, ())) = boxes::grouped(retired.map(|it| (it.user, ()))).pop() {
        text += &one_line(&format!(
            "What is retired goes too, and cannot be collected: {users}."
        ));
        text.push('\n');
    }
    text
}

fn confirm(xr: &Identity, is_confirmed: bool) -> Result<()> {
    if !is_confirmed {
        let answer = console::ask(&format!("Type {} to go on:", xr.name))?;
        let answer =
            answer.context("nothing is deleted, as there is no terminal to ask on; pass --yes")?;
        ensure!(
            answer == xr.name,
            "nothing is deleted, as that is not the class's name"
        );
    }
    Ok(())
}

/// The protection is lifted only once it is all that is in the way, and is put back if the class stays.
fn delete(xr: &Object, kubectl: &Kubectl, timeout: Duration) -> Result<()> {
    let identity = xr.identity();
    let is_protected = |it: &Result<()>| it.as_ref().is_err_and(|it| Refusal::says(it, PROTECTED));
    let protect = |value: &Value| {
        kubectl.patch(
            &identity,
            &json!({"spec": {"parameters": {DeletionProtection.name(): value}}}),
        )
    };
    let mut deleted = kubectl.delete(&identity);
    if !is_protected(&deleted) {
        return deleted;
    }
    protect(&false.into())?;
    let start = Instant::now();
    while is_protected(&deleted) && start.elapsed() < sync::TIME_TO_PASS_ON.min(timeout) {
        thread::sleep(PAUSE);
        deleted = kubectl.delete(&identity);
    }
    if deleted.is_err() {
        protect(&xr.parameter(DeletionProtection).bool().into())?;
    }
    deleted.context("nothing is deleted; `function-upbox access` says whether the class is paused or has a problem")
}

fn name_what_stays(class: &Class, resources: &[Object], diagnostics: &mut Diagnostics) {
    // Only another step of the pipeline, or a hand, sets these.
    let is_kept = |it: &&Object| {
        let policies = Vec::from_iter(it.list("/spec/managementPolicies"));
        it.text("/spec/deletionPolicy") == Some("Orphan")
            || !(policies.is_empty() || policies.iter().any(|&it| it == "*" || it == "Delete"))
    };
    let kept = Vec::from_iter(
        resources
            .iter()
            .filter(is_kept)
            .map(|it| it.identity().to_string()),
    );
    if !kept.is_empty() {
        let kept = redact::names(&kept);
        diagnostics.warning(format_args!(
            "these stay in AWS and may be billed, as their policy does not delete them: {kept}"
        ));
    }
    let attendees = class.attendees();
    let secrets = attendees
        .iter()
        .filter_map(|it| Some(it.spec.env_secret_ref.ok()??.secret.name));
    for secret in BTreeSet::from_iter(secrets) {
        diagnostics.note(format_args!(
            "the Secret {secret} stays; revoke the keys in it, which attendees could read"
        ));
    }
}

fn wait_until_gone(class: &Class, kubectl: &Kubectl, timeout: Duration) -> Result<()> {
    let (start, xr, mut said) = (Instant::now(), class.xr.identity(), None);
    loop {
        let mut left = resources_of(class, kubectl)?;
        left.extend(
            class::xrs_in(kubectl, class.xr.scope())?
                .into_iter()
                .filter(|it| it.identity() == xr),
        );
        if left.is_empty() {
            return Ok(());
        } else if start.elapsed() >= timeout {
            let names = redact::names(&Vec::from_iter(
                left.iter().map(|it| it.identity().to_string()),
            ));
            bail!(
                "these are not gone yet, and may still be billed: {names}; `kubectl describe` says why, and `end` can be run again"
            );
        } else if said.replace(left.len()) != Some(left.len()) {
            console::say(&format!(
                "Waiting for {} to go.",
                count(left.len(), ["object", "objects"])
            ));
        }
        thread::sleep(PAUSE);
    }
}
