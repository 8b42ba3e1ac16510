//! A PoolPolicy's caps, one for each pool. They need no webhook.

use poolwright_k8s::Labels;
use poolwright_simulator::scenario::node_pool;

use super::*;
use crate::support::placement;

pub const POOLS: [&str; 3] = ["a", "b", "c"];

/// Each pool has one node of its name. Only `c` is labelled small.
pub fn fleet(seed: u64, settings: Settings) -> Simulation {
    let mut all = vec![virtual_node()];
    for pool in POOLS {
        let labels = Labels::from_iter((pool == "c").then(|| ("size".into(), "small".into())));
        all.extend([node_pool(pool, &labels), node(pool, 8, &[(&settings.pool_label, pool)])]);
    }
    let mut sim = bare_site(seed, settings);
    step(&mut sim, &all);
    sim
}

/// The YurtAppSet `web`, which runs this workload in every pool.
pub fn everywhere(workload: Value) -> Value {
    let field = if workload["kind"] == "Deployment" { "deploymentTemplate" } else { "statefulSetTemplate" };
    let template = json!({"metadata": workload["spec"]["template"]["metadata"], "spec": workload["spec"]});
    json!({
        "apiVersion": "apps.openyurt.io/v1beta1",
        "kind": "YurtAppSet",
        "metadata": {"name": "web"},
        "spec": {"pools": POOLS, "workload": {"workloadTemplate": {field: template}}},
    })
}

/// Gives the pools the strategies and locations of these profiles: by default, by name and by label.
pub fn policy(profiles: [Value; 3], local_surge: bool) -> Value {
    let [a, b, c] =
        profiles.map(|mut it| it["spec"].take().with(json!({"objectLabels": null, "localSurge": local_surge})));
    let small = json!({"matchLabels": {"size": "small"}});
    json!({
        "apiVersion": "poolwright.dev/v1alpha1",
        "kind": "PoolPolicy",
        "metadata": {"name": "web"},
        "spec": {
            "subject": {"kind": "YurtAppSet", "name": "web"},
            "burst": a,
            "overrides": [{"pools": ["b", "c"], "burst": b}, {"nodepoolSelector": small, "burst": c}],
        },
    })
}

fn caps(caps: [u32; 3], local_surge: bool) -> Value {
    policy(caps.map(capped), local_surge)
}

fn app(replicas: u32, image: &str) -> Value {
    everywhere(web(replicas).image(image).rolling(2, 0))
}

fn each<T>(step: &Step, figure: impl Fn(&Workload) -> T) -> Vec<T> {
    step.workloads.iter().map(figure).collect()
}

#[test]
fn each_pool_keeps_its_own_bound_and_its_own_nodes_through_a_rollout() {
    for (local_surge, peaks) in [(true, [8, 6, 4]), (false, [6, 4, 2])] {
        let mut sim = fleet(0, Settings { local_surge: !local_surge, ..Settings::default() });
        let before = step(&mut sim, &[caps([6, 4, 2], local_surge), app(6, "v1")]);
        assert_eq!(each(&before, placement), ["a=6", "b=4 cci=2", "c=2 cci=4"]);
        let rolled = step(&mut sim, &[app(6, "v2")]);
        assert_eq!(each(&rolled, |it| it.peak_local), peaks);
        assert!(rolled.workloads.iter().all(|it| it.ready == 6 && keeps_to_its_pool(it)));
        assert_eq!(splits(&rolled) == splits(&before), local_surge);
        assert_silent(&mut sim);
    }
}

#[test]
fn a_full_pool_overflows_to_cci_and_not_to_its_neighbours() {
    let mut sim = fleet(0, Settings::default());
    let after = step(&mut sim, &[caps([9, 1, 0], false), everywhere(web(3).cpu("4"))]);
    assert_eq!(each(&after, placement), ["a=2 cci=1", "b=1 cci=2", "cci=3"]);
}

#[test]
fn new_caps_and_pool_labels_restart_nothing_and_govern_the_next_pods() {
    let mut sim = fleet(0, Settings::default());
    step(&mut sim, &[caps([3, 2, 1], true), app(3, "v1")]);
    for change in [caps([1, 4, 1], false), node_pool("c", &Labels::new())] {
        assert_eq!(each(&step(&mut sim, &[change]), |it| it.pods_created), [0; 3]);
    }
    assert_eq!(splits(&step(&mut sim, &[app(6, "v1")])), [(3, 3), (4, 2), (4, 2)]);
}

