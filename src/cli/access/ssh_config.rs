//! Host entries for the trainer's ssh config.

use std::collections::HashMap;

use super::seat::Seat;
use crate::cli::diagnostics::one_line;
use crate::names;
use crate::xr::LOGIN;

/// `ssh -F` reads no other file, so it would miss the trainer's own IdentityFile or ProxyJump. A
/// file that `~/.ssh/config` includes must not have this: ssh refuses the loop, for every host.
const OWN_CONFIG: &str = "Match all\nInclude ~/.ssh/config\n";

pub fn print(seats: &[Seat], is_standalone: bool) -> String {
    let mut uses = HashMap::<_, usize>::new();
    for alias in seats
        .iter()
        .flat_map(|it| it.alias().into_iter().chain([short_alias(it)]))
    {
        let count = uses.entry(alias).or_default();
        *count = count.saturating_add(1);
    }
    // ssh takes the first Host that matches, so an alias that two share would lead to the wrong box.
    let is_own = |alias: &String| uses.get(alias) == Some(&1) && alias != "localhost";
    // Attendees choose their names. Included in the trainer's config, `bastion` would hide the real one.
    let bare = |seat| is_standalone.then(|| short_alias(seat)).filter(is_own);
    let entries = seats.iter().map(|it| entry(it, bare(it)));
    Vec::from_iter(entries.chain(is_standalone.then(|| OWN_CONFIG.into()))).join("\n")
}

/// Letters, digits and hyphens alone, so that it is neither a pattern nor a name on the internet.
fn short_alias(seat: &Seat) -> String {
    names::dns_label(&seat.user, names::MAX_DNS_LABEL)
}

fn entry(seat: &Seat, short_alias: Option<String>) -> String {
    let user = one_line(&seat.user);
    let Some((alias, address)) = seat.alias().zip(seat.destination()) else {
        return format!("# {user} has no address: {}\n", one_line(&seat.phase));
    };
    let options = seat
        .host_key_options()
        .map(|(name, it)| format!("  {name} {it}\n"));
    let options = String::from_iter(options);
    let aliases = Vec::from_iter([alias].into_iter().chain(short_alias)).join(" ");
    format!("# {user}\nHost {aliases}\n  HostName {address}\n  User {LOGIN}\n{options}")
}
