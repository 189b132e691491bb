//! Sharing out the workgroups of a dispatch among threads.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::pool::in_pool;

/// Each thread's share is cut into so many ranges, so that uneven work evens out.
const RANGES_PER_THREAD: u64 = 64;

/// Calls `run(first, count)` for ranges that together cover `0..total`.
///
/// The threads are those of the rayon pool that the caller is in, or else those of a pool with large stacks.
pub fn for_each_range(total: u64, run: impl Fn(u64, u64) + Sync) {
    in_pool(|| {
        let threads = rayon::current_num_threads() as u64;
        let (length, next) = (total.div_ceil(threads * RANGES_PER_THREAD), AtomicU64::new(0));
        let work = || {
            let starts = std::iter::repeat_with(|| next.fetch_add(length, Ordering::Relaxed));
            starts.take_while(|&start| start < total).for_each(|start| run(start, length.min(total - start)));
        };
        rayon::scope(|scope| {
            (1..threads.min(total)).for_each(|_| scope.spawn(|_| work()));
            work();
        });
    });
}
