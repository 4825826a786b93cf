//! Bounds the bytes of all calls in flight, so that no load takes the server past its memory limit.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::Status;

use crate::crossplane::MAX_RESPONSE_BYTES;

const MB: usize = 1 << 20;

/// How much of a request its client may send before we read it. No more than this of a large one
/// is ever queued ahead of a small one.
pub const STREAM_WINDOW: u32 = 192 << 10;

/// Crossplane reconciles up to 100 XRs of each kind at once, all over one connection.
pub const STREAMS: u32 = 512;

/// For what HTTP/2 lets each call send before we read any of it. One connection cannot overfill it.
const UNREAD_BYTES: usize = (STREAMS * STREAM_WINDOW) as usize;
const LARGE_REQUEST_BYTES: usize = 32 * MB;

/// For the responses to small requests, and as much for those to large ones, so that neither waits for the other.
const RESPONSE_BYTES: usize = 16 * MB;

/// Bytes that go back to the budget when this is dropped.
pub type Share = OwnedSemaphorePermit;

/// Whether a request takes more than its first window. Large ones wait only for one another.
pub fn is_large(length: usize) -> bool {
    length > STREAM_WINDOW as usize
}

pub struct Budget {
    largest_request: usize,
    unread: Arc<Semaphore>,
    large_requests: Arc<Semaphore>,
    responses_to_small: Arc<Semaphore>,
    responses_to_large: Arc<Semaphore>,
}

impl Budget {
    pub fn new(limit_mb: u16) -> Self {
        let largest_request = usize::from(limit_mb).saturating_mul(MB);
        let pool = |bytes| Arc::new(Semaphore::new(bytes));
        Self {
            largest_request,
            unread: pool(UNREAD_BYTES),
            large_requests: pool(LARGE_REQUEST_BYTES.max(largest_request)),
            responses_to_small: pool(RESPONSE_BYTES),
            responses_to_large: pool(RESPONSE_BYTES),
        }
    }

    /// Room for the first window of a request. Those bytes come whether we wait or not, so a call
    /// that finds no room is refused, as is one over the limit.
    pub fn admit(&self, length: u32) -> Result<Share, Status> {
        if length as usize > self.largest_request {
            return Err(Status::resource_exhausted(format!(
                "the request is larger than the limit of {} MB; split the UpboxSet, or raise \
                 the function's --max-recv-message-size",
                self.largest_request / MB
            )));
        }
        let share = (self.unread.clone()).try_acquire_many_owned(length.min(STREAM_WINDOW));
        share.map_err(|_| Status::unavailable("too many calls are waiting; try again"))
    }

    /// Waits for room for a request of several windows. Until then, flow control holds its client back.
    pub async fn for_large_request(&self, length: u32) -> Result<Share, Status> {
        wait_for(&self.large_requests, length).await
    }

    /// Waits for room for the largest response, as a request of any size can ask for one.
    pub async fn for_response_to(&self, request: &[u8]) -> Result<Share, Status> {
        let pool = match is_large(request.len()) {
            true => &self.responses_to_large,
            false => &self.responses_to_small,
        };
        wait_for(pool, MAX_RESPONSE_BYTES as u32).await
    }
}

async fn wait_for(pool: &Arc<Semaphore>, bytes: u32) -> Result<Share, Status> {
    let share = pool.clone().acquire_many_owned(bytes).await;
    share.map_err(|closed| Status::internal(closed.to_string()))
}
