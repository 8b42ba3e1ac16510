//! Answers admission reviews, on a thread of its own so that a busy engine delays no pod.

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    thread,
    time::Duration,
};

use axum::{
    Json, Router,
    extract::DefaultBodyLimit,
    routing::{get, post},
};
use axum_server::{
    Handle,
    accept::NoDelayAcceptor,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use poolwright_engine::VirtualNode;
use rustls::server::ResolvesServerCertUsingSni;
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::error;

/// The API server itself takes no request above 3 MiB.
const BODY_LIMIT: usize = 8 << 20;
const GRACE: Duration = Duration::from_secs(1);

pub struct Server {
    tls: RustlsConfig,
    handle: Handle<SocketAddr>,
    thread: thread::JoinHandle<()>,
}

impl Server {
    /// Every handshake fails until a certificate is loaded through [`Server::tls`].
    pub fn start(listener: TcpListener, virtual_node: VirtualNode) -> io::Result<Self> {
        let no_certificate = Arc::new(ResolvesServerCertUsingSni::new());
        let tls = super::certificate::server_builder().with_cert_resolver(no_certificate);
        let (tls, handle) = (RustlsConfig::from_config(Arc::new(tls)), Handle::new());
        listener.set_nonblocking(true)?;
        let acceptor = RustlsAcceptor::new(tls.clone()).acceptor(NoDelayAcceptor::new());
        let (service, stopper) = (routes(virtual_node).into_make_service(), handle.clone());
        let serving =
            async { axum_server::from_tcp(listener)?.acceptor(acceptor).handle(stopper).serve(service).await };
        let thread = thread::Builder::new().name("webhook".into()).spawn(move || {
            if let Err(cause) = crate::single_threaded_runtime().and_then(|runtime| runtime.block_on(serving)) {
                error!(%cause, "the webhook has stopped");
            }
        })?;
        Ok(Self { tls, handle, thread })
    }

    pub fn tls(&self) -> RustlsConfig {
        self.tls.clone()
    }

    pub fn stop(self) {
        self.handle.graceful_shutdown(Some(GRACE));
        if let Err(panic) = self.thread.join() {
            std::panic::resume_unwind(panic);
        }
    }
}

/// Reviews are taken on any path, since a proxy in front may add or strip a prefix.
fn routes(virtual_node: VirtualNode) -> Router {
    let review = post(async move |Json(review): Json<Review>| Json(answer(&review.request, &virtual_node)));
    Router::new().route("/healthz", get("ok")).fallback_service(review).layer(DefaultBodyLimit::max(BODY_LIMIT))
}

#[derive(Deserialize)]
struct Review {
    request: Request,
}

#[derive(Deserialize)]
struct Request {
    uid: String,
    operation: String,
    #[serde(default)]
    object: Value,
}

fn answer(request: &Request, virtual_node: &VirtualNode) -> Value {
    let mut response = json!({"uid": request.uid, "allowed": true});
    if request.operation == "CREATE"
        && request.object["kind"] == "Pod"
        && let Some(patch) = poolwright_engine::admit(&request.object, virtual_node)
    {
        response["patchType"] = "JSONPatch".into();
        response["patch"] = BASE64_STANDARD.encode(patch.to_string()).into();
    }
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
}

#[cfg(test)]
mod tests {
    use axum::body::{Body, to_bytes};
    use tower::ServiceExt;

    use super::*;

    async fn post(body: String) -> (u16, Value) {
        let request = http::Request::post("/any/path").header("content-type", "application/json");
        let response = routes(VirtualNode::default()).oneshot(request.body(Body::from(body)).unwrap()).await.unwrap();
        let status = response.status().as_u16();
        (status, serde_json::from_slice(&to_bytes(response.into_body(), usize::MAX).await.unwrap()).unwrap_or_default())
    }

    fn review(operation: &str, object: &Value) -> String {
        json!({"request": {"uid": "7", "operation": operation, "object": object}}).to_string()
    }

    fn pod(padding: usize) -> Value {
        let metadata = json!({"annotations": {"padding": " ".repeat(padding)}});
        json!({"kind": "Pod", "metadata": metadata, "spec": {"containers": [{"name": "main", "image": "web"}]}})
    }

    #[tokio::test]
    async fn a_new_pod_gets_the_engines_patch() {
        let (status, answer) = post(review("CREATE", &pod(0))).await;
        let response = &answer["response"];
        assert_eq!((status, &response["uid"], &response["allowed"]), (200, &json!("7"), &json!(true)));
        let patch = BASE64_STANDARD.decode(response["patch"].as_str().unwrap()).unwrap();
        assert_eq!(serde_json::from_slice(&patch).ok(), poolwright_engine::admit(&pod(0), &VirtualNode::default()));
    }

    #[tokio::test]
    async fn anything_else_is_allowed_unchanged() {
        for body in [review("UPDATE", &pod(0)), review("CREATE", &json!({"kind": "Node"})), review("CREATE", &json!(1))]
        {
            assert_eq!(post(body).await.1["response"], json!({"uid": "7", "allowed": true}));
        }
    }

    #[tokio::test]
    async fn bad_reviews_are_refused() {
        assert_eq!(post(review("CREATE", &pod(3 << 20))).await.0, 200);
        assert_eq!(post(review("CREATE", &pod(BODY_LIMIT))).await.0, 413);
        assert_eq!(post(r#"{"request": {"object": "#.to_owned() + &"[".repeat(10_000)).await.0, 400);
        assert_eq!(post("{}".into()).await.0, 422);
    }
}
