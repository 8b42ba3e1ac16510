//! Pods for which local nodes have no room. Four of 25 CPUs fill the local node.

use std::time::Duration;

use super::*;
use crate::support::{of_pods, pod, run, stateful_set};

const NO_ROOM: &str = "no local node can take the pod";

#[test]
fn pods_of_any_owner_overflow_and_none_is_deleted() {
    let pinned = json!({"nodeSelector": {manifests::HOSTNAME: "local"}});
    for local_surge in [true, false] {
        for app in [web(7), web(7).pod(pinned.clone()), stateful_set("db", 7, "v1")] {
            let mut sim = site_with(0, local_surge);
            let app = run(&mut sim, &[capped(10), app.cpu("25")]);
            assert_eq!((split(&app), app.pods_deleted), ((4, 3), 0));
            assert_eq!(stated_reasons(&sim), [NO_ROOM; 3]);
            assert_silent(&mut sim);
        }
    }
    let mut sim = site();
    let spec = web(1).cpu("25")["spec"]["template"]["spec"].take();
    step(&mut sim, &[capped(10)]);
    step(&mut sim, &["a", "b", "c", "d", "e"].map(|name| pod(name).spec(spec.clone())));
    assert_eq!(of_pods(&sim, "/spec/nodeName"), ["local", "local", "local", "local", CCI]);
}

#[test]
fn a_pod_stays_local_if_room_comes_within_the_grace() {
    let mut sim = site();
    step(&mut sim, &[capped(10)]);
    assert_eq!(sim.apply(&web(5).cpu("25")), Ok(()));
    sim.run_for(Duration::from_secs(10));
    assert_eq!(splits(&step(&mut sim, &[node("second", 25, &[])])), [(5, 0)]);
    assert_eq!(stated_reasons(&sim), [""; 0]);
}

#[test]
fn the_grace_outlasts_pods_that_are_slow_to_stop() {
    let settings = Settings { webhook: true, ..Settings::default() };
    let mut sim = Simulation::new(Options { settings, stop_delay: Duration::from_secs(60), ..Options::default() });
    let app = web(4).cpu("1").rolling(0, 1);
    run(&mut sim, &[node("local", 4, &[]), capped(10), app.clone()]);
    let rolled = run(&mut sim, &[app.pod_labels(json!({"release": "2"}))]);
    assert_eq!((split(&rolled), rolled.pods_created), ((4, 0), 4));
}

#[test]
fn pods_that_stop_early_put_off_an_overflow_no_longer() {
    let (mut sim, app) = (site(), web(4).cpu("25").pod(json!({"terminationGracePeriodSeconds": 300})));
    run(&mut sim, &[capped(10), app.clone()]);
    run(&mut sim, &[app.clone().replicas(3)]);
    assert_eq!(sim.apply(&app.replicas(5)), Ok(()));
    sim.run_for(Duration::from_secs(13));
    assert_eq!(splits(&sim.end_step()), [(4, 1)]);
}

#[test]
fn surge_pods_overflow_from_a_full_node() {
    let (mut sim, app) = (site_with(0, true), web(4).cpu("25").rolling(1, 0));
    run(&mut sim, &[capped(10), app.clone()]);
    assert_eq!(split(&run(&mut sim, &[app.pod_labels(json!({"release": "2"}))])), (3, 1));
}

#[test]
fn at_the_cci_cap_a_pod_waits_for_room_on_either_side() {
    let mut sim = site();
    let cci_cap = |cap| profile("localPrefer", json!({"cci": {"maxNum": cap}}));
    let web = run(&mut sim, &[cci_cap(1), web(7).cpu("25")]);
    assert_eq!((split(&web), web.pending), ((4, 1), 2));
    let waits = format!("{NO_ROOM}, and cci.maxNum of 1 is reached");
    assert_eq!(stated_reasons(&sim), [NO_ROOM, &waits, &waits]);
    assert_eq!(web.reasons.iter().filter(|(reason, _)| reason.contains(&waits)).map(|(_, pods)| pods).sum::<u32>(), 2);
    assert_silent(&mut sim);

    assert_eq!(splits(&step(&mut sim, &[cci_cap(2)])), [(4, 2)]);
    assert_eq!(splits(&step(&mut sim, &[node("second", 25, &[])])), [(5, 2)]);
    assert_eq!(stated_reasons(&sim), [NO_ROOM; 2]);
}

#[test]
fn a_waiting_pod_loses_its_reason_with_its_profile() {
    let mut sim = site();
    cordon(&mut sim, true);
    run(&mut sim, &[capped(10), web(5).cpu("25")]);
    assert_eq!(stated_reasons(&sim), [format!("{NO_ROOM}, and no virtual node is ready")]);
    assert_eq!(sim.delete("ScheduleProfile", "default", "all"), Ok(()));
    cordon(&mut sim, false);
    assert_eq!(splits(&step(&mut sim, &[])), [(4, 0)]);
    assert_eq!(stated_reasons(&sim), [""; 0]);
}

#[test]
fn a_new_profile_takes_over_pending_pods_unless_it_is_off() {
    for (strategy, expected) in [("localPrefer", (4, 2)), ("auto", (4, 2)), ("off", (4, 0))] {
        let mut sim = site();
        run(&mut sim, &[web(6).cpu("25")]);
        assert_eq!(splits(&step(&mut sim, &[profile(strategy, Value::Null)])), [expected], "{strategy}");
    }
}

#[test]
fn a_pending_pod_that_is_pinned_from_before_the_profile_takes_no_place_on_cci() {
    let mut sim = site();
    run(&mut sim, &[deployment("old", 5, "v1").cpu("25").pod(json!({"nodeSelector": {manifests::HOSTNAME: "local"}}))]);
    step(&mut sim, &[profile("localPrefer", json!({"cci": {"maxNum": 1}}))]);
    let pinned = "the pod cannot run on CCI: it has node constraints, and was created without the gate";
    assert_eq!(stated_reasons(&sim), [format!("{NO_ROOM}, and {pinned}")]);
    assert_eq!(split(&run(&mut sim, &[web(1).cpu("25")])), (0, 1));
}

#[test]
fn the_grace_outlasts_a_slow_pod_that_was_the_last_of_its_group() {
    let app = web(1).cpu("8").rolling(0, 1);
    let labelled = app.clone().pod_labels(json!({keys::BURST_TO_CCI[0]: "localPrefer"}));
    let settings = Settings { webhook: true, ..Settings::default() };
    let mut sim = Simulation::new(Options { settings, stop_delay: Duration::from_secs(25), ..Options::default() });
    run(&mut sim, &[node("local", 8, &[]), labelled.clone()]);
    let rolled = run(&mut sim, &[labelled.pod_labels(json!({"release": "2"}))]);
    assert_eq!((split(&rolled), rolled.pods_created), ((1, 0), 1));
}
