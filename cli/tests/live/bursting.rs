//! ScheduleProfiles and the `burst-to-cci` labels, through the webhook.

use poolwright_engine::keys;
use poolwright_lab::{Figures, Node, Process, text, wait_until, wait_until_equal};
use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, DEPLOYMENTS, PODS, manifests_from, stop},
    manifests::{self, set_image},
};

/// A cluster with this local node and a virtual one.
fn cluster_with(local: Node) -> Option<Cluster> {
    let cluster = Cluster::start()?;
    cluster.add_node(local);
    cluster.add_node(Node::new_virtual("cloud"));
    Some(cluster)
}

fn controller(cluster: &Cluster, flags: &[&str]) -> Process {
    cluster.run_with_webhook(cluster.free_port(), flags)
}

fn split(figures: &Figures) -> (u32, u32) {
    (figures.local, figures.cci)
}

#[track_caller]
fn wait_for_counts(cluster: &Cluster, profile: &str, wanted: [u32; 3]) {
    let counts = || ["local", "cci", "waiting"].map(|count| cluster.get(profile)["status"][count].take());
    wait_until_equal("the profile's local, CCI and waiting pods", counts, wanted);
}

/// Rolls a Deployment of 10 replicas, with 35% for both limits, under a local cap of 10.
/// `POOLWRIGHT_TEST_BURST` may name a file with another ScheduleProfile and Deployment of that shape, in that order.
fn roll_at_the_cap(flags: &[&str]) -> Option<Figures> {
    let cluster = cluster_with(Node::new("local"))?;
    let manifests = manifests_from("POOLWRIGHT_TEST_BURST").unwrap_or_else(|| {
        let mut web = manifests::deployment("web", 10);
        web["spec"]["strategy"] = json!({"rollingUpdate": {"maxSurge": "35%", "maxUnavailable": "35%"}});
        vec![manifests::profile("web", json!({"local": {"maxNum": 10}})), web]
    });
    let [profile, web]: [Value; 2] = manifests.try_into().expect("a profile and a Deployment");
    let (namespace, name) = (text(&web, "/metadata/namespace"), text(&web, "/metadata/name"));
    cluster.add_namespace(namespace);
    let controller = controller(&cluster, flags);
    let profile = cluster.enforce(&profile);
    cluster.apply(&web);
    cluster.wait_for_rollouts();
    assert_eq!(split(&cluster.figures_of(&web)), (10, 0));

    cluster.begin_step();
    cluster.with_starts_held(|| {
        cluster.patch(&format!("/apis/apps/v1/namespaces/{namespace}/deployments/{name}"), &set_image("web:2"));
        wait_until("the full surge", || {
            let figures = cluster.figures_of(&web);
            (figures.created, figures.deleted, figures.pending) == (7, 3, 0)
        });
    });
    cluster.wait_for_rollouts();
    let figures = cluster.figures_of(&web);
    assert_eq!((figures.created, figures.deleted), (10, 10));
    wait_for_counts(&cluster, &profile, [figures.local, figures.cci, 0]);
    cluster.assert_at_rest();
    stop(controller);
    cluster.replay(cluster.default_journal());
    Some(figures)
}

#[test]
fn with_local_surge_a_rollout_exceeds_the_cap_and_returns_to_it() {
    let Some(figures) = roll_at_the_cap(&["--local-surge"]) else { return };
    assert_eq!((figures.peak_local, figures.peak_cci, split(&figures)), (14, 0, (10, 0)));
}

#[test]
fn without_local_surge_a_rollout_never_exceeds_the_cap() {
    let Some(figures) = roll_at_the_cap(&[]) else { return };
    assert_eq!(figures.peak_local, 10);
    assert!(figures.peak_cci >= 4, "the surge has to go somewhere: {figures:?}");
}

