use poolwright_k8s::differences;
use serde_json::json;

use crate::{cases, normalized, stored, workload};

#[test]
fn workloads_are_stored_as_the_server_stores_them() {
    for case in cases(include_str!("cases/stored.yaml")) {
        assert_eq!(normalized(&case["written"]), workload(&case["normalized"]));
        assert_eq!(stored(workload(&case["written"])), workload(&case["stored"]));
        assert_eq!(differences(&workload(&case["normalized"]), &workload(&case["stored"])), []);
    }
}

#[test]
fn unknown_fields_stay() {
    let changes = json!({"pod": {"fromTheFuture": {"list": [], "flag": false}}});
    assert_eq!(normalized(&changes), workload(&changes));
}

#[test]
fn pods_get_requests_from_limits_and_host_ports_on_the_host_network() {
    let resources = json!({"limits": {"cpu": 2, "memory": "1Gi"}, "requests": {"cpu": 1}});
    let container = json!({"name": "a", "image": "a", "resources": resources, "ports": [{"containerPort": 80}]});
    let pod = stored(json!({"kind": "Pod", "spec": {"hostNetwork": true, "containers": [container]}}));
    let container = &pod["spec"]["containers"][0];
    assert_eq!(container["resources"]["requests"], json!({"cpu": "1", "memory": "1Gi"}));
    assert_eq!(container["ports"], json!([{"containerPort": 80, "hostPort": 80, "protocol": "TCP"}]));
}
