//! Gives a binary that counts its branches some work to count, for `scripts/build`.

use anyhow::Result;

use crate::{
    checks,
    requests::Workload,
    servers::{Launcher, Server},
};

/// The same for each workload, so that the large sets do not outweigh the boxes.
const REQUEST_BYTES: usize = 100_000_000;

pub async fn run(launcher: &Launcher, workloads: &[Workload]) -> Result<()> {
    let ours = launcher.start(Server::Ours, 0).await?;
    for workload in workloads {
        let call = ours.prepare(workload)?;
        let answer = call.answer().await?;
        checks::answer(Server::Ours, answer.clone(), &answer, workload)?;
        for _ in 0..REQUEST_BYTES / workload.request.len() {
            call.time().await?;
        }
    }
    // It writes its counts as it exits.
    ours.stop().await
}
