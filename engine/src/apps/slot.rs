//! One application's place in one pool, and the totals over all of them.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use poolwright_k8s::Name;

use super::child::Child;
use crate::{ObjectRef, Time, writer::Writer};

/// Repairs in a row that are made at once. Each further one waits twice as long as the last.
const PROMPT_REPAIRS: u8 = 5;
const LONGEST_REPAIR_DELAY: Duration = Duration::from_secs(300);
/// A repair that lasts this long has held.
const REPAIR_MEMORY: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Slot {
    pub is_wanted: bool,
    /// Usually one. Others are duplicates, orphans, or those of an earlier parent of the same name.
    pub children: Vec<Child>,
    /// `None` until the pool has been rendered.
    pub goal: Option<Goal>,
    /// Why the pool cannot be given its goal.
    pub fault: Option<Box<str>>,
    pub writer: Writer,
    /// What the last write was for.
    pub change: Option<Change>,
    /// A write of the record alone is due: to let go of an old revision, or to accept what cannot be repaired.
    pub restamp: Option<Restamp>,
    pub repairs: Repairs,
    pub standing: Standing,
}

#[derive(Clone)]
pub struct Goal {
    pub hash: Name,
    pub replicas: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Create,
    Update,
    Repair,
    /// Nothing but our own bookkeeping.
    Stamp,
    Delete,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Restamp {
    Move,
    Accept,
}

/// The part of a child's life that a problem is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Create,
    Update,
    Run,
    Delete,
}

impl Slot {
    pub fn find(&mut self, target: &ObjectRef) -> Option<&mut Child> {
        self.children.iter_mut().find(|child| child.target == *target)
    }

    pub fn owned_by<'a>(&'a self, parent: &Name) -> impl Iterator<Item = &'a Child> {
        self.children.iter().filter(move |child| child.owner.as_ref() == Some(parent))
    }

    /// The child that stands for the pool: ours rather than an orphan, and one with a record rather than one without.
    pub fn primary(&self, parent: &Name) -> Option<&Child> {
        let candidates = self.children.iter().filter(|child| child.owner.as_ref().is_none_or(|owner| owner == parent));
        candidates
            .min_by_key(|child| (child.is_terminating, child.owner.is_none(), child.record.is_none(), &child.target))
    }

    /// A child to delete if the pool is not wanted. One that another controller made is not.
    pub fn deletable(&self, parent: &Name) -> Option<&Child> {
        self.owned_by(parent).find(|child| child.record.is_some() && !child.is_terminating)
    }

    /// Whether `child` has the goal, with nothing to repair.
    pub fn is_met_by(&self, child: &Child, is_autoscaled: bool) -> bool {
        let (Some(goal), Some(record)) = (&self.goal, &child.record) else { return false };
        goal.hash == record.hash
            && child.owner.is_some()
            && !child.is_terminating
            && !child.has_drifted()
            && (is_autoscaled || child.has_replicas(goal.replicas))
    }

    pub fn problem(&self, parent: &Name) -> Option<(Stage, String)> {
        let primary = self.primary(parent).filter(|_| self.is_wanted);
        let stage = match primary {
            _ if !self.is_wanted => Stage::Delete,
            None => Stage::Create,
            Some(_) => Stage::Update,
        };
        if let Some(cause) = self.fault.as_deref().or(self.writer.error()) {
            return Some((stage, cause.to_owned()));
        }
        if let Some(child) = primary.filter(|_| self.repairs.are_slowed()) {
            let editor = child.last_editor.as_deref().unwrap_or("something else");
            return Some((stage, format!("{editor} keeps changing {}, so repairs are slowed", child.target.name)));
        }
        if let Some(child) = primary.filter(|child| child.is_stalled() && self.is_met_by(child, true)) {
            return Some((
                Stage::Run,
                format!("the rollout of {} has passed its progress deadline", child.target.name),
            ));
        }
        let is_spare = |child: &&Child| match primary {
            Some(primary) => child.target != primary.target,
            None => child.record.is_none(),
        };
        let spare = self.owned_by(parent).filter(|child| !child.is_terminating).find(is_spare)?;
        Some((
            Stage::Delete,
            format!("{} is not needed, but poolwright did not make it; delete it by hand", spare.target),
        ))
    }
}

/// Notices a repair that keeps being undone.
#[derive(Default)]
pub struct Repairs {
    in_a_row: u8,
    last: Time,
}

impl Repairs {
    pub fn count(&mut self, now: Time) {
        self.forget_if_held(now);
        *self = Self { in_a_row: self.in_a_row.saturating_add(1), last: now };
    }

    pub fn forget_if_held(&mut self, now: Time) {
        if now >= self.held_at() {
            self.in_a_row = 0;
        }
    }

    pub fn held_at(&self) -> Time {
        self.last + REPAIR_MEMORY
    }

    pub fn are_slowed(&self) -> bool {
        self.in_a_row > PROMPT_REPAIRS
    }

    pub fn next_allowed(&self) -> Time {
        let doublings = self.in_a_row.saturating_sub(PROMPT_REPAIRS).min(16);
        if doublings == 0 {
            self.last
        } else {
            self.last + Duration::from_secs(1 << doublings).min(LONGEST_REPAIR_DELAY)
        }
    }
}

/// What a slot adds to its application's totals.
#[derive(Clone, Default, PartialEq)]
pub struct Standing {
    pub counts: Counts,
    pub problem: Option<Stage>,
    pub revision: Option<Name>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Counts {
    /// Pools that should have a child.
    pub wanted: i32,
    /// Of those, the ones that have none.
    pub missing: i32,
    /// Of those, the ones whose child has its goal.
    pub met: i32,
    /// Of those, the ones whose child is also updated and ready.
    pub done: i32,
    /// Slots with work ahead that nothing stands in the way of.
    pub busy: i32,
    pub children: i32,
    pub ready: i32,
    pub updated: i32,
    pub inherited: i32,
}

impl Counts {
    fn add(&mut self, other: &Counts, sign: i32) {
        self.wanted += sign * other.wanted;
        self.missing += sign * other.missing;
        self.met += sign * other.met;
        self.done += sign * other.done;
        self.busy += sign * other.busy;
        self.children += sign * other.children;
        self.ready += sign * other.ready;
        self.updated += sign * other.updated;
        self.inherited += sign * other.inherited;
    }
}

/// The sum of the slots' standings, moved by deltas.
#[derive(Default)]
pub struct Totals {
    pub counts: Counts,
    pub problems: Index<Stage>,
    pub holders: Index<Name>,
}

impl Totals {
    pub fn shift(&mut self, pool: &Name, from: &Standing, to: &Standing) {
        self.counts.add(&from.counts, -1);
        self.counts.add(&to.counts, 1);
        self.problems.shift(pool, from.problem.as_ref(), to.problem.as_ref());
        self.holders.shift(pool, from.revision.as_ref(), to.revision.as_ref());
    }
}

/// Pools by something that each has at most one of.
pub struct Index<K>(pub BTreeMap<K, BTreeSet<Name>>);

impl<K> Default for Index<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Clone + Ord> Index<K> {
    fn shift(&mut self, pool: &Name, from: Option<&K>, to: Option<&K>) {
        if from == to {
            return;
        }
        if let Some(from) = from
            && self.0.get_mut(from).is_some_and(|pools| pools.remove(pool) && pools.is_empty())
        {
            self.0.remove(from);
        }
        if let Some(to) = to {
            self.0.entry(to.clone()).or_default().insert(pool.clone());
        }
    }
}
