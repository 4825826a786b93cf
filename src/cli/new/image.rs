//! The image of a class whose trainer has named none.

use anyhow::{Context, Result};

use super::options::Options;
use crate::aws::Role;
use crate::cli::diagnostics::Diagnostics;
use crate::cli::kubectl::{Kubectl, Wording};
use crate::cli::object::text;
use crate::cli::{aws, policy};
use crate::crossplane::Scope;
use crate::spec::Parameter::AmiId;
use crate::spec::policy::{NAME, Policy};
use crate::xr::label;

/// Canonical keeps the id of its newest image for the default sizes in this public parameter.
const STOCK_UBUNTU: &str =
    "/aws/service/canonical/ubuntu/server/24.04/stable/current/arm64/hvm/ebs-gp3/ami-id";

/// The id goes into the file, so that a walk-in or a reset gets the image that the others have.
pub fn find(options: &Options, diagnostics: &mut Diagnostics) -> Option<String> {
    let wording = Wording {
        if_failed: "so the cluster's policy and network were not read",
        ..Wording::USUAL
    };
    let kubectl = Kubectl::new(&options.target, wording);
    let scope = Scope::of(options.target.namespace.as_deref());
    let region = match of_the_policy(&kubectl, scope) {
        Ok(Some(image)) => {
            diagnostics.note(format_args!(
                "amiId is the default of the EnvironmentConfig {NAME}"
            ));
            return Some(image);
        }
        Ok(None) if options.region.is_none() => region_of_the_network(options, &kubectl, scope),
        found => found,
    };
    let region = region.inspect_err(|it| diagnostics.warning(format_args!("{it:#}")));
    let region = options.region.clone().or(region.ok().flatten());
    match stock_ubuntu(region.as_deref()) {
        Ok((image, place)) if region.is_some() => {
            diagnostics.note(format_args!("amiId is the stock Ubuntu 24.04 of {place}"));
            Some(image)
        }
        Ok((image, place)) => {
            diagnostics.warning(format_args!(
                "amiId is the stock Ubuntu 24.04 of {place}, your profile's region; if the network is in another, pass --region"
            ));
            Some(image)
        }
        Err(error) => {
            diagnostics.warning(format_args!(
                "amiId is empty; fill it in before you apply, or pass --ami ({error:#})"
            ));
            None
        }
    }
}

fn of_the_policy(kubectl: &Kubectl, scope: Scope) -> Result<Option<String>> {
    let defaults = policy::read(kubectl)?.map(|it| Policy::read(it.fields(), scope).defaults());
    Ok(defaults.and_then(|it| Some(it.get(AmiId.name())?.as_str()?.into())))
}

fn region_of_the_network(
    options: &Options,
    kubectl: &Kubectl,
    scope: Scope,
) -> Result<Option<String>> {
    let vpcs = kubectl.list(Role::Group.api_version(scope), &["VPC"], scope.namespace())?;
    let vpc =
        (vpcs.iter()).find(|it| it.fields().label(label::NETWORK_ID) == options.network.as_deref());
    Ok(vpc.and_then(|it| Some(it.text("/spec/forProvider/region")?.into())))
}

/// Its id, and the region that it is in.
fn stock_ubuntu(region: Option<&str>) -> Result<(String, String)> {
    let answer = aws::ask(&["ssm", "get-parameter", "--name", STOCK_UBUNTU], region)?;
    let image = text(&answer, "/Parameter/Value").context("aws named no image")?;
    let in_the_arn = text(&answer, "/Parameter/ARN").and_then(|it| it.split(':').nth(3));
    Ok((
        image.into(),
        region.or(in_the_arn).unwrap_or("its region").into(),
    ))
}
