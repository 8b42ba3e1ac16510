//! The engine's behaviour for applications, against a store whose replies and events each test controls.
#![expect(clippy::unwrap_used, reason = "a panic fails the test")]

mod chaos;
mod deletion;
mod failures;
mod ownership;
mod preview;
mod repair;
mod revisions;
mod rig;
mod status;
mod updates;
