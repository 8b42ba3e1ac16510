//! Renders one application for each of its pools, and traces every fault back to the manifest.

use std::collections::{BTreeMap, BTreeSet};

use poolwright_k8s::{FieldPath, Name, Problem, Severity, Step};

use super::{Review, Valid, burst::check_pod_template, labels_of, slips::slips};
use crate::{
    Kind,
    apps::sample,
    formats::{Operation, Policy, YurtAppSetSpec, template_path, tweak_path},
    keys,
    model::{Recipe, TargetIndex},
    names,
    object::Key,
    render::{PatchPosition, Render},
};

/// Stands in where an application or a tweak has no pool to be checked with.
const ANY_POOL: &str = "any-pool";

/// Problems that may be the same in thousands of pools, each with the pools that have it.
#[derive(Default)]
struct Findings(BTreeMap<(FieldPath, FieldPath), (Problem, Vec<Name>)>);

struct Examiner<'a> {
    app: &'a Key,
    recipe: &'a Recipe,
    /// What is wrong with the template before any tweak.
    inborn: Vec<Problem>,
    /// The sets of layers that have been looked at, and give the same faults in every pool.
    sound: BTreeSet<Vec<usize>>,
    findings: Findings,
}

impl Review<'_> {
    pub(super) fn check_app(
        &mut self,
        app: &Valid<YurtAppSetSpec>,
        policy: Option<&Policy>,
        keep: &impl Fn(&str) -> bool,
    ) {
        let Valid { position, key, spec } = app;
        self.check_targets(*position, &FieldPath::of("spec"), &spec.pools, spec.nodepool_selector.as_ref());
        for (index, tweak) in spec.workload.workload_tweaks.iter().enumerate() {
            self.check_targets(*position, &tweak_path(index), &tweak.pools, tweak.nodepool_selector.as_ref());
        }
        let application = spec.lower();
        let recipe = Recipe::new(&application, policy.map(Policy::layers).unwrap_or_default(), self.settings);
        let index = TargetIndex::new(recipe.layers.iter().map(|layer| &layer.targets));
        let mut examiner = Examiner::new(key, &recipe);
        let mut untried: BTreeSet<usize> = (0..application.layers.len()).collect();

        let pools = self.pools.resolve(&application.targets);
        for (pool, labels) in pools.iter().filter_map(|pool| Some((pool, self.pools.get(pool)?))) {
            let layers = index.including(pool, labels);
            layers.iter().for_each(|layer| _ = untried.remove(layer));
            let Some(mut render) = examiner.examine(pool, &layers, Severity::Error) else { continue };
            self.preview.workloads += 1;
            self.pod_labels.entry(key.namespace.clone()).or_default().push(labels_of(render.pod_template()));
            if keep(pool) {
                render.name(&Key::new(&key.namespace, &names::child(Kind::YurtAppSet, &key.name, pool)));
                self.preview.children.push((pool.clone(), render.workload));
            }
        }
        if pools.is_empty() {
            let render = examiner.examine(&ANY_POOL.into(), &[], Severity::Error);
            self.pod_labels
                .entry(key.namespace.clone())
                .or_default()
                .extend(render.map(|render| labels_of(render.pod_template())));
        }
        let stray = self.stray_pools(spec, &pools);
        self.report(*position, stray);
        // In its real pools a tweak may build on others, so what fails alone is only a warning.
        untried.into_iter().for_each(|layer| _ = examiner.examine(&ANY_POOL.into(), &[layer], Severity::Warning));

        let template = template_path(recipe.kind());
        let bursting = check_pod_template(&recipe.template, policy.is_some_and(Policy::may_burst), self.settings);
        self.report(*position, bursting.into_iter().map(|problem| problem.under(&template)));
        self.report(*position, slips(&recipe));
        self.report(*position, examiner.findings.into_problems(pools.len()));
    }

    /// Warns of pools that a tweak names in vain, and of those whose nodes cannot carry their name.
    fn stray_pools(&self, spec: &YurtAppSetSpec, pools: &BTreeSet<Name>) -> Vec<Problem> {
        // With no NodePool in the input, a selector may find any pool. With some, a missing one has its own warning.
        let is_known =
            |pool| if self.has_pools { self.pools.get(pool).is_some() } else { spec.nodepool_selector.is_none() };
        let mut problems = Vec::new();
        for (layer, tweak) in spec.workload.workload_tweaks.iter().enumerate() {
            for (index, pool) in
                tweak.pools.iter().enumerate().filter(|(_, pool)| !pools.contains(*pool) && is_known(pool))
            {
                let problem = Problem::warning(
                    tweak_path(layer).key("pools").index(index),
                    format!("the application does not run in `{pool}`"),
                );
                problems.push(problem.fix("a tweak adds no pool; name or select it in `spec`"));
            }
        }
        for pool in pools.iter().filter(|pool| names::label_value(pool) != **pool) {
            let fix = format!("label its nodes {}={}", self.settings.pool_label, names::label_value(pool));
            problems.push(
                Problem::warning(
                    FieldPath::of("spec"),
                    format!("the name of the pool `{pool}` is too long for a label"),
                )
                .fix(fix),
            );
        }
        problems
    }
}

