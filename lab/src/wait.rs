//! Waiting for conditions.

use std::{
    fmt::Debug,
    thread,
    time::{Duration, Instant},
};

/// Generous, since only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);
const EVERY: Duration = Duration::from_millis(100);

/// Calls `find` until it finds something.
#[track_caller]
pub fn wait_for<T>(what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    poll(what, || find().ok_or_else(String::new))
}

/// Calls `holds` until it does.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Calls `read` until it gives `wanted`. A failure shows what it gave last.
#[track_caller]
pub fn wait_until_equal<T: PartialEq<W> + Debug, W: Debug>(what: &str, mut read: impl FnMut() -> T, wanted: W) {
    poll(what, || match read() {
        value if value == wanted => Ok(()),
        value => Err(format!(": wanted {wanted:?}, but it is {value:?}")),
    });
}

#[track_caller]
fn poll<T>(what: &str, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match attempt() {
            Ok(found) => return found,
            Err(detail) if began.elapsed() > PATIENCE => panic!("gave up waiting for {what}{detail}"),
            Err(_) => thread::sleep(EVERY),
        }
    }
}
