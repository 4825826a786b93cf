//! The plan for a terminal, and for a script.

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde_json::json;

use super::effect::Effect;
use super::forecast::{AttendeePlan, Forecast};
use crate::cli::column::{GAP, padded};
use crate::cli::escape::{self, one_line};

pub fn text(forecasts: &[Forecast]) -> String {
    let mut lines = Vec::new();
    for forecast in forecasts {
        if forecasts.len() > 1 {
            lines.push(paint(Style::new().bold(), &format!("{}:", forecast.xr)));
        }
        let users = padded(affected(forecast).map(|it| one_line(&it.user)).collect());
        for (user, attendee) in users.iter().zip(affected(forecast)) {
            let effects = attendee.effects.iter();
            let effects: Vec<_> = effects
                .map(|it| paint(style(it), &it.to_string()))
                .collect();
            lines.push([user, GAP, &effects.join("; ")].concat());
        }
        let notes = forecast.notes.iter();
        lines.extend(notes.map(|it| one_line(&format!("note: {it}"))));
        lines.extend(forecast.times.life.iter().map(|it| format!("Life: {it}")));
        lines.extend(forecast.times.of_users().map(|it| one_line(&it)));
    }
    lines.push(summary(forecasts));
    for (xr, cost) in forecasts
        .iter()
        .filter_map(|it| Some((&it.xr, it.cost.as_ref()?)))
    {
        lines.extend((forecasts.len() > 1).then(|| paint(Style::new().bold(), &format!("{xr}:"))));
        lines.extend(cost.lines().iter().map(|it| one_line(it)));
    }
    lines.join("\n") + "\n"
}

pub fn json(forecasts: &[Forecast]) -> Result<String> {
    let plans = forecasts.iter().map(|it| {
        json!({
            "kind": it.xr.kind,
            "namespace": it.xr.namespace,
            "name": it.xr.name,
            "attendees": Vec::from_iter(affected(it)),
            "notes": it.notes,
            "life": it.times.life.as_ref().map(|it| it.to_json()),
            "usage": it.cost.as_ref().map(|it| it.to_json()),
        })
    });
    let (lost, retired): (Vec<_>, Vec<_>) = forecasts.iter().map(Forecast::harm).unzip();
    let plan = json!({
        "plans": Vec::from_iter(plans),
        "disksLost": lost.iter().sum::<usize>(),
        "disksRetired": retired.iter().sum::<usize>(),
        "unchanged": unchanged(forecasts),
    });
    Ok(escape::quoted(&serde_json::to_string_pretty(&plan)?) + "\n")
}

fn affected(forecast: &Forecast) -> impl Iterator<Item = &AttendeePlan> {
    let attendees = forecast.attendees.iter();
    attendees.filter(|it| !it.effects.is_empty())
}

fn unchanged(forecasts: &[Forecast]) -> usize {
    let attendees = forecasts.iter().flat_map(|it| &it.attendees);
    attendees.filter(|it| it.effects.is_empty()).count()
}

fn summary(forecasts: &[Forecast]) -> String {
    let mut effects = Vec::from_iter(forecasts.iter().flat_map(Forecast::effects));
    effects.sort();
    let counts = effects.chunk_by(|a, b| a.word() == b.word());
    let counts = counts.filter_map(|alike| {
        let first = alike.first()?;
        let count = format!("{} {}", alike.len(), first.word());
        Some(paint(style(first), &count))
    });
    let counts: Vec<_> = counts
        .chain([format!("{} unchanged", unchanged(forecasts))])
        .collect();
    let is_a_risk = |it: &&Effect| it.harms_a_disk() || matches!(it, Effect::DueForDeletion { .. });
    let verdict = match effects.iter().any(is_a_risk) {
        true => "",
        false => " No disk is lost.",
    };
    format!("Plan: {}.{verdict}", counts.join(", "))
}

fn style(effect: &Effect) -> Style {
    match effect {
        Effect::DiskLost { .. } | Effect::PasswordLost => AnsiColor::Red.on_default().bold(),
        Effect::Retired { .. }
        | Effect::DueForDeletion { .. }
        | Effect::AddressReleased { .. }
        | Effect::AddressRetired { .. } => AnsiColor::Red.on_default(),
        Effect::Removed
        | Effect::NameDropped { .. }
        | Effect::Restarted { .. }
        | Effect::Stopped
        | Effect::Held { .. } => AnsiColor::Yellow.on_default(),
        Effect::New | Effect::Restored { .. } | Effect::Started => AnsiColor::Green.on_default(),
        Effect::Renamed { .. } | Effect::Changed { .. } => AnsiColor::Cyan.on_default(),
    }
}

fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", one_line(text))
}
