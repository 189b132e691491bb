//! Keeps `fork` from copying a compilation half done. The locks that LLVM, glslang and the table of symbols hold for
//! the whole process would stay taken in the child, which has none of the other threads.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockWriteGuard};

/// Each compilation reads, and a `fork` writes.
static GATE: RwLock<()> = RwLock::new(());
/// Held while code is unloaded, which may be within a compilation or not. A `fork` takes it after the gate.
pub static UNLOADING: Mutex<()> = Mutex::new(());

type Guards = (RwLockWriteGuard<'static, ()>, MutexGuard<'static, ()>);

thread_local! {
    static FORKING: RefCell<Option<Guards>> = const { RefCell::new(None) };
}

/// Runs `work`, and makes a `fork` on another thread wait for its end. Calls must not nest.
pub fn delay_forks<T>(work: impl FnOnce() -> T) -> T {
    // Not a `Once`, which a `fork` could copy half done too. Threads that race register twice, which does no harm.
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !IS_REGISTERED.load(Ordering::Acquire) {
        // SAFETY: the handlers are plain functions that do not unwind.
        #[cfg(unix)]
        unsafe {
            libc::pthread_atfork(Some(close), Some(open), Some(open))
        };
        IS_REGISTERED.store(true, Ordering::Release);
    }
    let _compiling = GATE.read().unwrap_or_else(PoisonError::into_inner);
    work()
}

extern "C" fn close() {
    if FORKING.with_borrow(Option::is_none) {
        let gate = GATE.write().unwrap_or_else(PoisonError::into_inner);
        FORKING.set(Some((gate, UNLOADING.lock().unwrap_or_else(PoisonError::into_inner))));
    }
}

extern "C" fn open() {
    FORKING.set(None);
}
