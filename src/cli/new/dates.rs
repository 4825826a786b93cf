//! When a new class runs.

use anyhow::{Result, ensure};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};

use crate::spec::schedule::calendar::Schedule;

/// For the trainer to fill in the file, apply it and try a box.
const SET_UP_TIME: SignedDuration = SignedDuration::from_hours(3);

/// Each as the class file has it.
pub struct Dates {
    pub from: String,
    pub until: String,
    pub keep_on_until: String,
    pub expires_at: String,
}

impl Dates {
    /// For a class with the `hours` of this schedule. With no last day, it lasts as long as that one.
    pub fn of(mut hours: Schedule, from: Option<Date>, until: Option<Date>) -> Result<Self> {
        let now = Timestamp::now().to_zoned_datetime(hours.zone.clone());
        let length = (hours.from.zip(hours.until)).map(|(from, until)| until.duration_since(from));
        let from = from.unwrap_or(now.date());
        let until = until.map_or_else(|| from.checked_add(length.unwrap_or_default()), Ok)?;
        ensure!(
            until >= now.date(),
            "the last day, {until}, has passed; check the year"
        );
        ensure!(from <= until, "--until is before --from");
        (hours.from, hours.until) = (Some(from), Some(until));
        // Late on the last day, the class's end has passed, and the set would be refused.
        let set_up_until = now.checked_add(SET_UP_TIME)?;
        let last_stop = hours
            .last_stop(None)
            .map(|it| it.to_zoned_datetime(hours.zone));
        let end = last_stop
            .as_ref()
            .unwrap_or(&set_up_until)
            .max(&set_up_until);
        Ok(Self {
            from: from.to_string(),
            until: until.to_string(),
            keep_on_until: set_up_until.strftime("%Y-%m-%d %H:%M").to_string(),
            expires_at: end.strftime("%Y-%m-%dT%H:%M:00%:z").to_string(),
        })
    }
}
