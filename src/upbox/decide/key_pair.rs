//! The key that EC2 installs. A box with a password may have none.

use super::context::Context;
use super::hold::{Edit, hold};
use crate::problem::{Invalid, Parsed};
use crate::spec::Parameter;
use crate::spec::public_key::PublicKey;
use crate::upbox::plan::PlannedKeyPair;

pub fn key_pair<'a>(cx: &Context<'a, '_>) -> Parsed<Option<PlannedKeyPair<'a>>> {
    let observed = cx.observed.key_pair.as_ref();
    let ready = observed.is_some_and(|it| it.resource.is_ready());
    let planned = |public_key| PlannedKeyPair { public_key, ready };
    let wanted = (cx.spec.public_key.as_ref().map(Option::as_ref)).map_err(|_| Invalid);
    let key = wanted.unwrap_or_default();
    let is_wanted = |other: Option<&str>| key.zip(other).is_some_and(|it| it.0.is_same_as(it.1));

    let built = match observed.filter(|it| it.resource.is_begun()) {
        // As with the AMI, this is the undo of an edit that upstream passed on.
        Some(it)
            if it.public_key.is_some()
                && !is_wanted(it.public_key)
                && is_wanted(it.imported_key) =>
        {
            Some(Some(planned(it.imported_key)))
        }
        Some(it) => Some(Some(planned(it.public_key))),
        None => was_built_with_none(cx).then_some(None),
    };
    let wanted = wanted.map(|key| key.map(|it| planned(Some(it.text()))));
    let wanted = match built {
        None => cx.or_as_it_is(wanted, || Some(observed.map(|it| planned(it.public_key)))),
        Some(_) => wanted,
    };
    hold(cx, Parameter::PublicKey, wanted, built, |_, built| {
        Edit::none_if(match (cx.receipt(), built) {
            (Some(receipt), _) => receipt.has_public_key(key.and_then(PublicKey::blob)),
            (None, Some(built)) => is_wanted(built.public_key),
            (None, None) => key.is_none(),
        })
    })
}

/// An instance cannot be given a key pair later, so one that is made for it now would open nothing.
fn was_built_with_none(cx: &Context) -> bool {
    let instance = cx.observed.begun_instance();
    instance.is_some_and(|it| it.key_name.is_none_or(str::is_empty) && it.built.has_password())
}
