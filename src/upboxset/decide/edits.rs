//! Finds the boxes that an edit has not reached, so that the set is not ready on their old word.

use jiff::SignedDuration;

use crate::crossplane::Value;
use crate::spec::{Parameter, Values};
use crate::status::BoxView;
use crate::step::Call;
use crate::upboxset::plan::{BoxParameters, PlannedBox};

/// Crossplane reads boxes from a cache, which may not at once show what it has just applied.
const CACHE_LAG: SignedDuration = SignedDuration::from_secs(3);

/// Far more than a box can use. A tree of them takes up to forty times the memory.
const MAX_COMPARED_BYTES: usize = 256 << 10;

/// Parameters are compared only just after an edit. A later step may change them for good, and the
/// set would then never be ready.
pub(super) fn mark<'a>(
    call: &Call<'a>,
    listed: &mut [PlannedBox<'a>],
    values: &Values<'a>,
    shared: &[(Parameter, Value<'a>)],
) {
    let [ready] = call.conditions.pick(["Ready"]);
    let has_just_changed =
        || (ready.changed_at()).is_some_and(|it| call.now.duration_since(it).abs() < CACHE_LAG);
    let differs: &dyn Fn(&PlannedBox<'a>, &BoxView) -> bool =
        match ready.is_about(call.xr().get("metadata").get("generation")) {
            Some(true) if ready.is_true() || !has_just_changed() => return,
            Some(_) => &|planned, observed| {
                !are_same(&BoxParameters { shared, planned }, observed.parameters)
            },
            // With no generations to tell an edit by, the two that replace or stop a box are compared.
            None => &|planned, observed| {
                planned.reset_count(values) != observed.reset_count
                    || planned.own.value(Parameter::Running, values).bool() != observed.running
            },
        };
    for planned in listed {
        planned.is_edited = planned.observed.is_some_and(|it| differs(planned, it));
    }
}

fn are_same(desired: &BoxParameters, observed: Value) -> bool {
    let largest = desired.encoded_len().max(observed.encoded_len());
    largest <= MAX_COMPARED_BYTES
        && serde_json::to_value(desired).ok() == serde_json::to_value(observed).ok()
}
