//! The threads that tasks and workgroups run on.

use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A workgroup keeps its variables on the stack. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 64 << 20;

/// Runs `work` on a thread of the rayon pool that the caller is in, or else of a pool with large stacks.
pub fn in_pool(work: impl FnOnce() + Send) {
    if rayon::current_thread_index().is_some() { work() } else { own_pool().install(work) }
}

/// The child of a `fork` has none of its parent's threads, and starts its own.
fn own_pool() -> &'static ThreadPool {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let (mut pool, process) = (POOL.lock().unwrap_or_else(PoisonError::into_inner), std::process::id());
    pool.take_if(|(owner, _)| *owner != process);
    let start = || ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("threads can be started");
    pool.get_or_insert_with(|| (process, Box::leak(Box::new(start())))).1
}
