//! What `keepFor` keeps of a box: the generations that resets have replaced, and one that has
//! expired or whose user has left.

use jiff::SignedDuration;

use super::context::Context;
use crate::problem::{Reason, redact};
use crate::spec::layers::DEFAULT_KEEP_FOR;
use crate::spec::read::OnExpiry;
use crate::spec::timetable::Expiry;
use crate::spec::{Parameter, Parameters};
use crate::status::retirement::{DeleteAt, Guard};
use crate::upbox::life::{Power, Want};
use crate::upbox::observe::{Generation, Observed};
use crate::upbox::plan::{ManagedAnnotation, Retirement, RetirementCause};

/// A retired Instance counts too, so that a second reset finds the guard that the first took out.
pub fn guard(spec: &Parameters, observed: &Observed) -> Guard {
    let had = observed.all().filter_map(Generation::keep_for_in_force);
    let (wanted, had) = (spec.keep_for, had.max());
    Guard { wanted, had }
}

pub fn after_expiry<'a>(cx: &Context<'a, '_>) -> Option<Retirement<'a>> {
    let has_expired = cx.want() == Ok(Want::Delete);
    has_expired.then(|| retire(cx, cx.observed, RetirementCause::Expired))?
}

/// `None` once the generation's disk is to go, or if it has none.
pub fn retire<'a>(
    cx: &Context,
    generation: &Generation<'a>,
    cause: RetirementCause,
) -> Option<Retirement<'a>> {
    let instance = generation.begun_instance()?;
    let name = redact::name(instance.resource.object_name.unwrap_or_default());
    let overdue = instance
        .delete_at
        .unwrap_or(DeleteAt::Time(cx.now_rounded_down(1), None));
    let kept = cx.guard.keeps_until(instance.delete_at, cx.call.now);
    let delete_at = kept.or_else(|| report_if_missing(cx, generation).then_some(overdue))?;
    delete_at.check(format_args!("the Instance {name}"), cx.problems);
    Some(Retirement { cause, delete_at })
}

/// Returns whether it is. Under the wrong credentials, deleting the Instance would leave its disk in AWS for good.
pub fn report_if_missing(cx: &Context, generation: &Generation) -> bool {
    let is_missing = Power::of(generation, None) == Power::Missing;
    if let Some(instance) = generation.instance.as_ref().filter(|_| is_missing) {
        let name = redact::name(instance.resource.object_name.unwrap_or_default());
        let message = format_args!(
            "the provider cannot find the retired instance, so it cannot delete its disk; correct the \
             credentials, or if EC2 no longer has that instance, delete the Instance {name}"
        );
        cx.report(
            Reason::InstanceNotFound,
            Parameter::ProviderConfigName,
            message,
        );
    }
    is_missing
}

/// The Instance's `delete-at`. When the user has left, the one that counts is on the Upbox.
pub fn on_the_instance<'a>(cx: &Context<'a, '_>) -> ManagedAnnotation<DeleteAt<'a>> {
    let own = (cx.retirement).filter(|it| it.cause != RetirementCause::UserLeft);
    let is_observed = cx.observed.delete_at().is_some();
    ManagedAnnotation::new(own.map(|it| it.delete_at), is_observed)
}

/// The Instance's `keep-for`. It follows the spec down only while no deletion is in sight. The default
/// is not written, so that a box with nothing set is as upstream makes it.
pub fn to_remember(cx: &Context) -> Option<SignedDuration> {
    let longest = cx.guard.longest().unwrap_or_default();
    let is_near =
        |it: Expiry| it.action == OnExpiry::Delete && it.at.duration_since(cx.call.now) < longest;
    let is_safe = cx.spec.are_valid()
        && cx.retirement.is_none()
        && cx.spec.reset_count.unwrap_or_default() <= Some(cx.observed.number)
        && !cx.timing.is_ok_and(|it| it.expiry.is_some_and(is_near));
    match cx.guard.wanted {
        Ok(wanted) if is_safe => wanted,
        wanted => {
            let is_written =
                [wanted.unwrap_or_default(), cx.observed.keep_for()].contains(&Some(longest));
            Some(longest).filter(|&it| is_written || it != DEFAULT_KEEP_FOR)
        }
    }
}
