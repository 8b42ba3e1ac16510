use std::collections::BTreeMap;

use poolwright_k8s::{Selector, Severity, decode, validate_workload};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::workload;

#[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
struct Site {
    replicas: u8,
    selector: Option<Selector>,
    body: Value,
    strict: Option<Strict>,
    open: Option<Open>,
    children: Vec<Site>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Strict {
    name: String,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Open {
    #[serde(flatten)]
    step: Step,
    #[serde(flatten)]
    counts: BTreeMap<String, u8>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
enum Step {
    Wait(u8),
    Say(String),
}

#[test]
fn every_problem_is_reported_in_one_run() {
    let (site, problems) = decode::<Site>(&json!({
        "replicas": 300,
        "children": [{"replicas": "1"}, {"matchLabels": {}}],
        "selector": {"matchExpressions": {"key": "a"}, "matchLabels": {"port": 80}, "body": 1},
        "strict": {"nmae": "a"},
        "open": {"Wait": "long"},
    }));
    assert_eq!(site, None);
    assert_eq!(
        problems.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "children[0].replicas: expected a whole number, found the string \"1\" (remove the quotes)",
            "children[1].matchLabels: unknown field \"matchLabels\" (it belongs further in, under `selector`)",
            "open.Wait: expected a whole number, found the string \"long\"",
            "replicas: must be at most 255, not 300",
            "selector.body: unknown field \"body\" (it belongs at the top level)",
            "selector.matchExpressions: expected a list, found a mapping (make it a list: start the item with `- `)",
            "selector.matchLabels.port: expected a string, found 80 (quote it)",
            "strict.nmae: unknown field \"nmae\" (did you mean `name`?)",
            "strict.name: the required field `name` is missing",
        ]
    );
}

#[test]
fn nulls_and_unknown_fields_do_not_stop_decoding_unless_denied() {
    let (site, problems) = decode::<Site>(&json!({"replicas": null, "body": {"kept": null}, "extra": 1}));
    assert_eq!(site, Some(Site { body: json!({"kept": null}), ..Site::default() }));
    assert_eq!(problems.iter().map(|problem| problem.severity).collect::<Vec<_>>(), [Severity::UnknownField]);
    let (site, problems) = decode::<Site>(&json!({"strict": {"name": "a", "extra": 1}}));
    assert_eq!((site, problems[0].severity), (None, Severity::Error));
    assert_eq!(decode::<Site>(&json!({"open": {"Wait": 1, "more": 2}})).1, []);
}

#[test]
fn a_workloads_slips_come_with_their_fixes() {
    for (changes, fix) in [
        (json!({"spec": {"containers": []}}), "it belongs further in, under `template.spec`"),
        (json!({"container": {"nodeSelector": {}}}), "it belongs further out, under `spec.template.spec`"),
        (json!({"container": {"limits": {}}}), "it belongs further in, under `resources`"),
        (json!({"spec": {"selector": {"app": "web"}}}), "a label belongs further in, under `matchLabels`"),
        (json!({"metadata": {"labels": {"version": 1.10}}}), "quote it"),
        (json!({"container": {"port": []}}), "did you mean `ports`?"),
        (json!({"container": {"imagePullPolicy": "always"}}), "did you mean `Always`?"),
    ] {
        assert_eq!(validate_workload(&workload(&changes))[0].fix.as_deref(), Some(fix));
    }
}
