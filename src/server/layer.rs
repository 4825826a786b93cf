//! Makes a tower layer of an `async fn`, which spares each layer a service and a future of its own.

use std::{convert::Infallible, sync::Arc};

use bytes::Bytes;
use http_body_util::BodyExt;
use tonic::{Status, body::Body};
use tower::{Layer, Service, layer::layer_fn, service_fn};

pub type Request = http::Request<Body>;
pub type Response = http::Response<Body>;
pub type Answer = Result<Response, Status>;

/// A service as tonic generates it. It is always ready for a call.
pub trait Grpc:
    Service<Request, Response = Response, Error = Infallible, Future: Send>
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> Grpc for S where
    S: Service<Request, Response = Response, Error = Infallible, Future: Send>
        + Clone
        + Send
        + Sync
        + 'static
{
}

/// Refuses a call, or passes it on to `next`.
pub trait Middleware: Send + Sync + 'static {
    fn call(&self, request: Request, next: impl Grpc) -> impl Future<Output = Answer> + Send;
}

pub fn layer<S: Grpc, M: Middleware>(middleware: Arc<M>) -> impl Layer<S, Service: Grpc> {
    layer_fn(move |next: S| {
        let middleware = middleware.clone();
        service_fn(move |request| {
            let (middleware, next) = (middleware.clone(), next.clone());
            async move {
                let answer = middleware.call(request, next).await;
                Ok(answer.unwrap_or_else(Status::into_http))
            }
        })
    })
}

/// Keeps what `guard` gives for each piece of the response until HTTP/2 has sent that piece.
pub fn keep_until_sent<G: Send + 'static>(
    response: Response,
    mut guard: impl FnMut(&Bytes) -> G + Send + 'static,
) -> Response {
    struct Guarded<G>(Bytes, G);
    impl<G> AsRef<[u8]> for Guarded<G> {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let mut guarded = move |data: Bytes| Bytes::from_owner(Guarded(data.clone(), guard(&data)));
    response.map(|body| Body::new(body.map_frame(move |frame| frame.map_data(&mut guarded))))
}
