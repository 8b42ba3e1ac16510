//! Stands between the engine and the cluster, as the adapter does live.

use poolwright_engine::{Action, Engine, Event, Json, Kind, Reply, Request, Settings, Time, Turn, Verb};
use serde_json::{Value, json};

use crate::{ApiError, api::Key, cluster::Cluster, feeds::Feeds};

/// One engine's lifetime.
pub struct Driver {
    pub engine: Engine,
    feeds: Feeds,
    /// What the engine has yet to be told.
    events: Vec<Event>,
    started: bool,
}

impl Driver {
    pub fn new(settings: &Settings) -> Self {
        Self { engine: Engine::new(settings.clone()), feeds: Feeds::default(), events: Vec::new(), started: false }
    }

    /// Gives the engine a turn, if it has news or is due.
    pub fn turn(&mut self, cluster: &mut Cluster) -> Option<Turn> {
        let now = cluster.clock.now;
        self.feeds.flush(cluster, &mut self.events);
        if self.started && self.events.is_empty() && self.deadline().is_none_or(|deadline| deadline > now) {
            return None;
        }
        let turn = self.engine.turn(now, std::mem::take(&mut self.events));
        if !std::mem::replace(&mut self.started, true) && cluster.options.settings.webhook {
            let client_config = Json::of(&json!({"url": "https://simulator.invalid/admit"}));
            self.events.push(Event::WebhookServing { client_config });
        }
        Some(turn)
    }

    pub fn deadline(&self) -> Option<Time> {
        self.engine.next_deadline()
    }

    pub fn carry_out(&mut self, action: &Action, cluster: &mut Cluster) {
        match action {
            Action::Watch(id, feed) => {
                // The listing must not be followed by changes that it already holds.
                self.feeds.flush(cluster, &mut self.events);
                self.feeds.watch(*id, feed.clone(), cluster, &mut self.events);
            }
            Action::Unwatch(id) => self.feeds.unwatch(*id),
            Action::Request(request) => {
                cluster.checker.engine_is_writing = true;
                self.events.push(Event::Replied { request: request.id, reply: reply(request, cluster) });
                cluster.checker.engine_is_writing = false;
            }
            Action::Log(..) => {}
        }
    }
}

fn reply(request: &Request, cluster: &mut Cluster) -> Reply {
    let key = Key::from(&request.target);
    // Nothing reads Kubernetes Events, so they are not kept.
    let outcome = if request.target.kind == Kind::Event { Ok(()) } else { serve(&key, &request.verb, cluster) };
    match outcome {
        Ok(()) => {
            let latest = || cluster.store.version.to_string().into();
            Reply::Done { version: cluster.identity(&key).map_or_else(|_| latest(), |(_, version)| version) }
        }
        Err(error) => Reply::Refused { code: error.code(), message: error.to_string() },
    }
}

fn serve(key: &Key, verb: &Verb, cluster: &mut Cluster) -> Result<(), ApiError> {
    let body =
        |json: &Json| json.parse::<Value>().map_err(|error| ApiError::BadRequest(key.to_string(), error.to_string()));
    match verb {
        Verb::Get => cluster.identity(key).map(drop),
        Verb::Create(object) => cluster.create(key, body(object)?),
        Verb::Patch(patch) => cluster.patch(key, &body(patch)?),
        Verb::PatchStatus(patch) => cluster.patch_status(key, &body(patch)?),
        Verb::Delete { uid, version } => {
            cluster.check_preconditions(key, &json!({"uid": uid, "resourceVersion": version}))?;
            cluster.delete(key)
        }
    }
}
