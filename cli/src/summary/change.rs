//! What a step did to each workload, in a word.

use std::{collections::BTreeMap, fmt};

use poolwright_simulator::Workload;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Created,
    /// Its images changed, or pods came or went though its size is the same.
    Updated,
    Scaled,
    Removed,
    Unchanged,
}

/// A removed workload has the figures of the step before.
pub struct Changed<'a> {
    pub change: Change,
    pub workload: &'a Workload,
}

pub fn between<'a>(before: &'a [Workload], after: &'a [Workload]) -> Vec<Changed<'a>> {
    let key = |workload: &'a Workload| (&workload.namespace, &workload.name, &workload.kind);
    let mut gone: BTreeMap<_, _> = before.iter().map(|workload| (key(workload), workload)).collect();
    let mut changes: Vec<_> = after
        .iter()
        .map(|workload| Changed { change: change(gone.remove(&key(workload)), workload), workload })
        .collect();
    changes.extend(gone.into_values().map(|workload| Changed { change: Change::Removed, workload }));
    changes
}

fn change(before: Option<&Workload>, after: &Workload) -> Change {
    let Some(before) = before else { return Change::Created };
    let (created, deleted) = (after.pods_created > 0, after.pods_deleted > 0);
    let resized = before.replicas != after.replicas;
    match (created, deleted) {
        _ if before.images != after.images => Change::Updated,
        (false, _) | (_, false) if resized => Change::Scaled,
        (false, false) => Change::Unchanged,
        _ => Change::Updated,
    }
}

impl Changed<'_> {
    /// Its pool, or for a plain workload its own name.
    pub fn label(&self) -> String {
        match self.workload {
            Workload { pool: Some(pool), .. } => pool.to_string(),
            Workload { namespace, name, .. } if namespace == "default" => name.to_string(),
            Workload { namespace, name, .. } => format!("{namespace}/{name}"),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Change::Created => "created",
            Change::Updated => "updated",
            Change::Scaled => "scaled",
            Change::Removed => "removed",
            Change::Unchanged => "unchanged",
        })
    }
}
