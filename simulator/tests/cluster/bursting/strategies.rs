//! What each strategy and cap does with new pods.

use super::*;
use crate::support::{near, placement, pod, reason, run};

#[test]
fn each_strategy_keeps_a_cap_on_either_side_in_both_versions() {
    let cases = [
        ("localPrefer", json!(null), [5, 0, 0], ""),
        ("localPrefer", json!({"local": {"maxNum": 2}}), [2, 3, 0], "local.maxNum of 2 is reached"),
        ("localPrefer", json!({"local": {"maxNum": 0}}), [0, 5, 0], "local.maxNum of 0 is reached"),
        ("localPrefer", json!({"cci": {"maxNum": 2}}), [5, 0, 0], ""),
        ("enforce", json!(null), [0, 5, 0], "the strategy is enforce"),
        ("enforce", json!({"local": {"maxNum": 2}}), [0, 5, 0], "the strategy is enforce"),
        (
            "enforce",
            json!({"cci": {"maxNum": 2}}),
            [0, 2, 3],
            "the strategy is enforce, and cci.maxNum of 2 is reached",
        ),
        ("auto", json!({"local": {"maxNum": 0}}), [0, 5, 0], "local.maxNum of 0 is reached"),
        ("auto", json!({"cci": {"maxNum": 0}}), [5, 0, 0], ""),
        ("off", json!(null), [5, 0, 0], ""),
        ("off", json!({"local": {"maxNum": 2}}), [2, 0, 3], "local.maxNum of 2 is reached, and the strategy is off"),
    ];
    for version in ["scheduling.cci.io/v1", "scheduling.cci.io/v2"] {
        for (strategy, location, counts, last_reason) in cases.clone() {
            let (mut sim, case) = (site(), format!("{strategy} {location}"));
            let web = run(&mut sim, &[profile(strategy, location).with(json!({"apiVersion": version})), web(5)]);
            assert_eq!([web.local, web.cci, web.pending], counts, "{case}");
            let reasons = stated_reasons(&sim);
            assert_eq!(reasons.len() as u32, web.cci + web.pending, "{case}");
            assert_eq!(reasons.last().map_or("", String::as_str), last_reason, "{case}");
            assert_silent(&mut sim);
        }
    }
}

#[test]
fn auto_lets_the_scheduler_choose_within_the_caps() {
    let mut sim = site();
    let web = run(&mut sim, &[profile("auto", json!({"cci": {"maxNum": 2}})), web(20).cpu("4")]);
    assert_eq!(split(&web), (18, 2));
    assert_eq!(stated_reasons(&sim), ["the strategy is auto, so the scheduler chooses"; 2]);
}

#[test]
fn pods_that_cannot_run_on_cci_wait_at_the_cap_and_say_why() {
    let host_path = |path| json!({"volumes": [{"name": "host", "hostPath": {"path": path}}]});
    let cases = [
        (web(2).pod(json!({"hostNetwork": true})), "it uses the host's network"),
        (web(2).pod(host_path("/var/log")), "it has a hostPath volume"),
        (
            web(2).pod(json!({"resourceClaims": [{"name": "gpu", "resourceClaimName": "gpu"}]})),
            "it has resource claims",
        ),
        (web(2).cpu("33"), "it asks for more than 32 CPUs"),
    ];
    for (app, obstacle) in cases {
        let web = run(&mut site(), &[capped(1), app]);
        assert_eq!((split(&web), web.pending), ((1, 0), 1));
        assert_eq!(reason(&web), format!("local.maxNum of 1 is reached, and the pod cannot run on CCI: {obstacle}"));
    }
    let replaced = json!({"template": {"metadata": {"annotations": {keys::HOST_PATH_REPLACEMENT: "[]"}}}});
    for app in
        [web(2).pod(host_path("/etc/localtime")), web(2).pod(host_path("/var/log")).spec(replaced), web(2).cpu("32")]
    {
        assert_eq!(split(&run(&mut site(), &[capped(1), app])), (1, 1));
    }
}

