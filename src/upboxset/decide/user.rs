//! One user's box: the set's parameters, the user's overrides, and what is kept while one is invalid.

use super::keep;
use super::pairing::{self, Doubt};
use crate::crossplane::Value;
use crate::digest::Digest;
use crate::names;
use crate::problem::{Field, Reason, redact};
use crate::spec::layers::{self, Layer, Overrides};
use crate::spec::read::OnExpiry;
use crate::spec::{Inherit, Parameter, Parameters, Place, Values};
use crate::status::BoxView;
use crate::step::Call;
use crate::upboxset::plan::PlannedBox;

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

    /// `doubt` is the field, if any, that may be that of another user's box.
    pub(super) fn planned(
        &self,
        user: &'a str,
        entry: &Field<'a, '_>,
        observed: Option<&'a BoxView<'a>>,
        doubt: Option<Doubt>,
    ) -> PlannedBox<'a> {
        let before = entry.problems().count();
        let values = Values::pick(entry.value, Place::User, self.call.scope);
        let is_real = |time| observed.is_some_and(|it| it.has_expiry(time));
        let mut own = Parameters::read(&values, entry, self.call.created, Some(self.spec), is_real);
        if let Some(Doubt { parameter, holder }) = doubt {
            let message = format_args!(
                "is also that of {}, who is no longer listed; give it to the one user who is to have that box, or to none",
                redact::name(holder)
            );
            entry
                .get(parameter.name())
                .refuse(Reason::NameConflict, message);
            own.invalidate(parameter);
        }
        // An entry that was left empty has lost its overrides by a slip, not by anyone's choice.
        if own.public_key.is_err() && values.for_a_box().next().is_none() {
            own = Parameters::all_invalid();
        }
        let problem = entry.problems().reason_since(before);
        self.plan(user, (&values, &own), problem, observed, entry)
    }

    /// For a box that may be a listed user's. It keeps what it has until that is clear.
    pub(super) fn undecided(
        &self,
        user: &'a str,
        observed: &'a BoxView<'a>,
        problem: Reason,
        entry: &Field,
    ) -> PlannedBox<'a> {
        let values = Values::pick(Value::Null, Place::User, self.call.scope);
        let layer = (&values, &Parameters::all_invalid());
        let mut planned = self.plan(user, layer, Some(problem), Some(observed), entry);
        planned.is_postponed = true;
        planned
    }

    fn plan(
        &self,
        user: &'a str,
        (values, own): Layer<'_, 'a>,
        problem: Option<Reason>,
        observed: Option<&'a BoxView<'a>>,
        entry: &Field,
    ) -> PlannedBox<'a> {
        let is_sound = self.problem.is_none() && own.are_valid();

        let mut planned = PlannedBox {
            user,
            name: None,
            own: Overrides::of((values, own), (self.values, self.spec)),
            email: match own.email {
                Ok(email) => email.and_then(pairing::email_digest),
                Err(_) => observed.and_then(|it| Digest::read(it.email_digest?)),
            },
            // Past the most problems that are collected, the user's own is not among them.
            problem: (problem.or(self.problem)).or((!is_sound).then_some(Reason::InvalidValue)),
            observed,
            is_edited: false,
            is_postponed: false,
            is_running_unset: false,
            lacks_key: own.public_key.is_err(),
        };
        if !is_sound && planned.observed.is_none() {
            return planned;
        }
        planned.name = Some(match planned.observed.and_then(|it| it.name) {
            Some(name) => name.into(),
            None => {
                let [company, owner] = self.spec.company_and_owner();
                names::box_name(company, owner, user).into()
            }
        });
        if !is_sound {
            self.keep_what_is_invalid(&mut planned, own);
            self.postpone_what_destroys(&mut planned, entry);
        }
        if observed.is_some_and(BoxView::has_something_retired) {
            keep::set_removed_fields_to_their_defaults(&mut planned, self.values);
        }
        planned
    }

    fn keep_what_is_invalid(&self, planned: &mut PlannedBox<'a>, own: &Parameters) {
        let is_invalid = |parameter: Parameter| {
            let is_replaced = planned.own.get(parameter).is_some()
                && parameter.definition().inherit == Inherit::Replace;
            let is_invalid_in_set = self.spec.is_invalid(parameter)
                || (parameter == Parameter::Zone && self.spec.is_invalid(Parameter::Zones));
            own.is_invalid(parameter) || (is_invalid_in_set && !is_replaced)
        };
        let is_passed_on = |it: Parameter| {
            let is_namespaced = self.call.scope.is_namespaced();
            it.belongs_in(Place::User, is_namespaced) && it.belongs_in(Place::Upbox, is_namespaced)
        };
        let is_kept = |&parameter: &Parameter| match parameter {
            // These two give one instance type. If only a mistyped `instanceType` were kept out,
            // the box would be resized to the default `size`.
            Parameter::Size | Parameter::InstanceType => {
                is_invalid(Parameter::Size) || is_invalid(Parameter::InstanceType)
            }
            Parameter::Company | Parameter::Owner => self.spec.is_invalid(parameter),
            _ => is_passed_on(parameter) && is_invalid(parameter),
        };
        let kept: Vec<_> = Parameter::ALL.iter().copied().filter(is_kept).collect();
        // With its whole entry lost, a box must still stop when its class does.
        let is_lost = own.is_invalid(Parameter::Company);
        let expiry = self.spec.expires_at.unwrap_or_default();
        for parameter in kept {
            let had = planned.observed_value(parameter);
            let stops_sooner = match parameter {
                Parameter::Schedule => had.is_null() && self.spec.schedule.is_ok(),
                Parameter::ExpiresAt => {
                    expiry.is_some_and(|it| had.time().is_none_or(|had| it < had))
                }
                _ => false,
            };
            if !(is_lost && stops_sooner) {
                planned
                    .own
                    .set(parameter, without_private_key(parameter, had));
            }
        }
    }

    /// Delays a reset or a deletion while a field is invalid. For example, the mistyped field may be
    /// an `expiresAt` that was meant to give more time, or the key that the new box should have.
    fn postpone_what_destroys(&self, planned: &mut PlannedBox<'a>, entry: &Field) {
        let postpone = |parameter: Parameter, message| {
            entry
                .named(parameter.name())
                .refuse(Reason::EditPostponed, message);
        };
        // An undo cannot wait, as the disk that it asks for has its time running.
        let count = planned.reset_count(self.values);
        let mut disks = planned.observed.iter().flat_map(|it| it.retired_disks());
        if !disks.any(|it| it.reset_count >= count) {
            if planned.is_being_reset(self.values) {
                planned.is_postponed = true;
                postpone(
                    Parameter::ResetCount,
                    "the reset waits, and replaces the box once the invalid fields are fixed; fix them, or lower the count again",
                );
            }
            planned.keep(Parameter::ResetCount);
        }

        // A shorter `keepFor` waits too, or it would get to the box before the edit that it came with.
        let wanted = layers::written_keep_for(planned.own.value(Parameter::KeepFor, self.values));
        if planned.observed.is_some_and(|it| wanted < it.keep_for()) {
            planned.keep(Parameter::KeepFor);
        }

        if OnExpiry::deletes(planned.own.value(Parameter::OnExpiry, self.values)) {
            let expiry = planned.own.value(Parameter::ExpiresAt, self.values);
            if !expiry.is_null() {
                postpone(
                    Parameter::OnExpiry,
                    "expiry only stops the box while a field is invalid; fix that field to have it deleted",
                );
            }
            planned
                .own
                .set(Parameter::OnExpiry, Value::Text(OnExpiry::STOP));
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
