//! A length of time on the command line.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::spec::read::parse_duration;

pub fn parse(text: &str) -> Result<Duration> {
    let duration = parse_duration(text).context("write it like 90s, 10m or 1h")?;
    Ok(duration.try_into()?)
}
