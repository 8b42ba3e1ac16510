//! Why a command fails.

use std::{io, path::PathBuf};

/// Ends a command with status 1.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A journal cannot be opened, written or read.
    #[error("{}: {}", .0.display(), .1)]
    Journal(PathBuf, #[source] poolwright_journal::Error),
    /// A replay did not give the recorded actions.
    #[error("the replay differs from the journal")]
    ReplayDiffers,
    /// The controller could not start.
    #[error(transparent)]
    Controller(#[from] poolwright_adapter::Error),
    /// Standard output is full or broken.
    #[error("cannot write the result: {0}")]
    Output(#[source] io::Error),
}
