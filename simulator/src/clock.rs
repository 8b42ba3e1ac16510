//! Virtual time, and the timers that move it on.

use std::collections::{BTreeMap, BTreeSet};

use poolwright_engine::Time;

use crate::{pod::PodId, workloads::WorkloadId};

/// 2025-01-01T00:00:00Z.
const START: Time = Time(1_735_689_600_000);

/// Who is to be woken. Each has at most one timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    Kubelet(PodId),
    Controller(WorkloadId),
}

pub struct Clock {
    pub now: Time,
    times: BTreeMap<Timer, Time>,
    agenda: BTreeSet<(Time, Timer)>,
}

impl Default for Clock {
    fn default() -> Self {
        Self { now: START, times: BTreeMap::new(), agenda: BTreeSet::new() }
    }
}

impl Clock {
    /// Sets, moves or cancels a timer.
    pub fn set(&mut self, timer: Timer, time: Option<Time>) {
        if let Some(old) = self.times.remove(&timer) {
            self.agenda.remove(&(old, timer));
        }
        if let Some(time) = time {
            self.times.insert(timer, time);
            self.agenda.insert((time, timer));
        }
    }

    pub fn is_set(&self, timer: Timer) -> bool {
        self.times.contains_key(&timer)
    }

    pub fn next_time(&self) -> Option<Time> {
        self.agenda.first().map(|(time, _)| *time)
    }

    pub fn pop_due(&mut self) -> Option<Timer> {
        let &(_, timer) = self.agenda.first().filter(|(time, _)| *time <= self.now)?;
        self.set(timer, None);
        Some(timer)
    }
}
