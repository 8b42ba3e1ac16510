//! Computing patches.

use serde_json::{Map, Value, json};

use super::{
    DELETE_PREFIX, DIRECTIVE, ORDER_PREFIX,
    differences::{covers, is_in_order, is_same},
    fields::{Key, ListKind, default_alternative, is_rival, is_shared, outdated_default, twin},
};
use crate::json::{entries, items};

type Patch = Map<String, Value>;

/// The patch that turns `old` into `new`; `{}` if they are equal.
///
/// It may be sent to an object that also has defaults and other people's fields, labels and list elements. Those stay,
/// except in a struct that is removed, in an atomic list, and in a list with repeated keys, which is replaced whole.
pub fn diff(old: &Value, new: &Value) -> Value {
    three_way(old, new, old)
}

/// The patch for `live` that removes what `old` had and `new` lacks, and sets what `new` has; `{}` if none is needed.
pub fn three_way(old: &Value, new: &Value, live: &Value) -> Value {
    Versions { old, new, live }.object_patch("").into()
}

/// One place in the three objects. Null stands for absent.
#[derive(Clone, Copy)]
struct Versions<'a> {
    old: &'a Value,
    new: &'a Value,
    live: &'a Value,
}

impl Versions<'_> {
    fn member(self, member: &str) -> Self {
        Self { old: &self.old[member], new: &self.new[member], live: &self.live[member] }
    }

    /// Whether a value that can only be written whole has to be.
    fn is_stale(self, field: &str) -> bool {
        self.new != self.live && (self.old != self.new || !covers(field, self.new, self.live))
    }

    fn object_patch(self, field: &str) -> Patch {
        let mut patch = Patch::new();
        let is_dropped = |member: &str| self.new[member].is_null();
        for (member, _) in entries(self.old).filter(|(member, _)| is_dropped(member)) {
            self.member(member).remove(member, &mut patch);
        }
        for (member, value) in entries(self.new).filter(|(_, value)| !value.is_null()) {
            if !is_same(field, member, value, &self.live[member]) {
                self.member(member).set(member, &mut patch);
            }
        }
        let is_in_the_way = |member: &str, value| is_dropped(member) && is_rival(field, self.new, member, value);
        let rivals = entries(self.live).filter(|(member, value)| !value.is_null() && is_in_the_way(member, value));
        // `live` may be only a render, so what the server adds to one is cleared unseen.
        let defaulted =
            default_alternative(field).filter(|member| !patch.is_empty() && is_in_the_way(member, &Value::Null));
        let outdated = outdated_default(field, self.new, self.live).filter(|member| is_dropped(member));
        let twins: Vec<_> = patch.keys().filter_map(|member| twin(member)).filter(|twin| is_dropped(twin)).collect();
        let cleared = rivals.map(|(member, _)| member).chain(defaulted).chain(outdated).chain(twins);
        patch.extend(cleared.map(|member| (member.into(), Value::Null)));
        patch
    }

    fn remove(self, field: &str, patch: &mut Patch) {
        match self.live {
            Value::Null => {}
            Value::Object(_) if is_shared(field) => insert_if_any(patch, field, self.object_patch(field)),
            Value::Array(_) => self.list_patch(field, patch),
            _ => drop(patch.insert(field.into(), Value::Null)),
        }
    }

    fn set(self, field: &str, patch: &mut Patch) {
        match (self.new, self.live) {
            (Value::Object(_), Value::Object(_)) => insert_if_any(patch, field, self.object_patch(field)),
            (Value::Object(_), Value::Null) if is_shared(field) => {
                insert_if_any(patch, field, self.object_patch(field))
            }
            (Value::Object(_), _) => drop(patch.insert(field.into(), self.object_patch(field).into())),
            (Value::Array(_), Value::Array(_) | Value::Null) => self.list_patch(field, patch),
            (new, _) => drop(patch.insert(field.into(), new.clone())),
        }
    }

    fn list_patch(self, field: &str, patch: &mut Patch) {
        if !self.is_stale(field) {
            return;
        }
        let kind = ListKind::of(field);
        let is_mergeable = |list: &Value| {
            let keys = kind.positions(items(list));
            keys.len() == items(list).len() && !keys.contains_key(&Key::Text(""))
        };
        match kind {
            ListKind::Set => self.set_patch(field, patch),
            ListKind::Keyed(key) if [self.old, self.new, self.live].into_iter().all(is_mergeable) => {
                self.keyed_patch(field, key, patch);
            }
            ListKind::Keyed(key) if !items(self.new).is_empty() => {
                patch.insert(field.into(), replacement(key, items(self.new)));
            }
            ListKind::Keyed(_) => drop(patch.insert(field.into(), Value::Null)),
            ListKind::Atomic => drop(patch.insert(field.into(), self.new.clone())),
        }
    }

    fn set_patch(self, field: &str, patch: &mut Patch) {
        let kind = ListKind::Set;
        let (new, live) = (kind.positions(items(self.new)), kind.positions(items(self.live)));
        let added = items(self.new).iter().filter(|element| !live.contains_key(&kind.key(element)));
        let is_removed = |key| live.contains_key(&key) && !new.contains_key(&key);
        let removed = items(self.old).iter().filter(|element| is_removed(kind.key(element)));
        insert_if_any(patch, field, added.cloned().collect::<Value>());
        insert_if_any(patch, &format!("{DELETE_PREFIX}{field}"), removed.cloned().collect::<Value>());
    }

    fn keyed_patch(self, field: &str, key: &'static str, patch: &mut Patch) {
        let kind = ListKind::Keyed(key);
        let [in_old, in_new, in_live] = [self.old, self.new, self.live].map(|list| {
            let positions = kind.positions(items(list));
            move |element| positions.get(&kind.key(element)).map_or(&Value::Null, |position| &list[position])
        });
        let (mut changes, mut order) = (Vec::new(), Vec::new());
        for new in items(self.new) {
            let steps = Self { old: in_old(new), new, live: in_live(new) }.element_patches(field, key);
            order.extend(std::iter::repeat_n(json!({key: new[key]}), steps.len().max(1)));
            changes.extend(steps);
        }
        let removed = items(self.old).iter().filter(|old| in_new(old).is_null() && !in_live(old).is_null());
        changes.extend(removed.map(|old| json!({key: old[key], DIRECTIVE: "delete"})));
        if !self.live.is_null() && (!changes.is_empty() || !is_in_order(kind, items(self.new), items(self.live))) {
            insert_if_any(patch, &format!("{ORDER_PREFIX}{field}"), order);
        }
        insert_if_any(patch, field, changes);
    }

    /// The patches for one element of a keyed list, in the order in which they apply.
    ///
    /// In replacing a list, the server moves repeated keys together, which changes the meaning of `$(NAME)` in an
    /// environment. It takes a new list as it is, so one patch removes the list and a second adds it.
    fn element_patches(self, field: &str, key: &str) -> Vec<Value> {
        if self.live.is_null() {
            return vec![self.new.clone()];
        }
        let changes = self.object_patch(field);
        let replaced = changes.iter().filter(|(_, change)| items(change).last() == Some(&replace_marker()));
        let removals: Patch = replaced.map(|(member, _)| (member.clone(), Value::Null)).collect();
        let steps = [removals, changes].into_iter().filter(|step| !step.is_empty());
        steps
            .map(|step| step.into_iter().chain([(key.into(), self.new[key].clone())]).collect::<Patch>().into())
            .collect()
    }
}

/// The patch that replaces a keyed list whole. The server wants each element's key, even an empty one.
fn replacement(key: &str, list: &[Value]) -> Value {
    let mut elements = list.to_vec();
    for element in elements.iter_mut().filter_map(Value::as_object_mut) {
        element.entry(key).or_insert_with(|| "".into());
    }
    elements.push(replace_marker());
    elements.into()
}

fn replace_marker() -> Value {
    json!({DIRECTIVE: "replace"})
}

fn insert_if_any(patch: &mut Patch, field: &str, changes: impl Into<Value>) {
    let changes = changes.into();
    if entries(&changes).next().is_some() || !items(&changes).is_empty() {
        patch.insert(field.into(), changes);
    }
}
