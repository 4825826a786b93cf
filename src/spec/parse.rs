//! The parse stage, for a box, a set and a user alike: each parameter alone, then those that
//! depend on one another.

use jiff::Timestamp;

use super::definition::Place;
use super::env::SecretRef;
use super::secret::{self, EnvRef, SeedRef};
use super::table::Parameter::{self, *};
use super::table::Parameters;
use super::values::{Reading, Values};
use super::{firewall, read, user_data};
use crate::crossplane::Scope;
use crate::problem::{Field, Parsed, Reason};

/// The texts that go into the user data, and what else bears on its size.
const SCRIPT_TEXTS: &[Parameter] = &[AdditionalPublicKeys, Env, AnthropicApiKey, BootScript];
const SCRIPT_PARTS: &[Parameter] = &[PasswordSecretRef, WebTerminal, WebEditor, EditorMirror];

impl<'a> Parameters<'a> {
    /// Reads and checks the `values` of the map `field`. A user's are checked over the `set`'s,
    /// and a box's over its defaults.
    ///
    /// `is_real` is asked about an expiry that is earlier than the XR was `created`.
    #[inline]
    pub(crate) fn read(
        values: &Values<'a>,
        field: &Field<'a, '_>,
        created: Option<Timestamp>,
        set: Option<&Self>,
        is_real: impl FnOnce(Timestamp) -> bool,
    ) -> Self {
        if field.map_or_absent().is_err() {
            return Self::all_invalid();
        }
        let mut own = Self::read_alone(values, field, set);
        own.check_expiry(field, created, is_real);
        // Most users have only a key, which no other parameter bears on.
        if values.for_a_box().any(|(it, _)| it != PublicKey) {
            let merged = set.map(|set| own.over(set));
            let refused = (merged.as_ref().unwrap_or(&own)).check_together(values, field, created);
            refused.into_iter().for_each(|it| own.invalidate(it));
        }
        own
    }

    /// The part of [`Self::read`] that needs nothing but the values.
    #[inline]
    pub(crate) fn read_alone(
        values: &Values<'a>,
        field: &Field<'a, '_>,
        set: Option<&Self>,
    ) -> Self {
        // An invalid one counts, or its one mistake would be reported for every user.
        let has_password = !values.get(PasswordSecretRef).is_null()
            || set.is_some_and(|it| !matches!(it.password_secret_ref, Ok(None)));
        let needs_key = values.place != Place::Set && !has_password;
        let mut parameters = Self::read_each(&Reading { values, needs_key }, field);
        parameters.place_secrets(field, values.scope, values.place);
        match has_password {
            true => parameters.refuse_null_entry(field, values.place),
            false => parameters.refuse_what_needs_a_password(field),
        }
        parameters
    }

    /// Each value by itself, with no key required.
    pub(super) fn read_layer(values: &Values<'a>, field: &Field<'a, '_>) -> Self {
        let needs_key = false;
        Self::read_each(&Reading { values, needs_key }, field)
    }

    fn place_secrets(&mut self, parent: &Field, scope: Scope<'a>, place: Place) {
        if let Ok(Some(named)) = self.env_secret_ref {
            let field = parent.get(EnvSecretRef.name());
            self.env_secret_ref = in_its_namespace(named.secret, &field, scope)
                .map(|secret| Some(EnvRef { secret, ..named }));
        }
        if let Ok(Some(named)) = self.password_secret_ref {
            let field = parent.get(PasswordSecretRef.name());
            self.password_secret_ref = match named.create && place == Place::User {
                true => (field.get(secret::CREATE.name))
                    .invalid("is for a whole class; move passwordSecretRef up to the set"),
                false => in_its_namespace(named.secret, &field, scope)
                    .map(|secret| Some(SeedRef { secret, ..named })),
            };
        }
    }

    /// Refuses a time before the XR's creation, as a mistyped year would end the class at once. An
    /// XR that comes back from a backup is created anew, and must still expire.
    fn check_expiry(
        &mut self,
        parent: &Field,
        created: Option<Timestamp>,
        is_real: impl FnOnce(Timestamp) -> bool,
    ) {
        if let Ok(Some(expiry)) = self.expires_at
            && let Some(created) = created
            && expiry < created
            && !is_real(expiry)
        {
            self.expires_at = Err(parent.get(ExpiresAt.name()).refuse(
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
            self.web_terminal = Err(refuse(WebTerminal));
        }
        if self.web_editor == Ok(Some(true)) {
            self.web_editor = Err(refuse(WebEditor));
        }
        if let Ok(Some(1..)) = self.spares {
            self.spares = Err(refuse(Spares));
        }
    }

    /// Checks the values in force, as far as `own` has a part in them. Returns those that are refused.
    fn check_together(
        &self,
        own: &Values,
        parent: &Field,
        created: Option<Timestamp>,
    ) -> Vec<Parameter> {
        let is_own = |it: &Parameter| !own.get(*it).is_null();
        let field = |it: Parameter| parent.named(it.name());
        let mut refused = Vec::new();
        let mut refuse_unless = |check: Parsed<()>, parameters: &[Parameter]| {
            refused.extend(parameters.iter().filter(|_| check.is_err()));
        };
        if let (Ok(ports), Ok(cidrs)) = (&self.open_ports, &self.allowed_cidrs)
            && let Some(culprit) = [OpenPorts, AllowedCidrs, WebTerminal, WebEditor]
                .into_iter()
                .find(is_own)
        {
            let ports = firewall::with_terminal(ports.as_ref(), self.wants_terminal() == Ok(true));
            let check =
                firewall::check_rule_count(&field(culprit), ports.as_deref(), cidrs.as_ref());
            refuse_unless(check, &[OpenPorts, AllowedCidrs]);
        }
        if let (true, Ok(Some(tags))) = (is_own(&Tags), &self.tags) {
            refuse_unless(read::check_tag_count(tags.len(), &field(Tags)), &[Tags]);
        }
        if let (true, Ok(Some(parts))) = (is_own(&Schedule), &self.schedule) {
            let field = field(Schedule);
            let check = (parts.check(&field)).and_then(|()| parts.check_year(&field, created));
            refuse_unless(check, &[Schedule]);
        }
        if let (true, Ok(Some(dns))) = (is_own(&Dns), &self.dns) {
            refuse_unless(dns.check(own.place, &field(Dns)), &[Dns]);
        }
        // A box checks this later, when it knows its Secret.
        let user_data = || SCRIPT_TEXTS.iter().chain(SCRIPT_PARTS);
        if own.place != Place::Upbox
            && user_data().any(is_own)
            && !user_data().any(|&it| self.is_invalid(it))
        {
            let no_secret = secret::Variables::default();
            let check = user_data::first_boot(self, &no_secret, parent).map(drop);
            refuse_unless(check, SCRIPT_TEXTS);
        }
        refused
    }
}

/// Crossplane can read every namespace, so the function must keep a namespaced XR to its own.
fn in_its_namespace<'a>(
    mut secret: SecretRef<'a>,
    field: &Field,
    scope: Scope<'a>,
) -> Parsed<SecretRef<'a>> {
    let (reason, message) = match (scope, secret.namespace) {
        (Scope::Cluster, Some(_)) => return Ok(secret),
        (Scope::Namespace(own), named) if named.is_none_or(|named| named == own) => {
            secret.namespace = Some(own);
            return Ok(secret);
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
