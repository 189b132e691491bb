//! How far a long run has come, on a terminal.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::command_line::report;

const PATIENCE: Duration = Duration::from_secs(1);
const INTERVAL: Duration = Duration::from_millis(200);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Runs `work`. Once it has taken a while, a line shows what `fraction` gives.
pub fn shown<T>(fraction: impl Fn() -> f64 + Send, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let ((running, end), start) = (mpsc::channel::<()>(), Instant::now());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut wait = PATIENCE;
            while end.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                report::write(&format!("{CLEAR_LINE}{:.0}% after {} s", 100.0 * fraction(), start.elapsed().as_secs()));
                wait = INTERVAL;
            }
            if wait == INTERVAL {
                report::write(CLEAR_LINE);
            }
        });
        let _until_done = running;
        work()
    })
}
