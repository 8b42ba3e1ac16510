//! Which profile or label governs a pod, and which pods the webhook sees.

use super::*;
use crate::support::{get, pod, run};

const NEW_LABEL: &str = keys::BURST_TO_CCI[0];
const OLD_LABEL: &str = keys::BURST_TO_CCI[1];

fn selecting(name: &str, strategy: &str, selector: Value) -> Value {
    profile(strategy, Value::Null).with(json!({"metadata": {"name": name}, "spec": {"objectLabels": selector}}))
}

#[test]
fn the_profile_with_most_requirements_wins_and_then_the_first_by_name() {
    let one = json!({"matchLabels": {"app": "web"}});
    let two = one.clone().with(json!({"matchExpressions": [{"key": "canary", "operator": "DoesNotExist"}]}));
    let unmet = json!({"matchLabels": {"app": "web", "tier": "back"}});
    for (enforcing, off, expected) in [
        (("z", &two), ("a", &one), (0, 2)),
        (("a", &one), ("z", &two), (2, 0)),
        (("a", &one), ("b", &one), (0, 2)),
        (("b", &one), ("a", &one), (2, 0)),
        (("z", &one), ("a", &unmet), (0, 2)),
    ] {
        let profiles = [selecting(enforcing.0, "enforce", enforcing.1.clone()), selecting(off.0, "off", off.1.clone())];
        let web = run(&mut site(), &[&profiles[..], &[web(2)]].concat());
        assert_eq!(split(&web), expected, "{enforcing:?} against {off:?}");
    }
}

#[test]
fn a_relabelled_pod_changes_its_profile_and_frees_its_place() {
    let mut sim = site();
    let labelled = |name, tier| pod(name).with(json!({"metadata": {"labels": {"tier": tier}}}));
    let front = capped(1).spec(json!({"objectLabels": {"matchLabels": {"tier": "front"}}}));
    step(&mut sim, &[front, selecting("back", "localPrefer", json!({"matchLabels": {"tier": "back"}}))]);
    for (name, tier) in [("a", "front"), ("a", "back"), ("b", "front")] {
        step(&mut sim, &[labelled(name, tier)]);
    }
    assert_eq!(get(&sim, "Pod", "b")["spec"]["nodeName"], "local");
    assert_eq!(["all", "back"].map(|name| get(&sim, "ScheduleProfile", name)["status"]["local"].take()), [1, 1]);
}

#[test]
fn either_label_works_without_a_profile() {
    for key in keys::BURST_TO_CCI {
        for (value, expected) in [("enforce", (0, 5)), ("localPrefer", (4, 1)), ("off", (4, 0)), ("yes", (4, 0))] {
            let web = run(&mut site(), &[web(5).cpu("25").pod_labels(json!({key: value}))]);
            assert_eq!(split(&web), expected, "{key}: {value}");
        }
        let auto = run(&mut site(), &[web(5).cpu("25").pod_labels(json!({key: "auto"}))]);
        assert!(auto.ready == 5 && auto.cci > 0);
    }
}

#[test]
fn a_label_beats_any_profile_and_the_newer_key_beats_the_older() {
    for (labels, expected) in [
        (json!({OLD_LABEL: "off"}), (2, 0)),
        (json!({NEW_LABEL: "localPrefer"}), (2, 0)),
        (json!({NEW_LABEL: "off", OLD_LABEL: "enforce"}), (2, 0)),
        (json!({NEW_LABEL: "enforce", OLD_LABEL: "off"}), (0, 2)),
    ] {
        let mut sim = site();
        let web = run(&mut sim, &[profile("enforce", Value::Null), web(2).pod_labels(labels.clone())]);
        assert_eq!(split(&web), expected, "{labels}");
        let status = &get(&sim, "ScheduleProfile", "all")["status"];
        assert_eq!([&status["local"], &status["cci"]], [0, 0], "{labels}");
    }
}

#[test]
fn the_webhook_sees_only_pods_that_need_a_side() {
    let mut sim = site();
    let app = |name: &str| json!({"matchLabels": {"app": name}});
    step(&mut sim, &[selecting("web", "auto", app("web")), selecting("local", "off", app("local"))]);
    let mut is_gated = |namespace: &str, labels: Value| {
        let name = format!("pod-{}", sim.list("Pod").len());
        step(&mut sim, &[pod(&name).with(json!({"metadata": {"namespace": namespace, "labels": labels}}))]);
        sim.get("Pod", namespace, &name).is_some_and(|pod| pod["metadata"]["labels"][keys::GATED_BY] == "webhook")
    };
    assert!(is_gated("default", json!({"app": "web"})));
    assert!(is_gated("elsewhere", json!({OLD_LABEL: "auto"})));
    assert!(!is_gated("elsewhere", json!({"app": "web"})));
    assert!(!is_gated("default", json!({"app": "other"})));
    assert!(!is_gated("default", json!({"app": "local"})));
    assert!(!is_gated("default", json!({"app": "web", OLD_LABEL: "off"})));
    assert!(!is_gated("default", json!({"app": "web", "app.kubernetes.io/name": "poolwright"})));

    let entries = |sim: &Simulation| {
        let webhooks = get(sim, "MutatingWebhookConfiguration", "poolwright")["webhooks"].take();
        Vec::from_iter(
            webhooks.as_array().into_iter().flatten().map(|entry| json!([entry["name"], entry["failurePolicy"]])),
        )
    };
    let all = ["label-1", "label-2", "web.default"].map(|name| json!([format!("{name}.poolwright.dev"), "Fail"]));
    assert_eq!(entries(&sim), all);
    assert_eq!(sim.delete("ScheduleProfile", "default", "web"), Ok(()));
    step(&mut sim, &[]);
    assert_eq!(entries(&sim), all[..2]);
}

#[test]
fn a_shard_leaves_the_labelled_pods_of_other_namespaces_alone() {
    let mut sim = bare_site(0, Settings { webhook: true, namespaces: vec!["ours".into()], ..Settings::default() });
    let app = |namespace| {
        web(1).pod_labels(json!({NEW_LABEL: "enforce"})).with(json!({"metadata": {"namespace": namespace}}))
    };
    let after = step(&mut sim, &[node("local", 4, &[]), virtual_node(), app("ours"), app("theirs")]);
    assert_eq!(splits(&after), [(0, 1), (1, 0)]);
}

#[test]
fn another_cloud_s_virtual_node_is_known_by_its_own_marks() {
    let marks =
        VirtualNode { label_key: "cloud".into(), label_value: "elastic".into(), taint: "example.com/paid".into() };
    let nodes = [node("local", 4, &[]), manifests::virtual_node(CCI, &marks)];
    let mut sim = bare_site(0, Settings { webhook: true, virtual_node: marks, ..Settings::default() });
    step(&mut sim, &nodes);
    assert_eq!(split(&run(&mut sim, &[capped(2), web(5)])), (2, 3));
}
