//! Stands in for every node's kubelet: starts bound pods and finishes deletions.

use std::time::Duration;

use http::Method;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::{api::Api, text};

/// Long enough for a rolling update to reach its full surge before any new pod is ready.
const START: Duration = Duration::from_millis(500);

/// Reports the pod as running. It is ready unless an image has "broken" in its name.
pub async fn start(api: Api, pod: Value) {
    tokio::time::sleep(START).await;
    let mut containers = pod["spec"]["containers"].as_array().into_iter().flatten();
    let ready = if containers.any(|container| text(container, "/image").contains("broken")) { "False" } else { "True" };
    let condition =
        |kind, status| json!({"type": kind, "status": status, "lastTransitionTime": Timestamp::now().to_string()});
    let report = json!({
        "metadata": {"uid": pod["metadata"]["uid"]},
        "status": {"phase": "Running", "conditions": [condition("PodScheduled", "True"), condition("Ready", ready)]},
    });
    // The pod may be gone by now.
    let _ = api.call(Method::PATCH, &(path(&pod) + "/status"), &report).await;
}

pub async fn stop(api: Api, pod: Value) {
    let at_once = json!({"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}});
    let _ = api.call(Method::DELETE, &path(&pod), &at_once).await;
}

fn path(pod: &Value) -> String {
    format!("/api/v1/namespaces/{}/pods/{}", text(pod, "/metadata/namespace"), text(pod, "/metadata/name"))
}
