use poolwright_k8s::{differences, merge, validate_workload};
use serde_json::{Value, json};

use crate::{cases, normalized, patched, stored};

/// Each pair of workloads, both ways round.
fn updates() -> impl Iterator<Item = (Value, Value)> {
    let pairs = cases(include_str!("cases/updates.yaml")).into_iter();
    pairs.flat_map(|pair| [(0, 1), (1, 0)].map(|(from, to)| (normalized(&pair[from]), normalized(&pair[to]))))
}

#[test]
fn patches_apply_as_with_kubectl() {
    for case in cases(include_str!("cases/patches.yaml")) {
        let mut target = case["target"].clone();
        let outcome = merge::apply(&mut target, &case["patch"]);
        assert_eq!(outcome.is_ok(), case.get("result").is_some(), "{case}");
        assert_eq!(&target, case.get("result").unwrap_or(&case["target"]), "{case}");
    }
}

#[test]
fn an_update_ends_where_a_fresh_create_would() {
    for (old, new) in updates() {
        let patch = merge::diff(&old, &new);
        assert_eq!(patched(stored(old), &patch), stored(new), "{patch}");
    }
}

#[test]
fn a_hand_edit_is_repaired_to_a_valid_workload() {
    for (wanted, edited) in updates() {
        let live = stored(edited);
        let patch = merge::three_way(&wanted, &wanted, &live);
        assert_eq!(differences(&wanted, &live).is_empty(), patch == json!({}), "{patch}");
        let repaired = patched(live, &patch);
        assert_eq!(differences(&wanted, &repaired), [], "{patch}");
        assert_eq!(validate_workload(&repaired), [], "{patch}");
    }
}

#[test]
fn removing_the_last_of_ours_leaves_theirs() {
    let with = |names: &[&str]| {
        let map: Value = names.iter().map(|name| (*name, "1")).collect();
        let list: Value = names.iter().map(|name| json!({"name": name, "image": "a:1"})).collect();
        normalized(
            &json!({"metadata": {"finalizers": names}, "template": {"annotations": map}, "pod": {"initContainers": list}}),
        )
    };
    let patch = merge::diff(&with(&["ours"]), &with(&[]));
    assert_eq!(patched(with(&["ours", "theirs"]), &patch), stored(with(&["theirs"])));
}

#[test]
fn a_new_image_leaves_a_pull_policy_that_someone_else_chose() {
    let [old, new, edited, expected] = [
        json!({"image": "app:1"}),
        json!({"image": "app:latest"}),
        json!({"image": "app:1", "imagePullPolicy": "Never"}),
        json!({"image": "app:latest", "imagePullPolicy": "Never"}),
    ]
    .map(|container| normalized(&json!({"container": container})));
    let live = stored(edited);
    assert_eq!(patched(live.clone(), &merge::three_way(&old, &new, &live)), stored(expected));
}

#[test]
fn a_difference_gives_its_place_and_the_live_value() {
    let wanted =
        json!({"replicas": 2, "limits": {"memory": "1Ki"}, "env": [{"name": "A", "value": "a"}, {"name": "B"}]});
    let live =
        json!({"replicas": 3, "limits": {"memory": "1024"}, "env": [{"name": "X"}, {"name": "A", "value": "b"}]});
    let found = differences(&wanted, &live).into_iter().map(|found| format!("{} {}", found.path, found.live));
    assert_eq!(found.collect::<Vec<_>>(), ["env[0].value \"b\"", "env[1] null", "replicas 3"]);
}
