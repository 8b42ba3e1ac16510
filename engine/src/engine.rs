//! The fold itself: events are routed to what they bear on, then the agenda is worked through.

use std::collections::BTreeMap;

use poolwright_k8s::{Name, Operator, Requirement, Selector};
use serde_json::Value;

use crate::{
    AppReport, Event, FeedId, Json, Kind, Level, ObjectRef, Reply, RequestId, Settings, Time, Turn,
    agenda::{Agenda, Topic},
    apps::{self, App, Child, Record},
    burst::Burst,
    keys, names,
    object::{Key, Object},
    world::{Autoscalers, Home, Workload, World},
};

/// Bounds a turn to a few milliseconds, so that writes leave and events arrive during a long piece of work.
const TOPICS_PER_TURN: usize = 256;

/// A pure fold from events to actions.
///
/// A driver calls [`turn`](Self::turn) once with no events, which asks for the first feeds, and then whenever there
/// are events or [`next_deadline`](Self::next_deadline) has come. It records each turn before it carries it out.
pub struct Engine {
    world: World,
    agenda: Agenda,
    apps: BTreeMap<Key, App>,
    /// The application that each revision is labelled with.
    revision_owners: BTreeMap<Key, Key>,
    burst: Burst,
}

impl Engine {
    /// An engine that knows nothing yet.
    pub fn new(settings: Settings) -> Self {
        let mut world = World { settings, ..World::default() };
        let mut agenda = Agenda::default();
        let mut open = |kind, selector| world.feeds.open_everywhere(&mut agenda, &world.settings, kind, &selector);
        for kind in
            [Kind::NodePool, Kind::YurtAppSet, Kind::PoolPolicy, Kind::ScheduleProfile, Kind::HorizontalPodAutoscaler]
        {
            open(kind, Selector::default());
        }
        let is_ours = Requirement { key: keys::APP.into(), operator: Operator::Exists, values: Vec::new() };
        open(Kind::ControllerRevision, Selector { match_expressions: vec![is_ours], ..Selector::default() });
        Self { world, agenda, apps: BTreeMap::new(), revision_owners: BTreeMap::new(), burst: Burst::default() }
    }

    /// Takes in `events` and decides a bounded amount of work. `now` never goes backwards.
    pub fn turn(&mut self, now: Time, events: Vec<Event>) -> Turn {
        self.agenda.now = now;
        events.iter().for_each(|event| self.observe(event));
        self.agenda.fire_timers();
        for _ in 0..TOPICS_PER_TURN {
            let Some(topic) = self.agenda.next() else { break };
            self.work(topic);
        }
        Turn { now, events, actions: std::mem::take(&mut self.agenda.actions) }
    }

    /// When the next turn is due if no event comes first. May be now, or past.
    pub fn next_deadline(&self) -> Option<Time> {
        self.agenda.next_deadline()
    }

    /// How each application stands.
    pub fn reports(&self) -> Vec<AppReport> {
        self.apps.values().filter_map(App::summary).collect()
    }

    fn work(&mut self, topic: Topic) {
        let Self { world, agenda, apps, burst, .. } = self;
        match topic {
            Topic::App(key, task) => {
                apps.get_mut(&key).into_iter().for_each(|app| app.work(world, agenda, task.clone()))
            }
            Topic::PolicyStatus(key) if world.feeds.know(&[Kind::YurtAppSet, Kind::PoolPolicy], &key.namespace) => {
                let subject = world.policies.subject(&key).and_then(|app| apps.get(app));
                world.policies.report(agenda, &key, subject.is_some_and(App::has_parent));
            }
            Topic::PolicyStatus(_) | Topic::Notice => {}
            Topic::ProfileStatus(key) => burst.report(world, agenda, &key),
            Topic::Group(key) => burst.release_next(world, agenda, &key),
            Topic::Pod(key) => burst.attend(world, agenda, &key),
            Topic::Registration => burst.register(world, agenda),
        }
    }

    fn observe(&mut self, event: &Event) {
        match event {
            Event::Listing(feed) => self.world.feeds.begin_listing(*feed),
            Event::Listed(feed) => self.listed(*feed),
            Event::Absent(feed) => self.absent(*feed),
            Event::Seen { feed, object } => self.read(*feed, object, |engine, kind, read| {
                engine.world.feeds.saw(*feed, read.key());
                engine.seen(kind, read, object);
            }),
            Event::StatusSeen { feed, object } => self.read(*feed, object, Self::status_seen),
            Event::Gone { feed, namespace, name } => {
                self.world
                    .feeds
                    .lost(*feed, &Key::new(namespace, name))
                    .into_iter()
                    .for_each(|target| self.gone(&target));
            }
            Event::Replied { request, reply } => self.replied(*request, reply),
            Event::WebhookServing { client_config } => {
                self.burst.serve(&mut self.world, &mut self.agenda, client_config)
            }
        }
    }

