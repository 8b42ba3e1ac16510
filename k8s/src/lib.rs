//! Kubernetes' rules for objects, as pure functions. Nothing here knows about pools.

mod json;
pub mod names;
mod problem;
mod quantity;
mod requests;
mod rolling;
mod selector;
mod taint;

pub use json::null_as_default;
pub use problem::{FieldPath, Problem, Severity, Step, nearest};
pub use quantity::{Quantity, QuantityError};
pub use requests::pod_requests;
pub use rolling::RollingLimits;
pub use selector::{Labels, Operator, Requirement, Selector};
pub use taint::{Taint, Toleration};

/// A name, label key or label value. Cheap to clone.
pub type Name = smol_str::SmolStr;
