//! A class's usage in words, and in money if the policy has prices.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::usage::{ASSUMED_DISK_GIB, Usage};
use crate::cli::console::count;
use crate::cli::dry_run::zone_name;
use crate::problem::redact;
use crate::spec::policy::Prices;
use crate::spec::schedule::calendar::on_the_clock;

/// As in AWS's own estimates.
const HOURS_IN_A_MONTH: f64 = 730.0;

const NEVER_COUNTED: [&str; 4] = ["CPU credits", "traffic", "DNS", "taxes"];

#[derive(Debug)]
pub struct Cost {
    pub usage: Usage,
    pub prices: Prices,
}

/// Each leaves out what has no price.
struct Amounts {
    instances: f64,
    disks: f64,
    addresses: f64,
    each_day_after: f64,
}

impl Cost {
    fn amounts(&self) -> Option<Amounts> {
        let (usage, prices) = (&self.usage, &self.prices);
        let has_any = !prices.instance_hour.is_empty()
            || prices.disk_gib_month.or(prices.address_hour).is_some();
        let gib_hour = prices.disk_gib_month.unwrap_or_default() / HOURS_IN_A_MONTH;
        let address_hour = prices.address_hour.unwrap_or_default();
        let instances = (usage.instances.iter())
            .filter_map(|(name, it)| Some(it.1 * prices.instance_hour.get(name)?));
        let (disks, addresses) = (&usage.disk_gib, &usage.stable_addresses);
        has_any.then(|| Amounts {
            instances: instances.fold(0.0, |sum, it| sum + it),
            disks: disks.hours * gib_hour,
            addresses: (addresses.hours + usage.hours_of_other_addresses) * address_hour,
            each_day_after: 24.0
                * (disks.after_the_end as f64 * gib_hour
                    + addresses.after_the_end as f64 * address_hour),
        })
    }

    /// What the class uses and the policy has no price for.
    fn unpriced(&self) -> Vec<&str> {
        let prices = &self.prices;
        let types = self
            .usage
            .instances
            .keys()
            .filter(|it| !prices.instance_hour.contains_key(*it));
        let others = [
            (prices.disk_gib_month, "disks"),
            (prices.address_hour, "addresses"),
        ];
        let others = others
            .into_iter()
            .filter(|it| it.0.is_none())
            .map(|it| it.1);
        types.map(String::as_str).chain(others).collect()
    }

    /// When the last thing goes that is billed after the end.
    fn billed_until(&self) -> Option<Timestamp> {
        Some(
            self.usage
                .disk_gib
                .gone_at?
                .max(self.usage.stable_addresses.gone_at?),
        )
    }

    pub fn lines(&self) -> Vec<String> {
        let (usage, amounts) = (&self.usage, self.amounts());
        let clock = |time| {
            format!(
                "{} ({})",
                on_the_clock(time, &usage.zone),
                zone_name(&usage.zone)
            )
        };
        let money = |amount: f64| {
            let currency = self.prices.currency.as_deref().map(redact::name);
            format!("{amount:.2} {}", currency.unwrap_or_default())
                .trim_end()
                .to_owned()
        };
        let (disks, addresses) = (&usage.disk_gib, &usage.stable_addresses);
        let mut lines = Vec::new();

        let instances = (usage.instances.iter())
            .map(|(name, (boxes, hours))| format!("{boxes} {name} for {hours:.0} running hours"));
        let used =
            Vec::from_iter(instances.chain([held(disks.amount, addresses.amount)])).join(", ");
        let period = usage
            .end
            .map_or("in the next 7 days, and has no end".into(), |it| {
                format!("until {}", clock(it))
            });
        if !usage.is_over {
            lines.push(format!("Uses: {used}, {period}."));
            lines.extend(amounts.as_ref().map(|it| {
                let total = money(it.instances + it.disks + it.addresses);
                let period = usage.end.map_or(" in those 7 days", |_| "");
                let parts = format!(
                    "instances {:.2}, disks {:.2}, addresses {:.2}",
                    it.instances, it.disks, it.addresses
                );
                match self.unpriced().join(", ") {
                    unpriced if unpriced.is_empty() => format!("Cost: {total}{period} ({parts})."),
                    unpriced => format!("Cost: not known, as the policy has no price for {unpriced}. The rest is {total}{period}."),
                }
            }));
        }
        if usage.end.is_some() && (disks.after_the_end, addresses.after_the_end) != (0, 0) {
            let is_priced = self.prices.disk_gib_month.is_some()
                && (addresses.after_the_end == 0 || self.prices.address_hour.is_some());
            let price = amounts
                .as_ref()
                .filter(|_| is_priced)
                .map(|it| format!(", at {} a day,", money(it.each_day_after)));
            let until = self
                .billed_until()
                .map_or("you end the class".into(), clock);
            let (held, price) = (
                held(disks.after_the_end, addresses.after_the_end),
                price.unwrap_or_default(),
            );
            lines.push(format!(
                "After the end: it goes on paying for {held}{price} until {until}."
            ));
        }

        let mut left_out = NEVER_COUNTED.join(", ");
        if amounts.is_none() {
            left_out += ". No amount is given, as no policy has prices";
        }
        if usage.disks_of_assumed_size > 0 {
            left_out += &format!(". A disk with no diskGiB is counted as {ASSUMED_DISK_GIB} GiB");
        }
        lines.push(format!("Left out: {left_out}."));
        lines
    }

    pub fn to_json(&self) -> Value {
        let (usage, cents) = (&self.usage, |it: f64| (it * 100.0).round() / 100.0);
        let instances = (usage.instances.iter()).map(|(name, &(boxes, hours))| {
            (name, json!({"boxes": boxes, "runningHours": cents(hours)}))
        });
        let cost = self.amounts().map(|it| {
            json!({
                "currency": self.prices.currency,
                "amount": cents(it.instances + it.disks + it.addresses),
                "eachDayAfterTheEnd": usage.end.map(|_| cents(it.each_day_after)),
                "unpriced": self.unpriced(),
            })
        });
        json!({
            "until": usage.end.map(|it| format!("{it:.0}")),
            "instances": Value::from_iter(instances),
            "diskGiB": usage.disk_gib.amount,
            "stableAddresses": usage.stable_addresses.amount,
            "cost": cost,
        })
    }
}

fn held(gib: u64, addresses: u64) -> String {
    let addresses = count(addresses as usize, ["stable address", "stable addresses"]);
    format!("{gib} GiB of disk and {addresses}")
}
