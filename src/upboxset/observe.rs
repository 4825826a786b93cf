//! The observe stage: what a set reads of its boxes.

use crate::crossplane::Value;
use crate::status::BoxView;
use crate::step::Call;
use crate::xr::{self, BOX_KEY_PREFIX, Kind};

/// A user's composition resource name. It holds the name as typed, so no two users share one.
pub fn key(user: &str) -> String {
    [BOX_KEY_PREFIX, user].concat()
}

/// Another step's resource may have a key like ours, such as a bucket named `upbox-logs`.
pub fn is_ours(call: &Call, key: &str, object: Value) -> bool {
    key.starts_with(BOX_KEY_PREFIX)
        && !object.is_other_than(xr::api_version(call.scope), Kind::Upbox.name())
}

/// Each user's box, listed or not, in order of the user's name.
pub fn boxes<'a>(call: &Call<'a>) -> Vec<BoxView<'a>> {
    let mut boxes = Vec::with_capacity(call.observed().len());
    for (key, object) in call.observed_objects() {
        object.preload();
        if let Some(user) = key.strip_prefix(BOX_KEY_PREFIX)
            && is_ours(call, key, object)
        {
            let mut view = BoxView::read(object);
            view.first_user = Some(user);
            boxes.push(view);
        }
    }
    boxes.sort_by_key(BoxView::user);
    boxes
}

/// The key that `observed` is composed under. It stays when its user gets another name.
pub fn key_of(observed: &BoxView) -> String {
    key(observed.first_user.unwrap_or_default())
}
