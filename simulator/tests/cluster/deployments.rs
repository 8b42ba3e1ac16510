use std::time::Duration;

use poolwright_simulator::{Simulation, Workload};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::support::*;

fn rolling(replicas: u32, image: &str, surge: impl Into<Value>, unavailable: impl Into<Value>) -> Value {
    let limits = json!({"maxSurge": surge.into(), "maxUnavailable": unavailable.into()});
    deployment("shop", replicas, image).spec(json!({"strategy": {"rollingUpdate": limits}}))
}

fn churn(workload: &Workload) -> (u32, u32) {
    (workload.pods_created, workload.pods_deleted)
}

fn count(sim: &Simulation, image: &str) -> usize {
    images(sim).iter().filter(|found| *found == image).count()
}

#[test]
fn a_rollout_uses_its_limits_to_the_full() {
    for (replicas, surge, unavailable, peak, floor) in [
        (12, json!("25%"), json!("25%"), 15, 9),
        (7, json!("30%"), json!("30%"), 10, 5),
        (5, json!(0), json!(2), 5, 3),
        (5, json!("100%"), json!(0), 10, 5),
        (4, json!(0), json!("10%"), 4, 3),
    ] {
        under_any_seed(|sim| {
            run(sim, &[rolling(replicas, "v1", surge.clone(), unavailable.clone())]);
            let shop = run(sim, &[rolling(replicas, "v2", surge.clone(), unavailable.clone())]);
            assert_eq!((shop.peak_pods, shop.min_available, shop.ready), (peak, floor, replicas));
            assert_eq!(churn(&shop), (replicas, replicas));
        });
    }
}

#[test]
fn a_stall_times_out_and_a_rollback_keeps_the_old_pods() {
    under_any_seed(|sim| {
        run(sim, &[rolling(8, "v1", 2, 1)]);
        let stalled = run(sim, &[rolling(8, "bad", 2, 1)]);
        assert_eq!((stalled.ready, count(sim, "bad"), reason(&stalled)), (7, 3, "image bad never turns ready"));
        let object = get(sim, "Deployment", "shop");
        assert_eq!(condition(&object, "Progressing")["reason"], "ProgressDeadlineExceeded");
        assert_eq!(condition(&object, "Available")["status"], "True");
        let counts = ["replicas", "updatedReplicas", "availableReplicas", "unavailableReplicas"];
        assert_eq!(counts.map(|field| &object["status"][field]), [10, 3, 7, 3]);

        assert_eq!(churn(&run(sim, &[rolling(8, "v1", 2, 1)])), (1, 3));
        let object = get(sim, "Deployment", "shop");
        assert_eq!(condition(&object, "Progressing")["reason"], "NewReplicaSetAvailable");
        assert_eq!(object["metadata"]["annotations"]["deployment.kubernetes.io/revision"], "3");
        assert_eq!(
            (&object["metadata"]["generation"], &object["status"]["observedGeneration"]),
            (&json!(3), &json!(3))
        );
    });
}

#[test]
fn scaling_a_stall_is_shared_out_in_proportion() {
    under_any_seed(|sim| {
        run(sim, &[rolling(8, "v1", 2, 1)]);
        run(sim, &[rolling(8, "bad", 2, 1)]);
        run(sim, &[rolling(18, "bad", 2, 1)]);
        assert_eq!((count(sim, "v1"), count(sim, "bad")), (14, 6));
        run(sim, &[rolling(0, "bad", 2, 1)]);
        assert_eq!(images(sim).len(), 0);
    });
}

#[test]
fn scaling_comes_before_rolling() {
    under_any_seed(|sim| {
        run(sim, &[deployment("shop", 2, "v1")]);
        assert_eq!(churn(&run(sim, &[deployment("shop", 7, "v2")])), (12, 7));
    });
}

