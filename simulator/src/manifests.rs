//! Manifests of ready nodes, as the simulator invents them. A real API server accepts them too.

use poolwright_engine::VirtualNode;
use poolwright_k8s::Labels;
use serde_json::{Value, json};

/// The label that names a node's host.
pub const HOSTNAME: &str = "kubernetes.io/hostname";

/// A ready Linux node with these labels, that offers `allocatable`, such as `{"cpu": "4", "pods": "110"}`.
pub fn node(name: &str, labels: &Labels, allocatable: &Value) -> Value {
    let usual = [(HOSTNAME, name), ("kubernetes.io/os", "linux"), ("kubernetes.io/arch", "amd64")];
    let mut all: Labels = usual.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
    all.extend(labels.clone());
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": all},
        "status": {
            "capacity": allocatable,
            "allocatable": allocatable,
            "conditions": [{"type": "Ready", "status": "True"}],
        },
    })
}

/// More processors, memory, disk and pod slots than any simulation fills.
pub fn roomy() -> Value {
    json!({"cpu": "1M", "memory": "4Pi", "ephemeral-storage": "4Pi", "pods": "1M"})
}

/// A roomy node with the label and the taint of a virtual node.
pub fn virtual_node(name: &str, marks: &VirtualNode) -> Value {
    let mut node = node(name, &Labels::from([(marks.label_key.clone(), marks.label_value.clone())]), &roomy());
    node["spec"] = json!({"taints": [{"key": marks.taint, "effect": "NoSchedule"}]});
    node
}