    /// An object that cannot be read is set aside. It is not taken for deleted.
    fn read(&mut self, feed: FeedId, json: &Json, then: impl FnOnce(&mut Self, Kind, &Object)) {
        let Some(kind) = self.world.feeds.get(feed).map(|feed| feed.kind) else { return };
        match json.parse() {
            Ok(object) => then(self, kind, &object),
            Err(error) => {
                let object: Value = json.parse().unwrap_or_default();
                let field = |name: &str| Name::from(object["metadata"][name].as_str().unwrap_or_default());
                let key = Key::new(&field("namespace"), &field("name"));
                self.agenda.log(Level::Warning, key.of(kind), format!("set aside, since it cannot be read: {error}"));
                self.world.feeds.saw(feed, key);
            }
        }
    }

    fn listed(&mut self, id: FeedId) {
        let (is_newly_complete, gone) = self.world.feeds.end_listing(id);
        gone.iter().for_each(|target| self.gone(target));
        let Some(feed) = self.world.feeds.get(id).filter(|_| is_newly_complete).cloned() else { return };
        let Self { world, agenda, apps, burst, .. } = self;
        // With the revisions known, each child is checked as it is listed, and its body dropped.
        if feed.kind == Kind::ControllerRevision && world.feeds.know_everywhere(&[feed.kind]) {
            for kind in [Kind::Deployment, Kind::StatefulSet] {
                world.feeds.open_everywhere(agenda, &world.settings, kind, &Selector::default());
            }
        }
        if apps::NEEDS.contains(&feed.kind) {
            apps.values().for_each(|app| app.wake(agenda));
            world.policies.touch_all(agenda);
        }
        burst.listed(world, agenda, feed.namespace.as_ref());
    }

    fn absent(&mut self, feed: FeedId) {
        match self.world.feeds.get(feed).map(|feed| feed.kind) {
            // Having no such kind is not the same as having no pools, which would delete every child.
            Some(Kind::NodePool) => self.world.feeds.doubt(feed),
            _ => {
                self.world.feeds.begin_listing(feed);
                self.listed(feed);
            }
        }
    }

    fn seen(&mut self, kind: Kind, object: &Object, json: &Json) {
        let Self { world, agenda, apps, burst, .. } = self;
        let metadata = &object.metadata;
        match kind {
            Kind::NodePool => {
                if world.pools.insert(&metadata.name, metadata.labels.clone(), object.spec::<Value>()["type"].as_str())
                {
                    self.pool_changed(&metadata.name);
                }
            }
            Kind::YurtAppSet => {
                let key = app_key(&object.key());
                world.policies.touch(agenda, &key);
                app(apps, &key).parent_seen(world, agenda, object);
            }
            Kind::PoolPolicy => {
                let subjects = world.policies.insert(agenda, object, world.settings.local_surge);
                self.policy_changed(&metadata.namespace, subjects);
            }
            Kind::ControllerRevision => {
                let key = Key::new(&metadata.namespace, metadata.labels.get(keys::APP).unwrap_or(&metadata.name));
                app(apps, &key).revision_seen(agenda, object);
                self.revision_owners.insert(object.key(), key);
                burst.revision_seen(world, agenda, object);
            }
            Kind::HorizontalPodAutoscaler => self.aim_autoscaler(object.key(), Autoscalers::target_of(object)),
            Kind::Deployment | Kind::StatefulSet => {
                let (spec, record) = (object.spec(), Record::of(metadata));
                let home = apps::home_of(metadata, record.as_ref());
                self.set_workload(&object.key().of(kind), Some(Workload::new(kind, &spec, home.clone())));
                if let Some(Home { app: key, pool }) = home {
                    let child = Child::new(kind, object, &spec, record, json);
                    app(&mut self.apps, &key).child_seen(&self.world, &mut self.agenda, &pool, child);
                }
            }
            Kind::ScheduleProfile => {
                burst.profile_seen(world, agenda, object);
                self.rules_changed(&metadata.namespace);
            }
            Kind::Node => burst.node_seen(world, agenda, object),
            Kind::Pod => burst.pod_seen(world, agenda, object),
            Kind::MutatingWebhookConfiguration => {
                burst.registration.observe(agenda, world, &metadata.name, Some(object))
            }
            Kind::Event => {}
        }
    }

    fn status_seen(&mut self, kind: Kind, object: &Object) {
        let Self { world, agenda, apps, burst, .. } = self;
        let key = object.key();
        match kind {
            Kind::YurtAppSet => {
                apps.get_mut(&app_key(&key)).into_iter().for_each(|app| app.parent_status_seen(agenda, object))
            }
            Kind::PoolPolicy => {
                world.policies.reporter(&key).into_iter().for_each(|reporter| reporter.observe(agenda, object))
            }
            Kind::ScheduleProfile => {
                burst.profiles.reporter(&key).into_iter().for_each(|reporter| reporter.observe(agenda, object))
            }
            _ => {
                if let Some(Home { app: key, pool }) =
                    world.workloads.get(&key.of(kind)).and_then(|known| known.home.as_ref())
                {
                    app(apps, key).child_status_seen(world, agenda, pool, kind, object);
                }
            }
        }
    }

