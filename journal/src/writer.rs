//! Appends to a journal, and keeps its size in bounds.

use std::path::Path;

use poolwright_engine::{Json, Settings, Turn};
use rusqlite::{Connection, params};

use crate::{
    Error, VERSION, database,
    format::{StoredAction, StoredEvent, StoredSettings},
};

/// About what a turn's numbers and index entry take.
const ROW_OVERHEAD_BYTES: u32 = 40;
const MOST_UNWRITTEN_BYTES: u64 = 64 << 10;

/// A journal open for writing. Several may be open on one file; each writes segments of its own.
#[derive(Debug)]
pub struct Journal {
    connection: Connection,
    segment: Option<OpenSegment>,
}

#[derive(Debug, Default)]
struct OpenSegment {
    id: i64,
    turns: i64,
    bytes: u64,
    written_bytes: u64,
    unwritten: Vec<Row>,
}

#[derive(Debug)]
struct Row {
    number: i64,
    time: i64,
    events: Json,
    actions: Json,
}

impl OpenSegment {
    fn add(&mut self, turn: &Turn) {
        let events = Json::of(&turn.events.iter().cloned().map(StoredEvent::from).collect::<Vec<_>>());
        let actions = Json::of(&turn.actions.iter().map(StoredAction::from).collect::<Vec<_>>());
        self.turns += 1;
        self.bytes += (events.as_str().len() + actions.as_str().len()) as u64 + u64::from(ROW_OVERHEAD_BYTES);
        self.unwritten.push(Row { number: self.turns, time: turn.now.0.cast_signed(), events, actions });
    }
}

impl Journal {
    /// Opens the journal at `path` to append to it, or creates it and its folders. Any other file is refused.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self { connection: database::open_to_write(path)?, segment: None })
    }

    /// Starts the record of a new engine, before its first turn.
    pub fn begin_segment(&mut self, settings: &Settings) -> Result<(), Error> {
        self.segment = None;
        let settings = Json::of(&StoredSettings::from(settings.clone()));
        self.connection
            .execute("INSERT INTO segments (version, settings) VALUES (?, ?)", [VERSION, settings.as_str()])?;
        self.segment = Some(OpenSegment { id: self.connection.last_insert_rowid(), ..OpenSegment::default() });
        Ok(())
    }

    /// Records a turn, before its actions are sent. Every turn counts, even an empty one.
    /// A failure ends the segment, since nothing after a gap could be replayed.
    pub fn record(&mut self, turn: &Turn) -> Result<(), Error> {
        self.segment.as_mut().ok_or(Error::NoSegment)?.add(turn);
        self.write()
    }

    /// The same, but a turn that decided nothing may wait in memory, to share a commit with later ones.
    /// If it is never written, no decision goes unrecorded.
    pub fn record_lazily(&mut self, turn: &Turn) -> Result<(), Error> {
        let segment = self.segment.as_mut().ok_or(Error::NoSegment)?;
        segment.add(turn);
        if turn.actions.is_empty() && segment.bytes - segment.written_bytes < MOST_UNWRITTEN_BYTES {
            Ok(())
        } else {
            self.write()
        }
    }

    fn write(&mut self) -> Result<(), Error> {
        let mut segment = self.segment.take().ok_or(Error::NoSegment)?;
        let transaction = self.connection.transaction()?;
        for Row { number, time, events, actions } in segment.unwritten.drain(..) {
            transaction
                .prepare_cached("INSERT INTO turns (segment, number, time, events, actions) VALUES (?, ?, ?, ?, ?)")?
                .execute(params![segment.id, number, time, events.as_str(), actions.as_str()])?;
        }
        transaction.commit()?;
        self.segment = Some(OpenSegment { written_bytes: segment.bytes, ..segment });
        Ok(())
    }

    /// About how much the open segment has taken so far.
    pub fn segment_bytes(&self) -> u64 {
        self.segment.as_ref().map_or(0, |segment| segment.bytes)
    }

    /// Drops whole segments, those longest unwritten first, until the rest fit in `keep_bytes`. Later turns reuse
    /// the space. The open segment is neither dropped nor counted.
    pub fn drop_old_segments(&mut self, keep_bytes: u64) -> Result<(), Error> {
        self.connection.execute(
            "DELETE FROM segments WHERE id IN (
                 SELECT id FROM (
                     SELECT id, sum(?1 * count(*) + total(octet_length(events) + octet_length(actions)))
                         OVER (ORDER BY max(turns.rowid) DESC NULLS FIRST, id DESC) AS bytes_from_newest
                     FROM segments LEFT JOIN turns ON segment = id
                     WHERE id IS NOT ?2
                     GROUP BY id)
                 WHERE bytes_from_newest > ?3)",
            params![ROW_OVERHEAD_BYTES, self.segment.as_ref().map(|segment| segment.id), keep_bytes as f64],
        )?;
        Ok(())
    }
}
