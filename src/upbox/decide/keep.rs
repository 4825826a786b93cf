//! What `keepFor` keeps of a box: the generations that resets have replaced, and one that has
//! expired or whose user has left.

use jiff::SignedDuration;

use super::context::Context;
use super::generation;
use crate::parameters::Parameters;
use crate::parameters::read::OnExpiry;
use crate::problem::{Parsed, redact};
use crate::retirement::{DEFAULT_KEEP_FOR, DeleteAt, Guard};
use crate::step::Call;
use crate::upbox::life::{Expiry, Want};
use crate::upbox::observe::{Generation, Observed};
use crate::upbox::plan::{Cause, Plan, Retirement};
use crate::xr::{Kind, Phase, annotation};

/// A retired Instance counts too, so that a second reset finds the guard that the first took out.
pub fn guard(spec: &Parameters, observed: &Observed) -> Guard {
    Guard {
        wanted: spec.keep_for,
        had: observed
            .all()
            .filter_map(Generation::keep_for_in_force)
            .max(),
    }
}

/// The set deletes such a box itself. It also stops it, which tells its annotation from one that
/// `kubectl annotate --all` has put on a box in use.
pub fn after_user_left<'a>(call: &Call<'a>, spec: &Parameters) -> Option<Retirement<'a>> {
    let metadata = call.xr().get("metadata");
    let [annotations, owners] = metadata.pick(["annotations", "ownerReferences"]);
    let [delete_at, retired] = annotations.pick([annotation::DELETE_AT, annotation::RETIRED]);
    let delete_at = DeleteAt::read(delete_at.filled()?);
    let mut owners = owners.items().map(|it| it.get("kind").text());
    let is_stopped_by_its_set = retired.filled().is_some()
        || (spec.running == Ok(Some(false)) && owners.any(|it| it == Some(Kind::UpboxSet.name())));
    is_stopped_by_its_set.then_some(Retirement {
        cause: Cause::UserLeft,
        delete_at,
    })
}

pub fn after_expiry<'a>(cx: &Context<'a, '_>) -> Option<Retirement<'a>> {
    let has_expired = cx.want == Ok(Want::Delete);
    has_expired.then(|| retire(cx, cx.observed, Cause::Expired))?
}

/// Plans each generation but the `present` one that has a disk and whose time has not come.
pub fn replaced<'a>(
    cx: &Context<'a, '_>,
    observed: &Observed<'a>,
    present: u32,
) -> Parsed<Vec<Plan<'a>>> {
    let others = observed.all().filter(|it| it.number != present);
    let plans = others.filter_map(|observed| {
        let plan = generation::plan(&Context {
            observed,
            retirement: Some(retire(cx, observed, Cause::Replaced)?),
            last_phase: Some(Phase::Retired),
            last_instance_id: None,
            ..*cx
        });
        Some(plan.map(Plan::counted_as_ready))
    });
    plans.collect()
}

fn retire<'a>(cx: &Context, generation: &Generation<'a>, cause: Cause) -> Option<Retirement<'a>> {
    let instance = generation.begun_instance()?;
    let delete_at = cx.guard.keeps_until(instance.delete_at, cx.call.now)?;
    let name = redact::name(instance.resource.object_name.unwrap_or_default());
    delete_at.check(format_args!("the Instance {name}"), cx.problems);
    Some(Retirement { cause, delete_at })
}

/// The Instance's `delete-at`. When the user has left, the one that counts is on the Upbox.
pub fn on_the_instance<'a>(cx: &Context<'a, '_>) -> Option<DeleteAt<'a>> {
    let own = cx.retirement.filter(|it| it.cause != Cause::UserLeft);
    own.map(|it| it.delete_at)
}

/// The Instance's `keep-for`. It follows the spec down only while no deletion is in sight. The default
/// is not written, so that a box with nothing set is as upstream makes it.
pub fn to_remember(cx: &Context) -> Option<SignedDuration> {
    let longest = cx.guard.longest().unwrap_or_default();
    let is_near =
        |it: Expiry| it.action == OnExpiry::Delete && it.at.duration_since(cx.call.now) < longest;
    let is_safe = cx.spec.are_valid()
        && cx.retirement.is_none()
        && cx.spec.reset_count.unwrap_or_default().unwrap_or_default() <= cx.observed.number
        && !Expiry::of(cx.spec).is_ok_and(|it| it.is_some_and(is_near));
    match cx.guard.wanted {
        Ok(wanted) if is_safe => wanted,
        wanted => {
            let is_written =
                [wanted.unwrap_or_default(), cx.observed.keep_for()].contains(&Some(longest));
            Some(longest).filter(|&it| is_written || it != DEFAULT_KEEP_FOR)
        }
    }
}
