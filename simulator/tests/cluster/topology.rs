use serde_json::{Value, json};

use crate::support::*;

fn spread(app: &str, key: &str, more: Value) -> Value {
    let rule = near(app, key).with(json!({"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"})).with(more);
    json!({"topologySpreadConstraints": [rule]})
}

fn attract(app: &str, key: &str) -> Value {
    json!({"affinity": {"podAffinity": {REQUIRED: [near(app, key)]}}})
}

fn on(host: &str) -> Value {
    json!({"nodeSelector": {HOST: host}})
}

fn zoned() -> [Value; 3] {
    [node("n1", 8, &[(ZONE, "north")]), node("n2", 8, &[(ZONE, "north")]), node("s1", 8, &[(ZONE, "south")])]
}

#[test]
fn anti_affinity_allows_one_pod_a_domain_and_any_outside_domains() {
    under_any_seed(|sim| {
        step(sim, &zoned());
        let shop = [deployment("shop", 5, "v1").pod(repel("shop", ZONE))];
        let first = run(sim, &shop);
        assert_eq!(
            (first.ready, reason(&first)),
            (2, "0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules.")
        );
        sim.apply(&node("nowhere", 8, &[])).unwrap();
        assert_eq!(run(sim, &shop).pods_per_node["nowhere"], 3);
    });
}

#[test]
fn a_rollout_that_needs_a_spare_host_deadlocks_until_a_pod_may_go_down() {
    under_any_seed(|sim| {
        step(sim, &zoned());
        let shop = |image| deployment("shop", 3, image).pod(repel("shop", HOST));
        run(sim, &[shop("v1")]);
        assert_eq!(run(sim, &[shop("v2")]).pending, 1);
        run(sim, &[shop("v2").spec(json!({"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}))]);
        assert_eq!(images(sim), ["v2"; 3]);
    });
}

#[test]
fn a_running_pods_anti_affinity_binds_those_it_names_in_its_namespaces() {
    under_any_seed(|sim| {
        step(sim, &zoned());
        run(sim, &[deployment("loner", 1, "v1").pod(repel("shop", ZONE)).pod(on("n1"))]);
        let shop = deployment("shop", 2, "v1").pod(on("n2"));
        assert!(reason(&run(sim, std::slice::from_ref(&shop))).contains("existing pods anti-affinity"));
        let elsewhere = step(sim, &[shop.clone().with(json!({"metadata": {"namespace": "other"}}))]);
        assert_eq!(elsewhere.workloads.last().map(|shop| shop.ready), Some(2));
        sim.delete("Deployment", "default", "loner").unwrap();
        assert_eq!(run(sim, &[shop]).ready, 2);
    });
}

#[test]
fn affinity_waits_for_its_companion_unless_it_is_its_own() {
    under_any_seed(|sim| {
        step(sim, &zoned());
        let shop = [deployment("shop", 2, "v1").pod(attract("cache", ZONE))];
        assert_eq!(run(sim, &shop).pending, 2);
        sim.apply(&deployment("cache", 1, "v1").pod(on("s1"))).unwrap();
        assert_eq!(placement(&run(sim, &shop)), "s1=2");
        let flock = run(sim, &[deployment("flock", 4, "v1").pod(attract("flock", HOST))]);
        assert_eq!((flock.ready, flock.pods_per_node.len()), (4, 1));
    });
}

#[test]
fn preferred_anti_affinity_steers_both_ways_but_never_blocks() {
    under_any_seed(|sim| {
        step(sim, &zoned());
        let avoid = |app| json!({"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": 50, "podAffinityTerm": near(app, ZONE)}]}}});
        run(sim, &[deployment("loner", 1, "v1").pod(avoid("named")).pod(on("n1"))]);
        assert_eq!(placement(&run(sim, &[deployment("named", 2, "v1")])), "s1=2");
        assert_eq!(placement(&run(sim, &[deployment("shy", 2, "v1").pod(avoid("loner"))])), "s1=2");
        assert_eq!(run(sim, &[deployment("forced", 2, "v1").pod(avoid("loner")).pod(on("n1"))]).ready, 2);
    });
}

#[test]
fn the_policies_decide_which_domains_cap_the_others() {
    let north = json!({"nodeSelector": {ZONE: "north"}});
    for (rule, selector, ready) in [
        (json!({}), json!({}), 2),
        (json!({"maxSkew": 2}), json!({}), 4),
        (json!({"nodeTaintsPolicy": "Honor"}), json!({}), 7),
        (json!({"nodeTaintsPolicy": "Honor", "minDomains": 3}), json!({}), 2),
        (json!({}), north.clone(), 7),
        (json!({"nodeAffinityPolicy": "Ignore"}), north.clone(), 2),
        (json!({"whenUnsatisfiable": "ScheduleAnyway"}), json!({}), 7),
        (json!({"labelSelector": {"matchLabels": {"app": "other"}}}), json!({}), 7),
        (json!({"topologyKey": "rack"}), json!({}), 0),
    ] {
        let [n1, n2, s1] = zoned();
        let s1 = s1.spec(json!({"taints": [{"key": "closed", "effect": "NoSchedule"}]}));
        let shop = deployment("shop", 7, "v1").pod(spread("shop", HOST, rule.clone())).pod(selector);
        assert_eq!(run(&mut cluster(0), &[n1, n2, s1, shop]).ready, ready, "{rule}");
    }
}

#[test]
fn match_label_keys_spread_each_revision_by_itself() {
    under_any_seed(|sim| {
        step(sim, &zoned());
        let rule = spread("shop", ZONE, json!({"matchLabelKeys": ["pod-template-hash"]}));
        for image in ["v1", "v2", "v3"] {
            assert_eq!(run(sim, &[deployment("shop", 8, image).pod(rule.clone())]).pods_per_node["s1"], 4);
        }
    });
}

#[test]
fn a_skewed_pod_starts_once_another_workload_evens_things_out() {
    under_any_seed(|sim| {
        step(sim, &zoned());
        let rule = spread("shop", ZONE, json!({"nodeAffinityPolicy": "Ignore"}));
        let shop = [deployment("shop", 2, "v1").pod(rule).pod(on("s1"))];
        assert_eq!(run(sim, &shop).pending, 1);
        sim.apply(&pod("twin").with(json!({"metadata": {"labels": {"app": "shop"}}})).spec(on("n1"))).unwrap();
        assert_eq!(run(sim, &shop).pending, 0);
    });
}
