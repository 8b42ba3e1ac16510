//! A cluster and the engine, run together. The signatures are final; the bodies are placeholders.
#![allow(unused, missing_docs)]

use std::time::Duration;

use poolwright_engine::{Time, Turn};
use serde_json::Value;

use crate::{ApiError, App, Options, Step};

pub struct Simulation;

impl Simulation {
    pub fn new(options: Options) -> Self { Self }
    pub fn on_turn(&mut self, observer: impl FnMut(&Turn) + 'static) {}
    pub fn apply(&mut self, manifest: &Value) -> Result<(), ApiError> { Ok(()) }
    pub fn patch(&mut self, kind: &str, namespace: &str, name: &str, patch: &Value) -> Result<(), ApiError> { Ok(()) }
    pub fn delete(&mut self, kind: &str, namespace: &str, name: &str) -> Result<(), ApiError> { Ok(()) }
    pub fn get(&self, kind: &str, namespace: &str, name: &str) -> Option<Value> { None }
    pub fn list(&self, kind: &str) -> Vec<Value> { Vec::new() }
    pub fn run_for(&mut self, duration: Duration) {}
    /// Returns whether it did settle.
    pub fn settle(&mut self) -> bool { true }
    /// `on_restart` observers are called before the new engine's first turn.
    pub fn restart_engine(&mut self) {}
    pub fn on_restart(&mut self, observer: impl FnMut() + 'static) {}
    pub fn now(&self) -> Time { Time(0) }
    pub fn end_step(&mut self) -> Step { let _ = App::new; Step::default() }
}
