//! Nodes, which are as ready as their status says. They are the simulator's, so that the two can be compared.

use poolwright_engine::{Settings, VirtualNode};
use poolwright_simulator::manifests;
use serde_json::Value;

use crate::Lab;

/// A ready node with room for any number of pods.
pub struct Node(Value);

impl Node {
    /// A local node in no pool.
    pub fn new(name: &str) -> Self {
        Self(manifests::node(name, &Default::default(), &manifests::roomy()))
    }

    /// A node with the default label and taint of a virtual node.
    pub fn new_virtual(name: &str) -> Self {
        Self(manifests::virtual_node(name, &VirtualNode::default()))
    }

    /// Puts it in a pool, by the default label.
    pub fn pool(self, pool: &str) -> Self {
        self.label(&Settings::default().pool_label, pool)
    }

    /// Sets a label.
    pub fn label(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["labels"][key] = value.into();
        self
    }

    /// Sets how much CPU its pods may ask for.
    pub fn cpu(mut self, quantity: &str) -> Self {
        self.0["status"]["allocatable"]["cpu"] = quantity.into();
        self
    }
}

pub fn is_virtual(node: &Value) -> bool {
    let VirtualNode { label_key, label_value, .. } = VirtualNode::default();
    node["metadata"]["labels"][label_key.as_str()] == label_value.as_str()
}

impl Lab {
    /// Registers a node.
    pub fn add_node(&self, node: Node) {
        self.create("/api/v1/nodes", &node.0);
    }
}
