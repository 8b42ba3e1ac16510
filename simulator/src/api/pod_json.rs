//! A pod's record as the JSON that a real API server gives.

use std::time::Duration;

use poolwright_engine::Time;
use poolwright_k8s::items;
use serde_json::{Value, json};

use crate::{
    cluster::Cluster,
    pod::{Owner, Pod},
};

impl Owner {
    pub fn reference(&self) -> Value {
        json!({
            "apiVersion": "apps/v1", "kind": self.kind, "name": self.name, "uid": self.uid,
            "controller": true, "blockOwnerDeletion": true,
        })
    }
}

impl Cluster {
    pub(crate) fn pod_json(&self, pod: &Pod) -> Value {
        let mut spec = pod.spec.value();
        if let Some(node) = pod.node() {
            spec["nodeName"] = self.nodes[node].name.as_str().into();
        }
        if let (Some(owner), Some(_)) = (&pod.owner, pod.ordinal) {
            add_identity(&mut spec, pod, owner);
        }
        let parts = [
            ("apiVersion", "v1".into()),
            ("kind", "Pod".into()),
            ("metadata", metadata(pod)),
            ("spec", spec),
            ("status", status(pod)),
        ];
        parts.into_iter().collect()
    }
}

fn metadata(pod: &Pod) -> Value {
    let mut metadata = json!({
        "name": pod.name,
        "namespace": pod.namespace(),
        "uid": pod.uid(),
        "resourceVersion": pod.version.to_string(),
        "creationTimestamp": pod.created.to_string(),
    });
    for (field, map) in [("labels", &*pod.all_labels()), ("annotations", &pod.annotations)] {
        if !map.is_empty() {
            metadata[field] = json!(map);
        }
    }
    if let Some(owner) = &pod.owner {
        metadata["generateName"] = format!("{}-", owner.name).into();
        metadata["ownerReferences"] = [owner.reference()].into();
    }
    if let Some(deleted) = pod.deleted {
        metadata["deletionGracePeriodSeconds"] = pod.spec.grace_seconds.into();
        metadata["deletionTimestamp"] = (deleted + Duration::from_secs(pod.spec.grace_seconds)).to_string().into();
    }
    metadata
}

/// A StatefulSet gives each pod a host name and claims of its own.
fn add_identity(spec: &mut Value, pod: &Pod, owner: &Owner) {
    spec["hostname"] = pod.name.as_str().into();
    if !owner.service.is_empty() {
        spec["subdomain"] = owner.service.as_str().into();
    }
    if !owner.claims.is_empty() {
        let claim =
            |name| json!({"name": name, "persistentVolumeClaim": {"claimName": format!("{name}-{}", pod.name)}});
        let is_replaced = |volume: &Value| owner.claims.iter().any(|name| volume["name"] == name.as_str());
        let others = items(&spec["volumes"]).iter().filter(|volume| !is_replaced(volume)).cloned();
        spec["volumes"] = owner.claims.iter().map(claim).chain(others).collect();
    }
}

fn status(pod: &Pod) -> Value {
    let condition = |name: &str, holds: bool, since: Time| json!({"type": name, "status": if holds { "True" } else { "False" }, "lastTransitionTime": since.to_string()});
    let unscheduled = |since, reason: &str, message: &str| {
        let mut condition = condition("PodScheduled", false, since);
        (condition["reason"], condition["message"]) = (reason.into(), message.into());
        vec![condition]
    };
    let conditions = match (pod.binding, &pod.unschedulable) {
        (Some(binding), _) => vec![
            condition("Ready", pod.ready_since.is_some(), pod.ready_since.or(pod.deleted).unwrap_or(binding.since)),
            condition("PodScheduled", true, binding.since),
        ],
        (None, Some((since, verdict))) => unscheduled(*since, "Unschedulable", verdict),
        _ if pod.spec.gates.is_empty() => Vec::new(),
        _ => unscheduled(pod.created, "SchedulingGated", "Scheduling is blocked due to non-empty scheduling gates"),
    };
    json!({"phase": if pod.running { "Running" } else { "Pending" }, "conditions": conditions})
}
