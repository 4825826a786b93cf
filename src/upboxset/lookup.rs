//! The look-up stage: asks for the boxes that the set's status remembers and that are not observed.

use std::collections::HashSet;

use super::observe;
use crate::crossplane::proto::resource_selector::Match;
use crate::spec::MAX_USERS;
use crate::status::conditions::VALID;
use crate::status::{BoxView, SetView};
use crate::step::Call;
use crate::step::unlisted::{self, Search};
use crate::xr::{self, Kind};

pub fn look_up<'a>(call: &Call<'a>, boxes: &[BoxView]) -> Search<'a> {
    let mut search = Search::new(observe::is_ours);
    let kind = (xr::api_version(call.scope), Kind::Upbox.name());
    let last = SetView::read(call.xr());
    let lacks_boxes = match last.box_count() {
        Some(count) => count > boxes.len(),
        // Under upstream's XRD, only our conditions show that the set has been composed before.
        None => {
            let [valid] = call.conditions.pick([VALID]);
            boxes.is_empty() && valid.status.is_some()
        }
    };
    match last.users() {
        _ if !lacks_boxes => {}
        Some(_) => {
            let observed = HashSet::<_>::from_iter(boxes.iter().filter_map(|it| it.name));
            let missing = last.box_names().filter(|it| !observed.contains(it));
            for name in missing.take(MAX_USERS) {
                search.look_for(call, kind, Match::MatchName(name.into()));
            }
        }
        // The status has no names, under that XRD or for lack of room. A replace drops every box.
        _ if boxes.is_empty() => {
            let wanted = unlisted::of_the_same_composite(call);
            search.look_for(call, kind, wanted);
        }
        _ => {}
    }
    search
}
