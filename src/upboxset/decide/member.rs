//! One user's box: the set's parameters, the user's overrides, and what is kept while one is invalid.

use jiff::tz::TimeZone;

use super::keep;
use crate::crossplane::Value;
use crate::names;
use crate::parameters::read::{self, MAX_RESET_COUNT, OnExpiry};
use crate::parameters::{Inherit, Parameter, Parameters, Place, Values};
use crate::problem::{Field, Reason, redact};
use crate::retirement;
use crate::step::Call;
use crate::upboxset::observe::ObservedBox;
use crate::upboxset::plan::{Member, Setting};

pub(super) struct Set<'a, 's> {
    call: &'s Call<'a>,
    values: &'s Values<'a>,
    spec: &'s Parameters<'a>,
    /// The reason of the first set-wide problem.
    problem: Option<Reason>,
}

impl<'a, 's> Set<'a, 's> {
    pub(super) fn new(
        call: &'s Call<'a>,
        field: &Field,
        values: &'s Values<'a>,
        spec: &'s Parameters<'a>,
    ) -> Self {
        let problem = field
            .problems()
            .reason_since(0)
            .filter(|_| !spec.are_valid());
        Self {
            call,
            values,
            spec,
            problem,
        }
    }

    pub(super) fn member(
        &self,
        user: &'a str,
        entry: &Field<'a, '_>,
        observed: Option<&'a ObservedBox<'a>>,
    ) -> Member<'a> {
        let before = entry.problems().count();
        let values = Values::pick(entry.value, Place::User, self.call.scope);
        let is_known = |time| observed.is_some_and(|it| it.has_expiry(time));
        let mut own = Parameters::read(&values, entry, self.call, Some(self.spec), is_known);
        let for_the_box = || values.given().filter(|&(it, _)| self.reaches_a_box(it));
        // An entry that was left empty has lost its overrides by a slip, not by anyone's choice.
        if own.public_key.is_err() && for_the_box().next().is_none() {
            own = Parameters::all_invalid();
        }
        let is_sound = self.problem.is_none() && own.are_valid();

