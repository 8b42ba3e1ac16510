//! What passes between the engine and the cluster, simulator or journal that drives it.

mod action;
mod event;
mod json;
mod kind;
mod time;
mod trimmer;

pub use action::{Action, Level, Request, RequestId, Verb};
pub use event::{Event, Reply};
pub use json::Json;
pub use kind::{Feed, FeedId, Kind, ObjectRef};
pub use time::Time;
pub use trimmer::Trimmer;

/// One round of a driver's loop, and the unit that the journal records.
#[derive(Clone, Debug)]
pub struct Turn {
    /// When it took place.
    pub now: Time,
    /// What the engine was told.
    pub events: Vec<Event>,
    /// What it then decided.
    pub actions: Vec<Action>,
}
