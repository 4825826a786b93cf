//! The layer that limits the number of calls, and the time in which a response must be read.

use std::sync::Arc;

use http::Request;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::{Status, body::Body};

use super::connection::Peer;
use super::layer::{Answer, Grpc, Middleware, keep_until_sent};

/// A fixed amount, of calls or of bytes, from which nobody waits for a share.
pub struct Pool(Arc<Semaphore>);

impl Pool {
    pub fn new(size: usize) -> Self {
        Self(Arc::new(Semaphore::new(size)))
    }

    pub fn take(&self, amount: usize) -> Result<OwnedSemaphorePermit, Status> {
        let amount = u32::try_from(amount).unwrap_or(u32::MAX);
        let share = self.0.clone().try_acquire_many_owned(amount);
        share.map_err(|_| Status::unavailable("too many calls are waiting; try again"))
    }
}

/// A call has its place until the last byte of its response is sent.
pub struct Admission(pub Pool);

impl Middleware for Admission {
    async fn call(&self, request: Request<Body>, mut next: impl Grpc) -> Answer {
        let (peer, place) = (Peer::of(&request)?, Arc::new(self.0.take(1)?));
        let Ok(response) = next.call(request).await;
        let guard = move |_: &_| (place.clone(), peer.deadline());
        Ok(keep_until_sent(response, guard))
    }
}
