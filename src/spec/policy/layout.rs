//! Where things stand in the policy's EnvironmentConfig.

use crate::crossplane::{Scope, Value};
use crate::names;
use crate::problem::{Field, Invalid, Parsed, Reason, redact};

pub const NAME: &str = "upbox-policy";

pub const ADMIN: &str = "admin";
pub const DEFAULTS: &str = "defaults";
pub const LIMITS: &str = "limits";
pub const PRICES: &str = "prices";
pub const NAMESPACES: &str = "namespaces";

/// The namespaces that have a section of their own.
pub fn namespaces(object: Value<'_>) -> impl Iterator<Item = &str> {
    object.get("data").get(NAMESPACES).entries().map(|it| it.0)
}

/// Visits the cluster's section, and then that of the namespace, which wins.
pub fn for_each_section<'a>(
    data: &Field<'a, '_>,
    scope: Scope,
    mut visit: impl FnMut(&Field<'a, '_>, Option<&'a str>),
) -> Parsed<()> {
    visit(data, None);
    let (Some(namespace), all) = (scope.namespace(), data.get(NAMESPACES)) else {
        return Ok(());
    };
    all.map_or_absent()?;
    let own = (all.value.entries()).filter(|it| it.0.eq_ignore_ascii_case(namespace));
    if let Some((name, section)) = own.max_by_key(|it| it.0) {
        visit(&all.child(name, section), Some(name));
    }
    Ok(())
}

/// An EnvironmentConfig has no schema, so a misspelt limit would otherwise limit nothing.
pub fn has_only(map: &Field, known: &[&str]) -> Parsed<()> {
    map.map_or_absent()?;
    let mut unknown = Vec::from_iter(map.value.entries().filter(|it| !known.contains(&it.0)));
    unknown.sort_unstable_by_key(|it| it.0);
    for (key, _) in unknown.iter().take(known.len()) {
        let remedy = match names::nearest(&redact::name(key), known, 0.85) {
            Some(near) => format!("write {near}"),
            None => format!("give only {}", known.join(", ")),
        };
        let message = format_args!("is not a field of the policy there; {remedy}");
        map.named(key).refuse(Reason::InvalidValue, message);
    }
    unknown.is_empty().then_some(()).ok_or(Invalid)
}
