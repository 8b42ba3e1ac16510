//! A first-in, first-out queue in which repeated requests collapse into one.

use std::collections::{BTreeSet, VecDeque};

#[derive(Debug)]
pub struct Queue<T> {
    order: VecDeque<T>,
    members: BTreeSet<T>,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { order: VecDeque::new(), members: BTreeSet::new() }
    }
}

impl<T: Clone + Ord> Queue<T> {
    pub fn push(&mut self, item: T) {
        if self.members.insert(item.clone()) {
            self.order.push_back(item);
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        self.order.pop_front().inspect(|item| _ = self.members.remove(item))
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }
}
