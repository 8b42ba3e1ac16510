//! An in-memory Kubernetes cluster on a virtual clock.

mod error;
pub mod manifests;
mod options;
mod report;
pub mod scenario;
mod simulation;

pub use error::ApiError;
pub use options::Options;
pub use report::{App, AppProblem, Step, Workload};
pub use simulation::Simulation;
