//! A YurtAppSet through its life.

use std::collections::{BTreeMap, BTreeSet};

use poolwright_lab::{Lab, text, wait_until, wait_until_equal};
use serde_json::{Value, json};

use crate::{
    cluster::{APPS, Cluster, DEPLOYMENTS, POOLS, manifests_from, own_crds, stop, wait_for_log},
    manifests::{self, set, set_app_image, set_image, shop},
};

const TEMPLATE: &str = "/spec/workload/workloadTemplate/deploymentTemplate/spec";
const TWEAKS: &str = "/spec/workload/workloadTweaks";

/// Any YurtAppSet of this shape will do: two replicas, two named pools, a selector by labels, and a tweak that gives
/// the second pool three replicas and an image of its own.
fn app_under_test() -> Value {
    manifests_from("POOLWRIGHT_TEST_APP").map(|mut manifests| manifests.remove(0)).unwrap_or_else(|| {
        let mut app = manifests::till();
        let tweaks = json!({"replicas": 3, "containerImages": [{"name": "main", "targetImage": "till:pinned"}]});
        app["spec"]["pools"] = json!(["oslo", "bergen"]);
        app["spec"]["workload"]["workloadTweaks"] = json!([{"pools": ["bergen"], "tweaks": tweaks}]);
        app
    })
}

/// Waits for the Deployments and their pods, and checks how many pods each pool created and deleted in this step.
#[track_caller]
fn expect_step(cluster: &Cluster, app: &str, children: &[(&str, &str, u64)], churn: &[(&str, (u32, u32))]) {
    cluster.wait_for_children("deployments", children);
    cluster.wait_for_rollouts();
    wait_for_status(cluster, app, children.len());
    let mut actual = BTreeMap::new();
    for (pool, child) in cluster.children("deployments") {
        let figures = cluster.figures_of(&child);
        assert_eq!(Vec::from_iter(figures.per_node.keys()), [&pool], "pods stay in their pool");
        if (figures.created, figures.deleted) != (0, 0) {
            actual.insert(pool, (figures.created, figures.deleted));
        }
    }
    assert_eq!(actual, churn.iter().map(|&(pool, counts)| (pool.to_owned(), counts)).collect());
    cluster.begin_step();
}

#[track_caller]
fn wait_for_status(cluster: &Cluster, app: &str, workloads: usize) {
    let status = || {
        let app = cluster.get(app);
        let counts = ["totalWorkloads", "readyWorkloads", "updatedWorkloads"].map(|count| &app["status"][count]);
        json!([app["status"]["observedGeneration"] == app["metadata"]["generation"], counts])
    };
    wait_until_equal("the status", status, json!([true, [workloads, workloads, workloads]]));
}

/// `POOLWRIGHT_TEST_CRDS` may name a folder of other CRDs, and `POOLWRIGHT_TEST_APP` a file with another YurtAppSet.
#[test]
fn five_operations_touch_only_their_own_pools() {
    let Some(lab) = Lab::start() else { return };
    let cluster = Cluster::new(lab, manifests_from("POOLWRIGHT_TEST_CRDS").unwrap_or_else(own_crds));
    let app = app_under_test();
    let path = format!("{APPS}/{}", text(&app, "/metadata/name"));
    let (plain, tweaked) = (text(&app, "/spec/pools/0"), text(&app, "/spec/pools/1"));
    let [container, first] =
        ["name", "image"].map(|field| text(&app, &format!("{TEMPLATE}/template/spec/containers/0/{field}")));
    let pinned = text(&app, &format!("{TWEAKS}/0/tweaks/containerImages/0/targetImage"));
    let selected = &app["spec"]["nodepoolSelector"]["matchLabels"];
    for (pool, labels) in [(plain, &json!({})), (tweaked, &json!({})), ("east", selected), ("idle", &json!({}))] {
        cluster.add_pool(pool, labels);
    }
    let controller = cluster.run(&[]);

    cluster.apply(&app);
    let mut children = vec![(plain, first, 2), (tweaked, pinned, 3), ("east", first, 2)];
    expect_step(&cluster, &path, &children, &[(plain, (2, 0)), (tweaked, (3, 0)), ("east", (2, 0))]);

    cluster.patch(&path, &set_app_image("deploymentTemplate", "upgrade"));
    (children[0].1, children[2].1) = ("upgrade", "upgrade");
    expect_step(&cluster, &path, &children, &[(plain, (2, 2)), ("east", (2, 2))]);

    let canary =
        json!({"pools": [plain], "tweaks": {"containerImages": [{"name": container, "targetImage": "canary"}]}});
    cluster.patch(&path, &set(&format!("{TWEAKS}/-"), canary));
    children[0].1 = "canary";
    expect_step(&cluster, &path, &children, &[(plain, (2, 2))]);

    cluster.patch(&path, &set(&format!("{TWEAKS}/0/tweaks/replicas"), 5));
    children[1].2 = 5;
    expect_step(&cluster, &path, &children, &[(tweaked, (2, 0))]);

    cluster.add_pool("west", selected);
    children.push(("west", "upgrade", 2));
    expect_step(&cluster, &path, &children, &[("west", (2, 0))]);

    cluster.delete(&format!("{POOLS}/east"));
    children.remove(2);
    expect_step(&cluster, &path, &children, &[]);

    cluster.assert_at_rest();
    stop(controller);
    assert_a_restart_only_lists_and_watches(&cluster);
    assert_eq!(Vec::from_iter(cluster.requests().into_iter().filter(|request| request.code == 403)), []);
    cluster.replay(cluster.default_journal());
}

