//! A value that knows its path, and so can explain why it is refused.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use super::list::Problems;
use super::reason::Reason;
use super::redact;
use crate::crossplane::Value;

/// The most entries that one list or map parameter may have. Nothing reads on past them, as a far longer
/// one would make the whole request count as damaged, and a Fatal keeps a box from stopping.
pub const MAX_ENTRIES: usize = 1000;

/// A value was refused, and a problem says why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invalid;

pub type Parsed<T> = Result<T, Invalid>;

/// Linked through the stack, so that a path costs nothing until it is printed.
#[derive(Clone, Copy)]
enum Path<'p> {
    Root(&'p str),
    Key(&'p Path<'p>, &'p str),
    Index(&'p Path<'p>, usize),
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Root(root) => f.write_str(root),
            Self::Key(parent, key) => write!(f, "{parent}.{}", redact::name(key)),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Field<'a, 'p> {
    pub value: Value<'a>,
    path: Path<'p>,
    problems: &'p Problems,
}

impl<'a, 'p> Field<'a, 'p> {
    fn new(path: Path<'p>, value: Value<'a>, problems: &'p Problems) -> Self {
        Self {
            value,
            path,
            problems,
        }
    }

    pub fn root(path: &'p str, value: Value<'a>, problems: &'p Problems) -> Self {
        Self::new(Path::Root(path), value, problems)
    }

    /// One with no value, only to refuse.
    pub fn at(path: &'p str, problems: &'p Problems) -> Self {
        Self::root(path, Value::Null, problems)
    }

    /// The same for the field `key` of this one.
    pub fn named<'c>(&'c self, key: &'c str) -> Field<'a, 'c> {
        self.child(key, Value::Null)
    }

    /// `value`, as the field `key` of this one.
    pub fn child<'c>(&'c self, key: &'c str, value: Value<'a>) -> Field<'a, 'c> {
        let path = Path::Key(&self.path, key);
        Field::new(path, value, self.problems)
    }

    pub fn get<'c>(&'c self, key: &'c str) -> Field<'a, 'c> {
        self.child(key, self.value.get(key))
    }

    /// Puts the field `key` of this one through `read`, unless it is absent.
    pub(crate) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Field<'a, '_>) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        let field = self.get(key);
        (!field.value.is_null()).then(|| read(&field)).transpose()
    }

    /// For what the field refers to, such as a Secret's data.
    pub(crate) fn with_value<'v>(&self, value: Value<'v>) -> Field<'v, 'p> {
        Field::new(self.path, value, self.problems)
    }

    pub fn problems(&self) -> &'p Problems {
        self.problems
    }

    #[cold]
    pub fn refuse(&self, reason: Reason, message: impl Display) -> Invalid {
        self.problems.add(reason, self.path, message);
        Invalid
    }

    pub fn invalid<T>(&self, message: impl Display) -> Parsed<T> {
        Err(self.refuse(Reason::InvalidValue, message))
    }

    pub fn wrong_type(&self, wanted: &str) -> Invalid {
        let found = match self.value {
            Value::Null => "empty",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Object(_) => "a map",
        };
        self.refuse(Reason::WrongType, format_args!("is {found}; give {wanted}"))
    }

    pub fn text(&self) -> Parsed<&'a str> {
        self.value
            .text()
            .ok_or_else(|| self.wrong_type("text, in quotes if need be"))
    }

    /// Succeeds for a map, and for an absent one.
    pub fn map_or_absent(&self) -> Parsed<()> {
        match self.value {
            Value::Object(_) | Value::Null => Ok(()),
            _ => Err(self.wrong_type("a map")),
        }
    }

    /// Reads every item of a list, going on past a bad one so that all are reported.
    pub fn items<T>(&self, mut read: impl FnMut(&Field<'a, '_>) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !matches!(self.value, Value::List(_)) {
            return Err(self.wrong_type("a list"));
        }
        self.at_most(self.value.items())?;
        let items = self.value.items().enumerate().map(|(index, value)| {
            let path = Path::Index(&self.path, index);
            read(&Field::new(path, value, self.problems))
        });
        items.collect::<Vec<_>>().into_iter().collect()
    }

    /// Reads every entry of a map, in order of key, going on past a bad one.
    ///
    /// Null entries are left out, as the API server prunes them.
    pub fn entries<T>(
        &self,
        mut read: impl FnMut(&'a str, Value<'a>) -> Parsed<T>,
    ) -> Parsed<BTreeMap<&'a str, T>> {
        self.map_or_absent()?;
        self.at_most(self.value.entries())?;
        let entries: BTreeMap<_, _> = self.value.entries().collect();
        let entries = entries.into_iter().filter(|(_, value)| !value.is_null());
        let entries = entries.map(|(key, value)| Ok((key, read(key, value)?)));
        entries.collect::<Vec<_>>().into_iter().collect()
    }

    fn at_most(&self, mut entries: impl Iterator) -> Parsed<()> {
        match entries.nth(MAX_ENTRIES) {
            None => Ok(()),
            Some(_) => Err(self.refuse(
                Reason::TooManyEntries,
                format_args!("has more than {MAX_ENTRIES} entries; remove some"),
            )),
        }
    }
}
