//! No server is timed until its answer is right.

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use function_upbox::crossplane::proto::{Ready, RunFunctionRequest, RunFunctionResponse};
use prost::Message;
use serde_json::{Value, json};

use crate::requests::{USAGE_KEY, Workload};
use crate::servers::Server;

pub fn answer(server: Server, answer: Bytes, ours: &Bytes, workload: &Workload) -> Result<()> {
    match server {
        Server::Ours => is_steady(answer, workload),
        Server::Floor => {
            ensure!(answer.len() == ours.len(), "its size differs from ours");
            Ok(())
        }
        Server::Rust | Server::Python | Server::Go => passes_through(answer, workload),
        Server::Kcl => has_our_resources(&answer, ours.clone()),
    }
}

fn is_steady(answer: Bytes, workload: &Workload) -> Result<()> {
    let response = RunFunctionResponse::decode(answer)?;
    let results = response.results;
    ensure!(results.is_empty(), "it has results: {results:?}");
    let given = RunFunctionRequest::decode(workload.request.clone())?.required_resources;
    let asks = response.requirements.unwrap_or_default();
    let has_all = asks.extra_resources.is_empty() && asks.resources.keys().eq(given.keys());
    ensure!(has_all, "it asks for {asks:?}");
    let resources = response.desired.unwrap_or_default().resources;
    let same = resources.keys().eq(&workload.resources);
    ensure!(same, "its resources are not the observed ones");
    for (key, resource) in resources {
        ensure!(resource.ready() == Ready::True, "{key} is not ready");
    }
    Ok(())
}

fn passes_through(answer: Bytes, workload: &Workload) -> Result<()> {
    let request = RunFunctionRequest::decode(workload.request.clone())?;
    let response = RunFunctionResponse::decode(answer)?;
    let same_tag = response.meta.map(|meta| meta.tag) == request.meta.map(|meta| meta.tag);
    let same_state = (response.desired, response.context) == (request.desired, request.context);
    ensure!(same_tag && same_state, "it does not pass the request on");
    Ok(())
}

fn has_our_resources(answer: &[u8], ours: Bytes) -> Result<()> {
    let answer: Value = serde_json::from_slice(answer)?;
    let theirs = answer["resources"].as_object().context("no resources")?;
    let ours = RunFunctionResponse::decode(ours)?.desired;
    let mut ours = ours.unwrap_or_default().resources;
    // Upstream protects nothing.
    ours.remove(USAGE_KEY);
    ensure!(theirs.len() == ours.len(), "it has other resources");
    for (key, resource) in ours {
        let ours = resource.resource.unwrap_or_default().to_json()?;
        let theirs = json!(theirs.get(&key));
        ensure!(theirs == ours, "its {key} is {theirs}, and ours is {ours}");
    }
    Ok(())
}
