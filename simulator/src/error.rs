//! Why the API server turns a request down.

use poolwright_k8s::Problem;

/// A refusal by the simulated API server. Each variant first names the object, as `Kind namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    /// The request makes no sense.
    #[error("{0}: {1}")]
    BadRequest(String, String),
    /// There is no such object.
    #[error("{0} not found")]
    NotFound(String),
    /// The name is taken.
    #[error("{0} already exists")]
    AlreadyExists(String),
    /// The object no longer has the UID or resource version that the request expects.
    #[error("{0} has been modified; apply the change to the latest version")]
    Conflict(String),
    /// The object would break these rules.
    #[error("{} is invalid: {}", .0, .1.iter().map(Problem::to_string).collect::<Vec<_>>().join("; "))]
    Invalid(String, Vec<Problem>),
}

impl ApiError {
    /// The HTTP status that a real server answers with.
    pub const fn code(&self) -> u16 {
        match self {
            ApiError::BadRequest(..) => 400,
            ApiError::NotFound(_) => 404,
            ApiError::AlreadyExists(_) | ApiError::Conflict(_) => 409,
            ApiError::Invalid(..) => 422,
        }
    }
}
