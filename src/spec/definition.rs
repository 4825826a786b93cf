//! What can be said about a parameter. [`Parameter`](super::Parameter) says it of each.

/// Where parameters are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Upbox,
    Set,
    /// One user's entry in a set.
    User,
}

/// A parameter's shape in the XRDs. These stay lenient, so that the function gets to explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schema {
    Text,
    OneOf(&'static [&'static str]),
    Whole,
    Flag,
    TextList,
    /// Numbers or text.
    PortList,
    TextMap,
    /// A name and a namespace, and one more field.
    SecretRef(&'static Part),
    Users,
    TextOrWhole,
    TextOrList,
    Object(&'static [Part]),
}

/// One field of a parameter that is an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub name: &'static str,
    pub schema: Schema,
    pub description: &'static str,
}

impl Part {
    pub(super) const fn new(name: &'static str, schema: Schema, description: &'static str) -> Self {
        Self {
            name,
            schema,
            description,
        }
    }
}

/// When an edit reaches a box that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    AtOnce,
    /// A box that exists holds it, until `sync` or a reset.
    BySync,
    /// The same until a reset, for this reason.
    AtReset(&'static str),
    /// Some edits reach it, as `when` describes. It holds the others, as `why` explains.
    Depends {
        when: &'static str,
        why: &'static str,
    },
}

/// Whether messages and previews may show a parameter's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    Public,
    Secret,
}

/// How a user's value combines with the set's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inherit {
    Replace,
    Merge,
    Add,
    /// Of two times, the later one counts.
    Later,
}

#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub schema: Schema,
    pub effect: Effect,
    pub places: &'static [Place],
    pub required: bool,
    /// Only upstream's parameters have a default. The API server would write a new one into
    /// every stored XR.
    pub default: Option<&'static str>,
    pub inherit: Inherit,
    pub secrecy: Secrecy,
    pub namespaced_only: bool,
    /// Whether null is a problem. Otherwise the API server drops it, and the parameter is unset.
    pub refuses_null: bool,
}

impl Definition {
    /// The last two have no default: a wrong one would restart a box, or leak a value.
    pub(super) const fn of(schema: Schema, effect: Effect, secrecy: Secrecy) -> Self {
        Self {
            schema,
            effect,
            places: &[Place::Upbox, Place::Set, Place::User],
            required: false,
            default: None,
            inherit: Inherit::Replace,
            secrecy,
            namespaced_only: false,
            refuses_null: false,
        }
    }

    pub(super) const fn only_in(self, places: &'static [Place]) -> Self {
        Self { places, ..self }
    }

    pub(super) const fn required(mut self) -> Self {
        self.required = true;
        self
    }

    pub(super) const fn default(mut self, text: &'static str) -> Self {
        self.default = Some(text);
        self
    }

    pub(super) const fn inherit(self, inherit: Inherit) -> Self {
        Self { inherit, ..self }
    }

    pub(super) const fn refuses_null(mut self) -> Self {
        self.refuses_null = true;
        self
    }

    pub(super) const fn namespaced_only(mut self) -> Self {
        self.namespaced_only = true;
        self
    }
}
