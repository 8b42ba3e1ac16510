use poolwright_engine::Settings;
use poolwright_simulator::{Options, Simulation};
use serde_json::{Value, json};

use crate::support::*;

fn names(sim: &Simulation) -> Vec<Value> {
    sim.list("Node").iter().map(|node| node["metadata"]["name"].clone()).collect()
}

#[test]
fn each_pool_without_nodes_gets_one_and_only_once() {
    let sim = &mut cluster(0);
    let own = node("own", 1, &[(&Settings::default().pool_label, "bergen")]);
    let first = step(sim, &[pool("oslo"), pool("bergen"), pool("molde"), own]);
    assert_eq!(first.notes, ["invented roomy nodes for pools that have none: molde-1, oslo-1"]);
    sim.delete("Node", "", "oslo-1").unwrap();
    step(sim, &[pool("oslo").with(json!({"metadata": {"labels": {"a": "b"}}}))]);
    assert_eq!(names(sim), ["molde-1", "own"]);
}

#[test]
fn an_invented_node_has_room_for_anything() {
    let resources = json!({"limits": {"cpu": "64", "example.com/gpu": "8"}});
    let shop = deployment("shop", 200, "v1")
        .pod(json!({"containers": [{"name": "c", "image": "v1", "resources": resources}]}));
    let step = step(&mut cluster(0), &[shop]);
    assert_eq!(placement(&step.workloads[0]), "node-1=200");
    assert_eq!(step.notes, ["invented the roomy node node-1, since the input has no local node"]);
}

#[test]
fn pods_that_cannot_share_a_host_get_more_but_only_where_that_helps() {
    let sim = &mut cluster(0);
    assert_eq!(
        placement(&run(sim, &[deployment("shop", 3, "v1").pod(repel("shop", HOST))])),
        "node-1=1 node-2=1 node-3=1"
    );
    let terms =
        json!({"affinity": {"podAntiAffinity": {REQUIRED: [near("shop", HOST), near("shop", "kubernetes.io/os")]}}});
    assert_eq!(run(sim, &[deployment("hopeless", 1, "v1").pod(terms)]).pending, 1);
    assert_eq!(names(sim).len(), 4);
}

#[test]
fn a_virtual_node_comes_with_the_first_thing_that_may_burst() {
    let labelled = json!({"template": {"metadata": {"labels": {"bursting.cci.io/burst-to-cci": "auto"}}}});
    let custom = |api_version: &str, kind: &str, spec: Value| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}, "spec": spec});
    let policy = |spec| custom("poolwright.dev/v1alpha1", "PoolPolicy", spec);
    for (manifest, nodes) in [
        (policy(json!({})), 1),
        (policy(json!({"overrides": [{"burst": {}}]})), 2),
        (custom("scheduling.cci.io/v2", "ScheduleProfile", json!({})), 2),
        (deployment("shop", 0, "v1").spec(labelled), 2),
    ] {
        let sim = &mut cluster(0);
        step(sim, &[node("a", 1, &[]), manifest]);
        assert_eq!(names(sim), ["a", "virtual-1"][..nodes]);
    }
}

#[test]
fn a_node_with_no_status_is_taken_to_work() {
    let bare = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}});
    assert_eq!(placement(&run(&mut cluster(0), &[bare, deployment("shop", 2, "v1")])), "a=2");
}

#[test]
fn invention_can_be_switched_off() {
    let sim = &mut Simulation::new(Options { invent_nodes: false, ..Options::default() });
    assert_eq!(reason(&run(sim, &[pool("oslo"), deployment("shop", 1, "v1")])), "no nodes available to schedule pods");
}

#[test]
fn a_child_that_comes_without_its_pool_gets_a_node_there() {
    let pin = json!({"nodeSelector": {poolwright_engine::Settings::default().pool_label.as_str(): "oslo"}});
    let annotations = json!({poolwright_engine::keys::REF_NODEPOOL: "oslo"});
    let child = deployment("web", 2, "v1").pod(pin).with(json!({"metadata": {"annotations": annotations}}));
    assert_eq!(placement(&run(&mut cluster(0), &[child])), "oslo-1=2");
}
