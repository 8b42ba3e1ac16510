//! One module for each command.

mod replay;
mod run;

use crate::Error;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check that a journal's events lead to the same decisions again
    Replay(replay::Args),
    /// Run the controller against a cluster
    Run(Box<run::Args>),
}

impl Command {
    pub fn run(self) -> Result<(), Error> {
        match self {
            Command::Replay(args) => replay::run(args),
            Command::Run(args) => run::run(*args),
        }
    }
}
