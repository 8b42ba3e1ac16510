//! The write that takes one child from where it is to its goal.

use poolwright_k8s::{Name, immutable_changes, merge};
use serde_json::{Value, json};

use super::{
    App, Child, Parent, Record,
    child::{fingerprints, without_replicas},
    slot::{Change, Restamp, Slot},
};
use crate::{
    Json, ObjectRef, Reply, RequestId, Verb,
    agenda::{Agenda, AppTask},
    formats::first_error,
    keys, names,
    object::Key,
    render::Render,
    tree,
    world::World,
    writer::Outcome,
};

struct Write {
    change: Change,
    target: ObjectRef,
    verb: Verb,
    purpose: &'static str,
}

impl App {
    pub(super) fn write_next(&mut self, world: &World, agenda: &mut Agenda) {
        if !self.parent.as_ref().is_some_and(|parent| self.revisions.is_current_stored(parent)) {
            return;
        }
        let Some(pool) = self.to_create.pop().or_else(|| self.to_change.pop()) else { return };
        agenda.add(self.topic(AppTask::Write));
        // Things may have changed while the pool was queued.
        let write = if self.needs_write(world, agenda, &pool) { self.compose(world, &pool) } else { None };
        let topic = self.topic(AppTask::Pool(pool.clone()));
        let Some(slot) = self.slots.get_mut(&pool) else { return };
        match write {
            Some(Ok(Write { change, target, verb, purpose })) => {
                slot.writer.sent(agenda.send(topic, target, verb, purpose.into()));
                slot.change = Some(change);
                return;
            }
            Some(Err(fault)) => (slot.fault, slot.restamp) = (Some(fault.into()), None),
            None => {}
        }
        self.changed(world, agenda, &pool);
    }

    fn compose(&self, world: &World, pool: &Name) -> Option<Result<Write, String>> {
        let (parent, slot) = (self.parent.as_ref()?, self.slots.get(pool)?);
        if !slot.is_wanted {
            let Child { target, uid, version, .. } = slot.deletable(parent.uid())?;
            let verb = Verb::Delete { uid: uid.clone(), version: version.clone() };
            return Some(Ok(Write {
                change: Change::Delete,
                target: target.clone(),
                verb,
                purpose: "its pool is no longer wanted",
            }));
        }
        let child = slot.primary(parent.uid());
        let (plan, wanted) = (self.plan.as_ref()?, self.wanted(world, pool, child)?);
        Some(wanted.and_then(|(mut render, record)| {
            first_error(&render.problems()).map_or(Ok(()), Err)?;
            let kind = plan.recipe.kind();
            match child {
                None => {
                    let name = names::child(parent.reporter.target.kind, &parent.reporter.target.name, pool);
                    let key = Key::new(&self.key.namespace, &name);
                    render.name(&key);
                    stamp(&mut render.workload, &record, Some(parent));
                    let verb = Verb::Create(Json::of(&render.workload));
                    Ok(Write {
                        change: Change::Create,
                        target: key.of(kind),
                        verb,
                        purpose: "the pool has no workload",
                    })
                }
                Some(child) if child.target.kind != kind => {
                    Err(format!("{} cannot become a {kind}; delete it to have it made anew", child.target))
                }
                Some(child) => self.compose_patch(world, slot, child, render, record),
            }
        }))
    }

