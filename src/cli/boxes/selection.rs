//! How a command line names boxes, and places on them.

use anyhow::{Context, Result};

use crate::cli::attendee::{Attendee, Who};
use crate::cli::class::Class;
use crate::cli::kubectl::{Kubectl, Target, Wording};
use crate::cli::ssh::{Keys, Ssh};

/// Which boxes, and how to reach them.
#[derive(Debug, clap::Args)]
pub struct Selection {
    /// The name of an UpboxSet in the cluster, or of one Upbox; or the class's file
    #[arg(value_name = "SET")]
    pub name: String,

    #[command(flatten)]
    pub who: Who,

    #[command(flatten)]
    pub target: Target,

    #[command(flatten)]
    pub ssh: Ssh,
}

impl Selection {
    pub fn kubectl(&self) -> Kubectl {
        Kubectl::new(&self.target, Wording::USUAL)
    }

    pub fn find(&self) -> Result<Class> {
        self.ssh.keys.check()?;
        Class::find(&self.kubectl(), &self.name)
    }
}

/// Which one box, and how to reach it.
#[derive(Debug, clap::Args)]
pub struct OneBox {
    /// The name of an UpboxSet in the cluster, or of one Upbox; or the class's file
    #[arg(value_name = "SET")]
    pub name: String,

    /// The attendee, by user, display name, ssh alias or email
    pub who: String,

    #[command(flatten)]
    pub target: Target,

    #[command(flatten)]
    pub keys: Keys,
}

impl OneBox {
    pub fn attendee<'a>(&self, class: &'a Class) -> Result<Attendee<'a>> {
        let named = class.in_use(&Who::only([&self.who]))?.pop();
        named.context("nobody has that name")
    }
}

/// A path on a box, where a script starts in the home folder and no `~` is expanded.
pub fn from_home(path: &str) -> String {
    match path.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
        _ => path.into(),
    }
}
