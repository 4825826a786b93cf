//! Where a box is, and what it is called.

use std::borrow::Cow;

use super::context::{Context, given};
use super::hold::{Edit, any_change, hold};
use crate::aws::{Provider, Resource, keys};
use crate::crossplane::Scope;
use crate::names::{self, MAX_OBJECT_NAME};
use crate::problem::{Field, Invalid, Parsed, Reason};
use crate::spec::{Parameter, read};
use crate::upbox::lookup::Network;
use crate::upbox::plan::{Names, Site};

/// Leaves room in an object's name for a namespace and a generation.
const MAX_NAMESPACED_STEM: usize = 160;

/// All the resources must agree on these, so they are held from the moment that any one is begun.
pub fn site<'a>(cx: &Context<'a, '_>) -> Parsed<Site<'a>> {
    let (spec, observed) = (cx.spec, cx.observed);
    let is_begun = observed.is_begun();
    let shared = |parameter, wanted, field: fn(&Resource<'a>) -> Option<&'a str>| {
        let sent = observed.first(field);
        let wanted = cx.or_as_it_is(given(wanted), || sent);
        hold(cx, parameter, wanted, sent.filter(|_| is_begun), any_change)
    };
    let network_id = shared(Parameter::NetworkId, spec.network_id, |it| it.network_id);
    let (name, kind) = (spec.provider_config_name, spec.provider_config_kind);
    let config_name = shared(Parameter::ProviderConfigName, name, |it| it.config_name);
    let config_kind = shared(Parameter::ProviderConfigKind, kind, |it| it.config_kind);
    Ok(Site {
        region: region(cx)?,
        network_id: network_id?,
        provider: Provider {
            scope: cx.call.scope,
            config_name: config_name?,
            config_kind: config_kind?,
        },
    })
}

/// For a resource that outlives a reset. It stays where it was begun, even if the box has moved.
pub fn lasting_site<'a>(observed: Option<&Resource<'a>>, present: Site<'a>) -> Site<'a> {
    let Some(resource) = observed.filter(|it| it.is_begun()) else {
        return present;
    };
    let provider = present.provider;
    Site {
        region: resource.region.unwrap_or(present.region),
        provider: Provider {
            config_name: resource.config_name.unwrap_or(provider.config_name),
            config_kind: resource.config_kind.unwrap_or(provider.config_kind),
            ..provider
        },
        ..present
    }
}

fn region<'a>(cx: &Context<'a, '_>) -> Parsed<&'a str> {
    let observed = cx.observed.first(|it| it.region);
    match cx.network {
        _ if cx.observed.is_begun() => observed.ok_or_else(|| {
            let message =
                "no composed resource has a spec.forProvider.region; put it back on one of them";
            cx.problems
                .add(Reason::UnreadableResource, "spec.resourceRefs", message);
            Invalid
        }),
        Network::Found { region } => Ok(region),
        // Crossplane throws away the response that asks. If a cache replays it, it must delete nothing.
        Network::Asked => observed.ok_or(Invalid),
        _ => cx.or_as_it_is(Err(Invalid), || observed),
    }
}

/// Each resource keeps its own name, and one that is missing gets the name that fits the others.
pub fn names<'a>(cx: &Context<'a, '_>) -> Parsed<Names<'a>> {
    let observed = cx.observed;
    let begun = Some(observed).filter(|it| it.is_begun());
    let id = begun.and_then(|it| it.first(|it| it.id_label));
    let group = begun.and_then(|it| it.group.as_ref()?.name);
    let name_tag = begun.and_then(|it| it.instance.as_ref()?.name_tag);
    // Crossplane keeps an observed object's name whatever we say, so `keyName` must follow it.
    let key_pair = (observed.key_pair.as_ref()).and_then(|it| it.resource.object_name);

    let suffix = keys::in_generation("", observed.number);
    let built_name = name_tag.or(group).or(begun.and(key_pair));
    let built_stem = built_name
        .map(|name| name.strip_suffix(&suffix).unwrap_or(name))
        .or(id);
    let derive = |stem: &str| derive(stem, observed.number);
    let requested = || observed.first(|it| it.id_label).filter(|_| begun.is_none());
    let stem = cx.or_as_it_is(stem(cx), || requested().map(Into::into));
    let compare = |wanted: &Names, _: &Names| {
        let agrees = id.is_none_or(|id| id == wanted.id)
            && group.is_none_or(|group| Some(group) == wanted.group.as_deref());
        Edit::in_place_if(agrees)
    };
    let built = built_stem.map(derive);
    let wanted = stem.map(|it| derive(&it));
    let mut names = hold(cx, Parameter::Company, wanted, built, compare)?;

    for (name, observed) in [
        (&mut names.id, id),
        (&mut names.key_pair, key_pair),
        (&mut names.name_tag, name_tag),
    ] {
        if let Some(observed) = observed {
            *name = observed.into();
        }
    }
    if let Some(group) = observed.group.as_ref().filter(|it| it.resource.is_begun()) {
        names.group = group.name.map(Into::into);
    }
    names.instance_key = match observed.begun_instance() {
        Some(instance) => instance.key_name.map(Into::into),
        None => Some(names.key_pair.clone()),
    };
    Ok(names)
}

/// What all of a box's names start from.
fn stem(cx: &Context) -> Parsed<String> {
    let field = Field::root("metadata.name", cx.call.name, cx.problems);
    let name = match field.value.filled() {
        Some(_) => read::name_part(&field)?,
        None => return Err(field.refuse(Reason::MissingField, "is required; name the Upbox")),
    };
    let company = given(cx.spec.company)?;
    Ok(match cx.call.scope {
        Scope::Cluster => ["upbox", company, name].join("-"),
        // A namespace has no dot, so no two namespaces, and no cluster-scoped box, share a stem.
        Scope::Namespace(namespace) => {
            let name = [company, name].join("-");
            let name = names::object_name(&name, MAX_NAMESPACED_STEM);
            ["upbox", namespace, &name].join(".")
        }
    })
}

fn derive(stem: &str, generation: u32) -> Names<'static> {
    let name = keys::in_generation(stem, generation);
    let owned = |name: Cow<str>| Cow::Owned(name.into_owned());
    Names {
        id: owned(names::label(stem)),
        key_pair: owned(names::object_name(&name, MAX_OBJECT_NAME)),
        instance_key: None,
        group: Some(owned(names::security_group_name(&name))),
        name_tag: owned(names::tag_value(&name)),
    }
}
