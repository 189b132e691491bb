//! Whether a shader's dispatches run faster on one thread or on all, by what they have taken.

use std::ops::Range;
use std::time::Instant;

/// Shorter work does not repay waking other threads.
const SHARED_SECONDS: f64 = 30e-6;
/// By which one thread must win, as it does where atomics fight over the same lines of the cache.
const MARGIN: f64 = 1.25;
/// A trial of one thread takes this fraction of what would be its share.
const TRIAL: u64 = 8;

/// The seconds for each workgroup are 0 until they are known.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    alone: f64,
    shared: f64,
    dispatches: u64,
}

impl Pace {
    /// Calls `work` for ranges that cover `0..total`, earlier ones first.
    pub fn run(&mut self, total: u64, work: impl Fn(Range<u64>) + Sync) {
        let threads = rayon::current_num_threads() as u64;
        // Trials grow rare. The first dispatch has none, as it finds the caches cold.
        let is_trial = self.dispatches.is_power_of_two();
        self.dispatches += 1;
        let estimate = if self.alone > 0.0 { self.alone } else { self.shared * threads as f64 };
        let is_short = total <= 1 || threads == 1 || estimate > 0.0 && estimate * (total as f64) < SHARED_SECONDS;
        let alone = match is_trial {
            _ if is_short => total,
            true => total / (TRIAL * threads),
            false if self.alone > 0.0 && self.alone * MARGIN < self.shared => total,
            false => 0,
        };
        let timed = |count: u64, seconds: &mut f64, run: &dyn Fn()| {
            if count > 0 {
                let start = Instant::now();
                run();
                *seconds = start.elapsed().as_secs_f64() / count as f64;
            }
        };
        timed(alone, &mut self.alone, &|| work(0..alone));
        timed(total - alone, &mut self.shared, &|| {
            crate::for_each_range(total - alone, |first, count| work(alone + first..alone + first + count))
        });
        // Work that has shrunk since the last trial must not be shared for ever.
        if alone == 0 {
            self.alone = self.alone.min(self.shared * threads as f64);
        }
    }
}
