//! The one editor of a class's file. It changes values, and leaves comments and layout as they are.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::diagnostics::Diagnostics;
use super::object::Object;
use super::source::{self, Source};
use super::{escape, save, yaml};
use crate::problem::Problems;
use crate::spec::Parameter;
use crate::xr::{Kind, SPARE_PREFIX};

/// A file that holds one UpboxSet, and perhaps other objects.
#[derive(Debug)]
pub struct ClassFile<'a> {
    path: &'a Path,
    pub source: Source,
    pub set: Object,
    documents: Vec<Value>,
}

impl<'a> ClassFile<'a> {
    pub fn read(path: &'a Path, diagnostics: &mut Diagnostics) -> Result<Self> {
        let source = Source::manifest(path)?;
        // Written again, the byte would be lost; and in a name, it would hide who that user is.
        if let Some(error) = source.bad_byte() {
            bail!(error);
        }
        let objects = Object::parse(&source, diagnostics)?;
        let sets = Vec::from_iter(objects.iter().filter(|it| it.is(Kind::UpboxSet)));
        let [set] = *sets else {
            let (file, count) = (&source.name, sets.len());
            bail!(
                "{file} holds {count} UpboxSets, and must hold one; check each kind and apiVersion"
            );
        };
        let set = set.clone();
        let documents = objects.into_iter().map(Object::into_json).collect();
        Ok(Self {
            path,
            source,
            set,
            documents,
        })
    }

    /// Changes the set in `path`, while no other command does.
    pub fn edit<T>(
        path: &'a Path,
        diagnostics: &mut Diagnostics,
        change: impl FnOnce(&mut Object, &mut Diagnostics) -> Result<T>,
    ) -> Result<T> {
        ensure!(
            !source::is_stdin(path),
            "the class must be in a file, to be edited"
        );
        source::ensure_no_name(path)?;
        let _turn = save::wait_for_turn(path);
        let file = Self::read(path, diagnostics)?;
        let mut set = file.set.clone();
        let outcome = change(&mut set, diagnostics)?;
        file.write(&set)?;
        Ok(outcome)
    }

    /// The file's text with `edited` in place of its set.
    pub fn print(&self, edited: &Object, diagnostics: &mut Diagnostics) -> Result<String> {
        let (documents, in_place) = self.with(edited);
        // The file may have a name as it was typed, which only a fresh print escapes.
        let is_fit = |text: &String| text.lines().all(|it| !it.contains(escape::steers_a_page));
        let in_place = in_place.filter(is_fit);
        if in_place.is_none() && yaml::has_comments(&self.source.text) {
            let file = &self.source.name;
            diagnostics.warning(format_args!(
                "{file}: printed afresh, without any comments, as it cannot be edited in place or it holds a control character"
            ));
        }
        in_place.map_or_else(|| yaml::print(&documents), Ok)
    }

    /// The same without the file's other objects, such as a Secret, which are not for a copy.
    pub fn print_alone(&self, edited: &Object, diagnostics: &mut Diagnostics) -> Result<String> {
        if self.documents.len() == 1 {
            return self.print(edited, diagnostics);
        }
        let file = &self.source.name;
        diagnostics.warning(format_args!(
            "{file}: its other objects and its comments are left out"
        ));
        yaml::print(std::slice::from_ref(edited.json()))
    }

    pub fn write(&self, edited: &Object) -> Result<()> {
        if edited.json() == self.set.json() {
            return Ok(());
        }
        let (documents, in_place) = self.with(edited);
        ensure!(
            in_place.is_some() || !yaml::has_comments(&self.source.text),
            "{} is left as it is: it cannot be edited in place, as in a List or under an \
             anchor, and its comments would be lost; make the edit by hand, or take the anchor out",
            self.source.name
        );
        let text = match in_place {
            Some(text) => text,
            None if source::has_extension(self.path, "json") => escape::quoted(&String::from_iter(
                documents.iter().map(|it| format!("{it:#}\n")),
            )),
            None => yaml::print(&documents)?,
        };
        let is_as_read = || Source::manifest(self.path).is_ok_and(|it| it.text == self.source.text);
        save::replace(self.path, &text, is_as_read)
    }

    /// The documents after the edit, and their text if the edit can be made in place.
    fn with(&self, edited: &Object) -> (Vec<Value>, Option<String>) {
        let replace = |it| match it == self.set.json() {
            true => edited.json(),
            false => it,
        };
        let documents = Vec::from_iter(self.documents.iter().map(replace).cloned());
        let text = yaml::edit(&self.source.text, &self.documents, &documents);
        (documents, text)
    }
}

/// A copy of a file's `set` that lists its spares too, so that they can be named.
pub fn with_spares(set: &Object) -> Object {
    let spares = set.spec(&Problems::default()).spares.ok().flatten();
    let mut copy = set.clone();
    for number in 1..=spares.unwrap_or_default() {
        copy.map_mut(&[
            "spec",
            "parameters",
            "users",
            &format!("{SPARE_PREFIX}{number}"),
        ]);
    }
    copy
}

/// Sets a parameter of the whole `set`, or in the entry of one `user`.
pub fn set_parameter(
    set: &mut Object,
    user: Option<&str>,
    parameter: Parameter,
    value: impl Into<Value>,
) -> Result<()> {
    let (file, entry) = (set.file.clone(), user.map(|it| ["users", it]));
    let path = Vec::from_iter(
        ["spec", "parameters"]
            .into_iter()
            .chain(entry.into_iter().flatten()),
    );
    let map =
        (set.map_mut(&path)).with_context(|| format!("{file}: {} is not a map", path.join(".")))?;
    map.insert(parameter.name().into(), value.into());
    Ok(())
}
