//! Kubernetes' rules for objects, as pure functions. Nothing here knows about pools.

mod problem;
mod selector;

pub use problem::{FieldPath, Problem, Severity, Step, nearest};
pub use selector::{Labels, Operator, Requirement, Selector};

/// A name, label key or label value. Cheap to clone.
pub type Name = smol_str::SmolStr;
