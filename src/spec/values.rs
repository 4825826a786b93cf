//! Picks the parameters out of a spec, before any is checked.

use enum_map::EnumMap;

use super::definition::{Inherit, Place, Schema};
use super::table::{Parameter, Source};
use crate::crossplane::{Scope, Value};
use crate::problem::{Field, Invalid, MAX_ENTRIES, Parsed, Reason};

/// The parameters of one place as they were written, with upstream's defaults filled in.
pub struct Values<'a> {
    pub(super) place: Place,
    pub(super) scope: Scope<'a>,
    given: EnumMap<Parameter, Value<'a>>,
    nulls: EnumMap<Parameter, bool>,
    /// Whether a layer below may have `amiId`, the one required parameter that the policy can give.
    pub may_lack_image: bool,
}

impl<'a> Values<'a> {
    pub fn pick(map: Value<'a>, place: Place, scope: Scope<'a>) -> Self {
        let mut given = EnumMap::<Parameter, Value>::default();
        let mut set = |parameter, value| given[parameter] = value;
        let default = |parameter: Parameter| match parameter.definition().default {
            // A default in a user's entry would override the set.
            Some(text) if place != Place::User => Value::Text(text),
            _ => Value::Null,
        };
        if place != Place::User {
            Parameter::ALL.iter().for_each(|&it| set(it, default(it)));
        }
        let mut nulls = EnumMap::<Parameter, bool>::default();
        for (key, value) in map.entries() {
            match Parameter::named(key).filter(|it| it.belongs_in(place, scope.is_namespaced())) {
                Some(it) if value.is_null() && it.definition().refuses_null => nulls[it] = true,
                Some(it) if counts_as_absent(it, value) => set(it, default(it)),
                Some(it) => set(it, value),
                None => {}
            }
        }
        Self {
            place,
            scope,
            given,
            nulls,
            may_lack_image: false,
        }
    }

    #[inline]
    pub fn get(&self, parameter: Parameter) -> Value<'a> {
        self.given[parameter]
    }

    /// Whether the parameter refuses null, and was written so.
    #[inline(always)]
    fn is_null(&self, parameter: Parameter) -> bool {
        parameter.definition().refuses_null && self.nulls[parameter]
    }

    /// Those that are not absent, in the table's order.
    pub fn given(&self) -> impl Iterator<Item = (Parameter, Value<'a>)> {
        let all = Parameter::ALL.iter().zip(self.given.as_slice());
        all.filter(|(_, value)| !value.is_null())
            .map(|(&parameter, &value)| (parameter, value))
    }

    /// Those of them that a set passes on. `email`, for one, stays on the set.
    pub fn for_a_box(&self) -> impl Iterator<Item = (Parameter, Value<'a>)> {
        self.given()
            .filter(|(it, _)| it.belongs_in(Place::Upbox, true))
    }
}

/// The texts in a map of `parameters` that no message may quote.
pub fn secrets_in(parameters: Value<'_>) -> impl Iterator<Item = &str> {
    let secret = Parameter::ALL.iter().filter(|it| it.is_secret());
    let values = secret.map(move |it| parameters.get(it.name()));
    let parts = values.flat_map(|it| {
        it.entries()
            .take(MAX_ENTRIES)
            .map(|(_, part)| part)
            .chain([it])
    });
    parts.filter_map(Value::text)
}

/// Values that are being read.
pub(super) struct Reading<'v, 'a> {
    pub values: &'v Values<'a>,
    /// Whether there is no password, so that a key is the only way in.
    pub needs_key: bool,
}

impl<'a> Source<'a> for Reading<'_, 'a> {
    #[inline(always)]
    fn read<T>(
        &self,
        parameter: Parameter,
        parent: &Field<'a, '_>,
        read: impl FnOnce(&Field<'a, '_>) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        let field = |value| parent.child(parameter.name(), value);
        let is_required = match parameter {
            Parameter::PublicKey => self.needs_key,
            Parameter::AmiId if self.values.may_lack_image => false,
            _ => parameter.is_required_in(self.values.place),
        };
        match self.values.get(parameter) {
            Value::Null if is_required => Err(missing(parameter, &field(Value::Null))),
            Value::Null if self.values.is_null(parameter) => Err(left_empty(&field(Value::Null))),
            Value::Null => Ok(None),
            value => read(&field(value)).map(Some),
        }
    }
}

fn missing(parameter: Parameter, field: &Field) -> Invalid {
    let remedy = match parameter {
        Parameter::PublicKey => {
            "paste the output of `cat ~/.ssh/id_ed25519.pub`, or set passwordSecretRef"
        }
        Parameter::Users => "list each attendee as `<name>: {publicKey: <key>}`",
        _ => "give it a value",
    };
    field.refuse(Reason::MissingField, format_args!("is required; {remedy}"))
}

/// `allowedCidrs:` with its list lost below it must not pass for unset, which lets everyone in.
fn left_empty(field: &Field) -> Invalid {
    let message =
        "is empty; list who may connect, or write [0.0.0.0/0] for everyone or [] for nobody";
    field.refuse(Reason::MissingField, message)
}

fn counts_as_absent(parameter: Parameter, value: Value) -> bool {
    let definition = parameter.definition();
    match (definition.schema, value) {
        (Schema::Text | Schema::OneOf(_), Value::Text(text)) => text.is_empty(),
        (Schema::TextList, Value::List(_)) if definition.inherit == Inherit::Merge => {
            value.items().next().is_none()
        }
        _ => value.is_null(),
    }
}
