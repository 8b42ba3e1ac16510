//! The deletion budget, which keeps one slip from taking an application out of many pools.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::Duration,
};

use poolwright_k8s::Name;

use crate::{Time, names};

/// Deletions wait this long after the last one joined them, so that a batch is judged whole.
const GATHERING: Duration = Duration::from_secs(5);
const BUDGET: usize = 10;
const WINDOW: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Deletions {
    /// The UID of the child to delete in each pool that has yet to be cleared.
    waiting: BTreeMap<Name, Name>,
    gathered_at: Time,
    cleared: BTreeSet<Name>,
    /// When each deletion within the window was cleared.
    spent: VecDeque<Time>,
    is_held: bool,
}

impl Deletions {
    /// `is_held` carries a hold over from the parent's status, so that it outlives a restart.
    pub fn new(is_held: bool) -> Self {
        Self { is_held, ..Self::default() }
    }

    /// Asks to delete a pool's child, and says whether that is cleared.
    pub fn ask(&mut self, now: Time, pool: &Name, uid: &Name) -> bool {
        let is_cleared = self.is_cleared(pool);
        if !is_cleared && self.waiting.insert(pool.clone(), uid.clone()).is_none() {
            self.gathered_at = now + GATHERING;
        }
        is_cleared
    }

    pub fn is_cleared(&self, pool: &Name) -> bool {
        self.cleared.contains(pool)
    }

    /// The pool has nothing to delete. If that is because it is wanted again, the rest are judged anew.
    pub fn withdraw(&mut self, now: Time, pool: &Name, is_wanted: bool) {
        self.cleared.remove(pool);
        if self.waiting.remove(pool).is_some() && is_wanted {
            self.is_held = false;
            self.gathered_at = now + GATHERING;
        }
    }

    /// When the waiting deletions are to be judged.
    pub fn due(&self) -> Time {
        if self.waiting.is_empty() { Time::default() } else { self.gathered_at }
    }

    /// Clears all the waiting deletions and gives their pools, or withholds them all.
    pub fn judge(&mut self, now: Time, children: usize, approval: Option<&Name>) -> Vec<Name> {
        self.spent.retain(|time| now.since(*time) < WINDOW);
        let leaves_none = children > 1 && self.waiting.len() + self.cleared.len() >= children;
        let is_over = self.is_held || leaves_none || self.spent.len() + self.waiting.len() > BUDGET;
        self.is_held = is_over && !self.waiting.is_empty() && approval.is_none_or(|approval| *approval != self.token());
        if self.is_held {
            return Vec::new();
        }
        let pools: Vec<Name> = std::mem::take(&mut self.waiting).into_keys().collect();
        self.cleared.extend(pools.iter().cloned());
        self.spent.extend(pools.iter().take(BUDGET).map(|_| now));
        pools
    }

    pub fn waiting(&self) -> impl ExactSizeIterator<Item = &Name> {
        self.waiting.keys()
    }

    pub fn withheld(&self) -> usize {
        if self.is_held { self.waiting.len() } else { 0 }
    }

    /// Names exactly the waiting workloads, so that an approval covers no others.
    pub fn token(&self) -> Name {
        names::hash(self.waiting.values().map(Name::as_str), names::LONG_HASH)
    }
}
