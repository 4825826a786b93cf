//! The admin's prices. Only `plan` uses them, and the product has none of its own.

use std::collections::BTreeMap;

use super::layout::{PRICES, for_each_section, has_only};
use crate::crossplane::{Scope, Value};
use crate::problem::{Field, Parsed, Problems};

const CURRENCY: &str = "currency";
const INSTANCE_HOUR: &str = "instanceHour";
const DISK_GIB_MONTH: &str = "diskGiBMonth";
const ADDRESS_HOUR: &str = "addressHour";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prices {
    pub currency: Option<String>,
    /// By instance type, in lower case.
    pub instance_hour: BTreeMap<String, f64>,
    pub disk_gib_month: Option<f64>,
    pub address_hour: Option<f64>,
}

impl Prices {
    /// A price that cannot be read is left out, and is among the `problems`.
    pub fn read(policy: Value, scope: Scope, problems: &Problems) -> Self {
        let mut prices = Self::default();
        let data = Field::root("data", policy.get("data"), problems);
        _ = for_each_section(&data, scope, |section, _| prices.add(&section.get(PRICES)));
        prices
    }

    fn add(&mut self, field: &Field) {
        _ = has_only(
            field,
            &[CURRENCY, INSTANCE_HOUR, DISK_GIB_MONTH, ADDRESS_HOUR],
        );
        if let Ok(Some(currency)) = field.optional(CURRENCY, |it| it.text()) {
            self.currency = Some(currency.into());
        }
        let types = field.get(INSTANCE_HOUR);
        _ = types.entries(|name, value| {
            let field = types.child(name, value);
            if name.contains('*') {
                return field.invalid("is a pattern; give each instance type its own price");
            }
            let price = price(&field)?;
            Ok(self.instance_hour.insert(name.to_ascii_lowercase(), price))
        });
        for (name, slot) in [
            (DISK_GIB_MONTH, &mut self.disk_gib_month),
            (ADDRESS_HOUR, &mut self.address_hour),
        ] {
            *slot = field.optional(name, price).map_or(None, |it| it.or(*slot));
        }
    }
}

fn price(field: &Field) -> Parsed<f64> {
    let number = match field.value {
        Value::Number(number) => Some(number),
        value => value.text().and_then(|it| it.trim().parse().ok()),
    };
    match number.filter(|it| it.is_finite() && *it >= 0.0) {
        Some(price) => Ok(price),
        None => {
            field.invalid("is not a price; write it like 0.0168, with a point and no currency sign")
        }
    }
}