#[test]
fn adding_burst_to_a_running_application_rolls_it_into_the_caps_and_removing_it_rolls_it_back() {
    let mut sim = fleet(0, Settings::default());
    step(&mut sim, &[app(6, "v1")]);
    let added = step(&mut sim, &[caps([6, 4, 2], true)]);
    assert_eq!((splits(&added), each(&added, |it| it.min_available)), (vec![(6, 0), (4, 2), (2, 4)], vec![6; 3]));
    assert_eq!(sim.delete("PoolPolicy", "default", "web"), Ok(()));
    assert_eq!(each(&step(&mut sim, &[]), placement), ["a=6", "b=6", "c=6"]);
}

#[test]
fn gated_pods_go_to_their_own_pool_when_their_policy_is_deleted() {
    for is_watched in [true, false] {
        let mut sim = fleet(0, Settings::default());
        cordon(&mut sim, true);
        let paused = everywhere(web(3).spec(json!({"paused": true})));
        step(&mut sim, &[caps([2, 1, 0], false), everywhere(web(3))]);
        assert_eq!(each(&step(&mut sim, &[paused]), |it| it.pending), [1, 2, 3]);
        assert_eq!(sim.delete("PoolPolicy", "default", "web"), Ok(()));
        if !is_watched {
            sim.restart_engine();
        }
        let after = step(&mut sim, &[]);
        assert_eq!(each(&after, placement), ["a=3", "b=3", "c=3"]);
        assert_eq!((each(&after, |it| it.pods_created), stated_reasons(&sim)), (vec![0; 3], vec![]));
    }
}

#[test]
fn under_an_invalid_policy_pods_go_by_its_last_valid_version_or_else_wait() {
    let mut sim = fleet(0, Settings::default());
    step(&mut sim, &[caps([1, 1, 0], false), app(1, "v1")]);
    step(&mut sim, &[caps([1, 1, 0], false).spec(json!({"burst": {"strategy": "sometimes"}}))]);
    let replace_pods = |sim: &mut Simulation| {
        let names = crate::support::of_pods(sim, "/metadata/name");
        names.iter().for_each(|name| assert_eq!(sim.delete("Pod", "default", name), Ok(())));
        splits(&step(sim, &[]))
    };
    assert_eq!(replace_pods(&mut sim), [(1, 0), (1, 0), (0, 1)]);
    sim.restart_engine();
    assert_eq!(replace_pods(&mut sim), [(0, 0); 3]);
    assert_eq!(stated_reasons(&sim).iter().filter(|it| it.starts_with("PoolPolicy web is invalid")).count(), 3);
    assert_eq!(splits(&step(&mut sim, &[caps([1, 1, 0], false)])), [(1, 0), (1, 0), (0, 1)]);
}

#[test]
fn a_policy_beats_a_profile_and_a_label_beats_a_policy() {
    let mut sim = fleet(0, Settings { webhook: true, ..Settings::default() });
    let off = profile("off", Value::Null);
    let rules = [profile("enforce", Value::Null), policy([capped(2), off, capped(1)], true)];
    step(&mut sim, &rules);
    assert_eq!(splits(&step(&mut sim, &[app(3, "v1")])), [(2, 1), (3, 0), (1, 2)]);
    let opted_out = everywhere(web(3).pod_labels(json!({keys::BURST_TO_CCI[0]: "off"})));
    assert_eq!(each(&step(&mut sim, &[opted_out]), placement), ["a=3", "b=3", "c=3"]);
}

#[test]
fn a_profile_caps_all_of_an_application_s_pools_together() {
    let mut sim = fleet(0, Settings { webhook: true, ..Settings::default() });
    let after = step(&mut sim, &[capped(7), app(3, "v1")]);
    assert_eq!(each(&after, |it| it.local).iter().sum::<u32>(), 7);
    assert!(after.workloads.iter().all(|it| it.ready == 3 && keeps_to_its_pool(it)));
}

pub fn keeps_to_its_pool(workload: &Workload) -> bool {
    workload.pods_per_node.keys().all(|node| node == CCI || Some(node) == workload.pool.as_ref())
}
