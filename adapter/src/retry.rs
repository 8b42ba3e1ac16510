//! Backoff for the adapter's own calls, with one log line for each distinct failure.

use std::{fmt::Display, time::Duration};

use tracing::{info, warn};

const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(15);
/// A routine failure is worth a line once the delay has grown to this.
const NOTICEABLE_DELAY: Duration = Duration::from_secs(1);

pub struct Retry {
    /// Completes "cannot …".
    task: String,
    delay: Duration,
    reported: Option<String>,
}

impl Retry {
    pub fn new(task: String) -> Self {
        Self { task, delay: FIRST_DELAY, reported: None }
    }

    /// Reports the failure if it is news, and says how long to wait.
    pub fn failed(&mut self, cause: &impl Display) -> Duration {
        let cause = cause.to_string();
        if self.reported.as_ref() != Some(&cause) {
            warn!(cause, "cannot {}; will keep trying", self.task);
            self.reported = Some(cause);
        }
        self.next_delay()
    }

    /// The same for what happens in any healthy cluster, which is reported only if it persists.
    pub fn failed_routinely(&mut self, cause: &impl Display) -> Duration {
        if self.delay < NOTICEABLE_DELAY { self.next_delay() } else { self.failed(cause) }
    }

    pub fn is_failing(&self) -> bool {
        self.delay > FIRST_DELAY
    }

    pub fn succeeded(&mut self) {
        self.delay = FIRST_DELAY;
        if self.reported.take().is_some() {
            info!("can {} again", self.task);
        }
    }

    fn next_delay(&mut self) -> Duration {
        let longer = LONGEST_DELAY.min(self.delay * 2);
        std::mem::replace(&mut self.delay, longer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_to_a_limit_and_start_over_after_a_success() {
        let mut retry = Retry::new("list pods".into());
        let delays: Vec<_> = (0..10).map(|_| retry.failed(&"down").as_millis()).collect();
        assert_eq!(delays, [100, 200, 400, 800, 1600, 3200, 6400, 12_800, 15_000, 15_000]);
        retry.succeeded();
        assert_eq!(retry.failed(&"down"), FIRST_DELAY);
    }
}
