//! A box's user data: the script that cloud-init runs at first boot.
//!
//! It has two forms. The [`short`] one is upstream's, byte for byte. The [`full`] one is for a box
//! that uses anything more, and has a [`Stamp`] of what it installs.

mod access;
mod built;
mod full;
mod part;
pub mod password;
mod quote;
mod short;
mod stamp;
mod wanted;
mod web;

use std::net::Ipv4Addr;

use shlex::QuoteError;

use crate::digest::Digest;
use full::Packing;
use password::{HASH_BYTES, Password};
use stamp::Stamp;

pub use access::{Access, Receipt, exports};
pub use built::{Built, WebDifference};
pub use full::{install_boot_script, prepare_system, runnable, save_variables};
pub use stamp::boot_script_digest;
pub use wanted::{Delivery, FirstBoot, Whereabouts};
pub use web::{Editor, TERMINAL_SOCKET};

/// EC2's limit, before base64.
pub const MAX_USER_DATA_BYTES: usize = 16_384;

/// Of a user, a class or a host. A box with a longer one is checked again when it is built.
const USUAL_NAME_BYTES: usize = 20;

/// The function's own commands leave 7 KiB, and quoting makes no text seven times as long.
const ALWAYS_FITS_BYTES: usize = 1024;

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

impl FirstBoot<'_> {
    /// `None` when there is nothing to do.
    pub fn script(
        &self,
        password: Option<&Password>,
        whereabouts: Whereabouts,
    ) -> Result<Option<String>, Unfit> {
        let hash = password.map(|it| it.hash().ok_or(Unfit::Unquotable));
        let stamp = Stamp::of(self, password.map(Password::digest));
        self.in_a_form_that_fits(&stamp, hash.transpose()?.as_deref(), whereabouts)
    }

    /// Whether there is a script, with room for the box's password, its address and names of the usual length.
    pub fn check(&self) -> Result<(), Unfit> {
        // Every call checks, and writing the script would be a sixth of its work.
        if self.text_bytes() <= ALWAYS_FITS_BYTES {
            return Ok(());
        }
        let hash = self.has_password.then(|| "x".repeat(HASH_BYTES));
        let name = "x".repeat(USUAL_NAME_BYTES);
        let usual = Whereabouts {
            user: &name,
            class: &name,
            host: Some(&name),
            address: Some(Ipv4Addr::BROADCAST),
        };
        let stamp = Stamp::of(self, self.has_password.then(|| Digest::of([])));
        (self.in_a_form_that_fits(&stamp, hash.as_deref(), usual)).map(drop)
    }

    fn in_a_form_that_fits(
        &self,
        stamp: &Stamp,
        hash: Option<&str>,
        whereabouts: Whereabouts,
    ) -> Result<Option<String>, Unfit> {
        let (keys, variables) = (&self.access.keys, &self.access.variables);
        let is_upstreams = self.has_only_upstreams_variables
            && self.boot_script.is_none()
            && !self.has_password
            && !self.has_schedule;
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
