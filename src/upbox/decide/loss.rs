//! Notices that an instance was terminated behind the function's back.

use super::context::Context;
use crate::status::BoxView;
use crate::upbox::life::Power;
use crate::upbox::observe::{Generation, Observed, ObservedInstance};
use crate::upbox::plan::Replacement;

/// Stands for the id of an instance that was lost before the function kept track.
const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy)]
pub struct Loss<'a> {
    pub replacement: Replacement<'a>,
    /// Whether the Instance's annotation does not have it yet.
    pub is_news: bool,
}

/// The id in the box's status, unless a generation has just come back in the place of that instance.
pub fn last_instance_id<'a>(
    last: &BoxView<'a>,
    observed: &Observed,
    present: &Generation,
) -> Option<&'a str> {
    let id = last.instance_id?;
    let others = observed.all().filter(|it| it.number != present.number);
    let is_anothers = others
        .filter_map(|it| it.instance.as_ref())
        .any(|it| it.id().is_none_or(|other| other == id));
    (!is_anothers).then_some(id)
}

/// The generation's latest loss, if it has had one.
pub fn of<'a>(cx: &Context<'a, '_>, power: Power) -> Option<Loss<'a>> {
    let instance = cx.observed.instance.as_ref();
    let id = instance.and_then(ObservedInstance::id);
    let last_id = cx.last_instance_id;
    let lost = match power {
        Power::Gone => id,
        // Its object was deleted. After a reset the last id is the older generation's.
        Power::Absent => last_id.filter(|_| cx.observed.is_begun()),
        // The provider replaced it between two reconciles.
        _ => last_id.filter(|&last| id.is_some_and(|id| id != last)),
    };
    let known = instance.and_then(|it| it.replaces);
    let (in_spec, in_aws) =
        instance.map_or((None, None), |it| (it.interface_id, it.in_aws.interface_id));
    let has_another_interface = in_spec.zip(in_aws).is_some_and(|(one, other)| one != other);
    let replaces = lost
        .or(known)
        .or(has_another_interface.then_some(UNKNOWN))?;
    Some(Loss {
        replacement: Replacement {
            replaces,
            // Older providers do not have the field, and the API server would refuse it.
            interface_id: in_spec.map(|in_spec| in_aws.unwrap_or(in_spec)),
        },
        is_news: known != Some(replaces),
    })
}
