//! What an unquoted scalar means to `kubectl`.

use serde_json::Value;

/// `None` for infinity and not-a-number, which JSON lacks and `kubectl` refuses.
///
/// Dates and base-60 numbers such as `1:30` stay text, as they do there.
pub fn resolve(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        ".nan" | ".NaN" | ".NAN" => return None,
        _ if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => return None,
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

/// The key that Kubernetes makes of `typed` without quotes, if that is not text.
pub fn retyped_key(typed: &str) -> Option<String> {
    let key = resolve(typed).filter(|it| it.is_boolean() || it.is_number());
    key.as_ref().map(Value::to_string)
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn number(text: &str) -> Option<Value> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return None;
    }
    let text = text.replace('_', "").to_ascii_lowercase();
    integer(&text).or_else(|| float(&text))
}

fn integer(text: &str) -> Option<Value> {
    let sign = if text.starts_with('-') { "-" } else { "" };
    let digits = unsigned(text);
    let (radix, digits) = [(16, "0x"), (8, "0o"), (2, "0b"), (8, "0")]
        .into_iter()
        .find_map(|(radix, prefix)| Some((radix, digits.strip_prefix(prefix)?)))
        .unwrap_or((10, digits));
    if digits.starts_with(['+', '-']) {
        return None;
    }
    let integer = i64::from_str_radix(&format!("{sign}{digits}"), radix).ok()?;
    Some(integer.into())
}

fn float(text: &str) -> Option<Value> {
    let float = text.parse::<f64>().ok().filter(|it| it.is_finite())?;
    // JSON spells a whole number without a point, so `1e3` arrives as an integer.
    let whole = float.to_string().parse::<i64>();
    Some(whole.map_or(float.into(), Value::from))
}
