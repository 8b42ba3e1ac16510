//! `kubectl apply`.

use poolwright_engine::Json;
use poolwright_k8s::merge;
use serde_json::Value;

use super::{Key, controller_of, is_built_in, rules};
use crate::{ApiError, cluster::Cluster, workloads};

impl Cluster {
    /// Creates the object, or sets what the manifest has and removes what only the last one had.
    pub(crate) fn apply(&mut self, manifest: &Value) -> Result<(), ApiError> {
        let key = Key::of(manifest)?;
        let controlled = controller_of(manifest).is_some_and(|(kind, _)| workloads::KINDS.contains(&kind.as_str()));
        if controlled && matches!(key.kind.as_str(), "Pod" | "ReplicaSet") {
            self.notes.add("left out the pods and ReplicaSets that belong to a workload, which makes its own".into());
            return Ok(());
        }
        let mut manifest = manifest.clone();
        rules::check_identity(&key, &mut manifest)?;
        // An export has these, but they are the server's to set.
        let uid = manifest["metadata"].as_object_mut().and_then(|metadata| {
            metadata
                .retain(|field, _| !["resourceVersion", "generation", "creationTimestamp"].contains(&field.as_str()));
            metadata.remove("uid")
        });
        let applied = Json::of(&manifest);
        if let Ok(live) = self.get(&key) {
            let last = self.store.last_applied.get(&key).and_then(|last| last.parse().ok()).unwrap_or_default();
            let patch = if is_built_in(&live) {
                merge::three_way(&last, &manifest, &live)
            } else {
                with_removals(&last, manifest)
            };
            self.patch(&key, &patch)?;
        } else {
            uid.into_iter().for_each(|uid| manifest["metadata"]["uid"] = uid);
            self.create(&key, manifest)?;
        }
        self.store.last_applied.insert(key, applied);
        Ok(())
    }
}

/// `new` as a JSON merge patch that also removes the fields which only `last` has.
fn with_removals(last: &Value, mut new: Value) -> Value {
    if let (Some(last), Some(new)) = (last.as_object(), new.as_object_mut()) {
        for (field, old) in last {
            let value = new.entry(field).or_insert(Value::Null);
            *value = with_removals(old, value.take());
        }
    }
    new
}