#[test]
fn a_paused_deployment_scales_but_does_not_roll() {
    under_any_seed(|sim| {
        let paused = |replicas, image| deployment("shop", replicas, image).spec(json!({"paused": true}));
        assert_eq!(run(sim, &[paused(2, "v1")]).pods_created, 0);
        run(sim, &[deployment("shop", 2, "v1")]);
        run(sim, &[paused(3, "v2")]);
        assert_eq!(images(sim), ["v1"; 3]);
        assert_eq!(condition(&get(sim, "Deployment", "shop"), "Progressing")["reason"], "DeploymentPaused");
        run(sim, &[deployment("shop", 3, "v2")]);
        assert_eq!(images(sim), ["v2"; 3]);
    });
}

#[test]
fn recreate_waits_until_the_old_pods_are_gone() {
    under_any_seed(|sim| {
        let shop = |image| deployment("shop", 4, image).spec(json!({"strategy": {"type": "Recreate"}}));
        run(sim, &[shop("v1")]);
        sim.apply(&shop("v2")).unwrap();
        sim.run_for(Duration::from_millis(100));
        assert_eq!(images(sim), ["v1"; 4]);
        let shop = run(sim, &[shop("v2")]);
        assert_eq!((shop.peak_pods, shop.min_available, shop.ready), (4, 0, 4));
    });
}

#[test]
fn min_ready_seconds_holds_back_each_step() {
    under_any_seed(|sim| {
        let shop = |image| rolling(3, image, 1, 0).spec(json!({"minReadySeconds": 100}));
        run(sim, &[shop("v1")]);
        sim.apply(&shop("v2")).unwrap();
        sim.run_for(Duration::from_secs(150));
        assert_eq!((count(sim, "v1"), count(sim, "v2")), (2, 2));
        assert!((300.0..330.0).contains(&step(sim, &[]).seconds));
    });
}

#[test]
fn scale_down_takes_pending_then_cheap_then_crowded_pods() {
    under_any_seed(|sim| {
        let shop = |replicas| deployment("shop", replicas, "v1").cpu("1");
        assert_eq!(run(sim, &[node("big", 4, &[]), node("small", 2, &[]), shop(7)]).pending, 1);
        assert_eq!(placement(&run(sim, &[shop(6)])), "big=4 small=2");

        let pods = sim.list("Pod");
        let cheap = pods.iter().find(|pod| pod["spec"]["nodeName"] == "small").unwrap();
        let cost = json!({"metadata": {"annotations": {"controller.kubernetes.io/pod-deletion-cost": "-5"}}});
        sim.patch("Pod", "default", cheap["metadata"]["name"].as_str().unwrap(), &cost).unwrap();
        assert_eq!(placement(&run(sim, &[shop(5)])), "big=4 small=1");
        // The pods are ranked once, not after each removal.
        assert_eq!(placement(&run(sim, &[shop(1)])), "small=1");
    });
}

#[test]
fn a_replica_set_by_itself_uses_a_new_template_for_new_pods_only() {
    under_any_seed(|sim| {
        let set = |replicas, image| deployment("shop", replicas, image).with(json!({"kind": "ReplicaSet"}));
        run(sim, &[set(2, "v1")]);
        assert_eq!(churn(&run(sim, &[set(3, "v2")])), (1, 0));
        assert_eq!((count(sim, "v1"), &get(sim, "ReplicaSet", "shop")["status"]["readyReplicas"]), (2, &json!(3)));
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_history_of_interrupted_changes_ends_in_the_last_one(
        seed in 0..1000u64,
        (surge, unavailable) in (0..4u32, 1..4u32),
        history in prop::collection::vec((0..14u32, prop::sample::select(vec!["v1", "v2", "bad"]), 0..9u64), 1..6),
        replicas in 0..14u32,
    ) {
        let sim = &mut cluster(seed);
        for (replicas, image, seconds) in history {
            sim.apply(&rolling(replicas, image, surge, unavailable)).unwrap();
            sim.run_for(Duration::from_secs(seconds));
        }
        prop_assert_eq!(run(sim, &[rolling(replicas, "v3", surge, unavailable)]).ready, replicas);
        prop_assert_eq!(images(sim), vec!["v3"; replicas as usize]);
    }
}
