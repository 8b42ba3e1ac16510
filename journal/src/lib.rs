//! The event log in SQLite, and its replay.
