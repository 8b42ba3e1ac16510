//! Writing to pods: releases, and the annotations that say where each pod is and why.

use std::time::Duration;

use poolwright_k8s::Name;

use super::{
    Burst, GroupKey,
    ledger::Verdict,
    pod::{Notes, Pod, Release, Side},
};
use crate::{
    Kind, Level, Reply, RequestId, Verb,
    agenda::{Agenda, Topic},
    formats::{Rules, Strategy},
    object::Key,
    world::World,
    writer::Outcome,
};

/// Most waits in a rollout are over sooner than this, and are not worth a write.
const BRIEF_WAIT: Duration = Duration::from_secs(2);

impl Burst {
    /// Judges a group's waiting pods, oldest first, until one is released.
    pub fn release_next(&mut self, world: &World, agenda: &mut Agenda, key: &GroupKey) {
        if !self.knows(world, key.namespace()) {
            return;
        }
        if let Some(group) = self.groups.get_mut(key) {
            group.refresh(world, agenda, key);
        }
        while let Some((pods, verdict)) = self.judge_next(key) {
            for pod_key in pods.iter().map(|name| Key::new(key.namespace(), name)) {
                match &verdict {
                    Verdict::Go(side, reason) => {
                        return self.edit(world, agenda, &pod_key, |pod, agenda| {
                            pod.release = Some(Release { side: *side, reason: reason.clone() });
                            write(world, agenda, &pod_key, pod);
                        });
                    }
                    Verdict::Wait(reason) => {
                        let Some(pod) = self.pods.get_mut(&pod_key) else { continue };
                        pod.waiting_reason = Some(reason.clone());
                        if is_write_due(agenda, &pod_key, pod) {
                            agenda.add(Topic::Pod(pod_key));
                        }
                    }
                }
            }
        }
        self.rank_surplus(world, agenda, key);
        if self.groups.get(key).is_some_and(|group| group.is_void()) {
            self.groups.remove(key);
        }
        if let GroupKey::Profile(profile) = key {
            agenda.add(Topic::ProfileStatus(profile.clone()));
        }
    }

    fn judge_next(&mut self, key: &GroupKey) -> Option<(Vec<Name>, Verdict)> {
        let group = self.groups.get_mut(key)?;
        let (ticket, plea) = group.next_in_line()?;
        let verdict = group.ledger.judge(&plea, self.virtual_nodes.values().any(|is_open| *is_open));
        Some((group.settle(ticket, plea, &verdict), verdict))
    }

    /// Where the priorities are equal, marks as many local pods as are above the cap, to be the first to go.
    fn rank_surplus(&mut self, world: &World, agenda: &mut Agenda, key: &GroupKey) -> Option<()> {
        let group = self.groups.get(key)?;
        let pod_key = |name| Key::new(key.namespace(), name);
        let rules = self.pods.get(&pod_key(group.members.first()?))?.seat.as_ref()?.rules;
        let (wanted, marked) = (group.ledger.surplus(&rules) as usize, group.surplus.len());
        let is_surplus = wanted > marked;
        let candidates = if is_surplus { &group.within_cap } else { &group.surplus };
        let to_flip: Vec<Key> = candidates.iter().take(wanted.abs_diff(marked)).map(pod_key).collect();
        for key in &to_flip {
            self.edit(world, agenda, key, |pod, _| pod.is_surplus = Some(is_surplus));
        }
        Some(())
    }

    /// Sends a pod what it lacks: its annotations, or a release that did not get through.
    pub fn attend(&mut self, world: &World, agenda: &mut Agenda, key: &Key) {
        self.reseat(world, agenda, key);
        let is_known = self.knows(world, &key.namespace);
        if let Some(pod) = self.pods.get_mut(key).filter(|pod| is_known && pod.writer.is_idle())
            && is_write_due(agenda, key, pod)
        {
            write(world, agenda, key, pod);
            self.reseat(world, agenda, key);
        }
    }