    fn gone(&mut self, target: &ObjectRef) {
        let Self { world, agenda, burst, .. } = self;
        let key = Key::new(&target.namespace, &target.name);
        match target.kind {
            Kind::NodePool => {
                world.pools.remove(&key.name);
                self.pool_changed(&key.name);
            }
            Kind::YurtAppSet => {
                world.policies.touch(agenda, &app_key(&key));
                self.take_from_app(&app_key(&key), |app, world, _| app.parent_gone(world));
            }
            Kind::PoolPolicy => {
                let subject = world.policies.remove(agenda, &key);
                self.policy_changed(&key.namespace, subject);
            }
            Kind::ControllerRevision => {
                if let Some(owner) = self.revision_owners.remove(&key) {
                    self.take_from_app(&owner, |app, _, agenda| app.revision_gone(agenda, &key.name));
                }
            }
            Kind::HorizontalPodAutoscaler => self.aim_autoscaler(key, None),
            Kind::Deployment | Kind::StatefulSet => self.set_workload(target, None),
            Kind::ScheduleProfile => {
                burst.profile_gone(agenda, &key);
                self.rules_changed(&key.namespace);
            }
            Kind::Node => burst.node_gone(&key.name),
            Kind::Pod => burst.pod_gone(agenda, &key),
            Kind::MutatingWebhookConfiguration => burst.registration.observe(agenda, world, &key.name, None),
            Kind::Event => {}
        }
    }

    fn replied(&mut self, request: RequestId, reply: &Reply) {
        let Self { world, agenda, apps, burst, .. } = self;
        match agenda.finish(request) {
            Some(Topic::App(key, task)) => {
                apps.get_mut(&key).into_iter().for_each(|app| app.replied(agenda, task.clone(), request, reply))
            }
            Some(Topic::PolicyStatus(key)) => {
                world.policies.reporter(&key).into_iter().for_each(|reporter| reporter.replied(agenda, request, reply))
            }
            Some(Topic::ProfileStatus(key)) => {
                burst.profiles.reporter(&key).into_iter().for_each(|reporter| reporter.replied(agenda, request, reply))
            }
            Some(Topic::Pod(key)) => burst.pod_replied(world, agenda, &key, request, reply),
            Some(Topic::Registration) => burst.registration.replied(agenda, world, request, reply),
            Some(Topic::Group(_) | Topic::Notice) | None => {}
        }
    }

    fn pool_changed(&mut self, pool: &Name) {
        self.apps.values_mut().for_each(|app| app.reconsider(&self.world, &mut self.agenda, pool));
        self.burst.pool_changed(&self.world, &mut self.agenda, pool);
    }

    fn policy_changed(&mut self, namespace: &Name, subjects: impl IntoIterator<Item = Key>) {
        for subject in subjects {
            self.apps.entry(subject).and_modify(|app| app.inputs_changed(&mut self.agenda));
        }
        self.rules_changed(namespace);
    }

    fn rules_changed(&mut self, namespace: &Name) {
        self.burst.rules_changed(&mut self.world, &mut self.agenda, namespace);
    }

    fn set_workload(&mut self, target: &ObjectRef, workload: Option<Workload>) {
        let old = match workload.clone() {
            Some(workload) => self.world.workloads.insert(target.clone(), workload),
            None => self.world.workloads.remove(target),
        };
        if old == workload {
            return;
        }
        self.burst.workload_changed(&self.world, &mut self.agenda, target, old.as_ref());
        if let Some(left) =
            old.and_then(|old| old.home).filter(|old| Some(old) != workload.and_then(|new| new.home).as_ref())
        {
            self.take_from_app(&left.app, |app, world, agenda| app.child_gone(world, agenda, &left.pool, target));
        }
    }

    fn aim_autoscaler(&mut self, autoscaler: Key, target: Option<ObjectRef>) {
        for target in self.world.autoscalers.aim(autoscaler, target.clone()).iter().chain(&target) {
            if let Some(Home { app: key, pool }) =
                self.world.workloads.get(target).and_then(|known| known.home.as_ref())
            {
                app(&mut self.apps, key).changed(&self.world, &mut self.agenda, pool);
            }
        }
    }

    /// Takes something from an application, and forgets the application if that was the last of it.
    fn take_from_app(&mut self, key: &Key, take: impl FnOnce(&mut App, &World, &mut Agenda)) {
        let app = app(&mut self.apps, key);
        take(app, &self.world, &mut self.agenda);
        if app.is_void() {
            self.apps.remove(key);
        }
    }
}

fn app<'a>(apps: &'a mut BTreeMap<Key, App>, key: &Key) -> &'a mut App {
    apps.entry(key.clone()).or_insert_with(|| App::new(key.clone()))
}

/// Children and revisions name their parent in a label, so applications are known by that form of the name.
fn app_key(parent: &Key) -> Key {
    Key::new(&parent.namespace, &names::label_value(&parent.name))
}
