//! OpenYurt's NodePool, as the union of its versions. Only its name, labels and type bear on workloads.
#![expect(dead_code, reason = "these types are only checked against, and turned into a schema")]

use std::collections::BTreeMap;

use poolwright_k8s::{Name, Problem, Selector};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Spec;

/// A group of nodes, usually one site. Workloads select it by its name or by `metadata.labels`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodePoolSpec {
    /// Edge unless given.
    r#type: Option<PoolType>,
    /// Labels that OpenYurt copies to the pool's nodes. A `nodepoolSelector` does not see them.
    labels: Option<BTreeMap<Name, Name>>,
    /// Annotations that OpenYurt copies to the pool's nodes.
    annotations: Option<BTreeMap<Name, String>>,
    /// Taints that OpenYurt copies to the pool's nodes.
    taints: Option<Vec<Taint>>,
    /// The pool's nodes, in v1alpha1.
    selector: Option<Selector>,
    /// For OpenYurt: the nodes run no network plugin.
    host_network: Option<bool>,
    /// For OpenYurt: the nodes can reach each other.
    inter_connectivity: Option<bool>,
    /// For OpenYurt: the nodes elect leaders.
    enable_leader_election: Option<bool>,
    /// For OpenYurt: how leaders are chosen.
    leader_election_strategy: Option<Name>,
    /// For OpenYurt: the nodes that may lead.
    leader_node_label_selector: Option<BTreeMap<Name, Name>>,
    /// For OpenYurt: how many lead.
    leader_replicas: Option<i32>,
    /// For OpenYurt: the resources that leaders share within the pool.
    pool_scope_metadata: Option<Vec<Resource>>,
}

#[derive(Deserialize, JsonSchema)]
enum PoolType {
    Edge,
    Cloud,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Taint {
    key: Name,
    value: Option<Name>,
    effect: Name,
    time_added: Option<Name>,
}

#[derive(Deserialize, JsonSchema)]
struct Resource {
    group: Name,
    version: Name,
    resource: Name,
}

impl Spec for NodePoolSpec {
    fn check(&self) -> Vec<Problem> {
        super::check_selector(self.selector.as_ref(), &poolwright_k8s::FieldPath::of("selector"))
    }
}
