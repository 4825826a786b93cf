//! The layer that limits the number of calls, and the time in which a response must be read.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::Status;

use super::connection::Peer;
use super::layer::{Answer, Grpc, Middleware, Request, keep_until_sent};

/// A share of `pool` at once, or a refusal that Crossplane will retry.
pub fn take(pool: &Arc<Semaphore>, amount: usize) -> Result<OwnedSemaphorePermit, Status> {
    let share = (pool.clone()).try_acquire_many_owned(amount.try_into().unwrap_or(u32::MAX));
    share.map_err(|_| Status::unavailable("too many calls are waiting; try again"))
}

/// The places for calls. Each keeps its own until the last byte of its response is sent.
pub struct Admission(pub Arc<Semaphore>);

impl Middleware for Admission {
    async fn call(&self, request: Request, mut next: impl Grpc) -> Answer {
        let (peer, place) = (Peer::of(&request)?, Arc::new(take(&self.0, 1)?));
        let Ok(response) = next.call(request).await;
        let guard = move |_: &_| (place.clone(), peer.deadline());
        Ok(keep_until_sent(response, guard))
    }
}