#[test]
fn a_pod_that_cannot_burst_holds_up_no_other_and_takes_the_next_local_place() {
    let mut sim = site();
    run(&mut sim, &[capped(1), pod("first"), deployment("agent", 1, "v1").pod(json!({"hostNetwork": true}))]);
    assert_eq!(splits(&step(&mut sim, &[web(2)])), [(0, 0), (0, 2)]);
    assert_eq!(sim.delete("Pod", "default", "first"), Ok(()));
    assert_eq!(splits(&step(&mut sim, &[])), [(1, 0), (0, 2)]);
    assert_eq!(stated_reasons(&sim), ["local.maxNum of 1 is reached"; 2]);
}

#[test]
fn pods_past_the_cap_wait_for_a_virtual_node_that_takes_pods() {
    let not_ready = json!({"status": {"conditions": [{"type": "Ready", "status": "False"}]}});
    for trouble in [None, Some(json!({"spec": {"unschedulable": true}})), Some(not_ready)] {
        let mut sim = site();
        assert_eq!(sim.delete("Node", "", CCI), Ok(()));
        step(&mut sim, trouble.map(|trouble| virtual_node().with(trouble)).as_slice());
        let waiting = run(&mut sim, &[capped(2), web(5)]);
        assert_eq!((split(&waiting), waiting.pending), ((2, 0), 3));
        assert_eq!(reason(&waiting), "local.maxNum of 2 is reached, and no virtual node is ready");
        assert_silent(&mut sim);
        assert_eq!(splits(&step(&mut sim, &[virtual_node()])), [(2, 3)]);
        assert_eq!(stated_reasons(&sim), ["local.maxNum of 2 is reached"; 3]);
    }
}

#[test]
fn pods_from_before_the_profile_count_and_are_given_no_reason() {
    let mut sim = site();
    let pinned = json!({"nodeSelector": {"type": "virtual-kubelet"}, "tolerations": [{"operator": "Exists"}]});
    step(&mut sim, &[deployment("old", 3, "v1"), deployment("remote", 2, "v1").pod(pinned)]);
    assert_eq!(splits(&step(&mut sim, &[capped(4), web(2)])), [(3, 0), (0, 2), (1, 1)]);
    assert_eq!(stated_reasons(&sim), ["local.maxNum of 4 is reached"]);
}

#[test]
fn a_pinned_pod_stays_on_its_nodes_or_goes_to_cci() {
    let mut sim = site();
    let app = web(6).pod(json!({"nodeSelector": {"disk": "ssd"}}));
    let web = run(&mut sim, &[node("fast", 4, &[("disk", "ssd")]), capped(4), app]);
    assert_eq!(placement(&web), "cci=2 fast=4");
}

#[test]
fn a_hard_spread_sends_no_pod_to_cci_below_the_cap() {
    let spread = near("web", manifests::HOSTNAME).with(json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}));
    let app = web(10).pod(json!({"topologySpreadConstraints": [spread]}));
    assert_eq!(split(&run(&mut site(), &[node("second", 8, &[]), capped(10), app])), (10, 0));
}

#[test]
fn a_pod_that_tolerates_every_taint_prefers_local_nodes_and_says_so_if_it_leaves_them() {
    let tolerant = |replicas| web(replicas).cpu("25").pod(json!({"tolerations": [{"operator": "Exists"}]}));
    let mut sim = site();
    assert_eq!(split(&run(&mut sim, &[capped(9), tolerant(2)])), (2, 0));
    let web = run(&mut sim, &[tolerant(5)]);
    assert_eq!(split(&web), (4, 1));
    assert_eq!(reason(&web), "the scheduler put it there, since it tolerates the virtual node's taint");
}

#[test]
fn a_pod_that_must_not_burst_stays_local_whatever_it_tolerates() {
    for toleration in
        [json!({"operator": "Exists"}), json!({"key": VirtualNode::default().taint, "operator": "Exists"})]
    {
        let tolerant = web(5).cpu("25").pod(json!({"tolerations": [toleration]}));
        let web_only = json!({"metadata": {"name": "web"}, "spec": {"objectLabels": {"matchLabels": {"app": "web"}}}});
        let off_with_a_cap = vec![profile("off", json!({"local": {"maxNum": 9}}))];
        for mut all in [off_with_a_cap, vec![capped(9), profile("off", Value::Null).with(web_only)]] {
            all.push(tolerant.clone());
            let web = run(&mut site(), &all);
            assert_eq!((split(&web), web.pending), ((4, 0), 1));
        }
    }
}
