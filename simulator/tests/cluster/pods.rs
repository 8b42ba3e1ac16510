use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

fn gated() -> Value {
    let term = json!({"matchExpressions": [{"key": HOST, "operator": "Exists"}]});
    pod("solo").spec(json!({
        "schedulingGates": [{"name": "example.com/wait"}],
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "tolerations": [{"key": "edge", "operator": "Exists"}],
        "affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}},
    }))
}

fn release() -> Value {
    json!({"spec": {"schedulingGates": [{"name": "example.com/wait", "$patch": "delete"}]}})
}

#[test]
fn a_deployments_pod_looks_like_a_real_one() {
    let sim = &mut cluster(0);
    run(sim, &[node("a", 1, &[]), deployment("shop", 1, "v1")]);
    let pod = &sim.list("Pod")[0];
    let set = format!("shop-{}", pod["metadata"]["labels"]["pod-template-hash"].as_str().unwrap());
    let owner = &pod["metadata"]["ownerReferences"][0];
    assert_eq!(
        [&owner["kind"], &owner["name"], &owner["controller"]],
        [&json!("ReplicaSet"), &json!(set), &json!(true)]
    );
    assert!(pod["metadata"]["name"].as_str().unwrap().starts_with(&set));
    assert_eq!(
        [&pod["spec"]["nodeName"], &pod["status"]["phase"], &condition(pod, "Ready")["status"]],
        ["a", "Running", "True"]
    );
    assert_eq!(poolwright_k8s::validate_pod(pod), []);
}

#[test]
fn a_stateful_sets_pod_has_its_own_name_and_claims_and_can_be_patched() {
    let sim = &mut cluster(0);
    let claim = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    run(sim, &[stateful_set("db", 1, "v1").spec(json!({"serviceName": "peers", "volumeClaimTemplates": [claim]}))]);
    sim.patch("Pod", "default", "db-0", &json!({"metadata": {"annotations": {"seen": "yes"}}})).unwrap();
    let pod = get(sim, "Pod", "db-0");
    let labels = &pod["metadata"]["labels"];
    assert_eq!(labels["controller-revision-hash"], get(sim, "StatefulSet", "db")["status"]["updateRevision"]);
    assert_eq!([&labels["apps.kubernetes.io/pod-index"], &pod["spec"]["subdomain"]], ["0", "peers"]);
    assert_eq!(pod["spec"]["volumes"], json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}}]));
}

#[test]
fn a_running_pods_manifest_can_be_applied_again() {
    let sim = &mut cluster(0);
    let solo = [pod("solo").spec(json!({"tolerations": [{"key": "edge", "operator": "Exists"}]}))];
    step(sim, &solo);
    let before = get(sim, "Pod", "solo");
    step(sim, &solo);
    assert_eq!(get(sim, "Pod", "solo"), before);
}

#[test]
fn a_gate_holds_a_pod_and_its_release_may_narrow_the_choice() {
    under_any_seed(|sim| {
        let held = step(sim, &[node("a", 1, &[]), node("b", 1, &[]), gated()]);
        assert_eq!(held.notes, ["1 bare pod(s) pending: held by the scheduling gate example.com/wait"]);
        assert_eq!(condition(&get(sim, "Pod", "solo"), "PodScheduled")["reason"], "SchedulingGated");
        sim.patch("Pod", "default", "solo", &release().spec(json!({"nodeSelector": {HOST: "b"}}))).unwrap();
        step(sim, &[]);
        assert_eq!(get(sim, "Pod", "solo")["spec"]["nodeName"], "b");
    });
}

#[test]
fn a_late_toleration_lets_an_unschedulable_pod_in() {
    let sim = &mut cluster(0);
    let closed = node("a", 1, &[]).spec(json!({"taints": [{"key": "closed", "effect": "NoSchedule"}]}));
    let created = sim.now().to_string();
    step(sim, &[closed, pod("solo")]);
    sim.run_for(Duration::from_secs(60));
    step(sim, &[node("b", 1, &[]).spec(json!({"unschedulable": true}))]);
    let pod = get(sim, "Pod", "solo");
    let scheduled = condition(&pod, "PodScheduled");
    assert_eq!([&scheduled["reason"], &scheduled["lastTransitionTime"]], ["Unschedulable", created.as_str()]);

    let mut tolerations = pod["spec"]["tolerations"].as_array().unwrap().clone();
    tolerations.push(json!({"key": "closed", "operator": "Exists"}));
    sim.patch("Pod", "default", "solo", &json!({"spec": {"tolerations": tolerations}})).unwrap();
    step(sim, &[]);
    assert_eq!(get(sim, "Pod", "solo")["spec"]["nodeName"], "a");
}

#[test]
fn what_a_pod_accepts_depends_on_its_gate() {
    let terms = |terms: Value| json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}});
    let (old, new) = (json!({"key": HOST, "operator": "Exists"}), json!({"key": "disk", "operator": "Exists"}));
    for (change, while_gated, once_released) in [
        (json!({"containers": [{"name": "c", "image": "v2"}]}), true, true),
        (json!({"nodeSelector": {"disk": "ssd"}}), true, false),
        (terms(json!([{"matchExpressions": [old, new]}])), true, false),
        (terms(json!([{"matchExpressions": [new, old]}])), false, false),
        (terms(json!([{"matchExpressions": [old]}, {"matchExpressions": [new]}])), false, false),
        (json!({"nodeSelector": {"kubernetes.io/os": null}}), false, false),
        (json!({"tolerations": [{"key": "only", "operator": "Exists"}]}), false, false),
        (json!({"schedulingGates": [{"name": "example.com/more"}]}), false, false),
        (json!({"hostNetwork": true}), false, false),
    ] {
        for (first, accepted) in [(json!({}), while_gated), (release(), once_released)] {
            let sim = &mut cluster(0);
            sim.apply(&gated()).unwrap();
            sim.patch("Pod", "default", "solo", &first).unwrap();
            let outcome = sim.patch("Pod", "default", "solo", &json!({"spec": change})).map_err(|error| error.code());
            assert_eq!(outcome, if accepted { Ok(()) } else { Err(422) }, "{change} after {first}");
        }
    }
}

#[test]
fn a_pod_that_leaves_its_selector_is_replaced_and_lives_on() {
    let sim = &mut cluster(0);
    run(sim, &[deployment("shop", 1, "v1")]);
    let name = &of_pods(sim, "/metadata/name")[0];
    sim.patch("Pod", "default", name, &json!({"metadata": {"labels": {"app": "debug"}}})).unwrap();
    assert_eq!(step(sim, &[]).workloads[0].pods_created, 1);
    sim.delete("Deployment", "default", "shop").unwrap();
    step(sim, &[]);
    assert_eq!(of_pods(sim, "/metadata/labels/app"), ["debug"]);
}
