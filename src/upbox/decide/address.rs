//! `stableAddress`: one Elastic IP for the box, on the instance of whichever generation is in use.

use std::net::Ipv4Addr;

use super::context::Context;
use super::identity;
use crate::aws::ec2::{self, State};
use crate::problem::{Invalid, Reason, redact};
use crate::spec::Parameter;
use crate::status::retirement::DeleteAt;
use crate::upbox::life::{AddressChange, Power, Want};
use crate::upbox::observe::{
    Observed, ObservedAddress, ObservedAssociation, ObservedInstance, ObservedLasting,
};
use crate::upbox::plan::{
    ManagedAnnotation, PlannedAddress, PlannedAssociation, PlannedGeneration,
};

/// How the Elastic IP stands to the instance.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link<'a> {
    /// There is none, or AWS refuses to put it on the instance. The instance has an address of its own.
    None,
    Attaching(&'a str),
    Attached(&'a str),
}

#[derive(Clone, Copy)]
enum Fate<'a> {
    InUse,
    /// The spec has given it up. It stays on the instance until then, so an undo changes nothing there.
    Retired(DeleteAt<'a>),
}

/// Also tells `present` which address the box has, and whether that is changing.
pub fn plan<'a>(
    cx: &Context<'a, '_>,
    observed: &Observed<'a>,
    present: &mut PlannedGeneration<'a>,
) -> Option<PlannedAddress<'a>> {
    let instance = observed.instance_of(present.generation);
    let instance = instance.filter(|_| present.instance.is_some());
    let is_deleted_by_expiry =
        present.summary.retirement.is_none() && cx.want() == Ok(Want::Delete);
    let has_a_use = cx.elastic_ip.is_some() || present.instance.is_some();
    let fate = Fate::of(cx).filter(|_| has_a_use && !is_deleted_by_expiry);
    let (mut address, link) = fate
        .map(|fate| {
            let holder = instance.filter(|_| !is_lost(observed, present));
            address(cx, &observed.lasting, holder, present, fate)
        })
        .unzip();
    let link = link.unwrap_or(Link::None);
    if let Some(address) = &mut address {
        address.is_on_the_box = link != Link::None;
    }
    describe(cx, link, instance, present);
    address
}

impl<'a> Fate<'a> {
    /// `None` releases the address. AWS may give it to a stranger, so a mistyped value releases nothing.
    fn of(cx: &Context<'a, '_>) -> Option<Self> {
        let seen = cx.elastic_ip;
        match cx.spec.stable_address {
            Ok(Some(true)) => Some(Self::InUse),
            Err(Invalid) => Some(seen?.delete_at.map_or(Self::InUse, Self::Retired)),
            Ok(Some(false) | None) => {
                let seen = seen.filter(|it| it.resource.is_begun())?;
                (cx.guard.keeps_until(seen.delete_at, cx.call.now)).map(Self::Retired)
            }
        }
    }
}

/// The address that a new instance is about to get, if AWS has allocated it.
pub fn for_first_boot(cx: &Context, region: Option<&str>) -> Option<Ipv4Addr> {
    let seen = cx
        .elastic_ip
        .filter(|it| it.resource.region == region && Fate::of(cx).is_some());
    seen?.public_ip?.parse().ok()
}

/// A `bootScript` waits for the stable address, so the user data must have it. The provider is kept from
/// launching the instance until AWS has allocated the address, or has refused to.
pub fn pause_until_allocated(cx: &Context) -> ManagedAnnotation<bool> {
    let instance = cx.observed.instance.as_ref();
    // The pause of an Instance that is in AWS is someone else's.
    let is_paused = instance.is_some_and(|it| it.is_paused && !it.resource.is_begun());
    let is_coming = cx.spec.stable_address == Ok(Some(true))
        && (cx.elastic_ip).is_none_or(|it| it.public_ip.is_none() && it.resource.failure.is_none());
    let has_script = matches!(cx.spec.boot_script, Ok(Some(_)));
    let waits = is_coming && has_script && (instance.is_none() || is_paused);
    ManagedAnnotation::new(waits.then_some(true), is_paused)
}

