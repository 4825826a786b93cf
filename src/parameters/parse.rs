//! The parse stage, for a box, a set and a user alike: each parameter alone, then those that
//! depend on one another.

use jiff::Timestamp;

use super::definition::Place;
use super::env::SecretRef;
use super::secret::{self, EnvRef, SeedRef};
use super::table::{Parameter, Parameters};
use super::values::{Reading, Values};
use super::{firewall, read, user_data};
use crate::crossplane::Scope;
use crate::problem::{Field, Invalid, Parsed, Reason};
use crate::step::Call;

impl<'a> Parameters<'a> {
    /// Reads and checks the `values` of the map `field`. A user's are checked with the `set`'s.
    ///
    /// `was_restored_after` is asked about an expiry that is earlier than the XR itself.
    #[inline]
    pub(crate) fn read(
        values: &Values<'a>,
        field: &Field<'a, '_>,
        call: &Call<'a>,
        set: Option<&Self>,
        was_restored_after: impl FnOnce(Timestamp) -> bool,
    ) -> Self {
        if field.map_or_absent().is_err() {
            return Self::all_invalid();
        }
        let mut parameters = Self::read_alone(values, field, call.scope, set);
        parameters.check_expiry(field, call, was_restored_after);
        parameters.check_rule_count(field, set);
        parameters.check_tag_count(field, set);
        parameters.check_schedule(field, call, set);
        parameters.check_dns(field, values.place, set);
        // A box checks this later, when it knows its Secret.
        if values.place != Place::Upbox {
            parameters.check_user_data_size(field, set);
        }
        parameters
    }

    /// The part of [`Self::read`] that says who may log in, which needs no request.
    #[inline]
    pub(crate) fn read_alone(
        values: &Values<'a>,
        field: &Field<'a, '_>,
        scope: Scope<'a>,
        set: Option<&Self>,
    ) -> Self {
        // An invalid one counts, or its one mistake would be reported for every user.
        let has_password = !values.get(Parameter::PasswordSecretRef).is_null()
            || set.is_some_and(|it| !matches!(it.password_secret_ref, Ok(None)));
        let needs_key = values.place != Place::Set && !has_password;
        let mut parameters = Self::read_each(&Reading { values, needs_key }, field);
        parameters.place_secrets(field, scope, values.place);
        match has_password {
            true => parameters.refuse_null_entry(field, values.place),
            false => parameters.refuse_what_needs_a_password(field),
        }
        parameters
    }

    fn place_secrets(&mut self, parent: &Field, scope: Scope<'a>, place: Place) {
        if let Ok(Some(named)) = self.env_secret_ref {
            let field = parent.get(Parameter::EnvSecretRef.name());
            self.env_secret_ref = in_its_namespace(named.secret, &field, scope)
                .map(|secret| Some(EnvRef { secret, ..named }));
        }
        if let Ok(Some(named)) = self.password_secret_ref {
            let field = parent.get(Parameter::PasswordSecretRef.name());
            self.password_secret_ref = match named.create && place == Place::User {
                true => (field.get(secret::CREATE.name))
                    .invalid("is for a whole class; move passwordSecretRef up to the set"),
                false => in_its_namespace(named.secret, &field, scope)
                    .map(|secret| Some(SeedRef { secret, ..named })),
            };
        }
    }