#[test]
fn two_hundred_pods_at_once_fill_the_cap_exactly_even_if_the_controller_is_killed() {
    let Some(cluster) = cluster_with(Node::new("local")) else { return };
    let port = cluster.free_port();
    let mut controller = cluster.run_with_webhook(port, &[]);
    let [calm, crashed] =
        ["calm", "crashed"].map(|app| cluster.enforce(&manifests::profile(app, json!({"local": {"maxNum": 50}}))));
    let expect_split = |app, profile| {
        cluster.wait_for_rollouts();
        let figures = cluster.figures("default", app);
        assert_eq!((figures.peak_local, split(&figures)), (50, (50, 150)), "{app}");
        wait_for_counts(&cluster, profile, [50, 150, 0]);
    };
    cluster.apply(manifests::deployment("calm", 200));
    expect_split("calm", &calm);

    cluster.create(DEPLOYMENTS, &manifests::deployment("crashed", 200));
    wait_until("the first pods", || cluster.figures("default", "crashed").local >= 10);
    controller.signal("KILL");
    controller.wait();
    assert!(cluster.figures("default", "crashed").cci < 150, "the controller was killed too late to prove anything");
    let _successor = cluster.run_with_webhook(port, &[]);
    expect_split("crashed", &crashed);
}

#[test]
fn scale_in_follows_the_priorities() {
    let Some(cluster) = cluster_with(Node::new("local")) else { return };
    let _controller = controller(&cluster, &[]);
    let cases = [("cci-first", [1, 5], (4, 1)), ("local-first", [5, 1], (1, 4))];
    for (app, [local, cci], _) in cases {
        let location = json!({"local": {"maxNum": 4, "scaleDownPriority": local}, "cci": {"scaleDownPriority": cci}});
        cluster.enforce(&manifests::profile(app, location));
        cluster.apply(manifests::deployment(app, 8));
    }
    cluster.wait_for_rollouts();
    for (app, _, left) in cases {
        assert_eq!(split(&cluster.figures("default", app)), (4, 4), "{app}");
        cluster.patch(&format!("{DEPLOYMENTS}/{app}"), &json!({"spec": {"replicas": 5}}));
        cluster.wait_for_rollouts();
        assert_eq!(split(&cluster.figures("default", app)), left, "{app}");
    }
}

#[test]
fn pods_overflow_when_local_nodes_are_full_and_say_why() {
    let Some(cluster) = cluster_with(Node::new("local").cpu("4")) else { return };
    let _controller = controller(&cluster, &[]);
    let profile = cluster.enforce(&manifests::profile("web", json!({"local": {"maxNum": 10}})));
    cluster.apply(manifests::deployment("web", 7));
    cluster.wait_for_rollouts();

    let figures = cluster.figures("default", "web");
    assert_eq!((split(&figures), figures.deleted), ((4, 3), 0));
    wait_for_counts(&cluster, &profile, [4, 3, 0]);
    for pod in cluster.list(&format!("{PODS}?fieldSelector=spec.nodeName=cloud")) {
        assert!(pod["metadata"]["annotations"][keys::REASON].is_string(), "{pod}");
    }
}

#[test]
fn labels_choose_a_side_and_beat_a_profile() {
    let Some(cluster) = cluster_with(Node::new("local")) else { return };
    let _controller = controller(&cluster, &[]);
    let [label, older_label] = keys::BURST_TO_CCI;
    cluster.enforce(&manifests::profile("capped", json!({"local": {"maxNum": 0}})));
    let cases = [
        ("enforced", json!({label: "enforce"}), "cloud"),
        ("enforced-the-old-way", json!({older_label: "enforce"}), "cloud"),
        ("preferring", json!({label: "localPrefer"}), "local"),
        ("capped", json!({"app": "capped"}), "cloud"),
        ("opted-out", json!({"app": "capped", label: "off"}), "local"),
    ];
    for (name, labels, node) in cases {
        cluster.create(PODS, &manifests::pod(name, &labels));
        wait_until_equal(name, || cluster.get(&format!("{PODS}/{name}"))["spec"]["nodeName"].take(), node);
    }
}

#[test]
fn unrelated_pods_start_while_the_controller_is_down() {
    let Some(cluster) = cluster_with(Node::new("local")) else { return };
    let controller = controller(&cluster, &[]);
    cluster.enforce(&manifests::profile("web", json!({"local": {"maxNum": 1}})));
    assert_eq!(cluster.would_gate(&json!({"app": "web"})), Ok(true));
    assert_eq!(cluster.would_gate(&json!({"app": "other"})), Ok(false));
    stop(controller);

    cluster.apply(manifests::deployment("other", 3));
    cluster.wait_for_rollouts();
    assert_eq!(split(&cluster.figures("default", "other")), (3, 0));
    assert!(cluster.would_gate(&json!({"app": "web"})).is_err_and(|refusal| refusal.contains("webhook")));
}
