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

/// Null, or a pool that is never freed. It has no lock, which a `fork` could copy while another thread holds it.
static POOL: AtomicPtr<ThreadPool> = AtomicPtr::new(ptr::null_mut());

fn own_pool() -> &'static ThreadPool {
    loop {
        // SAFETY: see `POOL`.
        if let Some(pool) = unsafe { POOL.load(Ordering::Acquire).as_ref() } {
            return pool;
        }
        // SAFETY: the handler only stores to an atomic.
        #[cfg(unix)]
        unsafe {
            libc::pthread_atfork(None, None, Some(forget_pool))
        };
        let pool = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("threads can be started");
        let pool = Box::into_raw(Box::new(pool));
        if POOL.compare_exchange(ptr::null_mut(), pool, Ordering::Release, Ordering::Relaxed).is_err() {
            // SAFETY: another thread was first, so nothing else has this box.
            drop(unsafe { Box::from_raw(pool) });
        }
    }
}

/// The child of a `fork` has none of its parent's threads, and starts its own.
#[cfg(unix)]
extern "C" fn forget_pool() {
    POOL.store(ptr::null_mut(), Ordering::Relaxed);
}
