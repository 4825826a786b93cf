//! One user's box: the set's parameters, the user's overrides, and what is kept while one is invalid.

use super::pairing::{self, Doubt};
use super::{admission, keep};
use crate::crossplane::Value;
use crate::digest::Digest;
use crate::names;
use crate::problem::{Field, Reason, redact};
use crate::spec::layers::{self, Layer, Overrides};
use crate::spec::policy::Policy;
use crate::spec::read::OnExpiry;
use crate::spec::{Inherit, Parameter, Parameters, Place, Values};
use crate::status::BoxView;
use crate::step::Call;
use crate::upboxset::plan::PlannedBox;

pub(super) struct Set<'a, 's> {
    call: &'s Call<'a>,
    values: &'s Values<'a>,
    spec: &'s Parameters<'a>,
    policy: &'s Policy<'a>,
    /// The reason of the first set-wide problem.
    problem: Option<Reason>,
}

impl<'a, 's> Set<'a, 's> {
    pub(super) fn new(
        call: &'s Call<'a>,
        field: &Field,
        values: &'s Values<'a>,
        spec: &'s Parameters<'a>,
        policy: &'s Policy<'a>,
    ) -> Self {
        let problem = field
            .problems()
            .reason_since(0)
            .filter(|_| !spec.are_valid());
        Self {
            call,
            values,
            spec,
            policy,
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
            let holder = redact::name(holder);
            let message = format_args!(
                "is also that of {holder}, who is no longer listed; give the one user who is to have that box the email and the \
                 key that {holder} had, or else remove {holder} in an apply of its own"
            );
            (entry.named(parameter.name())).refuse(Reason::NameConflict, message);
            own.invalidate(parameter);
        }
        // An entry that was left empty has lost its overrides by a slip, not by anyone's choice.
        let is_lost = own.public_key.is_err() && values.for_a_box().next().is_none();
        let problem = entry.problems().reason_since(before);
        self.plan(
            user,
            (!is_lost).then_some((&values, &own)),
            problem,
            observed,
            entry,
        )
    }

    /// For a box that may be a listed user's. It keeps what it has until that is clear.
    pub(super) fn undecided(
        &self,
        user: &'a str,
        observed: &'a BoxView<'a>,
        problem: Reason,
        entry: &Field,
    ) -> PlannedBox<'a> {
        let mut planned = self.plan(user, None, Some(problem), Some(observed), entry);
        planned.is_postponed = true;
        planned
    }

    /// `layer` is `None` for an entry that is lost, of which it cannot be told what it overrode.
    fn plan(
        &self,
        user: &'a str,
        layer: Option<Layer<'_, 'a>>,
        problem: Option<Reason>,
        observed: Option<&'a BoxView<'a>>,
        entry: &Field,
    ) -> PlannedBox<'a> {
        let lost;
        let (values, own) = match layer {
            Some(layer) => layer,
            None => {
                lost = (
                    Values::pick(Value::Null, Place::User, self.call.scope),
                    Parameters::all_invalid(),
                );
                (&lost.0, &lost.1)
            }
        };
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
            has_unreadable_key: own.public_key.is_err() && (layer.is_some() || observed.is_none()),
            objections: Vec::new(),
        };
        if !is_sound && planned.observed.is_none() {
            return planned;
        }
        if observed.is_none() && self.call.reads_policy {
            let spec = own.over(self.spec);
            planned.objections = admission::objections(self.call, self.policy, &spec, entry);
        }
        planned.name = Some(match planned.observed.and_then(|it| it.name) {
            Some(name) => name.into(),
            None => {
                let [company, owner] = self.spec.company_and_owner();
                names::box_name(company, owner, user).into()
            }
        });
        if !is_sound {
            self.keep_what_is_invalid(&mut planned, own, layer.is_none());
            self.postpone_what_destroys(&mut planned, entry);
        }
        if observed.is_some_and(BoxView::has_something_retired) {
            keep::set_removed_fields_to_their_defaults(&mut planned, self.values);
        }
        planned
    }

    fn keep_what_is_invalid(&self, planned: &mut PlannedBox<'a>, own: &Parameters, is_lost: bool) {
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
            // A port that comes with a mistyped list must not be opened to the old one.
            Parameter::OpenPorts if is_invalid(Parameter::AllowedCidrs) => true,
            Parameter::Company | Parameter::Owner => self.spec.is_invalid(parameter),
            _ => is_passed_on(parameter) && is_invalid(parameter),
        };
        let kept: Vec<_> = Parameter::ALL.iter().copied().filter(is_kept).collect();
        for parameter in kept {
            let had = planned.observed_value(parameter);
            match self.stops_with_the_class(parameter, had, is_lost) {
                true => planned.own.inherit(parameter),
                false => planned
                    .own
                    .set(parameter, without_private_key(parameter, had)),
            }
        }
    }

    /// Whether the set's value takes the place of the one that a box `had`, which might keep it running.
    fn stops_with_the_class(&self, parameter: Parameter, had: Value, is_lost: bool) -> bool {
        match (parameter, self.spec.expires_at, self.spec.running) {
            (Parameter::ExpiresAt, Ok(Some(expiry)), _) => {
                had.time().is_none_or(|had| is_lost && expiry < had)
            }
            (Parameter::Schedule, ..) => {
                matches!(self.spec.schedule, Ok(Some(_))) && (is_lost || had.is_null())
            }
            (Parameter::Running, _, Ok(running)) => {
                is_lost && (running == Some(false) || had.bool() == Some(true))
            }
            _ => false,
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
