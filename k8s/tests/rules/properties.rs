use poolwright_k8s::{differences, immutable_changes, merge, pod_requests, validate_workload};
use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{normalized, patched, stored, workload};

/// Workloads with few enough names that two of them overlap. With `repeats`, a variable may be set twice.
fn workloads(repeats: bool) -> impl Strategy<Value = Value> {
    let pairs = move || {
        vec(("[a-e]", "[12]?"), 0..5).prop_map(move |mut pairs| {
            let mut seen = std::collections::BTreeSet::new();
            pairs.retain(|(name, _)| seen.insert(name.clone()) || repeats);
            pairs
        })
    };
    let probe =
        select(vec![Value::Null, json!({"grpc": {"port": 1}}), json!({"httpGet": {"port": 1}, "periodSeconds": 5})]);
    let strategy = select(vec![Value::Null, json!({"type": "Recreate"}), json!({"rollingUpdate": {"maxSurge": 1}})]);
    (pairs(), pairs(), probe, strategy, option::of(vec("[ab]", 0..3))).prop_map(
        |(env, notes, probe, strategy, args)| {
            let env: Value = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
            normalized(&json!({
                "spec": {"strategy": strategy},
                "template": {"annotations": Value::from_iter(notes)},
                "container": {"env": env, "readinessProbe": probe, "args": args},
            }))
        },
    )
}

/// Any JSON, under names that have a meaning.
fn any_json() -> impl Strategy<Value = Value> {
    let names = "name env containers resources limits ports strategy type metadata finalizers volumes selector \
                 $patch replace delete $retainKeys $setElementOrder/env";
    let name = || select(names.split(' ').collect::<Vec<_>>());
    let leaf = prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), name().prop_map(Value::from)];
    leaf.prop_recursive(4, 40, 5, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((name(), inner), 0..5).prop_map(Value::from_iter)
        ]
    })
}

fn foreign_fields() -> Value {
    let containers = json!([{"name": "sidecar", "image": "a:1"}, {"name": "app", "env": [{"name": "INJECTED"}]}]);
    json!({"spec": {"template": {"metadata": {"annotations": {"restartedAt": "now"}}, "spec": {"containers": containers}}}})
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_diff_turns_old_into_new(old in workloads(true), new in workloads(true)) {
        prop_assert_eq!(merge::diff(&old, &old), json!({}));
        let live = patched(stored(old.clone()), &merge::diff(&old, &new));
        prop_assert_eq!(live, stored(new));
    }

    #[test]
    fn a_diff_leaves_foreign_fields(old in workloads(false), new in workloads(false)) {
        let live = patched(patched(old.clone(), &foreign_fields()), &merge::diff(&old, &new));
        prop_assert_eq!(differences(&new, &live), []);
        prop_assert_eq!(differences(&foreign_fields(), &live), []);
    }

    #[test]
    fn three_way_repairs_every_difference(old in workloads(true), new in workloads(true), live in workloads(true)) {
        let live = patched(live.clone(), &merge::three_way(&old, &new, &stored(live)));
        prop_assert_eq!(differences(&new, &live), []);
        prop_assert_eq!(validate_workload(&live), []);
        prop_assert_eq!(merge::three_way(&new, &new, &live), json!({}));
    }

    #[test]
    fn any_json_is_tolerated(first in any_json(), second in any_json()) {
        let [old, new] = [first, second].map(|json| workload(&json!({"spec": json, "pod": json, "container": json})));
        let _ = merge::apply(&mut old.clone(), &new);
        let _ = (validate_workload(&old), merge::diff(&old, &new), differences(&old, &new));
        let _ = (immutable_changes(&old, &new), pod_requests(&old["spec"]["template"]["spec"]));
        let once = stored(old);
        prop_assert_eq!(differences(&once, &once), []);
    }
}
