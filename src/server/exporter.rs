//! Serves `/metrics` to Prometheus.

use std::{convert::Infallible, sync::Arc};

use http::{HeaderValue, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};

use super::{listener, metrics::Metrics};

const OPEN_METRICS: HeaderValue =
    HeaderValue::from_static("application/openmetrics-text; version=1.0.0; charset=utf-8");

const MAX_SCRAPERS: usize = 64;
const MAX_HEADER_BYTES: usize = 16 << 10;

pub async fn serve(listener: TcpListener, metrics: Arc<Metrics>) -> Infallible {
    let serve = |stream, _| serve_scraper(stream, metrics.clone());
    listener::serve_newest(listener, MAX_SCRAPERS, serve).await
}

async fn serve_scraper(stream: TcpStream, metrics: Arc<Metrics>) {
    let service = service_fn(|request| std::future::ready(page(request.uri().path(), &metrics)));
    let served = http1::Builder::new()
        // With a timer, hyper closes a connection that sends no request for 30 s.
        .timer(TokioTimer::new())
        .max_buf_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .await;
    if let Err(error) = served {
        tracing::debug!(%error, "metrics connection ended");
    }
}

fn page(path: &str, metrics: &Metrics) -> anyhow::Result<Response<String>> {
    let response = Response::builder();
    Ok(if path == "/metrics" {
        let page = metrics.encode()?;
        response.header(CONTENT_TYPE, OPEN_METRICS).body(page)?
    } else {
        let hint = "The metrics are at /metrics.\n".to_owned();
        response.status(StatusCode::NOT_FOUND).body(hint)?
    })
}
