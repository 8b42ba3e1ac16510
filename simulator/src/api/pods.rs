//! Writes to pods, which are kept as records rather than as JSON.

use std::rc::Rc;

use poolwright_k8s::{Labels, Name};
use serde_json::Value;

use super::{Admitted, Key, read};
use crate::{
    cluster::Cluster,
    pod::{IDENTITY_LABELS, Owner, Pod},
};

/// The most pods that a simulation holds at once.
const MOST_PODS: usize = 1_000_000;

/// The fields of a spec that are not taken from the shared one, but worked out for each pod.
const IDENTITY_FIELDS: [&str; 4] = ["hostname", "subdomain", "volumes", "nodeName"];

impl Cluster {
    pub(super) fn create_bare_pod(&mut self, key: &Key, object: Value) {
        self.inventor.observe(key, &object, &self.options.settings);
        let admitted = self.admit(object, None);
        self.create_pod(key.name.clone(), admitted, None, None);
    }

    pub(crate) fn create_pod(
        &mut self,
        name: Name,
        admitted: Admitted,
        owner: Option<Rc<Owner>>,
        ordinal: Option<u32>,
    ) {
        if self.pods.len() >= MOST_PODS {
            return self.notes.add(format!("the simulator holds at most {MOST_PODS} pods, and created no more"));
        }
        let Admitted { labels, annotations, spec } = admitted;
        let node = spec.node_name.as_ref().map(|name| self.nodes.id(name));
        let id = self.pods.next_id();
        let pod = Pod {
            name,
            id,
            version: 0,
            created: self.clock.now,
            labels,
            annotations,
            spec,
            owner,
            ordinal,
            unschedulable: None,
            binding: node.map(|node| self.binding_to(node)),
            running: false,
            ready_since: None,
            deleted: None,
        };
        self.put_pod(id, Some(pod));
    }

    /// Takes over the labels, annotations and spec of a pod's valid new JSON.
    pub(super) fn update_pod(&mut self, key: &Key, new: &Value) {
        let Some((id, old)) = self.pods.find(&key.namespace, &key.name) else { return };
        let mut labels: Labels = read(&new["metadata"]["labels"]);
        labels.retain(|key, _| old.ordinal.is_none() || !IDENTITY_LABELS.contains(&key.as_str()));
        let annotations: Labels = read(&new["metadata"]["annotations"]);
        let mut shared = new["spec"].as_object().cloned().unwrap_or_default();
        let template = old.spec.value();
        for field in IDENTITY_FIELDS {
            match template.get(field) {
                Some(value) => shared.insert(field.into(), value.clone()),
                None => shared.remove(field),
            };
        }
        let spec = old.spec.variant(&shared.into(), &mut self.specs);
        if (&labels, &annotations, spec.id) == (&old.labels, &old.annotations, old.spec.id) {
            return;
        }
        // A controller lets go of a pod that its selector no longer matches.
        let owner = old.owner.clone().filter(|_| old.spec.context.siblings.iter().all(|it| it.matches(&labels)));
        self.edit_pod(id, |pod| {
            if *pod.labels != labels {
                pod.labels = Rc::new(labels);
            }
            (pod.annotations, pod.spec, pod.owner) = (Rc::new(annotations), spec, owner);
        });
    }
}
