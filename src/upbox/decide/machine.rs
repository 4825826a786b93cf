//! The instance's own settings, most of which are held once it is begun.

use std::borrow::Cow;

use super::context::{Context, given};
use super::disk::disk;
use super::hold::{Edit, Held, any_change, hold};
use super::user_data::user_data;
use crate::names;
use crate::parameters::{Parameter, Parameters};
use crate::problem::{Invalid, Parsed};
use crate::upbox::observe::Instance;
use crate::upbox::plan::Machine;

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
    Ok(Machine {
        owner: owner(cx, built)?,
        ami: ami?,
        machine_type: machine_type?,
        zone: zone?,
        disk: disk?,
        user_data: user_data?,
    })
}

/// Whether this response gives `instance` another type.
pub fn changes_type(cx: &Context, instance: &Instance) -> bool {
    let types = wanted_type(cx.spec).ok().zip(instance.machine_type);
    types.is_some_and(|((_, wanted), sent)| wanted != sent && is_same_family(&wanted, sent))
}

fn wanted_type<'a>(spec: &Parameters<'a>) -> Parsed<(Parameter, Cow<'a, str>)> {
    Ok(match (spec.instance_type?, given(spec.size)?) {
        (Some(machine_type), _) => (Parameter::InstanceType, machine_type.into()),
        (None, size) => (Parameter::Size, ["t4g.", size].concat().into()),
    })
}

fn is_same_family(one: &str, other: &str) -> bool {
    one.split('.').next() == other.split('.').next()
}

fn machine_type<'a>(cx: &Context<'a, '_>, built: Option<&Instance<'a>>) -> Parsed<Cow<'a, str>> {
    let (parameter, wanted) = wanted_type(cx.spec)?;
    let built = built.and_then(|it| it.machine_type).map(Cow::from);
    hold(
        cx,
        Held::Family(parameter),
        Ok(wanted),
        built,
        |wanted, built| match is_same_family(wanted, built) {
            true => Edit::InPlace,
            false => Edit::NeedsReset,
        },
    )
}

fn owner<'a>(cx: &Context<'a, '_>, built: Option<&Instance>) -> Parsed<Cow<'a, str>> {
    match given(cx.spec.owner) {
        // Upstream takes an empty owner, and a box that it built must stay synced.
        Err(Invalid) if built.is_some_and(|it| it.owner_label == Some("")) => Ok("".into()),
        owner => owner.map(names::label),
    }
}

fn ami<'a>(cx: &Context<'a, '_>, built: Option<&Instance<'a>>) -> Parsed<Option<&'a str>> {
    let in_aws = built.and_then(|it| it.in_aws.ami);
    let wanted = given(cx.spec.ami_id).map(Some);
    hold(
        cx,
        Held::Ami,
        wanted,
        built.map(|it| it.ami),
        |wanted, built| {
            // Upstream passes an edit on, and the provider refuses it for ever. This is its undo.
            match built.is_some() && *wanted == in_aws {
                true => Edit::InPlace,
                false => any_change(wanted, built),
            }
        },
    )
}

fn zone<'a>(
    cx: &Context<'a, '_>,
    built: Option<&Instance<'a>>,
    region: Option<&str>,
) -> Parsed<Cow<'a, str>> {
    let wanted =
        given(cx.spec.zone).and_then(|zone| Ok([region.ok_or(Invalid)?, zone].concat().into()));
    hold(
        cx,
        Held::Zone,
        wanted,
        built.and_then(|it| it.zone).map(Cow::from),
        any_change,
    )
}