    fn compose_patch(
        &self,
        world: &World,
        slot: &Slot,
        child: &Child,
        new: Render,
        mut record: Record,
    ) -> Result<Write, String> {
        let old = child.record.as_ref().and_then(|record| self.revisions.rebuild(&self.key, record));
        let is_same_render = child.record.as_ref().is_some_and(|old| old.hash == record.hash);
        let is_autoscaled = world.autoscalers.scale(&child.target);
        let replicas = new.replicas().filter(|replicas| !is_autoscaled && *replicas != child.replicas);
        // The same inputs give another render than they did, so another version of poolwright made this child.
        let is_of_other_version = !is_same_render && old.as_ref().is_some_and(|old| old.hash() == record.hash);

        let (change, purpose, mut patch);
        if child.record.is_none() || is_of_other_version || slot.restamp == Some(Restamp::Accept) {
            let new = without_replicas(new.workload);
            record.accepted = child.live().map(|live| fingerprints(&new, &live)).unwrap_or_default();
            record.accepted.extend(replicas.map(|_| child.replicas_fingerprint()));
            (change, purpose, patch) = (Change::Stamp, "take it as it is", json!({}));
        } else {
            let is_rescaled = old.as_ref().is_some_and(|old| old.replicas() != new.replicas());
            let replicas = replicas.filter(|replicas| is_rescaled || !child.has_replicas(Some(*replicas)));
            let restarts = !is_same_render && old.as_ref().is_none_or(|old| old.pod_template() != new.pod_template());
            if let Some(cause) = self.plan.as_ref().and_then(|plan| plan.freeze.as_ref()).filter(|_| restarts) {
                return Err(format!("its pod template is left as it is while {cause}"));
            }
            let is_overhaul = restarts || child.has_drifted();
            record.accepted = child.record.iter().flat_map(|old| &old.accepted).cloned().collect();
            record
                .accepted
                .retain(|kept| if *kept == child.replicas_fingerprint() { replicas.is_none() } else { !restarts });
            patch = spec_patch(child, old.map(|old| old.workload), new.workload, is_same_render, is_overhaul)?;
            replicas.into_iter().for_each(|replicas| tree::set(&mut patch, &["spec", "replicas"], replicas));
            (change, purpose) = match () {
                () if restarts => (Change::Update, "its pod template changed"),
                () if is_rescaled => (Change::Update, "its replica count changed"),
                () if !is_same_render => (Change::Update, "its render changed, but not its pods"),
                () if child.owner.is_none() => (Change::Stamp, "adopt it"),
                () if patch == json!({}) => (Change::Stamp, "move it to the current revision"),
                () => (Change::Repair, "undo an edit"),
            };
        }
        stamp(&mut patch, &record, self.parent.as_ref().filter(|_| child.owner.is_none()));
        tree::set(&mut patch, &["metadata", "uid"], child.uid.as_str());
        tree::set(&mut patch, &["metadata", "resourceVersion"], child.version.as_str());
        Ok(Write { change, target: child.target.clone(), verb: Verb::Patch(Json::of(&patch)), purpose })
    }

    pub(super) fn child_replied(&mut self, agenda: &mut Agenda, pool: &Name, request: RequestId, reply: &Reply) {
        let (Some(parent), Some(slot)) = (&self.parent, self.slots.get_mut(pool)) else { return };
        // A deletion that waits on a finalizer may leave the version as it was.
        let known = slot.primary(parent.uid()).filter(|_| slot.is_wanted).map(|child| child.version.clone());
        match (slot.writer.replied(agenda.now, request, reply, known.as_ref()), slot.change) {
            (Some(Outcome::Written), Some(change)) => {
                slot.restamp = None;
                if change == Change::Repair {
                    slot.repairs.count(agenda.now);
                }
                self.news.count(change);
            }
            // The server or a webhook wants it this way, and asking again would change nothing.
            (Some(Outcome::NoEffect), Some(Change::Repair)) => slot.restamp = Some(Restamp::Accept),
            _ => {}
        }
        self.mark(agenda, pool);
    }
}

/// The strategic merge patch from the old render to the new, replicas aside. An overhaul also undoes all edits.
fn spec_patch(
    child: &Child,
    old: Option<Value>,
    new: Value,
    is_same_render: bool,
    is_overhaul: bool,
) -> Result<Value, String> {
    let (new, live) = (without_replicas(new), child.live());
    let old = match (old, &live) {
        (Some(old), _) => without_replicas(old),
        (None, Some(live)) if !is_same_render => with_pod_spec_of(live, new.clone()),
        (None, _) => new.clone(),
    };
    if let Some(fault) = first_error(&immutable_changes(&old, &new)) {
        return Err(format!("{fault}; delete {} to have it made anew", child.target));
    }
    Ok(match live.filter(|_| is_overhaul) {
        Some(live) => merge::three_way(&old, &new, &live),
        None => merge::diff(&old, &new),
    })
}

/// Stands in for a render whose revision is lost: all of the live pod spec counts as ours, so nothing stale stays.
fn with_pod_spec_of(live: &Value, mut render: Value) -> Value {
    tree::set(&mut render, &["spec", "template", "spec"], live["spec"]["template"]["spec"].clone());
    render
}

fn stamp(object: &mut Value, record: &Record, new_owner: Option<&Parent>) {
    tree::set(object, &["metadata", "annotations", keys::RENDER], Json::of(record).as_str());
    if let Some(owner) = new_owner {
        tree::set(object, &["metadata", "ownerReferences"], json!([owner.reference()]));
    }
}
