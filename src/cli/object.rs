//! Kubernetes objects, as files and `kubectl get` give them.

use std::cell::OnceCell;
use std::fmt;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use super::diagnostics::Diagnostics;
use super::source::{self, Source};
use super::yaml;
use crate::aws::Resource;
use crate::aws::resource::Parts;
use crate::crossplane::{self, KEY_ANNOTATION, Reader, Scope, Struct};
use crate::problem::{Field, Problems};
use crate::spec::{Parameter, Parameters, Place, Values};
use crate::status::{BoxView, SetView};
use crate::xr::{GROUP, Kind, NAMESPACED_GROUP};

/// How the field path of a user's entry in a set starts.
pub const USERS: &str = "spec.parameters.users.";

/// A map that has an `apiVersion` and a `kind`, and the file that it came from.
#[derive(Clone, Debug)]
pub struct Object {
    pub file: Rc<str>,
    value: Value,
    /// `value` as the function would get it, once something has been read that way.
    encoded: OnceCell<Struct>,
    reader: Reader,
}

/// What tells one object from another. The version does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub group: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl Object {
    pub fn new(file: Rc<str>, value: Value) -> Self {
        let (encoded, reader) = Default::default();
        Self {
            file,
            value,
            encoded,
            reader,
        }
    }

    pub fn json(&self) -> &Value {
        &self.value
    }

    pub fn into_json(self) -> Value {
        self.value
    }

    /// For the function's own readers. Nothing that a file or `kubectl` gives is too deep to encode.
    pub fn fields(&self) -> crossplane::Value<'_> {
        let encode = || Struct::from_serde(&self.value).unwrap_or_default();
        crossplane::Value::Object(self.reader.open(self.encoded.get_or_init(encode)))
    }

    pub fn as_box(&self) -> BoxView<'_> {
        BoxView::read(self.fields())
    }

    pub fn as_set(&self) -> SetView<'_> {
        SetView::read(self.fields())
    }

    /// `None` for an object that is not one of a box's own.
    pub fn as_resource(&self) -> Option<(Resource<'_>, Parts<'_>)> {
        Resource::of(self.key()?, self.fields(), self.scope())
    }

    pub fn parameters(&self) -> crossplane::Value<'_> {
        self.fields().get("spec").get("parameters")
    }

    pub fn parameter(&self, parameter: Parameter) -> crossplane::Value<'_> {
        self.parameters().get(parameter.name())
    }

    pub fn place(&self) -> Place {
        match self.is(Kind::UpboxSet) {
            true => Place::Set,
            false => Place::Upbox,
        }
    }

    /// The parameters of a box or a set, read as the function reads them.
    pub fn spec(&self, problems: &Problems) -> Parameters<'_> {
        let mut values = Values::pick(self.parameters(), self.place(), self.scope());
        values.may_lack_image = true;
        let field = Field::root("spec.parameters", self.parameters(), problems);
        Parameters::read_alone(&values, &field, None)
    }

    /// Reads files, and the YAML and JSON files of folders.
    pub fn read_all<'p>(
        paths: impl IntoIterator<Item = &'p PathBuf>,
        diagnostics: &mut Diagnostics,
    ) -> Result<Vec<Self>> {
        let mut objects = Vec::new();
        for path in paths {
            let mut files = vec![path.clone()];
            if path.is_dir() {
                files = source::files_in(path)?;
                files.retain(|file| source::is_manifest(file));
            }
            for file in files {
                let source = Source::manifest(&file)?;
                if let Some(warning) = source.bad_byte() {
                    diagnostics.warning(warning);
                }
                objects.extend(Self::parse(&source, diagnostics)?);
            }
        }
        Ok(objects)
    }

    /// The objects of every document, with Lists unpacked.
    pub fn parse(source: &Source, diagnostics: &mut Diagnostics) -> Result<Vec<Self>> {
        let file = Rc::from(source.name.as_str());
        let mut objects = Vec::new();
        for (document, number) in yaml::read(source, diagnostics)?.into_iter().zip(1_usize..) {
            for value in items(document) {
                let object = Self::new(Rc::clone(&file), value);
                if object.api_version().is_empty() || object.kind().is_empty() {
                    bail!(
                        "{}: document {number} is not a Kubernetes object: it needs an apiVersion \
                         and a kind, as `kubectl get -o yaml` prints them",
                        source.name
                    );
                }
                objects.push(object);
            }
        }
        Ok(objects)
    }

    /// The text at a JSON pointer, unless it is empty.
    pub fn text(&self, pointer: &str) -> Option<&str> {
        text(&self.value, pointer)
    }

    pub fn list(&self, pointer: &str) -> impl Iterator<Item = &Value> {
        let list = self.value.pointer(pointer).and_then(Value::as_array);
        list.into_iter().flatten()
    }

    pub fn map(&self, pointer: &str) -> Option<&Map<String, Value>> {
        self.value.pointer(pointer)?.as_object()
    }

    pub fn api_version(&self) -> &str {
        self.text("/apiVersion").unwrap_or_default()
    }

    pub fn group(&self) -> &str {
        group(self.api_version())
    }

    pub fn kind(&self) -> &str {
        self.text("/kind").unwrap_or_default()
    }

    /// The kind, if this is an Upbox or an UpboxSet of either API.
    pub fn our_kind(&self) -> Option<Kind> {
        let is_ours = [GROUP, NAMESPACED_GROUP].contains(&self.group());
        let mut kinds = Kind::ALL.into_iter();
        kinds.find(|kind| is_ours && kind.name() == self.kind())
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.our_kind() == Some(kind)
    }

    /// Crossplane's namespaced groups have `.m.` in their names.
    pub fn is_namespaced(&self) -> bool {
        self.group().contains(".m.") || self.is_secret()
    }

    pub fn is_secret(&self) -> bool {
        self.group().is_empty() && self.kind() == "Secret"
    }

    pub fn name(&self) -> Option<&str> {
        self.text("/metadata/name")
    }

    pub fn namespace(&self) -> Option<&str> {
        self.text("/metadata/namespace")
            .filter(|_| self.is_namespaced())
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope::of(self.namespace())
    }

    /// Does what `kubectl --namespace` and the API server do.
    pub fn settle_namespace(&mut self, default: &str) {
        if self.is_namespaced() {
            let namespace = self.namespace().unwrap_or(default).to_owned();
            self.set(&["metadata"], "namespace", namespace);
        } else if let Some(metadata) = self.map_mut(&["metadata"]) {
            metadata.shift_remove("namespace");
        }
    }

    pub fn identity(&self) -> Identity {
        Identity {
            group: self.group().into(),
            kind: self.kind().into(),
            namespace: self.namespace().map(Into::into),
            name: self.name().unwrap_or_default().into(),
        }
    }

    /// The composite resource that made this one.
    pub fn owner(&self) -> Option<Identity> {
        let mut owners = self.list("/metadata/ownerReferences");
        let owner = owners.find(|owner| owner.get("controller") == Some(&Value::Bool(true)))?;
        Some(Identity {
            group: group(text(owner, "/apiVersion")?).into(),
            kind: text(owner, "/kind")?.into(),
            namespace: self.namespace().map(Into::into),
            name: text(owner, "/name")?.into(),
        })
    }

    /// The key under which its owner composes it.
    pub fn key(&self) -> Option<&str> {
        self.annotation(KEY_ANNOTATION)
    }

    /// An annotation's value, unless it is empty.
    pub fn annotation(&self, name: &str) -> Option<&str> {
        text(self.map("/metadata/annotations")?.get(name)?, "")
    }

    /// What an XR says that it has composed. The two APIs list it in different places.
    pub fn resource_refs(&self) -> impl Iterator<Item = &Value> {
        let legacy = self.list("/spec/resourceRefs");
        legacy.chain(self.list("/spec/crossplane/resourceRefs"))
    }

    pub fn is_being_deleted(&self) -> bool {
        self.text("/metadata/deletionTimestamp").is_some()
    }

    /// The map at a path of keys, made where it is missing.
    pub fn map_mut(&mut self, path: &[&str]) -> Option<&mut Map<String, Value>> {
        self.encoded.take();
        let root = self.value.as_object_mut()?;
        path.iter().try_fold(root, |map, key| {
            let child = map.entry(*key).or_insert(Value::Null);
            if child.is_null() {
                *child = Map::new().into();
            }
            child.as_object_mut()
        })
    }

    /// Sets a field of the map at `path`. A path through anything but maps is left as it is.
    pub fn set(&mut self, path: &[&str], field: &str, value: impl Into<Value>) {
        if let Some(map) = self.map_mut(path) {
            map.insert(field.into(), value.into());
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { kind, name, .. } = self;
        match &self.namespace {
            _ if name.is_empty() => write!(f, "{kind}"),
            Some(namespace) => write!(f, "{kind} {namespace}/{name}"),
            None => write!(f, "{kind} {name}"),
        }
    }
}

/// The text at a JSON pointer, unless it is empty.
pub fn text<'a>(value: &'a Value, pointer: &str) -> Option<&'a str> {
    value.pointer(pointer)?.as_str().filter(|it| !it.is_empty())
}

pub fn group(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

/// Splits a set's field into its user and the rest. A name may hold dots, so the longest wins.
pub fn split_user(field: &str, is_user: impl Fn(&str) -> bool) -> Option<(&str, &str)> {
    let path = field.strip_prefix(USERS)?;
    let dots = path.rmatch_indices('.').map(|(at, _)| at);
    let ends = [path.len()].into_iter().chain(dots);
    ends.map(|at| path.split_at(at))
        .find(|(user, _)| is_user(user))
}

/// The items of a List or of a bare array, as `jq .items` leaves it; otherwise the document.
pub fn items(mut document: Value) -> Vec<Value> {
    let is_list = text(&document, "/kind").is_some_and(|kind| kind.ends_with("List"));
    if let Some(items) = document.get_mut("items").filter(|_| is_list) {
        document = items.take();
    }
    match document {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        object => vec![object],
    }
}
