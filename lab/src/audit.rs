//! What the controller under test has asked of the API server, from the server's own record.

use std::fs;

use serde_json::Value;

use crate::{Lab, control_plane::AUDIT_LOG, text};

/// One request by the controller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// `get`, `list`, `watch`, `create`, `update`, `patch` or `delete`.
    pub verb: String,
    /// The plural of the kind, without any subresource.
    pub resource: String,
    /// The object's name, if it has one.
    pub name: String,
    /// The HTTP status of the answer.
    pub code: u64,
}

impl Lab {
    /// Every answered request of the controller so far. A watch counts once it has begun.
    pub fn requests(&self) -> Vec<Request> {
        let log = fs::read(self.folder().join(AUDIT_LOG)).expect("the audit log");
        // The last line may be half written.
        let entries = serde_json::Deserializer::from_slice(&log).into_iter::<Value>().map_while(Result::ok);
        let is_watch_ending = |entry: &Value| entry["verb"] == "watch" && entry["stage"] == "ResponseComplete";
        let request = |entry: Value| Request {
            verb: text(&entry, "/verb").into(),
            resource: text(&entry, "/objectRef/resource").into(),
            name: text(&entry, "/objectRef/name").into(),
            code: entry["responseStatus"]["code"].as_u64().unwrap_or_default(),
        };
        entries.filter(|entry| !is_watch_ending(entry)).map(request).collect()
    }

    /// Those that are writes, apart from leader election.
    pub fn writes(&self) -> Vec<Request> {
        let is_write = |request: &Request| !matches!(request.verb.as_str(), "get" | "list" | "watch");
        self.requests().into_iter().filter(|request| is_write(request) && request.resource != "leases").collect()
    }
}
