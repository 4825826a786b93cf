//! `KeyPair`. Its name in AWS is its `metadata.name`.

use serde::Serialize;

use crate::aws::Tags;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct KeyPair<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_key: Option<&'a str>,
    pub region: &'a str,
    #[serde(skip_serializing_if = "Tags::is_empty")]
    pub tags: &'a Tags<'a>,
}
