//! The build stage: an Upbox for each member.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer, ser::SerializeMap};

use super::observe;
use super::plan::{Member, Plan, Setting};
use crate::crossplane::{Metadata, Reply, ReplyError, Scope, Value};
use crate::names;
use crate::parameters::Parameter;
use crate::xr::{self, Kind, label};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Upbox<'a> {
    api_version: &'static str,
    kind: &'static str,
    metadata: &'a Metadata<'a>,
    spec: Spec<'a>,
}

#[derive(Serialize)]
struct Spec<'a> {
    parameters: BoxParameters<'a>,
}

struct BoxParameters<'a> {
    shared: &'a [(Parameter, Value<'a>)],
    member: &'a Member<'a>,
}

pub fn compose(scope: Scope, plan: &Plan, reply: &mut Reply) -> Result<(), ReplyError> {
    let (company, owner) = (names::label(plan.company), names::label(plan.owner));
    let mut metadata = Metadata {
        namespace: scope.namespace(),
        labels: BTreeMap::from([(label::COMPANY, &*company), (label::OWNER, &*owner)]),
        ..Metadata::default()
    };
    for member in plan.members.iter().filter(|member| member.name.is_some()) {
        metadata.name = member.name.as_deref();
        let upbox = Upbox {
            api_version: xr::api_version(scope),
            kind: Kind::Upbox.name(),
            metadata: &metadata,
            spec: Spec {
                parameters: BoxParameters {
                    shared: &plan.shared,
                    member,
                },
            },
        };
        reply.compose(observe::key(member.user), &upbox, member.is_ready())?;
    }
    Ok(())
}

impl Serialize for BoxParameters<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (parameter, value) in self.shared {
            if self.member.own(*parameter).is_none() {
                map.serialize_entry(parameter.name(), &Setting::Given(*value))?;
            }
        }
        for (parameter, setting) in &self.member.own {
            if !matches!(setting, Setting::Given(Value::Null)) {
                map.serialize_entry(parameter.name(), setting)?;
            }
        }
        map.end()
    }
}

impl Serialize for Setting<'_> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Text(ref text) => text.serialize(serializer),
            Self::Given(map @ Value::Object(_)) => merged(Value::Null, map).serialize(serializer),
            Self::Given(value) => value.serialize(serializer),
            Self::Merged(set, user @ Value::List(_)) => {
                serializer.collect_seq(set.items().chain(user.items()))
            }
            Self::Merged(set, user) => merged(set, user).serialize(serializer),
        }
    }
}

/// In order of key, whatever order Crossplane sent.
fn merged<'a>(set: Value<'a>, user: Value<'a>) -> BTreeMap<&'a str, Value<'a>> {
    let entries = set.entries().chain(user.entries());
    entries.filter(|(_, value)| !value.is_null()).collect()
}