    /// The values that no message may quote.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let env = self
            .env
            .iter()
            .flatten()
            .flat_map(|env| env.values().copied());
        env.chain(self.anthropic_api_key.unwrap_or_default())
    }

    /// Refuses a time before the XR's creation, as a mistyped year would end the class at once. An
    /// XR that comes back from a backup is created anew, and must still expire.
    fn check_expiry(
        &mut self,
        parent: &Field,
        call: &Call,
        was_restored_after: impl FnOnce(Timestamp) -> bool,
    ) {
        if let Ok(Some(expiry)) = self.expires_at
            && let Some(created) = call.created_at()
            && expiry < created
            && !was_restored_after(expiry)
        {
            self.expires_at = Err(parent.get(Parameter::ExpiresAt.name()).refuse(
                Reason::InvalidExpiry,
                format_args!("is before this resource was created ({created}); check the year, or give a later time"),
            ));
        }
    }

    /// With a password an entry needs nothing in it. But null may be what a slip has left of one, and
    /// client-side apply takes it for a removal.
    fn refuse_null_entry(&mut self, entry: &Field, place: Place) {
        if place == Place::User && entry.value.is_null() {
            let message = "is empty, so nothing changes for this user; write {} for one with no key and no \
                 overrides. If the file has that, apply it again: the server-side apply that empties an entry stores null";
            self.public_key = Err(entry.refuse(Reason::MissingField, message));
        }
    }

    fn refuse_what_needs_a_password(&mut self, parent: &Field) {
        let refuse = |parameter: Parameter| {
            let message = "needs a password to log in with; set passwordSecretRef too";
            parent
                .get(parameter.name())
                .refuse(Reason::InvalidValue, message)
        };
        if self.web_terminal == Ok(Some(true)) {
            self.web_terminal = Err(refuse(Parameter::WebTerminal));
        }
        if let Ok(Some(1..)) = self.spares {
            self.spares = Err(refuse(Parameter::Spares));
        }
    }

    fn check_rule_count(&mut self, parent: &Field, set: Option<&Self>) {
        let (Ok(ports), Ok(cidrs)) = (&self.open_ports, &self.allowed_cidrs) else {
            return;
        };
        let culprit = match (ports, cidrs) {
            (None, None) if set.is_some() && self.web_terminal == Ok(Some(true)) => {
                Parameter::WebTerminal
            }
            (None, None) => return,
            (None, Some(_)) => Parameter::AllowedCidrs,
            (Some(_), _) => Parameter::OpenPorts,
        };
        let ports = ports
            .as_ref()
            .or_else(|| set?.open_ports.as_ref().ok()?.as_ref());
        let cidrs = cidrs
            .as_ref()
            .or_else(|| set?.allowed_cidrs.as_ref().ok()?.as_ref());
        let terminal = |it: &Self| it.web_terminal.ok()?;
        let has_terminal = terminal(self).or_else(|| terminal(set?)) == Some(true);
        let ports = firewall::with_terminal(ports, has_terminal);
        let field = parent.get(culprit.name());
        if let Err(invalid) = firewall::check_rule_count(&field, ports.as_deref(), cidrs) {
            (self.open_ports, self.allowed_cidrs) = (Err(invalid), Err(invalid));
        }
    }

    fn check_schedule(&mut self, parent: &Field, call: &Call, set: Option<&Self>) {
        let Ok(Some(own)) = &self.schedule else {
            return;
        };
        let field = parent.get(Parameter::Schedule.name());
        let checked = match set.map(|it| &it.schedule) {
            Some(Err(Invalid)) => return,
            Some(Ok(Some(shared))) => own.over(shared).check(&field),
            Some(Ok(None)) | None => own.check(&field),
        };
        if let Err(invalid) = checked.and_then(|()| own.check_year(&field, call.created_at())) {
            self.schedule = Err(invalid);
        }
    }

    fn check_dns(&mut self, parent: &Field, place: Place, set: Option<&Self>) {
        if let Ok(Some(own)) = &self.dns
            && let Ok(shared) = set.map_or(&Ok(None), |it| &it.dns)
            && let Err(invalid) =
                own.check(shared.as_ref(), place, &parent.get(Parameter::Dns.name()))
        {
            self.dns = Err(invalid);
        }
    }

    fn check_user_data_size(&mut self, parent: &Field, set: Option<&Self>) {
        let adds_nothing = matches!(
            (
                &self.additional_public_keys,
                &self.env,
                self.anthropic_api_key,
                self.boot_script,
                self.password_secret_ref,
                self.web_terminal
            ),
            (Ok(None), Ok(None), Ok(None), Ok(None), Ok(None), Ok(None))
        );
        if adds_nothing {
            return;
        }
        let layers: Vec<_> = set.into_iter().chain([&*self]).collect();
        let has_valid_sources = |it: &&Self| {
            it.additional_public_keys.is_ok()
                && it.env.is_ok()
                && it.anthropic_api_key.is_ok()
                && it.boot_script.is_ok()
                && it.password_secret_ref.is_ok()
                && it.web_terminal.is_ok()
        };
        if layers.iter().all(has_valid_sources)
            && user_data::first_boot(&layers, &secret::Variables::default(), parent).is_err()
        {
            (self.additional_public_keys, self.env) = (Err(Invalid), Err(Invalid));
            (self.anthropic_api_key, self.boot_script) = (Err(Invalid), Err(Invalid));
        }
    }

    fn check_tag_count(&mut self, parent: &Field, set: Option<&Self>) {
        let Ok(Some(own)) = &self.tags else { return };
        let inherited = set.and_then(|set| set.tags.as_ref().ok()?.as_ref());
        let inherited = inherited
            .into_iter()
            .flatten()
            .filter(|(key, _)| !own.contains_key(*key));
        if own.iter().chain(inherited).count() > read::MAX_TAGS {
            self.tags = Err(parent.get(Parameter::Tags.name()).refuse(
                Reason::TooManyEntries,
                format_args!(
                    "gives a box more than the {} tags that EC2 has room for; remove some",
                    read::MAX_TAGS
                ),
            ));
        }
    }
}

/// Crossplane can read every namespace, so the function must keep a namespaced XR to its own.
fn in_its_namespace<'a>(
    secret: SecretRef<'a>,
    field: &Field,
    scope: Scope<'a>,
) -> Parsed<SecretRef<'a>> {
    let (reason, message) = match (scope, secret.namespace) {
        (Scope::Cluster, Some(_)) => return Ok(secret),
        (Scope::Namespace(own), named) if named.is_none_or(|named| named == own) => {
            let namespace = Some(own);
            return Ok(SecretRef {
                namespace,
                ..secret
            });
        }
        (Scope::Cluster, None) => (
            Reason::MissingField,
            "is required; name the Secret's namespace",
        ),
        (Scope::Namespace(_), _) => (
            Reason::InvalidValue,
            "is another namespace; copy the Secret into this one and remove the field",
        ),
    };
    Err(field.get("namespace").refuse(reason, message))
}
