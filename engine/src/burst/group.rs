//! Pods that share a cap, and the line in which they wait for a side.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use poolwright_k8s::Name;

use super::{
    ledger::{Ledger, Plea, Verdict, WorkloadKey},
    pod::{Lineage, Side},
};
use crate::{
    ObjectRef, Time,
    agenda::{Agenda, Topic},
    formats::{Rules, Strategy},
    object::Key,
    world::{Home, World},
};

/// A workload with no pods keeps its places this long: through a Recreate, but not once its pods are another group's.
const HOLD_WITHOUT_PODS: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GroupKey {
    Pool(Home),
    Profile(Key),
    /// The pods of a namespace whose label names this strategy.
    Label(Name, Strategy),
}

impl GroupKey {
    pub fn namespace(&self) -> &Name {
        match self {
            GroupKey::Pool(home) => &home.app.namespace,
            GroupKey::Profile(key) => &key.namespace,
            GroupKey::Label(namespace, _) => namespace,
        }
    }
}

/// How a pod counts in its group.
#[derive(Clone, PartialEq)]
pub struct Seat {
    pub group: GroupKey,
    pub rules: Rules,
    pub lineage: Lineage,
    pub side: Option<Side>,
    /// Given for a local pod where the priorities are equal, and there is a cap to be above.
    pub is_surplus: Option<bool>,
    /// The pod's place in the line, if it is waiting for a verdict.
    pub in_line: Option<(Ticket, Plea)>,
}

/// A pod's creation time and name, so the oldest comes first.
pub type Ticket = (Name, Name);

#[derive(Default)]
pub struct Group {
    pub ledger: Ledger,
    pub members: BTreeSet<Name>,
    /// The members whose seats say that they are surplus, and those whose seats say that they are not.
    pub surplus: BTreeSet<Name>,
    pub within_cap: BTreeSet<Name>,
    /// The local pods that are terminating.
    pub leaving: BTreeSet<Name>,
    /// When the last of them left its node, or will have at the latest.
    pub clear_at: Time,
    /// Pods that have yet to be judged.
    line: BTreeMap<Ticket, Plea>,
    /// Pods that were told to wait. All with one plea get one verdict, so only the first is judged again.
    parked: BTreeMap<Plea, Parked>,
    changed: BTreeSet<WorkloadKey>,
    should_retry: bool,
}

#[derive(Default)]
struct Parked {
    reason: Name,
    tickets: BTreeSet<Ticket>,
}

impl Group {
    /// Counts a pod in, or with a step of -1 out.
    pub fn count(&mut self, pod: &Name, seat: &Seat, step: i32) {
        self.ledger.add(&seat.lineage, seat.side, step);
        if let Some(is_surplus) = seat.is_surplus {
            let rank = if is_surplus { &mut self.surplus } else { &mut self.within_cap };
            _ = if step > 0 { rank.insert(pod.clone()) } else { rank.remove(pod) };
        }
        self.touch(&seat.lineage.workload);
        let Some((ticket, plea)) = &seat.in_line else { return };
        if step > 0 {
            self.line.insert(ticket.clone(), plea.clone());
        } else if self.line.remove(ticket).is_none() {
            self.parked.get_mut(plea).map(|parked| parked.tickets.remove(ticket));
        }
    }

    /// This workload's pods or spec have changed.
    pub fn touch(&mut self, workload: &WorkloadKey) {
        if !self.changed.contains(workload) {
            self.changed.insert(workload.clone());
        }
        self.retry();
    }

    /// Pods that were told to wait may get another verdict now.
    pub fn retry(&mut self) {
        self.should_retry = true;
    }

    pub fn is_void(&self) -> bool {
        self.members.is_empty() && self.leaving.is_empty() && self.ledger.loads.is_empty()
    }

    /// Brings the claims up to date, and drops the workloads that no longer have any.
    pub fn refresh(&mut self, world: &World, agenda: &mut Agenda, key: &GroupKey) {
        for workload in std::mem::take(&mut self.changed) {
            let target = workload.as_ref().map(|(kind, name)| ObjectRef::new(*kind, key.namespace(), name));
            let Some(load) = self.ledger.refresh(&workload, target.and_then(|target| world.workloads.get(&target)))
            else {
                continue;
            };
            load.empty_since = (load.count.pods == 0).then(|| load.empty_since.unwrap_or(agenda.now));
            let Some(empty_since) = load.empty_since else { continue };
            // Only a profile has other workloads to keep the places from.
            let holds = load.held > 0 && matches!(key, GroupKey::Profile(_));
            if holds && !agenda.has_reached(empty_since + HOLD_WITHOUT_PODS, &Topic::Group(key.clone())) {
                self.changed.insert(workload);
            } else {
                self.ledger.forget(&workload);
                self.retry();
            }
        }
    }

    /// The oldest pod that may have a new verdict.
    pub fn next_in_line(&mut self) -> Option<(Ticket, Plea)> {
        if std::mem::take(&mut self.should_retry) {
            self.parked.retain(|plea, parked| {
                parked.tickets.pop_first().map(|ticket| self.line.insert(ticket, plea.clone())).is_some()
            });
        }
        self.line.pop_first()
    }

    /// Takes in the verdict on a pod from the line, and gives the pods that it applies to.
    pub fn settle(&mut self, ticket: Ticket, plea: Plea, verdict: &Verdict) -> Vec<Name> {
        let Verdict::Wait(reason) = verdict else { return vec![ticket.1] };
        let parked = self.parked.entry(plea).or_default();
        let is_news_to_all = std::mem::replace(&mut parked.reason, reason.clone()) != *reason;
        parked.tickets.insert(ticket.clone());
        if is_news_to_all { parked.tickets.iter().map(|(_, name)| name.clone()).collect() } else { vec![ticket.1] }
    }

    /// Why the pods that have waited longest are waiting.
    pub fn waiting_reason(&self) -> Option<&Name> {
        let firsts = self.parked.values().filter_map(|parked| Some((parked.tickets.first()?, &parked.reason)));
        firsts.min().map(|(_, reason)| reason)
    }
}
