//! One module for each command.

mod replay;

use crate::Error;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check that a journal's events lead to the same decisions again
    Replay(replay::Args),
}

impl Command {
    pub fn run(self) -> Result<(), Error> {
        match self {
            Command::Replay(args) => replay::run(args),
        }
    }
}
