//! Where a live object falls short of what is wanted.

use std::{collections::BTreeMap, ops::ControlFlow};

use serde_json::Value;

use super::fields::{Key, ListKind, is_resource_list, is_rival, is_shared};
use crate::{
    FieldPath, Quantity,
    json::{Cursor, entries, items},
};

/// A place where a live object is not as wanted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The place, with list positions as in the wanted object.
    pub path: FieldPath,
    /// What the live object has there, or null.
    pub live: Value,
}

/// Where `live` does not cover the [normalized](crate::normalize) object `wanted`.
///
/// Defaults, other people's fields and their elements in merged lists are no difference.
/// [`three_way`](super::three_way) repairs all that is.
pub fn differences(wanted: &Value, live: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    let _ = compare("", &Cursor::root(wanted), live, &mut |place, live| {
        found.push(Difference { path: place.path(), live: live.clone() });
        ControlFlow::Continue(())
    });
    found
}

/// Whether there are no [`differences`] between two values of `field`.
pub(crate) fn covers(field: &str, wanted: &Value, live: &Value) -> bool {
    compare(field, &Cursor::root(wanted), live, &mut |_, _| ControlFlow::Break(())).is_continue()
}

/// Whether a scalar, the `member` of `field`, means the same on both sides.
pub(super) fn is_same(field: &str, member: &str, wanted: &Value, live: &Value) -> bool {
    let is_quantity = || is_resource_list(field) || matches!(member, "sizeLimit" | "divisor");
    let is_same_amount =
        || Quantity::from_value(wanted).is_some_and(|amount| Quantity::from_value(live) == Some(amount));
    wanted == live || (is_quantity() && is_same_amount())
}

type Report<'a> = dyn FnMut(&Cursor, &Value) -> ControlFlow<()> + 'a;

fn compare(field: &str, wanted: &Cursor, live: &Value, report: &mut Report) -> ControlFlow<()> {
    match (wanted.value, live) {
        (Value::Null, _) => ControlFlow::Continue(()),
        (Value::Object(_), Value::Object(_)) => compare_objects(field, wanted, live, report),
        (Value::Object(_), Value::Null) if is_shared(field) => compare_objects(field, wanted, live, report),
        (Value::Array(_), Value::Array(_) | Value::Null) => compare_lists(field, wanted, live, report),
        (wanted, live) if wanted == live => ControlFlow::Continue(()),
        _ => report(wanted, live),
    }
}

fn compare_objects(field: &str, wanted: &Cursor, live: &Value, report: &mut Report) -> ControlFlow<()> {
    for (member, value) in wanted.entries() {
        let is_nested = value.value.is_object() || value.value.is_array();
        if is_nested || !is_same(field, member, value.value, &live[member]) {
            compare(member, &value, &live[member], report)?;
        }
    }
    entries(live)
        .filter(|(member, value)| {
            is_rival(field, wanted.value, member, value) && wanted.value[member].is_null() && !value.is_null()
        })
        .try_for_each(|(member, value)| report(&wanted.get(member), value))
}

fn compare_lists(field: &str, wanted: &Cursor, live: &Value, report: &mut Report) -> ControlFlow<()> {
    let (kind, ours, theirs) = (ListKind::of(field), items(wanted.value), items(live));
    let is_aligned = || kind == ListKind::Atomic || ours.iter().zip(theirs).all(|(a, b)| kind.key(a) == kind.key(b));
    if ours.len() == theirs.len() && is_aligned() {
        return wanted.items().zip(theirs).try_for_each(|(element, live)| compare(field, &element, live, report));
    }
    if kind == ListKind::Atomic {
        return report(wanted, live);
    }
    if kind != ListKind::Set && !is_in_order(kind, ours, theirs) {
        report(wanted, live)?;
    }
    // Elements with the same key pair off in order.
    let mut unpaired: BTreeMap<Key, Vec<&Value>> = BTreeMap::new();
    for element in theirs.iter().rev() {
        unpaired.entry(kind.key(element)).or_default().push(element);
    }
    for element in wanted.items() {
        match unpaired.get_mut(&kind.key(element.value)).map(Vec::pop) {
            Some(None) if kind == ListKind::Set => {}
            partner => compare(field, &element, partner.flatten().unwrap_or(&Value::Null), report)?,
        }
    }
    let is_shadowed = |element| unpaired.get(&kind.key(element)).is_some_and(|extra| !extra.is_empty());
    if kind != ListKind::Set && ours.iter().any(is_shadowed) { report(wanted, live) } else { ControlFlow::Continue(()) }
}

/// Whether the keys that both lists have first appear in the same order.
pub(super) fn is_in_order(kind: ListKind, wanted: &[Value], live: &[Value]) -> bool {
    let mut positions = kind.positions(live);
    wanted.iter().filter_map(|element| positions.remove(&kind.key(element))).is_sorted()
}
