//! A change reaches the pools that it is for, and no others.

use poolwright_engine::{Kind, Verb};
use serde_json::json;

use crate::rig::{Rig, app, pod_spec};

#[test]
fn a_fleet_at_rest_causes_no_request_even_after_a_restart_or_a_relist() {
    let mut rig = Rig::running(3);
    assert_eq!(rig.all(Kind::Deployment).len(), 3);
    assert_eq!(rig.settle(), []);
    rig.restart();
    assert_eq!(rig.settle(), []);
    Kind::ALL.into_iter().for_each(|kind| rig.relist(kind));
    assert_eq!(rig.settle(), []);
    assert!(rig.feeds.iter().all(|watch| ![Kind::Pod, Kind::Node].contains(&watch.feed.kind)));
}

#[test]
fn a_tweak_writes_only_its_own_pools_also_when_it_shifts_the_others() {
    let mut rig = Rig::running(4);
    let canary = json!({"pools": ["p1"], "tweaks": {"containerImages": [{"name": "web", "targetImage": "web:2"}]}});
    rig.set_tweaks(json!([canary]));
    assert_eq!(rig.child_writes(), ["patch p1"]);
    let template = rig.child("p3")["spec"]["template"].clone();
    rig.set_tweaks(json!([{"pools": ["p3"], "tweaks": {"replicas": 7}}, canary]));
    assert_eq!(rig.child_writes(), ["patch p3"]);
    assert_eq!((&rig.child("p3")["spec"]["replicas"], &rig.child("p3")["spec"]["template"]), (&json!(7), &template));
    rig.set_tweaks(json!([]));
    assert_eq!(rig.child_writes(), ["patch p1", "patch p3"]);
    assert_eq!(rig.container("p1")["image"], "web:1");
}

#[test]
fn relabelling_a_pool_changes_its_tweaks_and_makes_no_revision() {
    let mut rig = Rig::running(2);
    rig.set_tweaks(json!([{"nodepoolSelector": {"matchLabels": {"size": "large"}}, "tweaks": {"replicas": 9}}]));
    assert_eq!(rig.child_writes(), [""; 0]);
    rig.edit(Kind::NodePool, "p1", json!({"metadata": {"labels": {"size": "large"}}}));
    assert_eq!(rig.child_writes(), ["patch p1"]);
    assert_eq!(rig.child("p1")["spec"]["replicas"], 9);
    assert_eq!(rig.all(Kind::ControllerRevision).len(), 2);
}

#[test]
fn fields_removed_from_the_template_leave_the_child_and_those_of_others_stay() {
    let mut rig = Rig::with_pools(1);
    rig.edit_template(json!({"minReadySeconds": 5, "template": {"metadata": {"annotations": {"team": "a"}}}}));
    rig.settle();
    rig.edit_child(
        "p0",
        json!({"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "noon"}}}}}),
    );
    assert_eq!(rig.child_writes(), [""; 0]);
    rig.restart();
    let pod = json!({"metadata": {"annotations": null}, "spec": {"containers": [{"name": "web", "image": "web:1"}]}});
    rig.edit_template(json!({"minReadySeconds": null, "strategy": {"type": "Recreate"}, "template": pod}));
    assert_eq!(rig.child_writes(), ["patch p0"]);
    let spec = &rig.child("p0")["spec"];
    assert_eq!(spec["template"]["metadata"]["annotations"], json!({"kubectl.kubernetes.io/restartedAt": "noon"}));
    assert_eq!((&spec["minReadySeconds"], &spec["strategy"]), (&json!(null), &json!({"type": "Recreate"})));
    assert_eq!(rig.container("p0")["env"], json!(null));
}

#[test]
fn a_change_of_settings_waits_for_the_next_change_of_the_pod_template() {
    let mut rig = Rig::running(1);
    let pin = |rig: &Rig| rig.child("p0")["spec"]["template"]["spec"]["nodeSelector"].clone();
    rig.settings.pool_label = "example.com/site".into();
    rig.restart();
    assert_eq!(rig.child_writes(), [""; 0]);
    rig.edit_template(json!({"replicas": 4}));
    assert_eq!(rig.child_writes(), ["patch p0"]);
    assert_eq!(pin(&rig), json!({"apps.openyurt.io/nodepool": "p0"}));
    assert_eq!(rig.condition("AppUpdated")["reason"], "InheritedDifferences");
    rig.set_image("web:2");
    assert_eq!(rig.child_writes(), ["patch p0"]);
    assert_eq!(pin(&rig), json!({"example.com/site": "p0"}));
}

#[test]
fn a_small_change_does_not_wait_behind_a_large_rollout() {
    let mut rig = Rig::running(500);
    let mut small = app();
    small["spec"] = json!({"pools": ["p0"], "workload": small["spec"]["workload"]});
    rig.set_image("web:2");
    (0..8).for_each(|_| _ = rig.turn());
    rig.put(Kind::YurtAppSet, "small", small);
    rig.add_pool("new");
    rig.requests.clear();
    let writes: Vec<_> = rig.settle().into_iter().filter(|request| request.target.kind == Kind::Deployment).collect();
    let last_create = writes.iter().rposition(|request| matches!(request.verb, Verb::Create(_))).unwrap();
    assert!(writes.len() > 350 && last_create < 100, "{last_create} of {}", writes.len());
}

#[test]
fn requests_in_flight_are_bounded() {
    let mut rig = Rig::running(200);
    rig.edit_template(json!({"template": {"spec": pod_spec("web:2")}}));
    let mut most = 0;
    while rig.turn() {
        most = most.max(rig.requests.drain(..).filter(|request| request.target.kind == Kind::Deployment).count());
    }
    assert_eq!(most, 16);
}