        let mut member = Member {
            user,
            name: None,
            own: Vec::with_capacity(1),
            // Past the most problems that are collected, the user's own is not among them.
            problem: (entry.problems().reason_since(before).or(self.problem))
                .or((!is_sound).then_some(Reason::InvalidValue)),
            observed,
            is_edited: false,
            is_postponed: false,
        };
        if !is_sound && member.observed.is_none() {
            return member;
        }
        member.name = Some(match member.observed.and_then(|it| it.name) {
            Some(name) => name.into(),
            None => {
                let [company, owner] = [self.spec.company, self.spec.owner]
                    .map(|it| it.ok().flatten().unwrap_or_default());
                names::box_name(company, owner, user).into()
            }
        });
        for (parameter, value) in for_the_box().filter(|&(it, _)| !own.is_invalid(it)) {
            member
                .own
                .push((parameter, self.combine(parameter, value, &own)));
        }
        // Within one box `instanceType` wins over `size`, so the set's would undo the user's override.
        if !values.get(Parameter::Size).is_null() && values.get(Parameter::InstanceType).is_null() {
            member.set(Parameter::InstanceType, Value::Null);
        }
        if !is_sound {
            self.keep_what_is_invalid(&mut member, &own);
            self.postpone_what_destroys(&mut member, entry);
        }
        if observed.is_some_and(ObservedBox::has_something_retired) {
            keep::spell_out_undo(&mut member, self.values);
        }
        member
    }

    /// Whether a user may give it for their box. `email`, for one, stays on the set.
    fn reaches_a_box(&self, parameter: Parameter) -> bool {
        let belongs_in = |place| parameter.belongs_in(place, self.call.scope.is_namespaced());
        belongs_in(Place::User) && belongs_in(Place::Upbox)
    }

    fn combine(&self, parameter: Parameter, value: Value<'a>, own: &Parameters<'a>) -> Setting<'a> {
        if let (Parameter::PublicKey, Ok(Some(mended))) = (parameter, &own.public_key) {
            return Setting::Text(mended.clone().into_text());
        }
        let inherited = self.values.get(parameter);
        match parameter.definition().inherit {
            Inherit::Replace => Setting::Given(value),
            Inherit::Merge => Setting::Merged(inherited, value),
            Inherit::Later if self.keeps_on_for_longer(own) => Setting::Given(inherited),
            Inherit::Later => Setting::Given(value),
            Inherit::Add => {
                let sum = [inherited, value]
                    .into_iter()
                    .filter_map(Value::whole)
                    .fold(0, u32::saturating_add);
                Setting::Given(Value::Number(sum.min(MAX_RESET_COUNT).into()))
            }
        }
    }

    /// Yesterday's `keepOnUntil` in a user's entry must not stop that box when the class is kept on.
    fn keeps_on_for_longer(&self, own: &Parameters) -> bool {
        let layers = [own, self.spec];
        let zone = (layers.iter()).find_map(|it| it.schedule.as_ref().ok()?.as_ref()?.zone());
        // While the schedule is invalid, any zone puts two local times in order.
        let zone = zone.cloned().unwrap_or(TimeZone::UTC);
        let [own, shared] = layers.map(|it| it.keep_on_until.ok()??.in_zone(&zone));
        shared > own
    }

    fn keep_what_is_invalid(&self, member: &mut Member<'a>, own: &Parameters) {
        let is_invalid = |parameter: Parameter| {
            let is_replaced = member.own(parameter).is_some()
                && parameter.definition().inherit == Inherit::Replace;
            let is_invalid_in_set = self.spec.is_invalid(parameter)
                || (parameter == Parameter::Zone && self.spec.is_invalid(Parameter::Zones));
            own.is_invalid(parameter) || (is_invalid_in_set && !is_replaced)
        };
        let is_kept = |&parameter: &Parameter| match parameter {
            // These two give one instance type. If only a mistyped `instanceType` were kept out,
            // the box would be resized to the default `size`.
            Parameter::Size | Parameter::InstanceType => {
                is_invalid(Parameter::Size) || is_invalid(Parameter::InstanceType)
            }
            _ => self.reaches_a_box(parameter) && is_invalid(parameter),
        };
        let kept: Vec<_> = Parameter::ALL.iter().copied().filter(is_kept).collect();
        for parameter in kept {
            member.set(
                parameter,
                without_private_key(parameter, member.observed_value(parameter)),
            );
        }
    }

    /// Delays a reset or a deletion while a field is invalid. For example, the mistyped field may be
    /// an `expiresAt` that was meant to give more time, or the key that the new box should have.
    fn postpone_what_destroys(&self, member: &mut Member<'a>, entry: &Field) {
        let postpone = |parameter: Parameter, message| {
            entry
                .child(parameter.name(), Value::Null)
                .refuse(Reason::EditPostponed, message);
        };
        // An undo cannot wait, as the disk that it asks for has its time running.
        let count = member.reset_count(self.values);
        let disks = member.observed.map(ObservedBox::retired_disks);
        if !disks.iter().flatten().any(|it| it.reset_count >= count) {
            if member.is_being_reset(self.values) {
                member.is_postponed = true;
                postpone(
                    Parameter::ResetCount,
                    "the reset waits, and replaces the box once the invalid fields are fixed; fix them, or lower the count again",
                );
            }
            member.set(
                Parameter::ResetCount,
                member.observed_value(Parameter::ResetCount),
            );
        }

        // A shorter `keepFor` waits too, or it would get to the box before the edit that it came with.
        let wanted = member.value(Parameter::KeepFor, self.values).text();
        let wanted = retirement::in_force(wanted.and_then(read::parse_duration));
        if member.observed.is_some_and(|it| wanted < it.keep_for()) {
            member.set(
                Parameter::KeepFor,
                member.observed_value(Parameter::KeepFor),
            );
        }

        if OnExpiry::deletes(member.value(Parameter::OnExpiry, self.values)) {
            if !member.value(Parameter::ExpiresAt, self.values).is_null() {
                postpone(
                    Parameter::OnExpiry,
                    "expiry only stops the box while a field is invalid; fix that field to have it deleted",
                );
            }
            member.set(Parameter::OnExpiry, Value::Text(OnExpiry::STOP));
        }
    }
}

/// Takes out a private key that upstream passed on to the box. Upstream's XRD requires
/// `publicKey`, so that one becomes empty.
fn without_private_key(parameter: Parameter, value: Value) -> Value {
    let is_private = |it: Value| it.text().is_some_and(redact::holds_private_key);
    match parameter {
        Parameter::PublicKey if is_private(value) => Value::Text(""),
        Parameter::AdditionalPublicKeys if value.items().any(is_private) => Value::Null,
        _ => value,
    }
}
