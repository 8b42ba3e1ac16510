//! What an application should look like now, and which pools a change to that touches.

use std::{collections::BTreeSet, sync::Arc};

use poolwright_k8s::{Labels, Name};

use crate::{
    model::{Layer, Recipe, TargetIndex, Targets},
    pools::Pools,
};

pub struct Plan {
    pub targets: Targets,
    pub history_limit: usize,
    pub recipe: Arc<Recipe>,
    /// Why no pod template may change for now.
    pub freeze: Option<String>,
    index: TargetIndex,
}

impl Plan {
    pub fn new(targets: Targets, history_limit: usize, recipe: Recipe, freeze: Option<String>) -> Self {
        let index = TargetIndex::new(recipe.layers.iter().map(|layer| &layer.targets));
        Self { targets, history_limit, recipe: Arc::new(recipe), freeze, index }
    }

    /// The positions of the layers that apply to a pool.
    pub fn layers_for(&self, pool: &Name, labels: &Labels) -> Vec<usize> {
        self.index.including(pool, labels)
    }

    /// The pools that may have joined, left or changed since `old`, or `None` if all may have.
    pub fn touched_since(&self, old: &Plan, pools: &Pools) -> Option<BTreeSet<Name>> {
        if self.recipe.template != old.recipe.template || self.freeze != old.freeze {
            return None;
        }
        let mut touched = moved(&old.targets, &self.targets, pools);
        let (before, after) = differing(&old.recipe.layers, &self.recipe.layers);
        if before.len() == after.len() {
            let edited = before.iter().zip(after).filter(|(before, after)| before != after);
            touched.extend(
                edited.flat_map(|(before, after)| [before, after]).flat_map(|layer| pools.resolve(&layer.targets)),
            );
        } else {
            touched.extend(before.iter().chain(after).flat_map(|layer| pools.resolve(&layer.targets)));
        }
        Some(touched)
    }
}

fn moved(before: &Targets, after: &Targets, pools: &Pools) -> BTreeSet<Name> {
    let mut moved: BTreeSet<Name> = before.pools.symmetric_difference(&after.pools).cloned().collect();
    if before.selector != after.selector {
        let [before, after] =
            [before, after].map(|targets| BTreeSet::from_iter(targets.selector.iter().flat_map(|s| pools.select(s))));
        moved.extend(before.symmetric_difference(&after).cloned());
    }
    moved
}

/// Both lists without the beginning and the end that they share.
fn differing<'a>(before: &'a [Layer], after: &'a [Layer]) -> (&'a [Layer], &'a [Layer]) {
    let start = before.iter().zip(after).take_while(|(before, after)| before == after).count();
    let (before, after) = (&before[start..], &after[start..]);
    let end = before.iter().rev().zip(after.iter().rev()).take_while(|(before, after)| before == after).count();
    (&before[..before.len() - end], &after[..after.len() - end])
}
