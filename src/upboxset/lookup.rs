//! The look-up stage: asks for the boxes that the set's status remembers and that are not observed.

use super::observe::{self, ObservedBox};
use crate::crossplane::Value;
use crate::crossplane::proto::Requirements;
use crate::crossplane::proto::resource_selector::Match;
use crate::parameters::MAX_USERS;
use crate::problem::conditions::VALID;
use crate::step::Call;
use crate::step::unlisted::{self, Search};
use crate::xr::{self, Kind};

pub fn look_up<'a>(call: &Call<'a>, boxes: &[ObservedBox]) -> (Search<'a>, Option<Requirements>) {
    let (mut search, mut requirements) = (Search::new(observe::is_ours), None);
    let kind = (xr::api_version(call.scope), Kind::Upbox.name());
    let [total, retired, remembered] = call.status().pick(["total", "retired", "boxes"]);
    let retired = retired.whole().unwrap_or_default();
    let was_composed = || {
        call.conditions
            .pick([VALID])
            .iter()
            .any(|it| it.status.is_some())
    };
    let lacks_boxes = match total.whole() {
        Some(total) => total.saturating_add(retired) as usize > boxes.len(),
        // Under upstream's XRD, only our conditions show that the set has been composed before.
        None => boxes.is_empty() && was_composed(),
    };
    match remembered {
        _ if !lacks_boxes => {}
        Value::Object(_) => {
            let is_observed = |user| boxes.binary_search_by_key(&user, ObservedBox::user).is_ok();
            let missing = remembered
                .entries()
                .filter(|&(user, _)| !is_observed(user))
                .take(MAX_USERS);
            for name in missing.filter_map(|(_, status)| status.get("name").filled()) {
                search.look_for(call, kind, Match::MatchName(name.into()), &mut requirements);
            }
        }
        // The status has no names, under that XRD or for lack of room. A replace drops every box.
        _ if boxes.is_empty() => {
            let wanted = unlisted::of_the_same_composite(call);
            search.look_for(call, kind, wanted, &mut requirements);
        }
        _ => {}
    }
    (search, requirements)
}
