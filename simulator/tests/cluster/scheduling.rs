use serde_json::{Value, json};

use crate::support::*;

fn requiring(terms: Value) -> Value {
    json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}})
}

fn listening(name: &str, replicas: u32, port: Value) -> Value {
    let port = json!({"containerPort": 80, "hostPort": 8080}).with(port);
    deployment(name, replicas, "v1").pod(json!({"containers": [{"name": "c", "image": "v1", "ports": [port]}]}))
}

fn tainted(name: &str, effect: &str) -> Value {
    node(name, 8, &[]).spec(json!({"taints": [{"key": "gpu", "value": "yes", "effect": effect}]}))
}

#[test]
fn a_pending_pod_gives_each_nodes_reason() {
    under_any_seed(|sim| {
        let cordoned = node("cordoned", 8, &[]).spec(json!({"unschedulable": true}));
        let shop = deployment("shop", 3, "v1").cpu("1500m").pod(json!({"nodeSelector": {"disk": "ssd"}}));
        let nodes = [cordoned, tainted("gpu", "NoSchedule"), node("plain", 8, &[]), node("ssd", 2, &[("disk", "ssd")])];
        step(sim, &nodes);
        let shop = run(sim, &[shop]);
        let expected = "0/4 nodes are available: 1 Insufficient cpu, 1 node(s) didn't match Pod's node affinity/selector, \
                        1 node(s) had untolerated taint {gpu: yes}, 1 node(s) were unschedulable.";
        assert_eq!(shop.reasons, [(expected.to_owned(), 2)].into());
    });
}

#[test]
fn pending_pods_start_when_room_appears() {
    under_any_seed(|sim| {
        run(sim, &[node("a", 3, &[]), deployment("hog", 2, "v1").cpu("1")]);
        let shop = [deployment("shop", 5, "v1").cpu("1")];
        assert_eq!(run(sim, &shop).pending, 4);
        sim.delete("Deployment", "default", "hog").unwrap();
        assert_eq!(run(sim, &shop).pending, 2);
        sim.apply(&node("b", 2, &[])).unwrap();
        assert_eq!(placement(&run(sim, &shop)), "a=3 b=2");
    });
}

#[test]
fn node_affinity_terms_are_alternatives_and_their_parts_all_hold() {
    let rule = |key: &str, operator: &str, values: &[&str]| json!({"key": key, "operator": operator, "values": values});
    let labels = |rules: &[Value]| json!({"matchExpressions": rules});
    let named = |operator, name| json!({"matchFields": [rule("metadata.name", operator, &[name])]});
    for (terms, expected) in [
        (json!([labels(&[rule("rack", "In", &["9", "10"])])]), "a=1 b=1"),
        (json!([labels(&[rule("rack", "NotIn", &["9"])])]), "b=1 c=1"),
        (json!([labels(&[rule("rack", "Gt", &["9"])])]), "b=1"),
        (json!([labels(&[rule("rack", "Exists", &[]), rule("rack", "Lt", &["10"])])]), "a=1"),
        (json!([labels(&[rule("rack", "DoesNotExist", &[])]), named("In", "a")]), "a=1 c=1"),
        (json!([named("In", "c"), labels(&[rule("rack", "In", &["10"])])]), "b=1 c=1"),
        (json!([named("NotIn", "b")]), "a=1 c=1"),
    ] {
        // Enough other nodes make the scheduler use its index.
        for others in [0, 120] {
            let sim = &mut cluster(0);
            let mut all: Vec<_> = (0..others).map(|index| tainted(&format!("x{index}"), "NoSchedule")).collect();
            all.extend([node("a", 8, &[("rack", "9")]), node("b", 8, &[("rack", "10")]), node("c", 8, &[])]);
            all.push(listening("shop", 3, json!({})).pod(requiring(terms.clone())));
            assert_eq!(placement(&run(sim, &all)), expected, "{terms}");
        }
    }
}

#[test]
fn tolerations_get_past_taints_and_cordons() {
    for (toleration, expected) in [
        (json!({"key": "gpu", "value": "no"}), ""),
        (json!({"key": "gpu", "value": "yes", "effect": "NoExecute"}), "evicting=1"),
        (json!({"key": "gpu", "operator": "Exists"}), "evicting=1 tainted=1"),
        (json!({"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}), "cordoned=1"),
        (json!({"operator": "Exists"}), "cordoned=1 evicting=1 tainted=1"),
    ] {
        let cordoned = node("cordoned", 8, &[]).spec(json!({"unschedulable": true}));
        let shop = listening("shop", 3, json!({})).pod(json!({"tolerations": [toleration]}));
        let all = [cordoned, tainted("evicting", "NoExecute"), tainted("tainted", "NoSchedule"), shop];
        assert_eq!(placement(&run(&mut cluster(0), &all)), expected);
    }
}

#[test]
fn a_host_port_is_taken_for_one_protocol_and_address() {
    let sim = &mut cluster(0);
    run(sim, &[node("a", 8, &[]), listening("first", 1, json!({"hostIP": "10.0.0.1"}))]);
    for (name, port, ready) in [
        ("same", json!({"hostIP": "10.0.0.1"}), 0),
        ("wildcard", json!({}), 0),
        ("address", json!({"hostIP": "10.0.0.2"}), 1),
        ("protocol", json!({"protocol": "UDP"}), 1),
    ] {
        assert_eq!(run(sim, &[listening(name, 1, port)]).ready, ready, "{name}");
    }
}

#[test]
fn scoring_follows_preferences_then_spreads() {
    under_any_seed(|sim| {
        step(sim, &[node("a", 8, &[]), node("b", 8, &[("disk", "ssd")]), tainted("c", "PreferNoSchedule")]);
        assert_eq!(placement(&run(sim, &[deployment("even", 6, "v1")])), "a=3 b=3");
        let term = json!({"matchExpressions": [{"key": "disk", "operator": "Exists"}]});
        let preference = json!({"affinity": {"nodeAffinity": {PREFERRED: [{"weight": 1, "preference": term}]}}});
        assert_eq!(placement(&run(sim, &[deployment("picky", 3, "v1").pod(preference)])), "b=3");
    });
}

#[test]
fn the_emptier_node_wins() {
    under_any_seed(|sim| {
        let all = [node("a", 2, &[]), node("b", 16, &[]), deployment("shop", 1, "v1").cpu("1")];
        assert_eq!(placement(&run(sim, &all)), "b=1");
    });
}

#[test]
fn a_seed_gives_one_run_and_another_seed_another() {
    let pods = |seed| {
        let sim = &mut cluster(seed);
        run(sim, &[node("a", 8, &[]), node("b", 8, &[]), deployment("shop", 5, "v1")]);
        (step(sim, &[deployment("shop", 5, "v2")]), sim.list("Pod"))
    };
    assert_eq!(pods(7), pods(7));
    assert_ne!(pods(7).1, pods(8).1);
}
