//! `spares`: users whom nobody has to list, so that a walk-in can take a card that is printed already.

use std::borrow::Cow;
use std::sync::LazyLock;

use crate::crossplane::Value;
use crate::problem::{Field, Invalid, Parsed, Reason};
use crate::spec::{MAX_USERS, Parameter, Parameters};
use crate::status::BoxView;
use crate::step::Call;
use crate::xr::SPARE_PREFIX;

static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    (1..=MAX_USERS)
        .map(|it| format!("{SPARE_PREFIX}{it}"))
        .collect()
});

/// Each name with its entry, in order of name.
pub(super) type Users<'a> = [(&'a str, Value<'a>)];

pub(super) fn is_spare(user: &str) -> bool {
    user.starts_with(SPARE_PREFIX) && NAMES.iter().any(|it| it == user)
}

/// The `listed` users and the spares that are not among them, in order of name.
pub(super) fn add_to<'a, 'u>(
    listed: &'u Users<'a>,
    call: &Call<'a>,
    spec: &Parameters,
    boxes: &[BoxView<'a>],
    parameters: &Field,
) -> Parsed<Cow<'u, Users<'a>>> {
    let spares: Vec<_> = match spec.spares {
        Ok(None) => return Ok(listed.into()),
        Ok(Some(count)) => NAMES.iter().take(count as usize).map(|it| &**it).collect(),
        // A mistyped count must not take a box from a walk-in.
        Err(Invalid) => (boxes.iter().filter(|it| it.retired_by_set().is_none()))
            .map(BoxView::user)
            .filter(|it| is_spare(it))
            .collect(),
    };
    let is_listed = |spare| listed.binary_search_by_key(&spare, |it| it.0).is_ok();
    let unlisted = spares.into_iter().filter(|it| !is_listed(it));
    let mut users = listed.to_vec();
    users.extend(unlisted.map(|it| (it, call.reader.empty_object())));
    if users.len() > MAX_USERS {
        return Err(parameters.get(Parameter::Spares.name()).refuse(
            Reason::TooManyUsers,
            format_args!("brings the class to more than {MAX_USERS} users; ask for fewer"),
        ));
    }
    users.sort_by_key(|it| it.0);
    Ok(users.into())
}
