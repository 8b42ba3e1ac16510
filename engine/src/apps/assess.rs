//! Finding out what each marked pool needs.

use std::collections::BTreeSet;

use poolwright_k8s::Name;

use super::{
    App, Child, Record,
    plan::Plan,
    slot::{Goal, Restamp},
};
use crate::{
    Kind, Level,
    agenda::{Agenda, AppTask},
    formats::Policy,
    model::{Layer, Recipe},
    object::Key,
    render::Render,
    world::World,
};

/// Past this many revisions in use, children whose render is unchanged are moved to the current one.
const MOST_REVISIONS_IN_USE: usize = 32;
const MOVES_AT_A_TIME: usize = 4;

impl App {
    /// Does one step of thinking, and puts on the agenda what follows from it.
    pub(super) fn assess_next(&mut self, world: &World, agenda: &mut Agenda) {
        if std::mem::take(&mut self.is_plan_stale) {
            self.replan(world, agenda);
            agenda.add(self.topic(AppTask::Revisions));
        }
        if let Some(pool) = self.marked.pop() {
            self.assess(world, agenda, &pool);
        }
        if self.marked.is_empty() && self.plan.is_some() {
            self.judge_deletions(agenda);
        }
        if !self.to_create.is_empty() || !self.to_change.is_empty() {
            agenda.add(self.topic(AppTask::Write));
        }
        if self.marked.is_empty() {
            agenda.add(self.topic(AppTask::Revisions));
            agenda.add(self.topic(AppTask::Status));
        } else {
            self.wake(agenda);
        }
    }

    fn replan(&mut self, world: &World, agenda: &mut Agenda) {
        let old = self.plan.take();
        let Some(Ok(application)) = self.parent.as_ref().map(|parent| &parent.application) else {
            return Vec::from_iter(self.slots.keys().cloned()).iter().for_each(|pool| _ = self.recount(world, pool));
        };
        let freeze = world.policies.fault(&self.key);
        let policy_layers = match freeze {
            Some(_) => self.last_policy_layers(),
            None => world.policies.get(&self.key).map(Policy::layers).unwrap_or_default(),
        };
        let recipe = Recipe::new(application, policy_layers, &world.settings);
        let plan = Plan::new(application.targets.clone(), application.history_limit, recipe, freeze);
        self.revisions.set_current(&self.key, &plan.recipe);
        let touched = old.and_then(|old| plan.touched_since(&old, &world.pools)).unwrap_or_else(|| {
            self.warn_of_unknown_fields(agenda, &plan.recipe);
            BTreeSet::from_iter(self.slots.keys().cloned().chain(world.pools.resolve(&plan.targets)))
        });
        self.plan = Some(plan);
        touched.iter().for_each(|pool| self.reconsider(world, agenda, pool));
    }

    /// What the policy added to the recipe when it was last sound.
    fn last_policy_layers(&self) -> Vec<Layer> {
        let layers = self.revisions.newest_stored().into_iter().flat_map(|recipe| &recipe.layers);
        layers.filter(|layer| layer.gated.is_some()).cloned().collect()
    }

    fn warn_of_unknown_fields(&self, agenda: &mut Agenda, recipe: &Recipe) {
        let (Some(parent), Ok(mut render)) = (&self.parent, recipe.render("any", "any", &[], &recipe.marks)) else {
            return;
        };
        for problem in
            render.problems().iter().filter(|problem| problem.severity == poolwright_k8s::Severity::UnknownField)
        {
            agenda.log(Level::Warning, parent.reporter.target.clone(), format!("sent on as it is: {problem}"));
        }
    }

    fn assess(&mut self, world: &World, agenda: &mut Agenda, pool: &Name) {
        if self.needs_write(world, agenda, pool) {
            let is_new = self.slots.get(pool).is_some_and(|slot| slot.children.is_empty());
            if is_new { &mut self.to_create } else { &mut self.to_change }.push(pool.clone());
        }
        self.recount(world, pool);
        if self.slots.get(pool).is_some_and(|slot| !slot.is_wanted && slot.children.is_empty() && slot.writer.is_idle())
        {
            self.slots.remove(pool);
        }
    }

    /// Whether the pool needs a write that may leave now. If it must wait, it is marked again when the wait is over.
    pub(super) fn needs_write(&mut self, world: &World, agenda: &mut Agenda, pool: &Name) -> bool {
        self.set_goal(world, pool);
        let topic = || crate::agenda::Topic::App(self.key.clone(), AppTask::Pool(pool.clone()));
        let (Some(parent), Some(_), Some(slot)) = (&self.parent, &self.plan, self.slots.get_mut(pool)) else {
            return false;
        };
        let is_free = slot.writer.is_free(agenda, topic);
        match slot.deletable(parent.uid()).filter(|_| !slot.is_wanted) {
            Some(child) => return self.deletions.ask(agenda.now, pool, &child.uid) && is_free,
            None => self.deletions.withdraw(agenda.now, pool, slot.is_wanted),
        }
        slot.repairs.forget_if_held(agenda.now);
        if slot.repairs.are_slowed() {
            agenda.add_at(slot.repairs.held_at(), topic());
        }
        let is_needed = match slot.primary(parent.uid()) {
            _ if !slot.is_wanted || slot.fault.is_some() => false,
            None => true,
            Some(child) if child.is_terminating => false,
            Some(child) if slot.is_met_by(child, world.autoscalers.scale(&child.target)) => slot.restamp.is_some(),
            Some(child) => {
                let is_repair = slot.goal.as_ref().zip(child.record.as_ref()).is_some_and(|(a, b)| a.hash == b.hash);
                if is_repair && !agenda.has_reached(slot.repairs.next_allowed(), &topic()) {
                    return false;
                }
                true
            }
        };
        if !is_needed && is_free {
            slot.writer.forgive();
        }
        is_needed && is_free
    }

