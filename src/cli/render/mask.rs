//! Hides secret values, so that a preview can go into a pull request or a CI log.

use serde_json::Value;

use crate::spec::Parameter;

const MASK: &str = "<masked>";

/// Masks a box's secret parameters, the user data that an Instance holds them in, and a Secret's seed.
pub fn secrets(document: &mut Value) {
    let parameters = Parameter::ALL.iter().filter(|it| it.is_secret());
    let parameters = parameters.map(|it| format!("/spec/parameters/{}", it.name()));
    for pointer in parameters.chain(["/spec/forProvider/userData".into(), "/data".into()]) {
        match document.pointer_mut(&pointer) {
            Some(Value::Object(values)) => values.values_mut().for_each(|it| *it = MASK.into()),
            Some(value) => *value = MASK.into(),
            None => {}
        }
    }
}
