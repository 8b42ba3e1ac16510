//! The rules for what places a pod: selectors, tolerations, spreading, and a node's taints and capacity.

use std::collections::BTreeSet;

use super::{container::resource_amount, forbid};
use crate::{
    Problem,
    json::{Cursor, items},
    selector::value_count_fault,
};

pub(super) fn requirement(at: &Cursor, problems: &mut Vec<Problem>) {
    let fault = value_count_fault(at.text("operator"), items(&at.value["values"]).len());
    problems.extend(fault.map(|message| at.get("values").error(message)));
}

pub(super) fn toleration(at: &Cursor, problems: &mut Vec<Problem>) {
    if at.text("operator") == "Exists" {
        forbid(at, "value", "when `operator` is `Exists`", problems);
    } else if !at.has("key") {
        problems.push(at.get("operator").error("must be `Exists` when there is no `key`"));
    }
    if at.text("effect") != "NoExecute" {
        forbid(at, "tolerationSeconds", "unless `effect` is `NoExecute`", problems);
    }
}

pub(super) fn spread(at: &Cursor, problems: &mut Vec<Problem>) {
    if at.text("whenUnsatisfiable") == "ScheduleAnyway" {
        forbid(at, "minDomains", "unless `whenUnsatisfiable` is `DoNotSchedule`", problems);
    }
}

pub(super) fn distinct_spreads(constraints: &Cursor, problems: &mut Vec<Problem>) {
    distinct_pairs(constraints, ["topologyKey", "whenUnsatisfiable"], problems);
}

pub(super) fn taints(node_spec: &Cursor, problems: &mut Vec<Problem>) {
    distinct_pairs(&node_spec.get("taints"), ["key", "effect"], problems);
}

pub(super) fn capacity(node_status: &Cursor, problems: &mut Vec<Problem>) {
    for list in ["capacity", "allocatable"] {
        problems.extend(node_status.get(list).entries().filter_map(|(name, amount)| resource_amount(name, &amount)));
    }
}

fn distinct_pairs(list: &Cursor, [first, second]: [&str; 2], problems: &mut Vec<Problem>) {
    let mut seen = BTreeSet::new();
    let repeats = list.items().filter(|element| !seen.insert((element.text(first), element.text(second))));
    problems
        .extend(repeats.map(|repeat| repeat.error(format!("an earlier item has the same `{first}` and `{second}`"))));
}
