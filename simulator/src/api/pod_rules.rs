//! The few ways in which a pod's spec may change.

use poolwright_k8s::{FieldPath, Problem, Toleration, items};
use serde_json::Value;

use super::read;

pub fn check_update(old: &Value, new: &Value) -> Vec<Problem> {
    let (old, new) = (&old["spec"], &new["spec"]);
    let gated = !items(&old["schedulingGates"]).is_empty();
    let mut fields: Vec<_> = [old, new].into_iter().filter_map(Value::as_object).flat_map(|spec| spec.keys()).collect();
    fields.sort();
    fields.dedup();
    let changed = fields.into_iter().filter(|field| old[field] != new[field]);
    let problem = |field: &String| {
        let message = objection(field, &old[field], &new[field], gated)?;
        Some(Problem::error(FieldPath::of("spec").key(field), message))
    };
    changed.filter_map(problem).collect()
}

fn objection(field: &str, old: &Value, new: &Value, gated: bool) -> Option<&'static str> {
    let (allowed, rule) = match field {
        "activeDeadlineSeconds" => return None,
        "containers" | "initContainers" => {
            let rest = |list| items(list).iter().map(|container| without(container, "image")).collect::<Vec<_>>();
            (rest(old) == rest(new), "only a container's image may change")
        }
        "schedulingGates" => (items(new).iter().all(|gate| items(old).contains(gate)), "gates may only be removed"),
        "tolerations" => {
            let timeless =
                |list| read::<Vec<_>>(list).into_iter().map(|it| Toleration { toleration_seconds: None, ..it });
            (timeless(old).all(|kept| timeless(new).any(|it| it == kept)), "tolerations may only be added")
        }
        "nodeSelector" if gated => {
            (old.as_object().into_iter().flatten().all(|(key, value)| new[key] == *value), "entries may only be added")
        }
        "affinity" if gated => (is_narrowed(old, new), "a required node affinity term may only be appended to"),
        "nodeSelector" | "affinity" => (false, "may change only while the pod has a scheduling gate"),
        _ => (false, "field is immutable"),
    };
    (!allowed).then_some(rule)
}

fn is_narrowed(old: &Value, new: &Value) -> bool {
    let [before, after] = [old, new].map(|affinity| {
        items(&affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"])
    });
    let extends = |(old, new): (&Value, &Value)| {
        ["matchExpressions", "matchFields"].iter().all(|list| items(&new[list]).starts_with(items(&old[list])))
    };
    ["podAffinity", "podAntiAffinity"].iter().all(|part| old[part] == new[part])
        && (before.is_empty() || (before.len() == after.len() && before.iter().zip(after).all(extends)))
}

fn without(object: &Value, field: &str) -> Value {
    let mut object = object.clone();
    object.as_object_mut().map(|fields| fields.remove(field));
    object
}
