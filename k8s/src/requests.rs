//! What a pod takes from its node.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    Name, Quantity,
    json::{entries, items},
};

type Amounts = BTreeMap<Name, i128>;

/// The requests by which the scheduler places a pod, in thousandths. Resources that come to zero are left out.
///
/// The spec need not be defaulted: a limit with no request counts as the request.
pub fn pod_requests(pod_spec: &Value) -> BTreeMap<Name, i128> {
    let (mut running, mut starting) = (Amounts::new(), Amounts::new());
    for container in items(&pod_spec["initContainers"]) {
        if container["restartPolicy"] == "Always" {
            combine(&mut running, requests(container), i128::saturating_add);
        } else {
            let mut with_sidecars = running.clone();
            combine(&mut with_sidecars, requests(container), i128::saturating_add);
            combine(&mut starting, with_sidecars, i128::max);
        }
    }
    for container in items(&pod_spec["containers"]) {
        combine(&mut running, requests(container), i128::saturating_add);
    }
    combine(&mut running, starting, i128::max);
    // The pod's own limit stands in only for a resource that no container asks for.
    for (name, limit) in amounts(&pod_spec["resources"]["limits"]) {
        running.entry(name).or_insert(limit);
    }
    running.extend(amounts(&pod_spec["resources"]["requests"]));
    combine(&mut running, amounts(&pod_spec["overhead"]), i128::saturating_add);
    running.retain(|_, amount| *amount != 0);
    running
}

fn requests(container: &Value) -> Amounts {
    let mut all: Amounts = amounts(&container["resources"]["limits"]).collect();
    all.extend(amounts(&container["resources"]["requests"]));
    all
}

fn amounts(list: &Value) -> impl Iterator<Item = (Name, i128)> {
    entries(list).filter_map(|(name, amount)| Some((name.into(), Quantity::from_value(amount)?.milli())))
}

fn combine(total: &mut Amounts, more: impl IntoIterator<Item = (Name, i128)>, operation: fn(i128, i128) -> i128) {
    for (name, amount) in more {
        let entry = total.entry(name).or_default();
        *entry = operation(*entry, amount);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_asks_for_its_busiest_moment() {
        let asks = |cpu| json!({"resources": {"requests": {"cpu": cpu}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"limits": {"cpu": "100m"}}});
        for (spec, milli) in [
            (json!({"containers": [asks("1"), asks("500m")]}), 1500),
            (json!({"containers": [{"resources": {"requests": {"cpu": 1}, "limits": {"cpu": 2}}}]}), 1000),
            (json!({"initContainers": [sidecar, asks("1")], "containers": [asks("2")]}), 2100),
            (json!({"initContainers": [sidecar, asks("3")], "containers": [asks("2")]}), 3100),
            (json!({"initContainers": [asks("3"), sidecar], "containers": [asks("2")]}), 3000),
            (json!({"containers": [asks("1")], "overhead": {"cpu": "250m", "memory": 0}}), 1250),
            (json!({"containers": [asks("1")], "resources": {"requests": {"cpu": 4}}}), 4000),
            (json!({"containers": [asks("1")], "resources": {"limits": {"cpu": 4}}}), 1000),
            (json!({"containers": [{}], "resources": {"limits": {"cpu": 4}}}), 4000),
        ] {
            assert_eq!(pod_requests(&spec), [("cpu".into(), milli)].into(), "{spec}");
        }
    }
}