    pub fn pod_replied(&mut self, world: &World, agenda: &mut Agenda, key: &Key, request: RequestId, reply: &Reply) {
        let Some(pod) = self.pods.get_mut(key) else { return };
        let was_failing = pod.writer.error().is_some();
        match pod.writer.replied(agenda.now, request, reply, Some(&pod.facts.version)) {
            // The watch will show it, and until then nothing changes.
            Some(Outcome::Written) if pod.release.is_some() => return,
            Some(Outcome::Refused) => pod.release = None,
            _ => {}
        }
        if let Some(error) = pod.writer.error().filter(|_| !was_failing) {
            agenda.log(Level::Warning, key.of(Kind::Pod), format!("cannot be written to: {error}"));
        }
        self.reseat(world, agenda, key);
    }
}

/// Whether the pod lacks something. If it soon will, it is put on the agenda for then.
pub fn is_write_due(agenda: &mut Agenda, key: &Key, pod: &Pod) -> bool {
    pod.release.is_some()
        || notes(pod) != pod.facts.notes
            && (pod.waiting_reason.is_none()
                || agenda.has_reached(pod.first_seen + BRIEF_WAIT, &Topic::Pod(key.clone())))
}

fn write(world: &World, agenda: &mut Agenda, key: &Key, pod: &mut Pod) {
    let (notes, release) = (notes(pod), pod.release.as_ref().map(|release| release.side));
    let may_burst =
        release != Some(Side::Local) || pod.seat.as_ref().is_some_and(|seat| seat.rules.strategy != Strategy::Off);
    let patch = pod.facts.patch(&notes, release, may_burst, &world.settings.virtual_node);
    let what = match (release, &pod.waiting_reason) {
        (Some(Side::Local), _) => "release it locally",
        (Some(Side::Cci), _) => "release it to CCI",
        (Some(Side::Either), _) => "let it go to either side",
        (None, Some(_)) => "keep it waiting",
        (None, None) => "note its side and deletion cost",
    };
    let purpose = notes.reason.map_or_else(|| what.to_owned(), |reason| format!("{what}: {reason}"));
    pod.writer.sent(agenda.send(Topic::Pod(key.clone()), key.of(Kind::Pod), Verb::Patch(patch), purpose));
}

/// The annotations that a pod should have.
fn notes(pod: &Pod) -> Notes {
    let has = &pod.facts.notes;
    let seat = pod.seat.as_ref().filter(|seat| seat.rules.need_gate());
    let side = pod.release.as_ref().map(|release| release.side).or(seat.and_then(|seat| seat.side));
    let reason = match (&pod.release, side.or(has.side)) {
        (Some(release), _) => release.reason.clone(),
        (None, Some(Side::Local)) => {
            let may_still_wait = pod.facts.is_unschedulable && seat.is_some();
            pod.waiting_reason.clone().or(has.reason.clone().filter(|_| may_still_wait))
        }
        (None, Some(Side::Cci)) if has.side == Some(Side::Local) => {
            Some("the scheduler put it there, since it tolerates the virtual node's taint".into())
        }
        (None, _) => pod.waiting_reason.clone().or(has.reason.clone()),
    };
    match seat.zip(side) {
        Some((seat, side)) => Notes {
            side: Some(side),
            cost: Some(deletion_cost(&seat.rules, side, seat.is_surplus == Some(true))),
            reason,
        },
        None => Notes { reason, ..has.clone() },
    }
}

/// A ReplicaSet removes the lowest first. With equal priorities, that is local pods above the cap, then those on CCI.
pub fn deletion_cost(rules: &Rules, side: Side, is_surplus: bool) -> i32 {
    let (priority, rank) = match side {
        Side::Cci => (rules.cci_priority, 1),
        Side::Local | Side::Either => (rules.local_priority, if is_surplus { 2 } else { 0 }),
    };
    let cost = priority.saturating_neg();
    if rules.local_priority == rules.cci_priority { cost.max(i32::MIN + 2) - rank } else { cost }
}
