//! How one managed resource refers to another.

use std::collections::BTreeMap;

use serde::Serialize;

/// Picks another managed resource. The provider resolves it once, while the target field is empty.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selector<'a> {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub match_controller_ref: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub match_labels: BTreeMap<&'a str, &'a str>,
}

impl<'a> Selector<'a> {
    pub fn labels(labels: impl Into<BTreeMap<&'a str, &'a str>>) -> Self {
        Self {
            match_controller_ref: false,
            match_labels: labels.into(),
        }
    }

    /// A resource of the same XR that has these labels.
    pub fn sibling(match_labels: BTreeMap<&'a str, &'a str>) -> Self {
        Self {
            match_controller_ref: true,
            match_labels,
        }
    }
}
