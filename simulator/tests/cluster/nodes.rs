use serde_json::json;

use crate::support::*;

#[test]
fn a_lost_node_keeps_its_pods_unready_and_takes_no_more() {
    under_any_seed(|sim| {
        let readiness = |status: &str| json!({"status": {"conditions": [{"type": "Ready", "status": status}]}});
        run(sim, &[node("a", 8, &[]), deployment("shop", 2, "v1")]);
        sim.patch("Node", "", "a", &readiness("Unknown")).unwrap();
        let lost = step(sim, &[deployment("shop", 3, "v1")]);
        let shop = &lost.workloads[0];
        assert_eq!((shop.ready, shop.pending, shop.reasons["node a is not ready"]), (0, 1, 2));
        assert!(lost.notes[0].starts_with("not modelled: eviction"));

        sim.patch("Node", "", "a", &readiness("True")).unwrap();
        let shop = &step(sim, &[]).workloads[0];
        assert_eq!((shop.ready, shop.pods_created), (3, 0));
    });
}

#[test]
fn the_pods_of_a_deleted_node_are_replaced_elsewhere() {
    under_any_seed(|sim| {
        run(sim, &[node("a", 8, &[]), node("b", 8, &[]), deployment("shop", 4, "v1")]);
        sim.delete("Node", "", "a").unwrap();
        let shop = &step(sim, &[]).workloads[0];
        assert_eq!((placement(shop).as_str(), shop.pods_deleted), ("b=4", 2));
    });
}

#[test]
fn a_pod_that_names_its_node_waits_for_it() {
    let sim = &mut cluster(0);
    let shop = [deployment("shop", 1, "v1").pod(json!({"nodeName": "late"}))];
    assert_eq!(reason(&run(sim, &shop)), "node late does not exist");
    sim.apply(&node("late", 1, &[])).unwrap();
    assert_eq!(run(sim, &shop).ready, 1);
}
