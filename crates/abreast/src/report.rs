//! What a compilation has to say besides its outputs.

use std::time::Duration;

use crate::Diagnostic;

/// What a compilation has to say besides its outputs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The warnings, each once however many targets gave it.
    pub warnings: Vec<Diagnostic>,
    /// The IR after each pass of [`Options::dump_after`](crate::Options::dump_after).
    pub dumps: String,
    /// The time of each step, summed over its runs and over targets.
    pub times: Vec<(&'static str, Duration)>,
}

impl Report {
    pub(crate) fn add_time(&mut self, step: &'static str, time: Duration) {
        match self.times.iter_mut().find(|(name, _)| *name == step) {
            Some((_, total)) => *total += time,
            None => self.times.push((step, time)),
        }
    }
}
