//! `SecurityGroup`.

use serde::Serialize;
use serde_with::skip_serializing_none;

use super::selector::Selector;
use crate::aws::Tags;

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SecurityGroup<'a> {
    pub description: Option<&'a str>,
    pub name: Option<&'a str>,
    pub region: &'a str,
    #[serde(skip_serializing_if = "Tags::is_empty")]
    pub tags: &'a Tags<'a>,
    pub vpc_id_selector: Selector<'a>,
}