fn address<'a>(
    cx: &Context<'a, '_>,
    lasting: &ObservedLasting<'a>,
    instance: Option<&ObservedInstance<'a>>,
    present: &PlannedGeneration<'a>,
    fate: Fate<'a>,
) -> (PlannedAddress<'a>, Link<'a>) {
    let seen = cx.elastic_ip;
    let delete_at = match fate {
        Fate::InUse => None,
        Fate::Retired(delete_at) => {
            let name = seen.and_then(|it| it.resource.object_name);
            let name = redact::name(name.unwrap_or_default());
            delete_at.check(format_args!("the EIP {name}"), cx.problems);
            Some(delete_at)
        }
    };
    let allocation_id = seen.and_then(stored_id);
    let mut address = PlannedAddress {
        site: identity::lasting_site(seen.map(|it| &it.resource), present.site),
        late_initializes: allocation_id.is_none(),
        association: None,
        delete_at: ManagedAnnotation::new(delete_at, seen.is_some_and(|it| it.delete_at.is_some())),
        is_on_the_box: false,
        ready: false,
    };
    if address.site.region != present.site.region {
        // One that is given up only waits for its time, and for an undo of the reset.
        if delete_at.is_some() {
            address.ready = true;
            return (address, Link::None);
        }
        let message = "the address is in the region that the box had before its reset, and cannot follow it; \
                       for a new one, set stableAddress to false for this box alone, and set it back once the old one is released";
        cx.report(Reason::InvalidValue, Parameter::StableAddress, message);
        return (address, Link::None);
    }
    let (Some(seen), Some(allocation_id)) = (seen, allocation_id) else {
        return (address, Link::None);
    };

    // After a restore from a backup, only the external name tells the instance.
    let instance_id = instance.and_then(|it| it.resource.known_id());
    let instance_id = instance_id.filter(|&id| ec2::is_instance_id(id));
    let own = (lasting.associations.iter()).find(|it| Some(it.instance_id) == instance_id);
    let is_sound = own.is_none_or(|it| it.allocation_id == Some(allocation_id) && !is_stuck(it));
    // If the provider read it on an instance while it may fill in its spec, it would keep it there.
    let may_associate = is_sound && (own.is_some() || !seen.late_initializes);
    let is_attached = is_sound && own.is_some_and(|it| it.resource.is_ready());
    if let Some(instance_id) = instance_id.filter(|_| may_associate) {
        address.association = Some(PlannedAssociation {
            allocation_id,
            instance_id,
            ready: is_attached,
        });
    }
    // With no association composed, nothing else would say that the box is not ready.
    address.ready = seen.resource.is_ready() && (is_attached || present.instance.is_none());
    let link = match seen.public_ip.filter(|_| seen.resource.is_ready()) {
        Some(ip) if is_attached => Link::Attached(ip),
        Some(ip) if !own.is_some_and(ObservedAssociation::is_refused) => Link::Attaching(ip),
        _ => Link::None,
    };
    (address, link)
}

/// The allocation's id, once the external name has it. One that was released behind the provider's
/// back is made again, under a new id.
fn stored_id<'a>(address: &ObservedAddress<'a>) -> Option<&'a str> {
    let resource = &address.resource;
    let name = resource.external_name?;
    resource.id.is_none_or(|id| id == name).then_some(name)
}

/// Whether the provider finds the instance no more. An association with it could only fail.
fn is_lost(observed: &Observed, present: &PlannedGeneration) -> bool {
    let generation = observed.all().find(|it| it.number == present.generation);
    generation.is_some_and(|it| matches!(Power::of(it, None), Power::Gone | Power::Missing))
}

/// After someone has detached the address, the provider asks for it again with all that it had filled
/// in, and AWS refuses an instance and an interface together. A new association has only the instance.
/// Any failure but a creation's may be of one that is in use, and deleting that would end its sessions.
fn is_stuck(association: &ObservedAssociation) -> bool {
    association.is_late_initialized
        && association.is_refused()
        && association.resource.failed_with("create failed")
}

fn describe<'a>(
    cx: &Context,
    link: Link<'a>,
    seen: Option<&ObservedInstance<'a>>,
    present: &mut PlannedGeneration<'a>,
) {
    let former = seen.and_then(unread_loss);
    let summary = &mut present.summary;
    let (public_ip, elastic_ip, change) = match (link, former) {
        (Link::Attached(ip), _) => (Some(ip), Some(ip), None),
        (Link::Attaching(ip), _) => (Some(ip), former, Some(AddressChange::Attaching)),
        // The released address may be a stranger's by now.
        (Link::None, Some(_)) => (None, former, Some(AddressChange::Released)),
        (Link::None, None) => (summary.public_ip, None, None),
    };
    (summary.public_ip, summary.situation.address) = (public_ip, change);
    if change == Some(AddressChange::Released) {
        present.recheck = Some(cx.recheck());
    }
    if let Some(instance) = &mut present.instance {
        instance.elastic_ip.wanted = elastic_ip;
    }
}

/// The Elastic IP that the instance had, until the provider has read what it has in its place. AWS
/// takes a while to give a running instance another address.
fn unread_loss<'a>(instance: &ObservedInstance<'a>) -> Option<&'a str> {
    let in_aws = &instance.in_aws;
    instance
        .elastic_ip
        .filter(|&former| match in_aws.public_ip {
            Some(ip) => ip == former,
            None => in_aws.state != Some(State::Stopped),
        })
}
