//! What a first boot is made from.

use std::borrow::Cow;
use std::net::Ipv4Addr;

use super::access::{Access, Variables, exports};
use super::web::Editor;

/// How the values of a Secret reach a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Sync,
    UserData,
}

/// Whose a box is and where it is to be found, as far as that is known when it is built.
#[derive(Clone, Copy)]
pub struct Whereabouts<'a> {
    pub user: &'a str,
    /// The name of its set, or its own if it has none.
    pub class: &'a str,
    /// The name for the terminal's certificate.
    pub host: Option<&'a str>,
    /// The Elastic IP that `bootScript` waits for.
    pub address: Option<Ipv4Addr>,
}

impl Whereabouts<'_> {
    /// The variables that a `bootScript` gets, and a command of `run`.
    pub fn exports(self) -> String {
        let address = self.address.map(|it| it.to_string()).unwrap_or_default();
        exports(&Variables::from([
            ("UPBOX_CLASS", self.class),
            ("UPBOX_HOST", self.host.unwrap_or(&address)),
            ("UPBOX_USER", &self.user.replace('\0', "")),
        ]))
    }
}

/// What the spec asks of the first boot.
pub struct FirstBoot<'a> {
    pub access: Access<'a>,
    pub delivery: Delivery,
    pub boot_script: Option<&'a str>,
    pub has_password: bool,
    /// A box with an editor has one too.
    pub has_terminal: bool,
    pub editor: Option<Editor<'a>>,
    /// Whether upstream has a parameter for each of the variables.
    pub has_only_upstreams_variables: bool,
    /// Upstream has none, and a box that sleeps needs its apt timers changed.
    pub has_schedule: bool,
}

impl<'a> FirstBoot<'a> {
    /// Whether the Secret has values that the script leaves to `sync`.
    pub fn awaits_sync(&self) -> bool {
        self.delivery == Delivery::Sync && !self.access.from_secret.is_empty()
    }

    /// How much the script would hold of what the spec and its Secret say, with some room for each part's line.
    pub(super) fn text_bytes(&self) -> usize {
        let variables = self.variables();
        let others = [self.boot_script, self.editor.and_then(|it| it.mirror)];
        (variables.iter().flat_map(|(&name, &value)| [name, value]))
            .chain(self.access.keys.iter().copied())
            .chain(others.into_iter().flatten())
            .map(|text| text.len().saturating_add(8))
            .fold(0, usize::saturating_add)
    }

    /// Those that the script holds.
    pub(super) fn variables(&self) -> Cow<'_, Variables<'a>> {
        match self.delivery {
            Delivery::Sync => Cow::Borrowed(&self.access.variables),
            Delivery::UserData => self.access.all_variables(),
        }
    }
}
