//! Rolling updates under a local cap. The figures are those that a real control plane gave.

use std::time::Duration;

use super::*;
use crate::support::{get, run, stateful_set};

/// Replicas, the cap, `maxSurge` and `maxUnavailable`; then the most local pods with local surge on and CCI first.
const SHAPES: [(u32, u32, &str, &str, u32); 5] = [
    (10, 10, "35%", "35%", 14),
    (15, 10, "35%", "35%", 16),
    (30, 10, "25%", "0%", 18),
    (12, 4, "8%", "0%", 5),
    (20, 10, "100%", "0%", 20),
];

fn roll(local_surge: bool, profile: Value, app: Value) -> [Workload; 2] {
    let mut sim = site_with(0, local_surge);
    let both = [run(&mut sim, &[profile, app.clone()]), run(&mut sim, &[app.image("v2")])];
    assert_eq!(both[1].pods_created, both[1].replicas);
    both
}

#[test]
fn with_local_surge_the_split_is_kept_and_only_surge_pods_pass_the_cap() {
    for (replicas, cap, surge, unavailable, peak_local) in SHAPES {
        let app = web(replicas).rolling(surge, unavailable);
        let [before, cci_first] = roll(true, ranked(cap, CCI_FIRST), app.clone());
        let [_, local_first] = roll(true, ranked(cap, LOCAL_FIRST), app);
        assert_eq!([&before, &cci_first, &local_first].map(split), [(cap, replicas - cap); 3]);
        assert_eq!(cci_first.peak_local, peak_local, "{replicas} replicas");
        assert!(local_first.peak_local > cap && local_first.peak_local <= peak_local, "{local_first:?}");
        assert_eq!(cci_first.peak_cci > 0, replicas > cap);
    }
}

#[test]
fn without_local_surge_the_cap_is_never_passed_and_the_split_drifts() {
    let drifted = [((6, 4), 4), ((4, 11), 11), ((2, 28), 28), ((3, 9), 9), ((0, 20), 30)];
    for ((replicas, cap, surge, unavailable, _), drifted) in SHAPES.into_iter().zip(drifted) {
        let app = web(replicas).rolling(surge, unavailable);
        let [_, cci_first] = roll(false, ranked(cap, CCI_FIRST), app.clone());
        let [_, local_first] = roll(false, ranked(cap, LOCAL_FIRST), app);
        assert_eq!((cci_first.peak_local, local_first.peak_local), (cap, cap));
        assert_eq!((split(&cci_first), cci_first.peak_cci), drifted);
    }
}

#[test]
fn a_second_rollout_or_a_scaling_half_way_ends_at_the_cap() {
    for priorities in [CCI_FIRST, LOCAL_FIRST] {
        for (from, image, to) in [(30, "v3", 30), (15, "v2", 30), (30, "v2", 15)] {
            let (mut sim, app) = (site_with(0, true), web(from).rolling("25%", 0));
            run(&mut sim, &[ranked(10, priorities), app.clone()]);
            assert_eq!(sim.apply(&app.clone().image("v2")), Ok(()));
            sim.run_for(Duration::from_secs(5));
            let after = run(&mut sim, &[app.image(image).replicas(to)]);
            assert_eq!(split(&after), (10, to - 10), "{from} to {to} replicas, {priorities:?}");
            assert!(after.peak_local <= 18);
        }
    }
}

#[test]
fn a_stalled_rollout_keeps_its_surge_across_a_restart_and_a_rollback_restores_the_split() {
    for priorities in [CCI_FIRST, LOCAL_FIRST] {
        let (mut sim, app) = (site_with(0, true), web(15).rolling("35%", "35%"));
        run(&mut sim, &[ranked(10, priorities), app.clone()]);
        let stalled = run(&mut sim, &[app.clone().image("bad")]);
        assert!(stalled.local > 10 && stalled.peak_local <= 16, "{stalled:?}");
        assert_silent(&mut sim);
        assert_eq!(split(&run(&mut sim, &[app])), (10, 5));
    }
}

#[test]
fn workloads_that_share_a_cap_keep_their_own_places() {
    let app = |name, replicas, image| deployment(name, replicas, image).rolling("35%", "35%");
    for priorities in [CCI_FIRST, LOCAL_FIRST] {
        let mut sim = site_with(0, true);
        run(&mut sim, &[ranked(10, priorities), app("a", 6, "v1")]);
        for images in [["v1", "v1"], ["v1", "v2"], ["v3", "v3"]] {
            let after = step(&mut sim, &[app("a", 6, images[0]), app("b", 9, images[1])]);
            assert_eq!(splits(&after), [(6, 0), (4, 5)], "{images:?}, {priorities:?}");
        }
    }
}

#[test]
fn held_places_survive_a_restart_while_their_workload_has_no_pods() {
    let mut sim = site_with(0, true);
    let app = deployment("a", 4, "v1").spec(json!({"strategy": {"type": "Recreate"}}));
    step(&mut sim, &[capped(4), app.clone()]);
    assert_eq!(
        get(&sim, "ScheduleProfile", "all")["status"]["held"],
        json!([{"kind": "Deployment", "name": "a", "local": 4}])
    );
    assert_eq!(sim.apply(&app.image("v2")), Ok(()));
    sim.run_for(Duration::from_millis(1));
    sim.restart_engine();
    assert_eq!(splits(&step(&mut sim, &[deployment("b", 3, "v1")])), [(4, 0), (0, 3)]);

    assert_eq!(sim.delete("Deployment", "default", "a"), Ok(()));
    assert_eq!(split(&run(&mut sim, &[deployment("b", 5, "v1")])), (2, 3));
    assert_eq!(
        get(&sim, "ScheduleProfile", "all")["status"]["held"],
        json!([{"kind": "Deployment", "name": "b", "local": 2}])
    );
}

#[test]
fn workloads_without_surge_pods_keep_their_split_in_either_mode() {
    for local_surge in [true, false] {
        let [_, set] = roll(local_surge, capped(4), stateful_set("db", 7, "v1"));
        assert_eq!((split(&set), set.peak_local, set.peak_cci), ((4, 3), 4, 3));
        let [_, recreated] = roll(local_surge, capped(10), web(15).spec(json!({"strategy": {"type": "Recreate"}})));
        assert_eq!((split(&recreated), recreated.peak_local), ((10, 5), 10));
    }
}

#[test]
fn a_new_cap_moves_no_pod_and_the_next_rollout_meets_it() {
    let mut sim = site_with(0, true);
    run(&mut sim, &[capped(10), web(15)]);
    for (cap, image, before) in [(4, "v2", (10, 5)), (14, "v3", (4, 11))] {
        let unmoved = step(&mut sim, &[capped(cap)]).workloads.remove(0);
        assert_eq!((split(&unmoved), unmoved.pods_created), (before, 0));
        assert_eq!(split(&run(&mut sim, &[web(15).image(image)])), (cap, 15 - cap));
    }
}

#[test]
fn scaling_out_earns_no_surge() {
    let mut sim = site_with(0, true);
    run(&mut sim, &[capped(50), web(1)]);
    let grown = run(&mut sim, &[web(200)]);
    assert_eq!((split(&grown), grown.peak_local), ((50, 150), 50));
}
