//! Bursting, with the engine and its webhook in the simulated cluster.

mod choice;
mod overflow;
mod policies;
mod properties;
mod rollouts;
mod scale_in;
mod status;
mod strategies;

use poolwright_engine::{Settings, VirtualNode, keys};
use poolwright_simulator::{Options, Simulation, Step, Workload, manifests};
use serde_json::{Value, json};

use crate::support::{Manifest, deployment, node, step};

const CCI: &str = "cci";

/// A cluster with no nodes, in which images named `bad` never turn ready.
fn bare_site(seed: u64, settings: Settings) -> Simulation {
    let fail_images = vec!["bad".into()];
    Simulation::new(Options { settings, seed, fail_images, invent_nodes: false, ..Options::default() })
}

/// A cluster with the webhook, a local node of 100 CPUs and a virtual node.
fn site_with(seed: u64, local_surge: bool) -> Simulation {
    let mut sim = bare_site(seed, Settings { webhook: true, local_surge, ..Settings::default() });
    let local = node("local", 100, &[]).with(json!({"status": {"allocatable": {"pods": "1000"}}}));
    step(&mut sim, &[local, virtual_node()]);
    sim
}

fn site() -> Simulation {
    site_with(0, false)
}

fn virtual_node() -> Value {
    manifests::virtual_node(CCI, &VirtualNode::default())
}

fn cordon(sim: &mut Simulation, is_cordoned: bool) {
    assert_eq!(sim.patch("Node", "", CCI, &json!({"spec": {"unschedulable": is_cordoned}})), Ok(()));
}

/// The profile `all`, which selects its whole namespace.
fn profile(strategy: &str, location: Value) -> Value {
    json!({
        "apiVersion": "scheduling.cci.io/v2",
        "kind": "ScheduleProfile",
        "metadata": {"name": "all"},
        "spec": {"objectLabels": {}, "strategy": strategy, "location": location},
    })
}

fn capped(cap: u32) -> Value {
    profile("localPrefer", json!({"local": {"maxNum": cap}}))
}

/// The priorities of the local side and of CCI.
type Priorities = [i32; 2];
const CCI_FIRST: Priorities = [2, 10];
const LOCAL_FIRST: Priorities = [10, 2];

fn ranked(cap: u32, [local, cci]: Priorities) -> Value {
    capped(cap).spec(json!({"location": {"local": {"scaleDownPriority": local}, "cci": {"scaleDownPriority": cci}}}))
}

fn web(replicas: u32) -> Value {
    deployment("web", replicas, "v1")
}

trait Release: Manifest {
    fn rolling(self, surge: impl Into<Value>, unavailable: impl Into<Value>) -> Self {
        let limits = json!({"maxSurge": surge.into(), "maxUnavailable": unavailable.into()});
        self.spec(json!({"strategy": {"rollingUpdate": limits}}))
    }

    fn image(self, image: &str) -> Self {
        self.pod(json!({"containers": [{"name": "c", "image": image}]}))
    }

    fn replicas(self, replicas: u32) -> Self {
        self.spec(json!({"replicas": replicas}))
    }

    fn pod_labels(self, labels: Value) -> Self {
        self.spec(json!({"template": {"metadata": {"labels": labels}}}))
    }
}

impl Release for Value {}

/// Local and CCI.
fn split(workload: &Workload) -> (u32, u32) {
    (workload.local, workload.cci)
}

fn splits(step: &Step) -> Vec<(u32, u32)> {
    step.workloads.iter().map(split).collect()
}

/// What each pod that has a reason says, in order.
fn stated_reasons(sim: &Simulation) -> Vec<String> {
    let reason = |pod: &Value| Some(pod["metadata"]["annotations"][keys::REASON].as_str()?.to_owned());
    let mut reasons = Vec::from_iter(sim.list("Pod").iter().filter_map(reason));
    reasons.sort();
    reasons
}

/// Neither time nor a restart makes the engine write.
#[track_caller]
fn assert_silent(sim: &mut Simulation) {
    sim.restart_engine();
    sim.run_for(std::time::Duration::from_secs(3600));
    assert_eq!(sim.end_step().writes, 0);
}
