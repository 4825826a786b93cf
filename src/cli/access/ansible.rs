//! An inventory for Ansible, in YAML.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Map, json};

use crate::cli::attendee::{self, Attendee};
use crate::cli::diagnostics::Diagnostics;
use crate::cli::{ssh, yaml};
use crate::problem::redact;
use crate::xr::LOGIN;

/// It holds no name as it was typed, since Ansible would run one such as `{{ … }}` as a template.
pub fn print(attendees: &[Attendee], diagnostics: &mut Diagnostics) -> Result<String> {
    let (mut hosts, mut left_out) = (Map::new(), Vec::new());
    let mut groups = BTreeMap::<_, Map<_, _>>::new();
    let unshared = attendee::unshared(attendees.iter().map(Attendee::short_alias));
    for attendee in attendees {
        let destination = attendee.view.destination();
        let Some((alias, destination)) = attendee.alias().zip(destination) else {
            left_out.push(attendee.user);
            continue;
        };
        let mut host = Map::new();
        host.insert("ansible_host".into(), destination.into());
        host.insert("ansible_user".into(), LOGIN.into());
        let options = ssh::host_key_options(attendee.view.instance_id);
        let options = options.map(|(name, it)| format!("-o {name}={it}"));
        let options = Vec::from_iter(options).join(" ");
        host.extend(
            (!options.is_empty()).then(|| ("ansible_ssh_common_args".into(), options.into())),
        );
        for group in group(attendee)
            .into_iter()
            .chain(own_group(attendee, &unshared))
        {
            let members = groups.entry(group).or_default();
            members.insert(alias.clone(), json!({}));
        }
        hosts.insert(alias, host.into());
    }
    if !left_out.is_empty() {
        let users = redact::names(&left_out);
        diagnostics.warning(format_args!("left out, with no box to log in to: {users}"));
    }
    let groups = groups.into_iter().map(|it| (it.0, json!({"hosts": it.1})));
    let groups = Map::from_iter(groups);
    yaml::print(&[json!({"all": {"hosts": hosts, "children": groups}})])
}

/// A group for each set. Its name must be a variable's, and a set may be called `all`.
fn group(attendee: &Attendee) -> Option<String> {
    let set = attendee.set.as_deref()?;
    let parts = [Some("set"), attendee.namespace, Some(set)];
    let name = Vec::from_iter(parts.into_iter().flatten()).join("_");
    Some(name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
}

/// A group of one, so that `ansible user_01` finds a box by its user. Ansible has no other alias for a host.
fn own_group(attendee: &Attendee, unshared: &BTreeSet<String>) -> Option<String> {
    let alias = attendee.short_alias();
    let is_reserved =
        ["all", "ungrouped", "localhost"].contains(&&*alias) || alias.starts_with("set-");
    let is_a_name = alias.starts_with(|it: char| it.is_ascii_alphabetic());
    (is_a_name && unshared.contains(&alias) && !is_reserved).then(|| alias.replace('-', "_"))
}