impl<'a> Examiner<'a> {
    fn new(app: &'a Key, recipe: &'a Recipe) -> Self {
        let inborn = recipe
            .render(&app.name, ANY_POOL, &[], &recipe.marks)
            .map(|mut render| render.problems())
            .unwrap_or_default();
        Self { app, recipe, inborn, sound: BTreeSet::new(), findings: Findings::default() }
    }

    /// Renders a pool and notes what is wrong with it, as at most `severity`.
    fn examine(&mut self, pool: &Name, layers: &[usize], severity: Severity) -> Option<Render> {
        let mut render = match self.recipe.render(&self.app.name, pool, layers, &self.recipe.marks) {
            Ok(render) => render,
            Err(failure) => {
                let problem = Problem::error(
                    patch_path(failure.position).key("path"),
                    format!("cannot be applied: {}", failure.cause),
                );
                self.findings.add(pool, FieldPath::default(), Problem { severity, ..problem });
                return None;
            }
        };
        if self.sound.contains(layers) {
            return Some(render);
        }
        let mut problems = render.problems();
        // That would be the parent's name, which has been reported as such.
        problems.retain(|problem| problem.path != FieldPath::of("metadata.labels").key(keys::REF_YURTAPPSET));
        let pin = &render.pod_template()["spec"]["nodeSelector"][self.recipe.marks.pool_label.as_str()];
        if pin.as_str().is_some_and(|pin| pin != names::label_value(pool)) {
            let path = FieldPath::of("spec.template.spec.nodeSelector").key(&self.recipe.marks.pool_label);
            problems.push(Problem::warning(path, format!("sends the pods to the nodes of another pool, {pin}")));
        }
        if problems.is_empty() && render.trail.is_empty() {
            self.sound.insert(layers.to_vec());
        }
        for problem in problems {
            let is_inborn =
                self.inborn.iter().any(|inborn| inborn.path == problem.path && inborn.message == problem.message);
            if !is_inborn || severity == Severity::Error {
                let traced = self.trace(
                    Problem { severity: problem.severity.max(severity), ..problem.clone() },
                    is_inborn,
                    &render,
                    layers,
                );
                self.findings.add(pool, problem.path, traced);
            }
        }
        Some(render)
    }

    /// Moves a problem from its place in a render to the place in the manifest that caused it.
    fn trace(&self, problem: Problem, is_inborn: bool, render: &Render, layers: &[usize]) -> Problem {
        let shared = |path: &FieldPath| path.0.iter().zip(&problem.path.0).take_while(|(a, b)| a == b).count();
        let closest = render.trail.iter().max_by_key(|(_, path)| (shared(path) == path.0.len(), shared(path)));
        let image = || {
            layers
                .iter()
                .rfind(|layer| !self.recipe.layers[**layer].images.is_empty())
                .filter(|_| problem.path.0.last() == Some(&Step::Key("image".into())))
        };
        let in_render = |path| Problem {
            message: format!("makes {} invalid: {}", problem.path, problem.message),
            path,
            ..problem.clone()
        };
        match closest {
            Some((position, path))
                if shared(path) == path.0.len()
                    && self.recipe.layers[position.0].patches[position.1].operation != Operation::Remove =>
            {
                Problem { path: patch_path(*position).key("value").join(&problem.path.0[path.0.len()..]), ..problem }
            }
            _ if is_inborn => problem.under(&template_path(self.recipe.kind())),
            _ if let Some(layer) = image() => in_render(tweak_path(*layer).key("tweaks").key("containerImages")),
            Some((position, _)) => in_render(patch_path(*position).key("path")),
            None => problem.under(&template_path(self.recipe.kind())),
        }
    }
}

pub fn patch_path((layer, patch): PatchPosition) -> FieldPath {
    tweak_path(layer).key("tweaks").key("patches").index(patch)
}

impl Findings {
    fn add(&mut self, pool: &Name, in_render: FieldPath, problem: Problem) {
        let (_, pools) = self.0.entry((problem.path.clone(), in_render)).or_insert((problem, Vec::new()));
        pools.extend(Some(pool.clone()).filter(|pool| pool != ANY_POOL));
    }

    fn into_problems(self, all_pools: usize) -> impl Iterator<Item = Problem> {
        self.0.into_values().map(move |(problem, pools)| match pools.len() {
            count if count == 0 || count == all_pools => problem,
            _ => Problem { message: format!("{}, for {}", problem.message, sample(pools.iter())), ..problem },
        })
    }
}
