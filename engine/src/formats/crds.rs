//! CustomResourceDefinitions, generated from the types that read the manifests.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Value, json};

use super::{
    AppStatus, CommonStatus, NodePoolSpec, PoolPolicySpec, ProfileStatus, ScheduleProfileSpec, YurtAppSetSpec,
};
use crate::Kind;

/// The CustomResourceDefinition of every custom kind. All versions of a kind share a schema, so none needs converting.
pub fn crds() -> Vec<Value> {
    let condition = |name: &str| format!(".status.conditions[?(@.type==\"{name}\")].status");
    let written_by_openyurt = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let pool_columns = [
        ("Type", "string", ".spec.type"),
        ("ReadyNodes", "integer", ".status.readyNodeNum"),
        ("NotReadyNodes", "integer", ".status.unreadyNodeNum"),
    ];
    let app_columns = [
        ("Total", "integer", ".status.totalWorkloads"),
        ("Ready", "integer", ".status.readyWorkloads"),
        ("Updated", "integer", ".status.updatedWorkloads"),
    ];
    let policy_columns = [("Subject", "string", ".spec.subject.name"), ("Accepted", "string", &condition("Accepted"))];
    let profile_columns = [
        ("Strategy", "string", ".spec.strategy"),
        ("Local", "integer", ".status.local"),
        ("CCI", "integer", ".status.cci"),
        ("Waiting", "integer", ".status.waiting"),
        ("Enforced", "string", &condition("Enforced")),
    ];
    vec![
        crd::<NodePoolSpec>(Kind::NodePool, &["np"], written_by_openyurt, &pool_columns),
        crd::<YurtAppSetSpec>(Kind::YurtAppSet, &["yas"], status::<AppStatus>(), &app_columns),
        crd::<PoolPolicySpec>(Kind::PoolPolicy, &[], status::<CommonStatus>(), &policy_columns),
        crd::<ScheduleProfileSpec>(Kind::ScheduleProfile, &[], status::<ProfileStatus>(), &profile_columns),
    ]
}

fn crd<Spec: JsonSchema>(kind: Kind, short_names: &[&str], status: Value, columns: &[(&str, &str, &str)]) -> Value {
    let spec = schema::<Spec>();
    let mut object =
        json!({"type": "object", "description": spec["description"], "properties": {"spec": spec, "status": status}});
    if kind != Kind::NodePool {
        object["required"] = json!(["spec"]);
    }
    let columns = columns.iter().chain(&[("Age", "date", ".metadata.creationTimestamp")]);
    let columns: Value =
        columns.map(|(name, r#type, path)| json!({"name": name, "type": r#type, "jsonPath": path})).collect();
    let versions = kind.versions().iter().enumerate().map(|(position, version)| {
        json!({
            "name": version,
            "served": true,
            "storage": position == 0,
            "subresources": {"status": {}},
            "additionalPrinterColumns": columns,
            "schema": {"openAPIV3Schema": object},
        })
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{}", kind.plural(), kind.group())},
        "spec": {
            "group": kind.group(),
            "scope": if kind.is_namespaced() { "Namespaced" } else { "Cluster" },
            "names": {
                "kind": kind.name(),
                "plural": kind.plural(),
                "singular": kind.name().to_lowercase(),
                "shortNames": short_names,
                "categories": ["poolwright"],
            },
            "versions": versions.collect::<Value>(),
        },
    })
}

/// A status is patched a field at a time, so it requires none.
fn status<Status: JsonSchema>() -> Value {
    let mut properties = schema::<CommonStatus>()["properties"].take();
    json_patch::merge(&mut properties, &schema::<Status>()["properties"]);
    json!({"type": "object", "properties": properties})
}

fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(RecursiveTransform(make_structural)).into_generator().into_root_schema_for::<T>().into()
}

/// A structural schema has one type for each field. The server drops nulls, and users' objects get no defaults.
fn make_structural(schema: &mut Schema) {
    schema.remove("title");
    schema.remove("default");
    if let Some(Value::Array(types)) = schema.get("type") {
        let r#type = types.iter().find(|r#type| *r#type != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), r#type);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if schema.get("format").is_some_and(|format| format == "uint32") {
        schema.insert("format".into(), "int32".into());
    }
}
