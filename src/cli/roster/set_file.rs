//! The file of an UpboxSet, and its text with the users changed.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::report::Report;
use super::sign_up::SignUp;
use super::users::Change;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::object::Object;
use crate::cli::source::{self, Source};
use crate::cli::{save, yaml};
use crate::xr::Kind;

/// A file that holds one UpboxSet, and perhaps other objects.
#[derive(Debug)]
pub struct SetFile<'a> {
    path: &'a Path,
    source: Source,
    objects: Vec<Object>,
}

impl<'a> SetFile<'a> {
    pub fn read(path: &'a Path, diagnostics: &mut Diagnostics) -> Result<Self> {
        let source = Source::manifest(path)?;
        // Written again, the byte would be lost; and in a name, it would hide who that user is.
        if let Some(error) = source.bad_byte() {
            bail!(error);
        }
        let objects = Object::parse(&source, diagnostics)?;
        let count = objects.iter().filter(|object| is_set(object)).count();
        ensure!(
            count == 1,
            "{} holds {count} UpboxSets; --set takes one",
            source.name
        );
        Ok(Self {
            path,
            source,
            objects,
        })
    }

    /// A name that the set has without quotes, such as `007`, would be added a second time.
    pub fn can_take(&self, sign_up: &SignUp, report: &mut Report) -> bool {
        let name = &sign_up.name;
        let has = |name: &str| self.users().is_some_and(|it| it.contains_key(name));
        let read_as = yaml::retyped_key(name)
            .filter(|key| has(key) && !has(name) && self.source.text.contains(&format!("{name}:")));
        let Some(key) = read_as else { return true };
        let reason = format_args!(
            "the set has this name without quotes, and so as \"{key}\"; \
             sign up as {key}, or put it in quotes there, which replaces a box that exists"
        );
        report.reject(sign_up, reason);
        false
    }

    pub fn users(&self) -> Option<&Map<String, Value>> {
        self.set()?.map("/spec/parameters/users")
    }

    pub fn has_passwords(&self) -> bool {
        let secret = |set: &Object| {
            set.text("/spec/parameters/passwordSecretRef/name")
                .is_some()
        };
        self.set().is_some_and(secret)
    }

    fn set(&self) -> Option<&Object> {
        self.objects.iter().find(|object| is_set(object))
    }

    pub fn print_with(&self, changes: &[Change], diagnostics: &mut Diagnostics) -> Result<String> {
        let merged = self.merged(changes)?;
        if let Some(edited) = self.edited(&merged) {
            return Ok(edited);
        }
        if yaml::has_comments(&self.source.text) {
            let file = &self.source.name;
            diagnostics.warning(format_args!(
                "{file}: printed afresh, without any comments, as its users cannot be edited in place"
            ));
        }
        yaml::print(&merged)
    }

    pub fn write_with(&self, changes: &[Change]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let merged = self.merged(changes)?;
        let text = match self.edited(&merged) {
            Some(edited) => edited,
            None if yaml::has_comments(&self.source.text) => bail!(
                "{} is left as it is: its users cannot be edited in place, as in a List or under an \
                 anchor, and its comments would be lost. Without --write, the set is printed",
                self.source.name
            ),
            None if source::has_extension(self.path, "json") => {
                merged.iter().map(|it| format!("{it:#}\n")).collect()
            }
            None => yaml::print(&merged)?,
        };
        save::replace(self.path, &text)
    }

    fn edited(&self, merged: &[Value]) -> Option<String> {
        let old = Vec::from_iter(self.objects.iter().map(|it| it.value.clone()));
        yaml::edit(&self.source.text, &old, merged)
    }

    fn merged(&self, changes: &[Change]) -> Result<Vec<Value>> {
        let mut objects = self.objects.clone();
        for set in objects.iter_mut().filter(|object| is_set(object)) {
            for Change { user, fields, .. } in changes {
                let entry = set.map_mut(&["spec", "parameters", "users", user]);
                let entry = entry.with_context(|| {
                    let file = &self.source.name;
                    format!("{file}: spec.parameters.users must map each name to {{publicKey: …}}")
                })?;
                entry.extend(fields.clone());
            }
        }
        Ok(objects.into_iter().map(|object| object.value).collect())
    }
}

fn is_set(object: &Object) -> bool {
    object.our_kind() == Some(Kind::UpboxSet)
}
