//! What the reader of a step's report should know: above all, what would matter in a real cluster but is not modelled.

use std::collections::BTreeSet;

use poolwright_k8s::items;
use serde_json::Value;

use crate::{api::Key, pod::DEFAULT_SCHEDULER, scheduler::Node, workloads};

/// Each note is kept once.
#[derive(Default)]
pub struct Notes(BTreeSet<String>);

impl Notes {
    pub fn add(&mut self, note: String) {
        self.0.insert(note);
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0).into_iter().collect()
    }

    fn unmodelled(&mut self, applies: bool, what: &str, so: &str) {
        if applies {
            self.add(format!("not modelled: {what}, so {so}"));
        }
    }

    pub fn check_object(&mut self, key: &Key, object: &Value) {
        let (kind, spec) = (key.kind.as_str(), &object["spec"]);
        let makes_pods = spec["template"]["spec"]["containers"].is_array() || spec["jobTemplate"].is_object();
        if makes_pods && !workloads::KINDS.contains(&kind) {
            self.unmodelled(true, &format!("the {kind} controller"), "its pods are not created");
        }
        self.unmodelled(kind == "HorizontalPodAutoscaler", "autoscaling", "replica counts stay as they are");
        self.unmodelled(kind == "ResourceQuota", "quotas", "no pod is refused for one");
        self.unmodelled(kind == "LimitRange", "limit ranges", "pods get no default requests");
        let foreign_webhook = kind.ends_with("WebhookConfiguration") && !key.name.starts_with("poolwright");
        self.unmodelled(foreign_webhook, "other programs' webhooks", "they change and refuse nothing");
        self.unmodelled(object["metadata"]["finalizers"][0].is_string(), "finalizers", "deleted objects go at once");
        if kind == "StatefulSet" {
            self.check_volumes(spec["volumeClaimTemplates"][0].is_object());
            let several = !spec["updateStrategy"]["rollingUpdate"]["maxUnavailable"].is_null();
            self.unmodelled(several, "a StatefulSet's maxUnavailable", "its pods update one at a time");
        }
    }

    pub fn check_pod_spec(&mut self, spec: &Value) {
        let has = |field: &str| !spec[field].is_null();
        let has_priority = has("priorityClassName") || spec["priority"].as_i64().is_some_and(|priority| priority != 0);
        self.unmodelled(has_priority, "priority", "no pod preempts another");
        self.unmodelled(has("runtimeClassName"), "runtime classes", "they add no overhead or node rule");
        self.unmodelled(has("resourceClaims"), "resource claims", "devices never keep a pod off a node");
        self.unmodelled(has("readinessGates"), "readiness gates", "they count as passed");
        self.unmodelled(has("activeDeadlineSeconds"), "activeDeadlineSeconds", "pods run for ever");
        let any_container_has =
            |pointer: &str| items(&spec["containers"]).iter().any(|it| it.pointer(pointer).is_some_and(|it| *it != 0));
        let is_slow =
            ["/readinessProbe/initialDelaySeconds", "/startupProbe/initialDelaySeconds"].map(any_container_has);
        self.unmodelled(is_slow.contains(&true), "a probe's initial delay", "pods turn ready within seconds");
        self.unmodelled(any_container_has("/lifecycle/preStop"), "preStop hooks", "deleted pods leave within seconds");
        let may_finish = spec["restartPolicy"].as_str().is_some_and(|policy| policy != "Always");
        self.unmodelled(may_finish, "containers that exit", "pods run for ever");
        let is_claim = |volume: &Value| volume["persistentVolumeClaim"].is_object() || volume["ephemeral"].is_object();
        self.check_volumes(items(&spec["volumes"]).iter().any(is_claim));
        if let Some(name) = spec["schedulerName"].as_str().filter(|name| *name != DEFAULT_SCHEDULER) {
            self.unmodelled(true, &format!("the scheduler {name}"), "its pods stay pending");
        }
    }

    fn check_volumes(&mut self, has_claims: bool) {
        self.unmodelled(has_claims, "volume binding", "a claim never keeps a pod off a node");
    }

    pub fn check_node(&mut self, node: &Node) {
        let evicts = !node.ready || node.taints.iter().any(|taint| taint.effect == "NoExecute");
        self.unmodelled(
            evicts && !node.pods.is_empty(),
            "eviction",
            "pods stay on a node that is lost or tainted NoExecute",
        );
    }
}
