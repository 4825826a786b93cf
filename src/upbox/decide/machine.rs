//! The instance's own settings, most of which are held once it is begun.

use std::borrow::Cow;

use super::context::{Context, given};
use super::disk::disk;
use super::hold::{Edit, any_change, hold};
use super::user_data::user_data;
use crate::aws::ec2::Machine;
use crate::names;
use crate::problem::{Invalid, Parsed};
use crate::spec::Parameter;
use crate::upbox::observe::ObservedInstance;

pub fn machine<'a>(
    cx: &Context<'a, '_>,
    region: Option<&str>,
    id: Parsed<&str>,
) -> Parsed<Machine<'a>> {
    let built = cx.observed.begun_instance();
    let ami = ami(cx, built);
    let machine_type = machine_type(cx, built);
    let zone = zone(cx, built, region);
    let disk = disk(cx, built);
    let user_data = user_data(cx, id, region);
    let owner = given(cx.spec.owner).map(names::label);
    Ok(Machine {
        owner: cx.or_as_it_is(owner, || {
            Some(built?.owner_label.unwrap_or_default().into())
        })?,
        ami: ami?,
        machine_type: machine_type?,
        zone: zone?,
        disk: disk?,
        user_data: user_data?,
    })
}

/// Whether this response gives `instance` another type.
pub fn changes_type(cx: &Context, instance: &ObservedInstance) -> bool {
    let types = cx.spec.machine_type().ok().zip(instance.machine_type);
    types.is_some_and(|((_, wanted), sent)| wanted != sent && is_same_family(&wanted, sent))
}

fn is_same_family(one: &str, other: &str) -> bool {
    one.split('.').next() == other.split('.').next()
}

fn machine_type<'a>(
    cx: &Context<'a, '_>,
    built: Option<&ObservedInstance<'a>>,
) -> Parsed<Cow<'a, str>> {
    let built = built.and_then(|it| it.machine_type).map(Cow::from);
    let Ok((parameter, wanted)) = cx.spec.machine_type() else {
        return built.ok_or(Invalid);
    };
    let compare = |new: &Cow<str>, old: &Cow<str>| Edit::in_place_if(is_same_family(new, old));
    hold(cx, parameter, Ok(wanted), built, compare)
}

fn ami<'a>(cx: &Context<'a, '_>, built: Option<&ObservedInstance<'a>>) -> Parsed<Option<&'a str>> {
    let in_aws = built.and_then(|it| it.in_aws.ami);
    // Upstream passes an edit on, and the provider refuses it for ever. An undo of that goes through.
    let compare = |wanted: &_, sent: &Option<_>| match sent.is_some() && *wanted == in_aws {
        true => Edit::InPlace,
        false => any_change(wanted, sent),
    };
    let (wanted, sent) = (given(cx.spec.ami_id).map(Some), built.map(|it| it.ami));
    hold(cx, Parameter::AmiId, wanted, sent, compare)
}

fn zone<'a>(
    cx: &Context<'a, '_>,
    built: Option<&ObservedInstance<'a>>,
    region: Option<&str>,
) -> Parsed<Cow<'a, str>> {
    let wanted =
        given(cx.spec.zone).and_then(|zone| Ok([region.ok_or(Invalid)?, zone].concat().into()));
    let sent = built.and_then(|it| it.zone).map(Cow::from);
    hold(cx, Parameter::Zone, wanted, sent, any_change)
}
