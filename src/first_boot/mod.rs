//! A box's user data: the script that cloud-init runs at first boot.
//!
//! It has two forms. The [`short`] one is upstream's, byte for byte. The [`full`] one is for a box
//! that uses anything more, and has a [`Stamp`] of what it installs.

mod access;
mod built;
mod full;
mod quote;
mod short;
mod stamp;

use std::borrow::Cow;
use std::net::Ipv4Addr;

use shlex::QuoteError;

pub use access::{Access, Receipt, exports};
pub use built::{Built, password_digest};
pub use full::save_variables;

use crate::names::MAX_OBJECT_NAME;
use crate::password::{HASH_BYTES, Password};
use access::Variables;
use full::Packing;
use stamp::Stamp;

/// EC2's limit, before base64.
pub const MAX_USER_DATA_BYTES: usize = 16_384;

/// How the values of a Secret reach a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Sync,
    UserData,
}

/// Where a box is to be found, as far as that is known when it is built.
#[derive(Clone, Copy)]
pub struct Whereabouts<'a> {
    /// The name for the terminal's certificate.
    pub host: Option<&'a str>,
    /// The Elastic IP that `bootScript` waits for.
    pub address: Option<Ipv4Addr>,
}

/// What the spec asks of the first boot.
pub struct FirstBoot<'a> {
    pub access: Access<'a>,
    pub delivery: Delivery,
    pub boot_script: Option<&'a str>,
    pub has_password: bool,
    pub has_terminal: bool,
    /// Whether upstream has a parameter for each of the variables.
    pub has_only_upstreams_variables: bool,
}

/// Why there is no script.
#[derive(Debug, PartialEq, Eq)]
pub enum Unfit {
    TooLarge,
    /// A NUL, which each parameter's reader has refused already.
    Unquotable,
}

impl From<QuoteError> for Unfit {
    fn from(_: QuoteError) -> Self {
        Self::Unquotable
    }
}

impl<'a> FirstBoot<'a> {
    /// Whether the Secret has values that the script leaves to `sync`.
    pub fn awaits_sync(&self) -> bool {
        self.delivery == Delivery::Sync && !self.access.from_secret.is_empty()
    }

    /// Those that the script holds.
    fn variables(&self) -> Cow<'_, Variables<'a>> {
        match self.delivery {
            Delivery::Sync => Cow::Borrowed(&self.access.variables),
            Delivery::UserData => self.access.all_variables(),
        }
    }

    /// `None` when there is nothing to do.
    pub fn script(
        &self,
        password: Option<&Password>,
        whereabouts: Whereabouts,
    ) -> Result<Option<String>, Unfit> {
        let hash = password.map(|it| it.hash().ok_or(Unfit::Unquotable));
        let stamp = Stamp::of(self, password.map(Password::salt));
        self.in_a_form_that_fits(&stamp, hash.transpose()?.as_deref(), whereabouts)
    }

    /// Whether there is a script, whatever the box's password, name and address turn out to be.
    pub fn check(&self) -> Result<(), Unfit> {
        let hash = self.has_password.then(|| "x".repeat(HASH_BYTES));
        let host = self.has_terminal.then(|| "x".repeat(MAX_OBJECT_NAME));
        let longest = Whereabouts {
            host: host.as_deref(),
            address: Some(Ipv4Addr::BROADCAST),
        };
        let stamp = Stamp::of(self, self.has_password.then_some(&[]));
        (self.in_a_form_that_fits(&stamp, hash.as_deref(), longest)).map(drop)
    }

    fn in_a_form_that_fits(
        &self,
        stamp: &Stamp,
        hash: Option<&str>,
        whereabouts: Whereabouts,
    ) -> Result<Option<String>, Unfit> {
        let Access {
            keys, variables, ..
        } = &self.access;
        let is_upstreams =
            self.has_only_upstreams_variables && self.boot_script.is_none() && !self.has_password;
        if is_upstreams && keys.is_empty() && variables.is_empty() {
            return Ok(None);
        }
        let fits = |script: &String| {
            script.len() <= MAX_USER_DATA_BYTES && !quote::cloud_init_would_drop(script)
        };
        if is_upstreams && let Some(script) = Some(short::script(keys, variables)?).filter(fits) {
            return Ok(Some(script));
        }
        // Plain text comes first, as whoever looks into a box's trouble can read it.
        for packing in [Packing::Plain, Packing::Gzip] {
            let script = full::script(self, stamp, hash, whereabouts, packing)?;
            if fits(&script) {
                return Ok(Some(script));
            }
        }
        Err(Unfit::TooLarge)
    }
}
