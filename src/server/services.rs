//! The gRPC services: the function under both of its names, health and reflection.

use std::{convert::Infallible, sync::Arc};

use http::{Request, Response};
use hyper::body::Incoming;
use tonic::{body::Body, codegen::Service, service::Routes};
use tonic_health::{ServingStatus, server::HealthReporter};

use super::{
    budget::Budget,
    metrics::Metrics,
    runner::{Function, Runner},
};
use crate::crossplane::proto;

const V1: &str = proto::function_runner_service_server::SERVICE_NAME;
const V1BETA1: &str = proto::v1beta1::function_runner_service_server::SERVICE_NAME;

/// What a health check may ask about. The empty name is the whole server.
const HEALTH_NAMES: [&str; 3] = ["", V1, V1BETA1];

pub struct Services {
    v1: Arc<Runner>,
    v1beta1: Arc<Runner>,
    health: HealthReporter,
    others: Routes,
}

impl Services {
    pub async fn new(
        function: Function,
        limit_mb: u16,
        metrics: &Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        let (health, health_service) = tonic_health::server::health_reporter();
        for name in HEALTH_NAMES {
            health
                .set_service_status(name, ServingStatus::Serving)
                .await;
        }
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(proto::FILE_DESCRIPTOR_SET)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        let budget = Arc::new(Budget::new(limit_mb));
        Ok(Self {
            v1: Runner::new(V1, function, &budget, metrics),
            v1beta1: Runner::new(V1BETA1, function, &budget, metrics),
            health,
            others: Routes::new(health_service)
                .add_service(reflection().build_v1()?)
                .add_service(reflection().build_v1alpha()?)
                .prepare(),
        })
    }

    pub async fn call(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> Result<Response<Body>, Infallible> {
        let path = request.uri().path().trim_start_matches('/');
        match path.strip_suffix("/RunFunction") {
            Some(V1) => Ok(self.v1.call(request.into_body()).await),
            Some(V1BETA1) => Ok(self.v1beta1.call(request.into_body()).await),
            _ => self.others.clone().call(request).await,
        }
    }

    /// Turns health to NOT_SERVING.
    pub async fn report_stopping(&self) {
        let mut health = self.health.clone();
        let stopping = ServingStatus::NotServing;
        for name in HEALTH_NAMES {
            health.set_service_status(name, stopping).await;
            // Clearing ends each Watch after that last message; left open, it would delay our exit.
            health.clear_service_status(name).await;
            health.set_service_status(name, stopping).await;
        }
    }
}
