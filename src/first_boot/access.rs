//! The part of a first boot that `sync` can install again on a live box.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use crate::digest::Digest;

pub type Variables<'a> = BTreeMap<&'a str, &'a str>;

/// It has no `Debug`, so that no value can reach a log.
pub struct Access<'a> {
    /// As authorized_keys text. `publicKey` is not among them, as EC2 installs that.
    pub keys: Vec<&'a str>,
    /// Those that the spec itself holds.
    pub variables: Variables<'a>,
    /// Those of the Secret, unless the spec has one of the same name.
    pub from_secret: Variables<'a>,
    /// Random, and known only to those who may read the Secret.
    pub secret_uid: &'a str,
}

/// In what a box's keys and variables differ from an [`Access`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gap {
    /// In the spec's own. Also set where one digest covers both parts, and either may differ.
    pub own: bool,
    pub secret: bool,
}

/// What `sync` last installed on an instance. It leaves this in an annotation of the Upbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    public_key: Digest,
    /// Of the keys and the spec's own variables. Version 0.1 put the Secret's in it too.
    access: Digest,
    secret: Option<Digest>,
}

/// `variables`, as a file that bash and zsh both source.
pub fn exports(variables: &Variables) -> String {
    // Always in quotes, as zsh expands some words that bash leaves alone, such as `=ls`.
    let export =
        |(name, value): (_, &&str)| format!("export {name}='{}'\n", value.replace('\'', r"'\''"));
    variables.iter().map(export).collect()
}

impl<'a> Access<'a> {
    pub fn all_variables(&self) -> Cow<'_, Variables<'a>> {
        let mut all = Cow::Borrowed(&self.variables);
        if !self.from_secret.is_empty() {
            all.to_mut().extend(&self.from_secret);
        }
        all
    }

    /// Of the keys and `variables`.
    pub(super) fn digest(&self, variables: &Variables) -> Digest {
        digest(&self.keys.join("\n"), variables)
    }

    /// With the UID in it, someone who sees only the digest cannot test guesses at the values.
    fn secret_digest(&self) -> Option<Digest> {
        (!self.from_secret.is_empty()).then(|| digest(self.secret_uid, &self.from_secret))
    }

    /// For a box of which one record covers all that it has. `has` compares that with the keys and
    /// these variables.
    pub(super) fn gap(&self, has: impl Fn(&Variables) -> bool) -> Gap {
        let has_all = has(&self.all_variables());
        let lacks_only_the_secret = !has_all && has(&self.variables);
        Gap {
            own: !has_all && !lacks_only_the_secret,
            secret: lacks_only_the_secret,
        }
    }
}

fn digest(first: &str, variables: &Variables) -> Digest {
    let variables = variables.iter().flat_map(|(name, value)| [*name, value]);
    Digest::of([first].into_iter().chain(variables).map(str::as_bytes))
}

impl Receipt {
    /// `key_blob` is the key in `publicKey`, without its type and its comment.
    pub fn of(key_blob: Option<&str>, access: &Access) -> Self {
        Self {
            public_key: Digest::of(key_blob.map(str::as_bytes)),
            access: access.digest(&access.variables),
            secret: access.secret_digest(),
        }
    }

    pub fn read(text: &str) -> Option<Self> {
        let mut digests = text.split('-').map(Digest::read);
        Some(Self {
            public_key: digests.next()??,
            access: digests.next()??,
            secret: digests.next().flatten(),
        })
    }

    pub fn has_public_key(self, key_blob: Option<&str>) -> bool {
        self.public_key == Digest::of(key_blob.map(str::as_bytes))
    }

    pub fn gap(self, access: &Access) -> Gap {
        let has = |variables: &Variables| self.access == access.digest(variables);
        match self.secret {
            None => access.gap(has),
            Some(_) => Gap {
                own: !has(&access.variables),
                secret: self.secret != access.secret_digest(),
            },
        }
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.public_key, self.access)?;
        self.secret.iter().try_for_each(|it| write!(f, "-{it}"))
    }
}
