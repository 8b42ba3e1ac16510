//! The scheduler's work, counted in nodes tried.

use poolwright_simulator::Simulation;
use serde_json::json;

use crate::support::*;

fn with_nodes(count: usize) -> Simulation {
    let mut sim = cluster(0);
    let nodes: Vec<_> =
        (0..count).map(|index| node(&format!("n{index}"), 1, &[("pool", &format!("p{index}"))])).collect();
    step(&mut sim, &nodes);
    sim
}

#[test]
fn in_a_large_cluster_a_pod_tries_its_own_pool_or_a_sample() {
    let sim = &mut with_nodes(5000);
    let rule = |key: &str, operator: &str, value: &str| json!({"key": key, "operator": operator, "values": [value]});
    let widened = json!([
        {"matchExpressions": [rule("pool", "In", "p7"), rule("type", "NotIn", "virtual")]},
        {"matchExpressions": [rule("type", "In", "virtual")]},
    ]);
    for (name, pod, tries) in [
        ("pinned", json!({"nodeSelector": {"kubernetes.io/os": "linux", "pool": "p7"}}), 1),
        ("widened", json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": widened}}}}), 1),
        ("free", json!({}), 500),
    ] {
        let before = sim.nodes_tried();
        assert_eq!(run(sim, &[deployment(name, 10, "v1").pod(pod)]).ready, 10);
        assert_eq!(sim.nodes_tried() - before, 10 * tries, "{name}");
    }
}

#[test]
fn many_pending_pods_share_one_search_and_retry_only_the_freed_node() {
    let sim = &mut with_nodes(150);
    let shop = [deployment("shop", 650, "v1").cpu("1")];
    assert_eq!(run(sim, &shop).pending, 500);
    assert!(sim.nodes_tried() <= 151 * 150);

    let before = sim.nodes_tried();
    let pods = sim.list("Pod");
    let bound = pods.iter().find(|pod| pod["spec"]["nodeName"].is_string()).unwrap();
    sim.delete("Pod", "default", bound["metadata"]["name"].as_str().unwrap()).unwrap();
    assert_eq!(run(sim, &shop).ready, 150);
    assert!(sim.nodes_tried() - before <= 4);
}

#[test]
fn one_pools_changes_do_not_wake_another_pools_pending_pods() {
    let sim = &mut with_nodes(150);
    let in_pool = |index: usize, image| {
        let fleet = json!({"template": {"metadata": {"labels": {"fleet": "shop"}}}});
        let term = json!({"labelSelector": {"matchLabels": {"fleet": "shop"}}, "topologyKey": HOST});
        let pod =
            json!({"nodeSelector": {"pool": format!("p{index}")}, "affinity": {"podAntiAffinity": {REQUIRED: [term]}}});
        deployment(&format!("shop{index}"), 2, image)
            .spec(fleet)
            .spec(json!({"strategy": {"type": "Recreate"}}))
            .pod(pod)
    };
    step(sim, &(0..150).map(|index| in_pool(index, "v1")).collect::<Vec<_>>());
    let before = sim.nodes_tried();
    let shop = run(sim, &[in_pool(3, "v2")]);
    assert_eq!((shop.ready, shop.pending, sim.nodes_tried() - before), (1, 1, 2));
}