    fn set_goal(&mut self, world: &World, pool: &Name) {
        let is_unset = |slot: &&super::Slot| slot.is_wanted && slot.goal.is_none() && slot.fault.is_none();
        let (Some(parent), Some(slot)) = (&self.parent, self.slots.get(pool).filter(is_unset)) else { return };
        let Some(wanted) = self.wanted(world, pool, slot.primary(parent.uid())) else { return };
        let Some(slot) = self.slots.get_mut(pool) else { return };
        match wanted {
            Ok((render, record)) => slot.goal = Some(Goal { hash: record.hash, replicas: render.replicas() }),
            Err(fault) => slot.fault = Some(fault.into()),
        }
    }

    /// The pool's render and its record. `None` if there is no plan or no such pool.
    pub(super) fn wanted(
        &self,
        world: &World,
        pool: &Name,
        child: Option<&Child>,
    ) -> Option<Result<(Render, Record), String>> {
        let plan = self.plan.as_ref()?;
        let layers = plan.layers_for(pool, world.pools.get(pool)?);
        let render_with = |marks: Option<&crate::model::NodeMarks>| {
            let render = plan.recipe.render(&self.key.name, pool, &layers, marks.unwrap_or(&plan.recipe.marks));
            let render = render.map_err(|failure| failure.to_string())?;
            let record = Record {
                revision: self.revisions.current.clone(),
                pool: pool.clone(),
                layers: layers.clone(),
                marks: marks.cloned().map(Box::new),
                hash: render.hash(),
                accepted: Vec::new(),
            };
            Ok((render, record))
        };
        let fresh = render_with(None);

        // A change of settings restarts no pods: a child keeps its own until its pod template changes anyway.
        let kept = child.and_then(|child| {
            let record = child.record.as_ref()?;
            let marks = record.marks.as_deref().or(self.revisions.recipe(&record.revision).map(|recipe| &recipe.marks));
            let kept = render_with(Some(marks.filter(|marks| **marks != plan.recipe.marks)?)).ok()?;
            let is_same_as_fresh = fresh.as_ref().is_ok_and(|(_, fresh): &(_, Record)| fresh.hash == kept.1.hash);
            (!is_same_as_fresh && self.revisions.rebuild(&self.key, record)?.pod_template() == kept.0.pod_template())
                .then_some(kept)
        });
        Some(kept.map_or(fresh, Ok))
    }

    fn judge_deletions(&mut self, agenda: &mut Agenda) {
        if agenda.has_reached(self.deletions.due(), &self.topic(AppTask::Assess)) {
            let approval = self.parent.as_ref().and_then(|parent| parent.approval.as_ref());
            let children = self.totals.counts.children.unsigned_abs() as usize;
            self.deletions.judge(agenda.now, children, approval).into_iter().for_each(|pool| self.marked.push(pool));
        }
    }

    pub(super) fn keep_revisions(&mut self, agenda: &mut Agenda) {
        let topic = self.topic(AppTask::Revisions);
        let (Some(parent), Some(plan)) = (&self.parent, &self.plan) else { return };
        if !self.revisions.writer.is_free(agenda, || topic.clone()) {
            return;
        }
        // While children are being written, it is not known which revisions they will hold.
        let is_at_rest = self.totals.counts.busy == 0 && self.marked.is_empty();
        let mut next = self.revisions.next_to_keep(&self.key, parent, &self.totals.holders);
        if next.is_none() && is_at_rest {
            next = self.revisions.next_to_trim(parent, &self.totals.holders, plan.history_limit);
        }
        if let Some((name, verb, purpose)) = next {
            let target = Key::new(&self.key.namespace, &name).of(Kind::ControllerRevision);
            self.revisions.writer.sent(agenda.send(topic, target, verb, purpose.into()));
            self.revisions.writing = name;
        } else if is_at_rest && self.totals.holders.0.len() > MOST_REVISIONS_IN_USE {
            self.move_off_rarest_revision(agenda);
        }
    }

    fn move_off_rarest_revision(&mut self, agenda: &mut Agenda) {
        let is_movable = |pool: &Name| {
            self.slots.get(pool).is_some_and(|slot| slot.standing.counts.met > 0 && slot.standing.problem.is_none())
        };
        let mut old: Vec<_> =
            self.totals.holders.0.iter().filter(|(name, _)| **name != self.revisions.current).collect();
        old.sort_by_key(|(_, pools)| pools.len());
        let rarest = old.into_iter().find(|(_, pools)| pools.iter().all(is_movable));
        for pool in Vec::from_iter(rarest.into_iter().flat_map(|(_, pools)| pools).take(MOVES_AT_A_TIME).cloned()) {
            self.slots.entry(pool.clone()).and_modify(|slot| slot.restamp = Some(Restamp::Move));
            self.mark(agenda, &pool);
        }
    }
}