fn assert_a_restart_only_lists_and_watches(cluster: &Cluster) {
    let before = cluster.requests().len();
    let controller = cluster.run(&[]);
    wait_for_log(&controller, "listed feed=deployments");
    cluster.let_controller_run();
    stop(controller);
    let mut requests = cluster.requests().split_off(before);
    requests.retain(|request| request.resource != "leases" && request.verb != "list" && request.verb != "watch");
    assert_eq!(requests, []);
}

#[test]
fn edited_and_deleted_children_are_repaired_also_after_downtime() {
    let Some(cluster) = Cluster::start_without_pods() else { return };
    let wanted = ["bergen", "oslo"].map(|pool| (pool, "till:1", 2));
    wanted.iter().for_each(|(pool, ..)| cluster.add_pool(pool, &shop()));
    cluster.apply(manifests::till());
    let controller = cluster.run(&[]);
    cluster.wait_for_children("deployments", &wanted);
    let children = cluster.children("deployments");
    let [bergen, oslo] =
        ["bergen", "oslo"].map(|pool| format!("{DEPLOYMENTS}/{}", text(&children[pool], "/metadata/name")));
    let meddle = || {
        cluster.patch(&oslo, &set_image("by-hand"));
        cluster.patch(&oslo, &json!({"spec": {"replicas": 7, "minReadySeconds": 9}}));
        cluster.delete(&bergen);
    };

    meddle();
    cluster.wait_for_children("deployments", &wanted);
    stop(controller);
    meddle();
    let _controller = cluster.run(&[]);
    cluster.wait_for_children("deployments", &wanted);

    assert_eq!(cluster.get(&oslo)["spec"]["minReadySeconds"], 9, "a field that is not rendered is left alone");
    cluster.assert_at_rest();
}

#[test]
fn stateful_sets_roll_and_go_with_their_parent() {
    let Some(cluster) = Cluster::start() else { return };
    let pools = ["bergen", "oslo"];
    pools.iter().for_each(|pool| cluster.add_pool(pool, &shop()));
    let mut spec = manifests::workload_spec("store", 2);
    spec["serviceName"] = "store".into();
    spec["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "0.5".into();
    spec["template"]["spec"]["volumes"] = json!([{"name": "scratch", "emptyDir": {}}]);
    let _controller = cluster.run(&[]);
    let path = format!("{APPS}/store");
    cluster.apply(manifests::app("store", "statefulSetTemplate", spec));
    cluster.wait_for_children("statefulsets", &pools.map(|pool| (pool, "store:1", 2)));
    cluster.wait_for_rollouts();

    cluster.begin_step();
    cluster.patch(&path, &set_app_image("statefulSetTemplate", "store:2"));
    cluster.wait_for_children("statefulsets", &pools.map(|pool| (pool, "store:2", 2)));
    cluster.wait_for_rollouts();
    wait_for_status(&cluster, &path, 2);
    for (pool, child) in cluster.children("statefulsets") {
        let figures = cluster.figures_of(&child);
        assert_eq!((figures.created, figures.deleted, figures.per_node), (2, 2, BTreeMap::from([(pool, 2)])));
    }
    cluster.assert_at_rest();

    cluster.delete(&path);
    cluster.wait_for_children("statefulsets", &[]);
    wait_until("the revisions to go", || cluster.list("/apis/apps/v1/controllerrevisions").is_empty());
}

/// The API server refuses to patch a revision unless its data is exactly as the server would write it.
#[test]
fn revisions_can_be_renumbered_orphaned_and_taken_back() {
    let Some(cluster) = Cluster::start() else { return };
    cluster.add_pool("oslo", &shop());
    let mut spec = manifests::workload_spec("till", 2);
    spec["template"]["spec"]["containers"][0]["args"] = json!(["a <b && c >d", "blåbær\u{2028}\u{8}\u{7f}"]);
    let app = manifests::app("till", "deploymentTemplate", spec);
    let (path, _controller) = (format!("{APPS}/till"), cluster.run(&[]));
    let revisions = |field: &str| {
        let all = cluster.list("/apis/apps/v1/controllerrevisions");
        BTreeSet::from_iter(all.iter().map(|revision| revision.pointer(field).unwrap_or(&Value::Null).to_string()))
    };
    cluster.create(APPS, &app);
    for image in ["till:1", "till:2", "till:1"] {
        cluster.patch(&path, &set_app_image("deploymentTemplate", image));
        cluster.wait_for_children("deployments", &[("oslo", image, 2)]);
    }
    wait_until_equal("the numbers", || revisions("/revision"), BTreeSet::from(["2".into(), "3".into()]));
    cluster.wait_for_rollouts();

    cluster.begin_step();
    cluster.delete(&format!("{path}?propagationPolicy=Orphan"));
    wait_until("the parent to go", || cluster.find(&path).is_none());
    let uid = cluster.create(APPS, &app)["metadata"]["uid"].to_string();
    expect_step(&cluster, &path, &[("oslo", "till:1", 2)], &[]);
    wait_until_equal("the owners", || revisions("/metadata/ownerReferences/0/uid"), BTreeSet::from([uid]));
}
