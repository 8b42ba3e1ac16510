//! The rules for a pod as a whole.

use std::collections::BTreeSet;

use super::{at_most_one, forbid, metadata, scheduling, unique};
use crate::{
    Problem,
    json::{Cursor, entries, items, text},
};

pub(super) fn spec(spec: &Cursor, problems: &mut Vec<Problem>) {
    let (containers, init_containers) = (spec.get("containers"), spec.get("initContainers"));
    unique(containers.items().chain(init_containers.items()), "name", problems);
    for list in ["volumes", "schedulingGates", "resourceClaims"] {
        unique(spec.get(list).items(), "name", problems);
    }
    for container in init_containers.items().filter(|container| container.text("restartPolicy") != "Always") {
        for field in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
            forbid(&container, field, "on an init container without `restartPolicy: Always`", problems);
        }
    }
    host_ports(spec, problems);
    metadata::labels(&spec.get("nodeSelector"), problems);
    scheduling::distinct_spreads(&spec.get("topologySpreadConstraints"), problems);
    if spec.text("dnsPolicy") == "None" && !spec.get("dnsConfig").has("nameservers") {
        problems.push(spec.get("dnsConfig").error("needs `nameservers` when `dnsPolicy` is `None`"));
    }
}

fn host_ports(spec: &Cursor, problems: &mut Vec<Problem>) {
    let mut taken = BTreeSet::new();
    for container in spec.get("containers").items() {
        for (port, value) in container.get("ports").items().zip(items(&container.value["ports"])) {
            let Some(number) = value["hostPort"].as_u64().filter(|number| *number != 0) else { continue };
            let protocol = value["protocol"].as_str().filter(|name| !name.is_empty()).unwrap_or("TCP");
            if !taken.insert((number, protocol.to_owned(), text(&value["hostIP"]).to_owned())) {
                problems.push(port.get("hostPort").error(format!("the host port {number} is used twice")));
            }
            if spec.value["hostNetwork"] == true && value["containerPort"] != number {
                problems.push(port.get("hostPort").error("must equal `containerPort` when `hostNetwork` is true"));
            }
        }
    }
}

pub(super) fn volume(volume: &Cursor, problems: &mut Vec<Problem>) {
    let sources = entries(volume.value).filter(|(_, source)| source.is_object());
    at_most_one(volume, sources.map(|(field, _)| field), problems);
}

/// Checks that each mount names a volume of the pod, or one of `claims`.
pub(super) fn volume_references(spec: &Cursor, claims: &[&str], problems: &mut Vec<Problem>) {
    let volumes = items(&spec.value["volumes"]).iter().map(|volume| text(&volume["name"]));
    let volumes: BTreeSet<_> = volumes.chain(claims.iter().copied()).collect();
    let (containers, init_containers) = (spec.get("containers"), spec.get("initContainers"));
    for container in containers.items().chain(init_containers.items()) {
        let (mounts, devices) = (container.get("volumeMounts"), container.get("volumeDevices"));
        for mount in mounts.items().chain(devices.items()) {
            let name = mount.text("name");
            if !name.is_empty() && !volumes.contains(name) {
                let problem = mount.get("name").error(format!("there is no volume named {name:?}"));
                problems.push(problem.fix("add it to the pod's `volumes`").suggest(name, volumes.iter().copied()));
            }
        }
    }
}
