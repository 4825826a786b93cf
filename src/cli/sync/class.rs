//! Finds the class in the cluster.

use std::collections::HashMap;

use anyhow::{Error, Result, anyhow};

use super::wait::wait_for_edit;
use crate::cli::kubectl::Kubectl;
use crate::cli::named;
use crate::cli::object::{Identity, Object, text};
use crate::ec2::{self, ForProvider};
use crate::problem::Reason;
use crate::problem::conditions::{self, VALID};
use crate::xr::{Kind, Phase};

pub struct Class {
    /// Also when only one of its boxes was named.
    set: Option<Object>,
    named: Identity,
    /// Without those that are retired or being deleted.
    pub boxes: Vec<Object>,
    /// Each box's Instances and KeyPairs.
    resources: HashMap<Identity, Vec<Object>>,
}

impl Class {
    pub fn read(kubectl: &Kubectl, name: &str) -> Result<Self> {
        let found = named::find(kubectl, name)?.xr;
        let (scope, identity) = (found.scope(), found.identity());
        let set = (found.owner().into_iter().chain([found.identity()]))
            .find(|it| it.kind == Kind::UpboxSet.name());
        if let Some(set) = &set {
            wait_for_edit(kubectl, scope, set)?;
        }

        // Read after the wait, as one list could show the set's new state beside a box's old one.
        let xrs = named::list(kubectl, scope)?;
        let set = xrs.iter().find(|it| Some(it.identity()) == set).cloned();
        let is_member =
            |it: &Object| it.identity() == identity || it.owner().as_ref() == Some(&identity);
        let is_in_use = |it: &Object| {
            !it.is_being_deleted() && it.text("/status/phase") != Some(Phase::Retired.name())
        };
        let boxes = xrs
            .into_iter()
            .filter(|it| it.our_kind() == Some(Kind::Upbox));
        let boxes = boxes.filter(is_member).filter(is_in_use).collect();

        let kinds = [ec2::Instance::KIND, ec2::KeyPair::KIND];
        let mut resources = HashMap::<_, Vec<_>>::new();
        for resource in kubectl.list(ec2::api_version(scope), &kinds, scope.namespace())? {
            if let Some(owner) = resource.owner() {
                resources.entry(owner).or_default().push(resource);
            }
        }
        Ok(Self {
            set,
            named: identity,
            boxes,
            resources,
        })
    }

    pub fn resources_of(&self, upbox: &Object) -> &[Object] {
        self.resources.get(&upbox.identity()).map_or(&[], |it| it)
    }

    /// A set passes no invalid value on. So a mistyped new key leaves the lost one on the box, although
    /// the box itself is in sync.
    pub fn refused_entries(&self) -> Vec<(String, Error)> {
        let Some(set) = &self.set else {
            return Vec::new();
        };
        // Under upstream's XRD a set has no status but its conditions.
        let Some(members) = set.map("/status/boxes") else {
            let invalid = set
                .condition(VALID)
                .filter(|it| text(it, "/status") == Some("False"));
            let message = invalid.and_then(|it| text(it, "/message"));
            let error = message.map(|it| anyhow!("an edit may not have reached the boxes: {it}"));
            return Vec::from_iter(error.map(|it| (set.identity().to_string(), it)));
        };
        let members = members.iter().filter(|(_, status)| {
            self.named == set.identity() || text(status, "/name") == Some(&self.named.name)
        });
        let refused = members.filter_map(|(user, status)| {
            let reason = Reason::named(text(status, "/problem")?)?;
            let error = anyhow!(
                "has the problem {}, so an edit may not have reached the box; \
                 `function-upbox access` explains it",
                reason.name()
            );
            // A box reports these itself, and they keep no edit from it.
            let is_sets = !matches!(
                reason,
                Reason::SecretNotFound | Reason::InvalidSecret | Reason::NoTrainerKey
            );
            (conditions::condition_for(reason) == VALID && is_sets).then(|| (user.clone(), error))
        });
        refused.collect()
    }
}

/// The name by which the trainer knows a box.
pub fn whose(upbox: &Object) -> &str {
    upbox.user().or(upbox.name()).unwrap_or_default()
}
