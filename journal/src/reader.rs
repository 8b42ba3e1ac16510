//! Reads a journal, a turn at a time.

use std::{fmt::Display, ops::ControlFlow, path::Path};

use poolwright_engine::{Event, Settings, Time};
use rusqlite::{Connection, Row};

use crate::{
    Error, database,
    format::{StoredAction, StoredEvent, StoredSettings},
};

/// The journal as it was when opened, whatever is written or dropped meanwhile.
pub struct Reader(Connection);

pub struct Segment {
    pub id: i64,
    pub version: String,
    pub settings: Settings,
}

pub struct RecordedTurn {
    pub number: i64,
    pub time: Time,
    pub events: Vec<Event>,
    pub actions: Vec<StoredAction>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let connection = database::open_to_read(path)?;
        connection.execute_batch("BEGIN")?;
        Ok(Self(connection))
    }

    pub fn segments(&self) -> Result<Vec<Segment>, Error> {
        let mut statement = self.0.prepare("SELECT id, version, settings FROM segments ORDER BY id")?;
        let segments = statement.query_and_then([], |row| {
            let id = row.get("id")?;
            let settings: StoredSettings = serde_json::from_str(&row.get::<_, String>("settings")?)
                .map_err(|error| damaged(id, format_args!("its settings: {error}")))?;
            Ok(Segment { id, version: row.get("version")?, settings: settings.into() })
        })?;
        segments.collect()
    }

    /// Shows `visit` each turn of the segment, until it breaks.
    pub fn visit_turns<B>(
        &self,
        segment: i64,
        mut visit: impl FnMut(RecordedTurn) -> ControlFlow<B>,
    ) -> Result<Option<B>, Error> {
        let mut statement = self.0.prepare("SELECT * FROM turns WHERE segment = ? ORDER BY number")?;
        let mut last_time = Time::default();
        for (number, turn) in (1..).zip(statement.query_and_then([segment], |row| turn_of(segment, row))?) {
            let turn = turn?;
            if turn.number != number {
                return Err(damaged(segment, format_args!("turn {number} is missing")));
            }
            if turn.time < last_time {
                return Err(damaged(segment, format_args!("time goes backwards at turn {number}")));
            }
            last_time = turn.time;
            if let ControlFlow::Break(result) = visit(turn) {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }
}

fn turn_of(segment: i64, row: &Row) -> Result<RecordedTurn, Error> {
    let number = row.get("number")?;
    let unreadable = |error| damaged(segment, format_args!("turn {number}: {error}"));
    let events: Vec<StoredEvent> = serde_json::from_str(&row.get::<_, String>("events")?).map_err(unreadable)?;
    Ok(RecordedTurn {
        number,
        time: Time(row.get::<_, i64>("time")?.cast_unsigned()),
        events: events.into_iter().map(Event::from).collect(),
        actions: serde_json::from_str(&row.get::<_, String>("actions")?).map_err(unreadable)?,
    })
}

fn damaged(segment: i64, cause: impl Display) -> Error {
    Error::Damaged { segment, cause: cause.to_string() }
}
