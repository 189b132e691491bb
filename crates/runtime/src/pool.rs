//! The threads that tasks and workgroups run on.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A task keeps its variables on the stack. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 64 << 20;

/// Runs `work` on a thread of the rayon pool that the caller is in, or else of a pool with large stacks.
pub fn in_pool(work: impl FnOnce() + Send) {
    if rayon::current_thread_index().is_some() { work() } else { own_pool().install(work) }
}

/// The child of a `fork` has none of its parent's threads, and starts its own. There is no lock, which the child could
/// find taken, and no handler of `pthread_atfork`, which a `fork` that is already under way would miss.
fn own_pool() -> &'static ThreadPool {
    /// Null, or a process and its pool, which are never freed.
    static POOL: AtomicPtr<(u32, ThreadPool)> = AtomicPtr::new(ptr::null_mut());
    let process = std::process::id();
    loop {
        let known = POOL.load(Ordering::Acquire);
        // SAFETY: see `POOL`.
        if let Some((_, pool)) = unsafe { known.as_ref() }.filter(|(owner, _)| *owner == process) {
            return pool;
        }
        let pool = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("threads can be started");
        let new = Box::into_raw(Box::new((process, pool)));
        if POOL.compare_exchange(known, new, Ordering::Release, Ordering::Relaxed).is_err() {
            // SAFETY: another thread was first, so nothing else has this box.
            drop(unsafe { Box::from_raw(new) });
        }
    }
}
