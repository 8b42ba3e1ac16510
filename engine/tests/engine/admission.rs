//! What the webhook does to a new pod.

use poolwright_engine::{VirtualNode, admit, keys};
use serde_json::{Value, json};

const TERMS: &str = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";

pub fn admitted(mut pod: Value) -> Value {
    if let Some(patch) = admit(&pod, &VirtualNode::default()) {
        json_patch::patch(&mut pod, &serde_json::from_value::<json_patch::Patch>(patch).unwrap()).unwrap();
    }
    pod
}

fn has(key: &str, operator: &str, value: &str) -> Value {
    json!({"key": key, "operator": operator, "values": [value]})
}

fn is_local() -> Value {
    has("type", "NotIn", "virtual-kubelet")
}

fn virtual_term() -> Value {
    json!({"matchExpressions": [has("type", "In", "virtual-kubelet")]})
}

fn requiring(terms: Value) -> Value {
    json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}})
}

#[test]
fn a_plain_pod_gets_the_gate_and_a_choice_of_sides_but_no_toleration() {
    let pod = admitted(json!({"spec": {"schedulingGates": [{"name": "example.com/quota"}]}}));
    let spec = json!({
        "schedulingGates": [{"name": "example.com/quota"}, {"name": keys::GATE}],
        "affinity": requiring(json!([{"matchExpressions": [is_local()]}, virtual_term()])),
    });
    assert_eq!(pod, json!({"metadata": {"labels": {keys::GATED_BY: "webhook"}}, "spec": spec}));
}

#[test]
fn the_node_selector_joins_every_term_but_an_empty_one() {
    let (zone, by_name, ssd) = (has("zone", "In", "a"), has("metadata.name", "In", "n"), has("disk", "In", "ssd"));
    let terms = json!([{"matchExpressions": [zone]}, {"matchFields": [by_name]}, {}]);
    let pod = admitted(json!({"spec": {"nodeSelector": {"disk": "ssd"}, "affinity": requiring(terms)}}));
    let widened = json!([
        {"matchExpressions": [zone, ssd, is_local()]},
        {"matchFields": [by_name], "matchExpressions": [ssd, is_local()]},
        {},
        virtual_term(),
    ]);
    assert_eq!((pod.pointer(TERMS), pod["spec"].get("nodeSelector")), (Some(&widened), None));
}

#[test]
fn spread_constraints_honour_taints_unless_they_say_otherwise() {
    let pod = admitted(json!({"spec": {"topologySpreadConstraints": [{}, {"nodeTaintsPolicy": "Ignore"}]}}));
    let constraints = json!([{"nodeTaintsPolicy": "Honor"}, {"nodeTaintsPolicy": "Ignore"}]);
    assert_eq!(pod["spec"]["topologySpreadConstraints"], constraints);
}

#[test]
fn a_pod_that_cannot_burst_gets_no_way_to_the_virtual_node() {
    let container = json!({"resources": {"requests": {"memory": "257Gi"}}});
    let pod = admitted(json!({"spec": {"containers": [container], "tolerations": [{"operator": "Exists"}]}}));
    assert_eq!(pod.pointer(TERMS), Some(&json!([{"matchExpressions": [is_local()]}])));
    assert_eq!(pod["metadata"]["annotations"][keys::LOCAL_ONLY], "it asks for more than 256Gi");
}

#[test]
fn pods_with_a_node_the_gate_or_a_daemon_set_are_left_alone() {
    for pod in [
        json!({"spec": {"nodeName": "n"}}),
        admitted(json!({"spec": {}})),
        json!({"metadata": {"ownerReferences": [{"kind": "DaemonSet"}]}, "spec": {}}),
    ] {
        assert_eq!(admit(&pod, &VirtualNode::default()), None, "{pod}");
    }
}

/// The JSON pointer of every value in `value`.
fn pointers(value: &Value) -> Vec<String> {
    let fields = value.as_object().into_iter().flatten().map(|(key, child)| (key.clone(), child));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, child)| (index.to_string(), child));
    let below =
        fields.chain(items).flat_map(|(step, child)| pointers(child).into_iter().map(move |it| format!("/{step}{it}")));
    below.chain([String::new()]).collect()
}

#[test]
fn any_value_in_any_place_gives_a_patch_that_applies_once() {
    let container =
        json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "1"}, "limits": {"memory": "1Gi"}}});
    let pod = json!({
        "metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}, "ownerReferences": [{"kind": "Job"}]},
        "spec": {
            "nodeName": "",
            "nodeSelector": {"disk": "ssd"},
            "affinity": requiring(json!([{"matchExpressions": [is_local()], "matchFields": []}])),
            "tolerations": [{"operator": "Exists"}],
            "topologySpreadConstraints": [{"maxSkew": 1}],
            "volumes": [{"hostPath": {"path": "/etc/localtime"}}],
            "containers": [container, container],
            "initContainers": [container],
        },
    });
    for pointer in pointers(&pod) {
        for odd in [json!(null), json!(true), json!(-1e308), json!("9e99999"), json!([[]]), json!({"": {}})] {
            let mut malformed = pod.clone();
            *malformed.pointer_mut(&pointer).unwrap() = odd;
            let once = admitted(malformed);
            assert_eq!(admitted(once.clone()), once, "{pointer}");
        }
    }
}
