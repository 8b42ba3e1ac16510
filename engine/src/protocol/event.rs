//! What the engine is told.

use std::fmt;

use poolwright_k8s::Name;

use super::{FeedId, Json, RequestId};

/// A fact about the cluster. A [`Trimmer`](super::Trimmer) makes the ones that carry an object.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants' comments cover their fields")]
pub enum Event {
    /// A listing of the feed begins, for the first time or anew. One that fails half-way just begins again.
    Listing(FeedId),
    /// The listing is complete: what it did not mention is gone.
    Listed(FeedId),
    /// The cluster does not have the feed's kind. If its CRD is installed later, a listing follows.
    Absent(FeedId),
    /// An object was listed, created or changed.
    Seen { feed: FeedId, object: Json },
    /// An object changed in nothing but its status, so `object` has only that and its name. A pod's binding, gates and
    /// annotations count as its status.
    StatusSeen { feed: FeedId, object: Json },
    /// An object was deleted, or left the feed.
    Gone { feed: FeedId, namespace: Name, name: Name },
    /// A request has ended. Every request ends exactly once.
    Replied { request: RequestId, reply: Reply },
    /// The admission webhook is reachable as this `clientConfig` says. Repeated when its certificate authority changes.
    WebhookServing { client_config: Json },
}

/// How a request ended.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variants' comments cover their fields")]
pub enum Reply {
    /// It succeeded, and left the object at this resource version. The version of a deletion is not read.
    Done { version: Name },
    /// The server turned it down with this HTTP status.
    Refused { code: u16, message: String },
    /// No answer came, so it may or may not have taken effect.
    Lost { cause: String },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Event::Listing(feed) => write!(f, "feed {}: listing", feed.0),
            Event::Listed(feed) => write!(f, "feed {}: listed", feed.0),
            Event::Absent(feed) => write!(f, "feed {}: no such kind", feed.0),
            Event::Seen { feed, object } => write!(f, "feed {}: saw {}", feed.0, name_of(object)),
            Event::StatusSeen { feed, object } => write!(f, "feed {}: saw the status of {}", feed.0, name_of(object)),
            Event::Gone { feed, name, .. } => write!(f, "feed {}: {name} is gone", feed.0),
            Event::Replied { request, reply } => write!(f, "request {}: {reply}", request.0),
            Event::WebhookServing { .. } => f.write_str("the webhook is serving"),
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reply::Done { .. } => f.write_str("done"),
            Reply::Refused { code, message } => write!(f, "refused with {code}: {message}"),
            Reply::Lost { cause } => write!(f, "no answer: {cause}"),
        }
    }
}

fn name_of(object: &Json) -> String {
    let object: serde_json::Value = object.parse().unwrap_or_default();
    object["metadata"]["name"].as_str().unwrap_or("an unnamed object").to_owned()
}
