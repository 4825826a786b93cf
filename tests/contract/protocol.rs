//! As much of Terraform's plugin protocol, version 5, as upjet's three calls need.

use std::collections::HashMap;

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct Packed {
    #[prost(bytes, tag = "1")]
    pub msgpack: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Diagnostic {
    #[prost(int32, tag = "1")]
    severity: i32,
    #[prost(string, tag = "2")]
    summary: String,
    #[prost(string, tag = "3")]
    detail: String,
}

/// Fails with the errors among `diagnostics`, if there are any.
pub fn check(diagnostics: &[Diagnostic]) -> Result<(), String> {
    const ERROR: i32 = 1;
    let errors = diagnostics.iter().filter(|it| it.severity == ERROR);
    let errors: String = errors
        .map(|it| format!("[{{0 {} {} []}}]", it.summary, it.detail))
        .collect();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Schemas {
    #[prost(message, required, tag = "1")]
    pub provider: Schema,
    #[prost(map = "string, message", tag = "2")]
    pub resources: HashMap<String, Schema>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Schema {
    #[prost(message, required, tag = "2")]
    pub block: Block,
}

#[derive(Clone, PartialEq, Message)]
pub struct Block {
    #[prost(message, repeated, tag = "2")]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = "3")]
    pub blocks: Vec<NestedBlock>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bool, tag = "4")]
    pub required: bool,
    #[prost(bool, tag = "5")]
    pub optional: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct NestedBlock {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub block: Block,
    #[prost(int32, tag = "3")]
    nesting: i32,
    #[prost(int64, tag = "5")]
    pub max_items: i64,
}

impl NestedBlock {
    /// Whether it is an object on the wire. Every other block is a list.
    pub fn is_single(&self) -> bool {
        self.nesting == 1
    }
}

#[derive(Clone, PartialEq, Message)]
pub struct Configure {
    #[prost(message, required, tag = "2")]
    pub config: Packed,
}

#[derive(Clone, PartialEq, Message)]
pub struct Configured {
    #[prost(message, repeated, tag = "1")]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Read {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, required, tag = "2")]
    pub state: Packed,
}

#[derive(Clone, PartialEq, Message)]
pub struct Reading {
    #[prost(message, required, tag = "1")]
    pub state: Packed,
    #[prost(message, repeated, tag = "2")]
    pub diagnostics: Vec<Diagnostic>,
}

/// The request to plan a change and the request to apply it have the same shape.
#[derive(Clone, PartialEq, Message)]
pub struct Change {
    #[prost(string, tag = "1")]
    pub type_name: String,
    #[prost(message, required, tag = "2")]
    pub before: Packed,
    #[prost(message, required, tag = "3")]
    pub after: Packed,
    #[prost(message, required, tag = "4")]
    pub config: Packed,
    #[prost(bytes, tag = "5")]
    pub private: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Planned {
    #[prost(message, required, tag = "1")]
    pub state: Packed,
    #[prost(message, repeated, tag = "2")]
    pub requires_replace: Vec<Path>,
    #[prost(bytes, tag = "3")]
    pub private: Vec<u8>,
    #[prost(message, repeated, tag = "4")]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Path {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<Step>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Step {
    #[prost(string, tag = "1")]
    pub attribute: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct Applied {
    #[prost(message, required, tag = "1")]
    pub state: Packed,
    #[prost(message, repeated, tag = "3")]
    pub diagnostics: Vec<Diagnostic>,
}
