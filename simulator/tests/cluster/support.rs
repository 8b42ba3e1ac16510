//! Manifests and short cuts that the tests share.

use poolwright_k8s::Labels;
use poolwright_simulator::{Options, Simulation, Step, Workload, manifests};
use serde_json::{Value, json};

pub const HOST: &str = manifests::HOSTNAME;
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
pub const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// An empty cluster in which images named `bad` never turn ready.
pub fn cluster(seed: u64) -> Simulation {
    Simulation::new(Options { seed, fail_images: vec!["bad".into()], ..Options::default() })
}

/// Runs a test under several seeds, since no result may depend on delays or ties.
pub fn under_any_seed(test: impl Fn(&mut Simulation)) {
    (0..4).for_each(|seed| test(&mut cluster(seed)));
}

/// Applies manifests, and reports once the cluster is at rest.
pub fn step(sim: &mut Simulation, manifests: &[Value]) -> Step {
    for manifest in manifests {
        assert_eq!(sim.apply(manifest), Ok(()));
    }
    assert!(sim.settle());
    let step = sim.end_step();
    assert_eq!(step.violations, [""; 0]);
    step
}

/// The same, for the workload that comes last in `manifests`.
pub fn run(sim: &mut Simulation, manifests: &[Value]) -> Workload {
    let name = manifests.last().and_then(|manifest| manifest["metadata"]["name"].as_str());
    let mut workloads = step(sim, manifests).workloads.into_iter();
    workloads.find(|workload| Some(workload.name.as_str()) == name).expect("the last manifest is a workload")
}

/// Builds manifests by JSON merge patches.
pub trait Manifest: Sized {
    fn with(self, patch: Value) -> Self;

    fn spec(self, patch: Value) -> Self {
        self.with(json!({"spec": patch}))
    }

    fn pod(self, patch: Value) -> Self {
        self.spec(json!({"template": {"spec": patch}}))
    }

    fn cpu(self, amount: &str) -> Self {
        self.pod(json!({"containers": [{"name": "c", "image": "v1", "resources": {"requests": {"cpu": amount}}}]}))
    }
}

impl Manifest for Value {
    fn with(mut self, patch: Value) -> Self {
        json_patch::merge(&mut self, &patch);
        self
    }
}

pub fn deployment(name: &str, replicas: u32, image: &str) -> Value {
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "c", "image": image}]}},
        },
    })
}

pub fn stateful_set(name: &str, replicas: u32, image: &str) -> Value {
    deployment(name, replicas, image).with(json!({"kind": "StatefulSet"}))
}

pub fn pod(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [{"name": "c", "image": "v1"}]}})
}

pub fn pool(name: &str) -> Value {
    json!({"apiVersion": "apps.openyurt.io/v1beta2", "kind": "NodePool", "metadata": {"name": name}, "spec": {"type": "Edge"}})
}

pub fn node(name: &str, cpus: u32, labels: &[(&str, &str)]) -> Value {
    let labels: Labels = labels.iter().map(|(key, value)| ((*key).into(), (*value).into())).collect();
    manifests::node(name, &labels, &json!({"cpu": cpus.to_string(), "memory": "32Gi", "pods": "110"}))
}

/// A term of pod affinity, or the core of a spread constraint.
pub fn near(app: &str, topology_key: &str) -> Value {
    json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": topology_key})
}

pub fn repel(app: &str, topology_key: &str) -> Value {
    json!({"affinity": {"podAntiAffinity": {REQUIRED: [near(app, topology_key)]}}})
}

/// Such as `a=1 b=2`.
pub fn placement(workload: &Workload) -> String {
    workload.pods_per_node.iter().map(|(node, pods)| format!("{node}={pods}")).collect::<Vec<_>>().join(" ")
}

/// The reason that all of a workload's waiting pods share.
pub fn reason(workload: &Workload) -> &str {
    assert_eq!(workload.reasons.len(), 1, "{:?}", workload.reasons);
    workload.reasons.keys().next().map_or("", String::as_str)
}

/// One text field of every pod, by the pods' names.
pub fn of_pods(sim: &Simulation, pointer: &str) -> Vec<String> {
    let text = |pod: &Value| pod.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    sim.list("Pod").iter().map(text).collect()
}

pub fn images(sim: &Simulation) -> Vec<String> {
    of_pods(sim, "/spec/containers/0/image")
}

pub fn get(sim: &Simulation, kind: &str, name: &str) -> Value {
    sim.get(kind, "default", name).unwrap_or_default()
}

pub fn condition(object: &Value, name: &str) -> Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == name).cloned().unwrap_or_default()
}
