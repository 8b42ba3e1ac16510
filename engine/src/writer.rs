//! The pacing of writes to one object: one at a time, never from a stale view, and slower after each failure.

use std::time::Duration;

use poolwright_k8s::Name;

use crate::{
    Reply, RequestId, Time,
    agenda::{Agenda, Topic},
};

/// How long a write may take to show in its watch before it is taken for lost.
const ECHO_PATIENCE: Duration = Duration::from_secs(30);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const LONGEST_BACKOFF_AFTER_REFUSAL: Duration = Duration::from_secs(300);
/// A passing fault is worth telling once it has struck this often.
const FAILURES_TO_REPORT: u8 = 4;

#[derive(Debug, Default)]
pub struct Writer {
    state: State,
    /// Whether the watch has told of a change since the last write left.
    heard: bool,
    failures: u8,
    error: Option<Box<str>>,
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Idle,
    InFlight(RequestId),
    /// The object is known to differ from our view of it.
    AwaitingWatch(Time),
    BackingOff(Time),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Written,
    /// Accepted, but the server kept the object as it was.
    NoEffect,
    /// Certainly not written, and not for want of a fresh view.
    Refused,
    /// A conflict or a passing fault. An earlier try, or this one, may have been written.
    Unsure,
}

impl Writer {
    pub fn sent(&mut self, request: RequestId) {
        self.state = State::InFlight(request);
        self.heard = false;
    }

    /// The watch told of a new version of the object, or of its end.
    pub fn heard(&mut self) {
        self.heard = true;
    }

    /// Takes in the reply to a write. `known` is the version that the watch last showed.
    pub fn replied(&mut self, now: Time, request: RequestId, reply: &Reply, known: Option<&Name>) -> Option<Outcome> {
        if !matches!(self.state, State::InFlight(ours) if ours == request) {
            return None;
        }
        self.failures = self.failures.saturating_add(1);
        let backoff = |longest| now + (FIRST_BACKOFF * (1 << (self.failures - 1).min(16))).min(longest);
        let (state, outcome) = match reply {
            Reply::Done { version } if !self.heard && known == Some(version) => {
                (State::BackingOff(backoff(LONGEST_BACKOFF)), Outcome::NoEffect)
            }
            Reply::Done { .. } => (State::AwaitingWatch(now + ECHO_PATIENCE), Outcome::Written),
            Reply::Refused { code: 404 | 409, .. } => (State::AwaitingWatch(backoff(LONGEST_BACKOFF)), Outcome::Unsure),
            Reply::Refused { code: 408 | 429 | 500.., .. } | Reply::Lost { .. } => {
                (State::BackingOff(backoff(LONGEST_BACKOFF)), Outcome::Unsure)
            }
            Reply::Refused { .. } => (State::BackingOff(backoff(LONGEST_BACKOFF_AFTER_REFUSAL)), Outcome::Refused),
        };
        self.state = state;
        let is_worth_telling = outcome == Outcome::Refused || self.failures >= FAILURES_TO_REPORT;
        match reply {
            Reply::Done { .. } if outcome == Outcome::Written => self.forgive(),
            Reply::Refused { message, .. } | Reply::Lost { cause: message } if is_worth_telling => {
                self.error = Some(message.as_str().into());
            }
            _ => {}
        }
        Some(outcome)
    }

    /// Forgets failures, because what there is to write has changed.
    pub fn forgive(&mut self) {
        self.failures = 0;
        self.error = None;
        if matches!(self.state, State::BackingOff(_)) {
            self.state = State::Idle;
        }
    }

    /// Whether a write may leave now. If only time stands in the way, `topic` is added when it is up.
    pub fn is_free(&mut self, agenda: &mut Agenda, topic: impl FnOnce() -> Topic) -> bool {
        let until = match self.state {
            State::Idle => return true,
            State::InFlight(_) => return false,
            State::AwaitingWatch(_) if self.heard => agenda.now,
            State::AwaitingWatch(until) | State::BackingOff(until) => until,
        };
        let topic = topic();
        let is_free = agenda.has_reached(until, &topic);
        if is_free {
            agenda.cancel_timer(&topic);
            self.state = State::Idle;
        }
        is_free
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Idle)
    }

    /// Why writes are failing.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}
