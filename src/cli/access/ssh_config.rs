//! Host entries for the trainer's ssh config.

use crate::cli::attendee::{self, Attendee};
use crate::cli::escape::one_line;
use crate::cli::ssh;
use crate::xr::LOGIN;

/// `ssh -F` reads no other file, so it would miss the trainer's own IdentityFile or ProxyJump. A
/// file that `~/.ssh/config` includes must not have this: ssh refuses the loop, for every host.
const OWN_CONFIG: &str = "Match all\nInclude ~/.ssh/config\n";

pub fn print(attendees: &[Attendee], is_standalone: bool) -> String {
    let aliases = |it: &Attendee| it.alias().into_iter().chain([it.short_alias()]);
    let unshared = attendee::unshared(attendees.iter().flat_map(aliases));
    // ssh takes the first Host that matches, so an alias that two share would lead to the wrong box.
    let is_own = |alias: &String| unshared.contains(alias) && alias != "localhost";
    // Attendees choose their names. Included in the trainer's config, `bastion` would hide the real one.
    let bare = |it: &Attendee| is_standalone.then(|| it.short_alias()).filter(is_own);
    let entries = attendees.iter().map(|it| entry(it, bare(it)));
    Vec::from_iter(entries.chain(is_standalone.then(|| OWN_CONFIG.into()))).join("\n")
}

fn entry(attendee: &Attendee, short_alias: Option<String>) -> String {
    let user = one_line(attendee.user);
    let Some((alias, address)) = attendee.alias().zip(attendee.view.host_or_address()) else {
        return format!("# {user} has no address: {}\n", attendee.phase_name());
    };
    let options = ssh::host_key_options(attendee.view.instance_id);
    let options = String::from_iter(options.map(|(name, it)| format!("  {name} {it}\n")));
    let aliases = Vec::from_iter([alias].into_iter().chain(short_alias)).join(" ");
    format!("# {user}\nHost {aliases}\n  HostName {address}\n  User {LOGIN}\n{options}")
}
