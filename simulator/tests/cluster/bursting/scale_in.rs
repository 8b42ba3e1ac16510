//! Which side a Deployment shrinks from.

use super::*;
use crate::support::run;

#[test]
fn the_side_with_the_larger_priority_goes_first_and_on_a_tie_cci_does() {
    let only_local = capped(10).spec(json!({"location": {"local": {"scaleDownPriority": 10}}}));
    for (profile, left) in [
        (ranked(10, CCI_FIRST), (10, 5)),
        (ranked(10, LOCAL_FIRST), (5, 10)),
        (ranked(10, [-1, -2]), (5, 10)),
        (ranked(10, [i32::MIN, i32::MAX]), (10, 5)),
        (only_local, (5, 10)),
        (capped(10), (10, 5)),
        (ranked(10, [7, 7]), (10, 5)),
        (ranked(10, [i32::MAX; 2]), (10, 5)),
        (ranked(10, [i32::MIN; 2]), (10, 5)),
    ] {
        let mut sim = site();
        run(&mut sim, &[profile.clone(), web(20)]);
        assert_eq!(split(&run(&mut sim, &[web(15)])), left, "{}", profile["spec"]);
    }
}

#[test]
fn edited_priorities_reach_running_pods() {
    let mut sim = site();
    run(&mut sim, &[ranked(10, CCI_FIRST), web(20)]);
    step(&mut sim, &[ranked(10, LOCAL_FIRST)]);
    assert_eq!(split(&run(&mut sim, &[web(15)])), (5, 10));
}

#[test]
fn on_a_tie_local_pods_above_the_cap_go_before_those_on_cci() {
    for local_surge in [true, false] {
        let mut sim = site_with(0, local_surge);
        run(&mut sim, &[capped(10), web(15)]);
        step(&mut sim, &[capped(4)]);
        step(&mut sim, &[capped(7)]);
        assert_silent(&mut sim);
        for (replicas, left) in [(13, (8, 5)), (10, (7, 3)), (6, (6, 0))] {
            assert_eq!(split(&run(&mut sim, &[web(replicas)])), left);
        }
    }
}

#[test]
fn notes_that_were_edited_by_hand_are_put_right() {
    let mut sim = site();
    run(&mut sim, &[ranked(0, CCI_FIRST), web(1)]);
    let name = crate::support::of_pods(&sim, "/metadata/name").remove(0);
    let notes = |sim: &Simulation| sim.list("Pod")[0]["metadata"]["annotations"].clone();
    let before = notes(&sim);
    assert_eq!([&before[keys::SIDE], &before[keys::DELETION_COST]], ["cci", "-10"]);
    let edit = json!({"metadata": {"annotations": {keys::SIDE: "nowhere", keys::DELETION_COST: "5"}}});
    assert_eq!(sim.patch("Pod", "default", &name, &edit), Ok(()));
    step(&mut sim, &[]);
    assert_eq!(notes(&sim), before);
}

/// An ordered StatefulSet removes no pod until those that stay are ready.
#[test]
fn a_stateful_set_that_loses_a_pod_as_it_shrinks_gets_it_back() {
    let (mut sim, db) = (site_with(0, true), crate::support::stateful_set("db", 5, "v1"));
    assert_eq!(split(&run(&mut sim, &[capped(2), db.clone()])), (2, 3));
    assert_eq!(sim.delete("Pod", "default", "db-2"), Ok(()));
    let shrunk = run(&mut sim, &[db.replicas(3)]);
    assert_eq!((split(&shrunk), shrunk.pending), ((2, 1), 0));
}
