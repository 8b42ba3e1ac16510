//! Connects the engine to a live cluster.
