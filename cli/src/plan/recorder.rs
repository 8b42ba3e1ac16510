//! Writes a simulation's turns to a journal.

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    rc::Rc,
};

use poolwright_engine::{Settings, Turn};
use poolwright_journal::Journal;

use crate::Error;

/// Keeps a journal until the first failure, which [`Recorder::finish`] reports. Clones share the journal.
#[derive(Clone)]
pub struct Recorder {
    path: PathBuf,
    settings: Settings,
    state: Rc<RefCell<(Journal, Result<(), poolwright_journal::Error>)>>,
}

impl Recorder {
    /// Opens the journal at `path`, and begins the first engine's segment.
    pub fn open(path: &Path, settings: &Settings) -> Result<Self, Error> {
        let journal = Journal::open(path).map_err(|error| Error::Journal(path.to_owned(), error))?;
        let recorder = Self { path: path.into(), settings: settings.clone(), state: Rc::new((journal, Ok(())).into()) };
        recorder.restart();
        Ok(recorder)
    }

    /// Begins the next engine's segment.
    pub fn restart(&self) {
        self.write(|journal| journal.begin_segment(&self.settings));
    }

    /// Records a turn.
    pub fn record(&self, turn: &Turn) {
        self.write(|journal| journal.record(turn));
    }

    /// Fails if any write did.
    pub fn finish(self) -> Result<(), Error> {
        let outcome = std::mem::replace(&mut self.state.borrow_mut().1, Ok(()));
        outcome.map_err(|error| Error::Journal(self.path, error))
    }

    fn write(&self, write: impl FnOnce(&mut Journal) -> Result<(), poolwright_journal::Error>) {
        if let (journal, outcome @ Ok(())) = &mut *self.state.borrow_mut() {
            *outcome = write(journal);
        }
    }
}
