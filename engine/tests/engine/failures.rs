//! Bad input, refused writes and incomplete reads do no harm, and stop nothing else.

use std::time::Duration;

use poolwright_engine::{Event, Json, Kind, Phase};
use serde_json::json;

use crate::rig::{Fault, Rig, app};

#[test]
fn a_pool_whose_render_fails_keeps_its_workload_while_the_others_go_on() {
    let mut rig = Rig::running(3);
    let patch = |pool, patch| json!({"pools": [pool], "tweaks": {"patches": [patch]}});
    rig.set_image("web:2");
    rig.set_tweaks(json!([
        patch("p0", json!({"operation": "remove", "path": "/spec/paused"})),
        patch("p1", json!({"operation": "add", "path": "/spec/template/spec/restartPolicy", "value": "Never"})),
    ]));
    assert_eq!(rig.child_writes(), ["patch p2"]);
    assert!(rig.message("AppUpdated").starts_with(
        "p0: patch 1 of tweak 1 cannot be applied: spec.paused does not exist; p1: spec.template.spec.restartPolicy"
    ));
    rig.restart();
    assert_eq!(rig.settle(), []);
    rig.set_tweaks(json!([]));
    assert_eq!(rig.child_writes(), ["patch p0", "patch p1"]);
    assert_eq!(rig.condition("AppUpdated")["status"], "True");
}

#[test]
fn a_refused_write_is_reported_and_retried_ever_more_slowly() {
    let mut rig = Rig::with_pools(2);
    rig.saboteur = Box::new(|request| request.target.name.starts_with("web-p0").then_some(Fault::Refuse(403)));
    let tries = rig.child_writes().iter().filter(|write| *write == "create p0").count();
    assert_eq!((tries, rig.all(Kind::Deployment).len()), (8, 1));
    assert_eq!((rig.message("AppDispatched"), rig.engine.reports()[0].phase), ("p0: error 403", Phase::Degraded));
    let warnings = rig.all(Kind::Event).into_iter().filter(|event| event["type"] == "Warning");
    assert_eq!(warnings.map(|event| &event["reason"]).collect::<Vec<_>>(), ["Failed CreateWorkload"]);
    rig.saboteur = Box::new(|_| None);
    assert_eq!(rig.child_writes(), ["create p0"]);
    assert_eq!(rig.condition("AppDispatched")["status"], "True");
}

#[test]
fn a_lagging_watch_makes_no_second_child() {
    let mut rig = Rig::running(1);
    rig.muted = vec![Kind::Deployment];
    rig.add_pool("p1");
    assert_eq!(
        rig.run_for(Duration::from_secs(20)).iter().filter(|request| request.target.kind == Kind::Deployment).count(),
        1
    );
    rig.settle();
    rig.muted.clear();
    rig.settle();
    assert_eq!((rig.all(Kind::Deployment).len(), &rig.condition("AppDispatched")["status"]), (2, &json!("True")));
}

#[test]
fn a_listing_that_stops_half_way_deletes_nothing() {
    for is_first in [false, true] {
        let mut rig = Rig::running(3);
        rig.muted = vec![Kind::NodePool];
        if is_first {
            rig.restart();
            rig.turn();
        }
        rig.relist(Kind::NodePool);
        rig.feeds
            .iter_mut()
            .filter(|watch| watch.feed.kind == Kind::NodePool)
            .for_each(|watch| watch.events.truncate(2));
        rig.muted.clear();
        assert_eq!(rig.settle(), []);
    }
}

#[test]
fn an_unreadable_pool_is_not_taken_for_deleted() {
    let mut rig = Rig::running(1);
    let watch = rig.feeds.iter_mut().find(|watch| watch.feed.kind == Kind::NodePool).unwrap();
    let (feed, object) = (watch.id, Json::of(&json!({"metadata": {"name": "p0", "labels": 7}})));
    watch.events.extend([Event::Listing(feed), Event::Seen { feed, object }, Event::Listed(feed)]);
    assert_eq!(rig.settle(), []);
}

#[test]
fn a_missing_pool_kind_deletes_nothing_and_is_told_until_it_is_listed() {
    let mut rig = Rig::running(1);
    let watch = rig.feeds.iter_mut().find(|watch| watch.feed.kind == Kind::NodePool).unwrap();
    watch.events.push_back(Event::Absent(watch.id));
    rig.set_image("web:2");
    assert_eq!((rig.child_writes().len(), &rig.condition("PoolFound")["reason"]), (0, &json!("NoNodePoolKind")));
    rig.relist(Kind::NodePool);
    assert_eq!((rig.child_writes().len(), &rig.condition("PoolFound")["status"]), (1, &json!("True")));
}

#[test]
fn an_invalid_parent_leaves_its_workloads_alone_and_says_why() {
    let mut rig = Rig::running(2);
    rig.edit(
        Kind::YurtAppSet,
        "web",
        json!({"spec": {"nodepoolSelector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}}),
    );
    assert_eq!(rig.child_writes(), [""; 0]);
    assert_eq!(rig.condition("AppReady")["reason"], "InvalidSpec");
    assert!(rig.message("AppReady").contains("spec.nodepoolSelector.matchExpressions[0]"));
    rig.restart();
    assert_eq!(rig.settle(), []);
    rig.put(Kind::YurtAppSet, "web", app());
    rig.set_image("web:2");
    assert_eq!(rig.child_writes(), ["patch p0", "patch p1"]);
}

#[test]
fn a_change_that_kubernetes_forbids_is_reported_and_not_sent() {
    let mut rig = Rig::running(1);
    let labels = json!({"app": "shop"});
    rig.edit_template(json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}));
    assert_eq!(rig.child_writes(), [""; 0]);
    assert!(rig.message("AppUpdated").starts_with("p0: spec.selector"));
    rig.delete(Kind::Deployment, &rig.child_name("p0"));
    assert_eq!(rig.child_writes(), ["create p0"]);

    let templates = json!({"deploymentTemplate": null, "statefulSetTemplate": app()["spec"]["workload"]["workloadTemplate"]["deploymentTemplate"]});
    rig.edit(Kind::YurtAppSet, "web", json!({"spec": {"workload": {"workloadTemplate": templates}}}));
    assert_eq!((rig.child_writes().len(), rig.all(Kind::StatefulSet).len()), (0, 0));
    assert!(rig.message("AppUpdated").contains("cannot become a StatefulSet"));
}

#[test]
fn while_a_policy_is_unsound_pod_templates_stay_and_counts_still_change() {
    let mut rig = Rig::with_pools(1);
    let policy = json!({"spec": {"subject": {"kind": "YurtAppSet", "name": "web"}, "burst": {"strategy": "auto"}}});
    rig.put(Kind::PoolPolicy, "web", policy);
    rig.settle();
    let template = rig.child("p0")["spec"]["template"].clone();
    rig.edit(Kind::PoolPolicy, "web", json!({"spec": {"burst": {"strategy": "sometimes"}}}));
    rig.restart();
    rig.edit_template(json!({"replicas": 5}));
    rig.settle();
    rig.set_image("web:2");
    rig.settle();
    assert_eq!((&rig.child("p0")["spec"]["replicas"], &rig.child("p0")["spec"]["template"]), (&json!(5), &template));
    assert!(rig.message("AppUpdated").contains("PoolPolicy web is invalid: spec.burst.strategy"));
    rig.edit(Kind::PoolPolicy, "web", json!({"spec": {"burst": {"strategy": "auto"}}}));
    rig.settle();
    assert_eq!(rig.container("p0")["image"], "web:2");
}
