//! What function-upbox aims for, each beside what was measured.

use std::time::Duration;

use crate::{
    measure::Results,
    report::{size, time},
    requests::{Keys, SET_SIZES, Shape},
    servers::Server,
};

#[derive(Clone, Copy)]
enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

/// A target whose servers were not run is left out.
pub fn rows(results: &Results) -> Vec<Vec<String>> {
    let cpu = |shape, server| Some(results.cell(shape, server)?.cpu().as_secs_f64());
    let ours = |shape| cpu(shape, Server::Ours);
    let mut rows = Vec::new();
    let mut compare = |measure, bound, ratio: &dyn Fn(Shape) -> Option<f64>| {
        rows.extend(results.rows.iter().filter_map(|measured| {
            let (shape, show) = (measured.shape, |ratio| format!("{ratio:.2}×"));
            Some(row(measure, &shape.to_string(), bound, ratio(shape)?, show))
        }));
    };

    let fastest_empty = |shape| {
        let all = Server::EMPTY.map(|server| cpu(shape, server));
        let all: Option<Vec<_>> = all.into_iter().collect();
        Some(all?.into_iter().reduce(f64::min)? / ours(shape)?)
    };
    let measure = "Fastest empty function's CPU ÷ ours";
    compare(measure, Bound::AtLeast(5.0), &fastest_empty);
    // Linear, give or take a quarter for noise and for the CPU's caches.
    let linear = Bound::AtMost(1.25);
    compare("CPU per user ÷ that in a set of 30", linear, &|shape| {
        let [smallest, ..] = SET_SIZES;
        let Shape::Set(users, keys) = shape else {
            return None;
        };
        let growth = ours(shape)? / ours(Shape::Set(smallest, keys))?;
        (users > smallest).then_some(growth * smallest as f64 / users as f64)
    });

    rows.extend(limits(results).into_iter().flatten());
    rows
}

fn limits(results: &Results) -> [Option<Vec<String>>; 5] {
    let memory = |measure, case: &str, megabytes: f64, bytes: usize| {
        let bound = Bound::AtMost(megabytes * 1e6);
        let show = |bytes| size(bytes as usize);
        row(measure, case, bound, bytes as f64, show)
    };
    let delay = |measure, case, milliseconds: f64, measured: Duration| {
        let bound = Bound::AtMost(milliseconds / 1e3);
        let show = |seconds| time(Duration::from_secs_f64(seconds));
        row(measure, case, bound, measured.as_secs_f64(), show)
    };
    let peak = |keys| {
        let shape = Shape::Set(1000, keys);
        let bytes = results.cell(shape, Server::Ours)?.peak_bytes;
        Some(memory("Peak memory", &shape.to_string(), 40.0, bytes))
    };
    let start = results.starts.get(&Server::Ours);
    let mixed = results.mixed.as_ref().map(|mixed| {
        let (measure, case) = ("p99 of one-box calls", "Beside a set of 1,000");
        match mixed.percentile(99).filter(|_| mixed.unanswered == 0) {
            Some(p99) => delay(measure, case, 5.0, p99),
            None => [measure, case, "", "too few answers", "**not shown**"]
                .map(String::from)
                .into(),
        }
    });
    [
        start.map(|start| memory("Memory", "Idle", 10.0, start.idle_bytes)),
        peak(Keys::Ed25519),
        peak(Keys::Rsa4096),
        start.map(|start| delay("Start to first answer", "One box", 20.0, start.first_answer)),
        mixed,
    ]
}

fn row(
    measure: &str,
    case: &str,
    bound: Bound,
    measured: f64,
    show: impl Fn(f64) -> String,
) -> Vec<String> {
    let (target, shortfall) = match bound {
        Bound::AtLeast(least) => (format!("≥ {}", show(least)), least / measured),
        Bound::AtMost(most) => (format!("≤ {}", show(most)), measured / most),
    };
    let verdict = match shortfall {
        ..=1.0 => "met".into(),
        _ => format!("**missed** by {shortfall:.2}×"),
    };
    vec![measure.into(), case.into(), target, show(measured), verdict]
}
