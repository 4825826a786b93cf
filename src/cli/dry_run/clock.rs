//! `--now`: the time at which a dry run calls the function.

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::cli::object::Object;
use crate::problem::Problems;
use crate::spec::schedule::calendar::Moment;
use crate::spec::schedule::words;

#[derive(Debug, Default, clap::Args)]
pub struct Clock {
    /// Act as if it were this time: 2030-03-11T08:30:00+01:00, or "2030-03-11 08:30" in the schedule's time zone
    #[arg(long, value_name = "TIME", value_parser = moment)]
    now: Option<Moment>,
}

impl Clock {
    pub fn now(&self, xr: &Object) -> Result<Timestamp> {
        let local = match self.now {
            None => return Ok(Timestamp::now()),
            Some(Moment::Exact(time)) => return Ok(time),
            Some(local @ Moment::Local(_)) => local,
        };
        let spec = xr.spec(&Problems::default());
        let time = spec.own_time_zone().and_then(|it| local.in_zone(it));
        time.with_context(|| {
            format!(
                "{}: {} has no valid schedule.timeZone, so --now needs an offset, like 2030-03-11T08:30:00+01:00",
                xr.file,
                xr.identity()
            )
        })
    }
}

fn moment(text: &str) -> Result<Moment> {
    words::moment(text)
        .context("give a date and a time, like \"2030-03-11 08:30\" or 2030-03-11T08:30:00+01:00")
}
