//! Stands in for every node's kubelet: starts bound pods and finishes deletions.

use std::{sync::Arc, time::Duration};

use http::Method;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::RwLock;

use crate::{Lab, api::Api, text};

const START: Duration = Duration::from_millis(300);

/// No pod starts while this is locked for writing.
pub type Hold = Arc<RwLock<()>>;

impl Lab {
    /// Lets no pod start while `action` runs, which stops a rolling update at its full surge however slow the machine.
    pub fn with_starts_held(&self, action: impl FnOnce()) {
        let _held = self.pods.hold.blocking_write();
        action();
    }
}

/// Reports the pod as running. It is ready unless an image has "broken" in its name.
pub async fn start(api: Api, hold: Hold, pod: Value) {
    tokio::time::sleep(START).await;
    drop(hold.read().await);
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
