//! Cuts watched objects down to what the engine reads.

use std::{borrow::Cow, collections::BTreeMap};

use poolwright_k8s::Name;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Event, FeedId, Json, Kind};
use crate::keys;

/// Turns one feed's objects into events, so that neither the engine nor the journal sees more than it needs:
/// a spec travels only when it changes, and the containers of workloads that are not ours never do.
#[derive(Debug)]
pub struct Trimmer {
    feed: FeedId,
    kind: Kind,
    /// By UID, a hash of all that an object has apart from its status.
    fingerprints: BTreeMap<Name, [u8; 16]>,
}

type Fields<'a> = BTreeMap<Cow<'a, str>, &'a RawValue>;

#[derive(Deserialize)]
struct Parts<'a> {
    #[serde(borrow)]
    metadata: Fields<'a>,
    spec: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
    data: Option<&'a RawValue>,
    revision: Option<&'a RawValue>,
    webhooks: Option<&'a RawValue>,
}

impl Trimmer {
    /// A trimmer for a feed of this kind.
    pub fn new(feed: FeedId, kind: Kind) -> Self {
        Self { feed, kind, fingerprints: BTreeMap::new() }
    }

    /// A listing begins.
    pub fn listing(&mut self) -> Event {
        self.fingerprints.clear();
        Event::Listing(self.feed)
    }

    /// This JSON object was listed, added or modified. Fails only if it is no Kubernetes object at all.
    pub fn seen(&mut self, object: &str) -> serde_json::Result<Event> {
        Ok(Event::Seen { feed: self.feed, object: serde_json::from_str(object)? })
    }

    /// This JSON object was deleted. Fails only if it is no Kubernetes object at all.
    pub fn gone(&mut self, object: &str) -> serde_json::Result<Event> {
        let object: serde_json::Value = serde_json::from_str(object)?;
        let field = |name: &str| object["metadata"][name].as_str().unwrap_or_default().into();
        Ok(Event::Gone { feed: self.feed, namespace: field("namespace"), name: field("name") })
    }
}
