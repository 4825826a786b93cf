//! What the spec asks of the instance at this moment.

use jiff::Timestamp;

use crate::aws::ec2::State;
use crate::problem::{Invalid, Parsed};
use crate::spec::Parameters;
use crate::spec::read::OnExpiry;
use crate::spec::timetable::{Action, Expiry, Outlook, Timetable};
use crate::status::{BoxView, Phase};
use crate::upbox::observe::Generation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Want {
    /// `running` is unset, as in all of upstream's XRs.
    Run,
    /// `running: true`, a window of the schedule, or `keepOnUntil`.
    Start,
    /// `running: false`.
    Stop,
    /// Between the schedule's windows.
    Sleep,
    /// As `Stop` or `Sleep`, once a new box has had the time for its first boot.
    SetUp,
    /// `expiresAt` has passed, and the disk is to be kept.
    Expire,
    /// The disk is to be deleted, and `keepFor` has not run out.
    Retire,
    /// `expiresAt` has passed, with `onExpiry: Delete`.
    Delete,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// Only `decide` can tell that a `Delete` must wait, as a `Retire`, or a stop, as a `SetUp`.
    pub want: Want,
    pub expiry: Option<Expiry>,
    pub outlook: Option<Outlook>,
    /// Whether an invalid parameter might, once corrected, ask for the box to be off.
    pub is_in_doubt: bool,
}

impl Timing {
    /// With `has_instance`, no invalid parameter is an error, or the box would never stop. It then
    /// stops as the valid ones ask or as it `last` announced, and is not started while in doubt.
    pub fn of(
        spec: &Parameters,
        last: &BoxView,
        allowed_expiry: Option<Timestamp>,
        present: &Generation,
        has_instance: bool,
        now: Timestamp,
    ) -> Parsed<Self> {
        let mut timetable = Timetable::of(spec);
        if spec.expires_at.is_err() {
            let action = OnExpiry::Stop;
            timetable.expiry = last
                .expires_at()
                .or(allowed_expiry)
                .map(|at| Expiry { at, action });
        }
        let follows_schedule = timetable.running.is_none() && timetable.expired(now).is_none();
        let lacks_schedule = follows_schedule && spec.schedule.is_err();
        let lacks_extension =
            follows_schedule && timetable.schedule.is_some() && spec.keep_on_until.is_err();
        let is_in_doubt = spec.expires_at.is_err() || spec.running.is_err() || lacks_schedule;
        if !has_instance && (is_in_doubt || lacks_extension || spec.on_expiry.is_err()) {
            return Err(Invalid);
        }

        let announced_stop = last.next_change.filter(|it| it.action == Action::Stop);
        if lacks_extension {
            timetable.kept_on_until = announced_stop.map(|it| it.at);
        }
        let stop = announced_stop.filter(|_| lacks_schedule);
        let asked = present.own_state().and_then(|it| it.asked);
        let is_off = asked == Some(State::Stopped) || stop.is_some_and(|it| it.at <= now);
        let want = match (timetable.expired(now), timetable.running) {
            (Some(OnExpiry::Delete), _) => Want::Delete,
            (Some(OnExpiry::Stop), _) => Want::Expire,
            _ if is_in_doubt && last.phase.is_over() => Want::Expire,
            _ if is_in_doubt && is_off => Want::Stop,
            (None, Some(false)) => Want::Stop,
            (None, Some(true)) => Want::Start,
            (None, None) => match timetable.reading(now).map(|it| it.is_on) {
                Some(true) => Want::Start,
                Some(false) => Want::Sleep,
                None => Want::Run,
            },
        };
        let outlook =
            (stop.map(|it| Outlook::Next(it.to_change()))).or_else(|| timetable.outlook(now));
        Ok(Self {
            want,
            expiry: timetable.expiry,
            outlook: outlook.filter(|_| !(is_in_doubt && is_off && last.phase != Phase::Running)),
            is_in_doubt,
        })
    }
}
