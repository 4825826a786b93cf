//! A file may hold a Secret with a seed. Applied over another, it loses every card that was printed.

use anyhow::Result;

use crate::cli::kubectl::Kubectl;
use crate::cli::login::Login;
use crate::cli::object::Object;
use crate::spec::env::SecretRef;

/// The Secrets that the files would apply, and those of the same names that exist.
pub struct ReplacedSeeds {
    applied: Vec<Object>,
    /// `None` if there is no cluster to ask, so that one may exist although it is not known.
    stored: Option<Vec<Object>>,
}

impl ReplacedSeeds {
    pub fn read(files: &[Object], kubectl: Option<&Kubectl>) -> Result<Self> {
        let applied = Vec::from_iter(files.iter().filter(|it| it.is_secret()).cloned());
        let stored = kubectl.map(|kubectl| {
            let names = applied.iter().filter_map(|it| {
                let (name, namespace) = (it.name()?, it.namespace());
                Some(SecretRef { name, namespace })
            });
            let found = names.filter_map(|it| kubectl.secret(it).transpose());
            found.collect::<Result<_>>()
        });
        let stored = stored.transpose()?;
        Ok(Self { applied, stored })
    }

    pub fn stored(&self) -> impl Iterator<Item = &Object> {
        self.stored.iter().flatten()
    }

    /// Whether the password of the live `upbox` can be worked out now, and cannot after the apply.
    pub fn take_the_password_of(&self, upbox: &Object) -> bool {
        let login = |secrets: &[Object]| Login::of_box(upbox, secrets);
        let stored = self.stored.as_ref();
        let is_known = stored.is_none_or(|it| matches!(login(it), Login::Password(..)));
        is_known && matches!(login(&self.applied), Login::OtherSeed)
    }
}
