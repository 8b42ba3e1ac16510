//! The deterministic engine that decides every pool's workload.
#![allow(unused)]

pub mod keys;
mod protocol;
mod settings;

use poolwright_k8s::{Name, Problem};
pub use protocol::*;
use serde_json::Value;
pub use settings::{Settings, VirtualNode};

/// A pure fold from events to actions. The first turn, with no events, asks for the first feeds.
pub struct Engine;

impl Engine {
    /// An engine that knows nothing yet.
    pub fn new(settings: Settings) -> Self {
        Self
    }
    /// Takes in `events` and decides a bounded amount of work. `now` never goes backwards.
    pub fn turn(&mut self, now: Time, events: Vec<Event>) -> Turn {
        Turn { now, events, actions: Vec::new() }
    }
    /// When the next turn is due if no event comes first. May be now, or past.
    pub fn next_deadline(&self) -> Option<Time> {
        None
    }
    /// How each application stands.
    pub fn reports(&self) -> Vec<AppReport> {
        Vec::new()
    }
}

/// How an application stands.
#[derive(Clone, Debug, PartialEq)]
pub struct AppReport {
    /// The parent.
    pub parent: ObjectRef,
    /// In a word.
    pub phase: Phase,
    /// Workloads that would be deleted but for the deletion budget.
    pub withheld_deletions: usize,
    /// What needs attention, with the pool if it concerns only one.
    pub problems: Vec<(Option<Name>, String)>,
}

/// How an application stands, in a word. `Display` gives the variant's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Every pool runs what it should, with all its pods ready.
    Ready,
    /// Some pool is not there yet.
    Progressing,
    /// Something will not come right by itself.
    Degraded,
}

impl std::fmt::Display for Phase {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Debug::fmt(self, f)
    }
}

/// The JSON patch (a list of operations) that gates and widens a new pod, or `None` to leave it alone.
pub fn admit(pod: &Value, virtual_node: &VirtualNode) -> Option<Value> {
    None
}

/// The CustomResourceDefinitions of every custom kind.
pub fn crds() -> Vec<Value> {
    Vec::new()
}

/// What a set of manifests comes to.
#[derive(Debug, Default)]
pub struct Preview {
    /// Each application's workloads, ready for `kubectl create`, with their pools. Empty unless asked for.
    pub children: Vec<(Name, Value)>,
    /// Every fault found, with the position of its manifest in the input.
    pub problems: Vec<(usize, Problem)>,
    /// Pools that a parent names, assumed because the input has no NodePool at all.
    pub assumed_pools: Vec<Name>,
    /// How many workloads the manifests come to.
    pub workloads: usize,
}

/// Checks the manifests of the engine's kinds, alone and against each other, and the render of every pool.
/// Each manifest has its `metadata.namespace` filled in; a later one replaces an earlier one of the same name.
/// Other kinds are skipped. Children are kept for the pools that `keep` accepts.
pub fn preview(manifests: &[&Value], settings: &Settings, keep: impl Fn(&str) -> bool) -> Preview {
    Preview::default()
}

/// The pools that a parent's manifest names, and its selector. `None` for any other manifest.
pub fn targets_of(manifest: &Value) -> Option<(Vec<Name>, Option<poolwright_k8s::Selector>)> {
    None
}
