//! The lab's figures, held to what Kubernetes promises of a rolling update.

use std::{collections::BTreeMap, process::Command};

use poolwright_lab::{Figures, Lab, Node, Process, wait_until_equal};
use serde_json::{Value, json};

fn deployment(image: &str) -> Value {
    let labels = json!({"app": "web"});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "web"},
        "spec": {
            "replicas": 3,
            "selector": {"matchLabels": labels},
            "strategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": image}]}},
        },
    })
}

#[test]
fn a_rolling_update_is_counted_and_a_broken_one_stalls() {
    let Some(lab) = Lab::start() else { return };
    lab.add_node(Node::new("one"));
    lab.add_node(Node::new_virtual("cloud"));
    lab.apply(deployment("web:1"));
    lab.wait_for_rollouts();

    lab.begin_step();
    lab.apply(deployment("web:2"));
    lab.wait_for_rollouts();
    let figures = lab.figures("default", "web");
    assert!(figures.peak_local >= 4 && figures.peak_pods >= figures.peak_local, "{figures:?}");
    let per_node = BTreeMap::from([("one".into(), 3)]);
    let rest = Figures { ready: 3, local: 3, per_node, created: 3, deleted: 3, min_available: 3, ..Figures::default() };
    assert_eq!(Figures { peak_pods: 0, peak_local: 0, ..figures }, rest);

    lab.apply(deployment("web:broken"));
    let running = || lab.list("/api/v1/pods?fieldSelector=status.phase=Running").len();
    wait_until_equal("running pods", running, 4);
    lab.begin_step();
    assert_eq!(lab.figures("default", "web").ready, 3);
}

#[test]
fn a_process_ends_with_its_owner() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let process = Process::start(Command::new("sleep").arg("600"), log.path());
    let probe = format!("kill -0 {}", process.id());
    let exists = || Command::new("/bin/sh").args(["-c", &probe]).output().unwrap().status.success();
    assert!(exists());
    drop(process);
    assert!(!exists());
}
