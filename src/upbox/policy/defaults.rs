//! The defaults that a box took when it was made. It keeps them through resets, whatever becomes of the policy.

use serde_json::Map;

use crate::crossplane::{Reader, Struct, Value};
use crate::problem::{Field, Problems};
use crate::spec::Parameter::{self, AllowedCidrs, ExpiresAt};
use crate::spec::policy::{MAY_HAVE_A_DEFAULT, Policy};
use crate::spec::{Parameters, read};
use crate::step::Call;
use crate::upbox::observe::Observed;

/// Far more than 46 tags and 120 ranges take. A tree of JSON needs many times the memory of its text.
const MAX_REMEMBERED_BYTES: usize = 128 << 10;

pub struct Defaults {
    by_name: Map<String, serde_json::Value>,
    /// The same as a request would have it, for the readers of parameters.
    encoded: Struct,
}

/// Until AWS has the box's first instance, a default that the admin corrects still reaches it. A later
/// generation may be all that a reset has left of an old box.
pub fn takes_defaults(observed: &Observed) -> bool {
    !observed.has_instance() && observed.all().all(|it| it.number == 0)
}

impl Defaults {
    pub fn of(call: &Call, policy: &Policy, observed: &Observed) -> Self {
        let [remembered, _] = observed.remembered();
        let remembered = remembered.filter(|it| it.len() <= MAX_REMEMBERED_BYTES);
        let mut by_name: Map<_, _> =
            (remembered.and_then(|it| serde_json::from_str(it).ok())).unwrap_or_default();
        let may_be_one = |it: Parameter| it == ExpiresAt || MAY_HAVE_A_DEFAULT.contains(&it);
        by_name.retain(|name, _| Parameter::named(name).is_some_and(may_be_one));

        let own = |parameter: Parameter| call.spec.get("parameters").get(parameter.name());
        let (limits, created) = (&policy.limits, call.created.unwrap_or(call.now));
        let written = own(ExpiresAt).filled().map(read::parse_time);
        let given = (by_name.get(ExpiresAt.name())).and_then(|it| read::parse_time(it.as_str()?));
        let expiry = written.unwrap_or(given);
        if takes_defaults(observed)
            && (observed.is_empty() || expiry.is_none_or(|it| call.now < it))
        {
            by_name.extend(policy.defaults());
            let latest =
                (limits.latest_expiry(created)).filter(|_| written.is_none() && given.is_none());
            by_name.extend(latest.map(|it| (ExpiresAt.name().into(), it.to_string().into())));
        }
        // A box that may live past the expiry that it was given must not go back to it, which could delete its disk.
        if given.is_some_and(|it| Some(it) < expiry)
            && limits.breach_of_lifetime(expiry, created).is_none()
        {
            by_name.shift_remove(ExpiresAt.name());
        }
        // If the box's own list is lost later, it must keep those rules, and not go back to wider ones.
        if !by_name.is_empty() && own(AllowedCidrs).items().next().is_some() {
            by_name.shift_remove(AllowedCidrs.name());
        }
        by_name.sort_keys();
        let encoded = Struct::from_serde(&by_name).unwrap_or_default();
        Self { by_name, encoded }
    }

    /// `None` for a box that has none.
    pub fn layer<'a>(&'a self, reader: &'a Reader, problems: &Problems) -> Option<Parameters<'a>> {
        let values = Value::Object(reader.open(&self.encoded));
        let field = Field::root("policy.defaults", values, problems);
        (!self.by_name.is_empty()).then(|| Parameters::read_defaults(&field))
    }

    pub fn has(&self, parameter: Parameter) -> bool {
        self.by_name.contains_key(parameter.name())
    }

    pub(super) fn to_remember(&self) -> Option<String> {
        (!self.by_name.is_empty()).then(|| serde_json::to_string(&self.by_name).ok())?
    }
}
