use poolwright_simulator::ApiError;
use serde_json::{Value, json};

use crate::support::*;

fn config(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}})
}

fn code(outcome: Result<(), ApiError>) -> Option<u16> {
    outcome.err().map(|error| error.code())
}

#[test]
fn versions_and_generations_move_only_when_they_should() {
    let sim = &mut cluster(0);
    let annotation = json!({"metadata": {"annotations": {"note": "x"}}});
    step(sim, &[deployment("shop", 1, "v1"), stateful_set("db", 1, "v1")]);
    for (kind, name, patch, changes, generation) in [
        ("Deployment", "shop", json!({"spec": {"replicas": 1}}), false, 1),
        ("Deployment", "shop", json!({"spec": {"revisionHistoryLimit": null}}), false, 1),
        ("Deployment", "shop", json!({"status": {"replicas": 9}}), false, 1),
        ("Deployment", "shop", json!({"metadata": {"labels": {"team": "x"}}}), true, 1),
        ("Deployment", "shop", annotation.clone(), true, 2),
        ("StatefulSet", "db", annotation.clone(), true, 1),
        ("StatefulSet", "db", json!({"spec": {"replicas": 2}}), true, 2),
    ] {
        let before = get(sim, kind, name);
        sim.patch(kind, "default", name, &patch).unwrap();
        let after = &get(sim, kind, name)["metadata"];
        assert_eq!(after["resourceVersion"] != before["metadata"]["resourceVersion"], changes, "{patch}");
        assert_eq!(after["generation"], generation, "{patch}");
    }
}

#[test]
fn bad_writes_get_the_real_servers_codes_and_change_nothing() {
    let sim = &mut cluster(0);
    step(sim, &[deployment("shop", 1, "v1")]);
    let before = get(sim, "Deployment", "shop");
    let relabel =
        json!({"spec": {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}}}});
    for (patch, expected) in [
        (json!({"metadata": {"resourceVersion": "1"}, "spec": {"replicas": 2}}), 409),
        (json!({"metadata": {"uid": "another"}, "spec": {"replicas": 2}}), 409),
        (json!({"spec": {"replicas": -1}}), 422),
        (json!({"spec": {"replicas": 2_000_000_000}}), 422),
        (json!({"spec": "none"}), 422),
        (relabel, 422),
        (json!({"metadata": {"name": "other"}}), 400),
        (json!({"metadata": 5}), 400),
        (json!([1]), 400),
    ] {
        assert_eq!(code(sim.patch("Deployment", "default", "shop", &patch)), Some(expected), "{patch}");
    }
    assert_eq!(get(sim, "Deployment", "shop"), before);
    assert_eq!(code(sim.patch("Deployment", "default", "nobody", &json!({}))), Some(404));
    assert_eq!(code(sim.delete("Pod", "default", "nobody")), Some(404));
    assert_eq!(code(sim.apply(&json!({"kind": "ConfigMap"}))), Some(400));
}

#[test]
fn apply_removes_what_it_once_set_and_keeps_what_others_set() {
    let sim = &mut cluster(0);
    let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "shop"}, "spec": {"paused": false}});
    for (kind, manifest, replicas) in
        [("Deployment", deployment("shop", 1, "v1"), json!(1)), ("Widget", widget, json!(null))]
    {
        sim.apply(&manifest.clone().spec(json!({"replicas": 5}))).unwrap();
        sim.patch(kind, "default", "shop", &json!({"spec": {"minReadySeconds": 7}})).unwrap();
        sim.apply(&manifest.spec(json!({"replicas": null}))).unwrap();
        let spec = &get(sim, kind, "shop")["spec"];
        assert_eq!((&spec["replicas"], &spec["minReadySeconds"]), (&replicas, &json!(7)));
    }
}

#[test]
fn an_object_goes_with_the_last_of_its_owners() {
    let sim = &mut cluster(0);
    step(sim, &[config("first"), config("second")]);
    let owner = |name| {
        config(name)
            .with(json!({"metadata": null, "name": name, "uid": get(sim, "ConfigMap", name)["metadata"]["uid"]}))
    };
    let shop =
        [deployment("shop", 2, "v1").with(json!({"metadata": {"ownerReferences": [owner("first"), owner("second")]}}))];
    step(sim, &shop);
    sim.delete("ConfigMap", "default", "first").unwrap();
    assert_eq!(step(sim, &[]).workloads.len(), 1);
    sim.delete("ConfigMap", "default", "second").unwrap();
    assert_eq!((step(sim, &[]).workloads.len(), sim.list("Pod").len()), (0, 0));
    assert_eq!(step(sim, &shop).workloads.len(), 0);
}

#[test]
fn an_export_can_be_applied_to_another_cluster() {
    let (source, copy) = (&mut cluster(0), &mut cluster(1));
    step(source, &[node("a", 4, &[]), deployment("shop", 2, "v1"), pod("solo")]);
    let export = ["Pod", "Deployment", "Node"].map(|kind| source.list(kind)).concat();
    assert_eq!((step(copy, &export).workloads[0].ready, copy.list("Pod").len()), (2, 3));
    assert_eq!(step(copy, &export).workloads[0].pods_created, 0);
}

#[test]
fn what_is_not_modelled_is_noted_once() {
    let sim = &mut cluster(0);
    let urgent = |name| deployment(name, 1, "v1").pod(json!({"priorityClassName": "high"}));
    let notes = step(
        sim,
        &[
            node("a", 1, &[]),
            urgent("one"),
            urgent("two"),
            deployment("agent", 1, "v1").with(json!({"kind": "DaemonSet"})),
            stateful_set("kruise", 1, "v1").with(json!({"apiVersion": "apps.kruise.io/v1beta1"})),
            deployment("batch", 1, "v1").pod(json!({"schedulerName": "volcano"})),
        ],
    )
    .notes;
    let expected = [
        "not modelled: priority, so no pod preempts another",
        "not modelled: the DaemonSet controller, so its pods are not created",
        "not modelled: the StatefulSet.apps.kruise.io controller, so its pods are not created",
        "not modelled: the scheduler volcano, so its pods stay pending",
    ];
    assert_eq!((notes, sim.list("Pod").len()), (expected.map(String::from).into(), 3));
}

#[test]
fn slow_starts_and_stops_are_noted_but_harmless_defaults_are_not() {
    let notes = |delay: u32, lifecycle| {
        let probe = json!({"tcpSocket": {"port": 80}, "initialDelaySeconds": delay});
        let container = json!({"name": "c", "image": "v1", "readinessProbe": probe, "lifecycle": lifecycle});
        let app = deployment("web", 1, "v1").pod(json!({"containers": [container], "priority": 0}));
        step(&mut cluster(0), &[node("a", 1, &[]), app]).notes
    };
    assert_eq!(notes(0, json!({})), [""; 0]);
    let expected = [
        "not modelled: a probe's initial delay, so pods turn ready within seconds",
        "not modelled: preStop hooks, so deleted pods leave within seconds",
    ];
    assert_eq!(notes(900, json!({"preStop": {"sleep": {"seconds": 20}}})), expected);
}
