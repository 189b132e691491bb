//! The threads that tasks and workgroups run on.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A task keeps its variables on the stack. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 64 << 20;

const WAITING_STEP: Duration = Duration::from_millis(50);

static WHILE_WAITING: OnceLock<fn()> = OnceLock::new();

/// Has each thread that waits for the pool call `attend` now and then. The first one that is given stays.
pub fn while_waiting(attend: fn()) {
    _ = WHILE_WAITING.set(attend);
}

/// Runs `work` on a thread of the rayon pool that the caller is in, or else of a pool with large stacks.
pub fn in_pool(work: impl FnOnce() + Send) {
    match WHILE_WAITING.get() {
        _ if rayon::current_thread_index().is_some() => work(),
        None => own_pool().install(work),
        Some(attend) => own_pool().in_place_scope(|scope| {
            let (running, ended) = mpsc::sync_channel::<()>(0);
            scope.spawn(move |_| {
                let _running = running;
                work();
            });
            while ended.recv_timeout(WAITING_STEP) == Err(mpsc::RecvTimeoutError::Timeout) {
                attend();
            }
        }),
    }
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
