//! The one reading of an UpboxSet's status.

use super::box_view::BoxView;
use super::health::Health;
use super::schema::{self, ProblemStatus};
use crate::crossplane::Value;

pub struct SetView<'a> {
    pub health: Health<'a>,
    status: Value<'a>,
}

/// What a set says of one user.
pub struct UserView<'a> {
    pub user: &'a str,
    pub upbox: BoxView<'a>,
    /// The reason of the user's first problem.
    pub problem: Option<&'a str>,
}

impl<'a> SetView<'a> {
    pub fn read(set: Value<'a>) -> Self {
        let [metadata, status] = set.pick(["metadata", "status"]);
        let (health, _) = Health::read(status.get("conditions"), metadata.get("generation"));
        Self { health, status }
    }

    /// How many users and retired boxes it had. Upstream's XRD has no room for that.
    pub fn box_count(&self) -> Option<usize> {
        let [total, retired] = self.status.pick(["total", "retired"]).map(Value::whole);
        Some(total?.saturating_add(retired.unwrap_or_default()) as usize)
    }

    /// Nor for these, which a set near its limit leaves out too.
    pub fn users(&self) -> Option<impl Iterator<Item = UserView<'a>> + use<'a>> {
        let entries = self.status.get("boxes").object()?.entries();
        Some(entries.map(|(user, entry)| UserView {
            user,
            upbox: BoxView::in_set_status(entry),
            problem: entry.get("problem").filled(),
        }))
    }

    /// The names of the boxes that it lists.
    pub fn box_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let entries = self.status.get("boxes").entries();
        entries.filter_map(|(_, entry)| entry.get("name").filled())
    }

    pub fn problems(&self) -> impl Iterator<Item = ProblemStatus<'a>> + use<'a> {
        schema::problems_in(self.status)
    }
}
