//! The context of a call: its faults as exceptions, and Python's signal handlers run while it lasts.
//!
//! Only the main thread can run those. While it is in a call, another thread has it ask for them now and then.

use std::cell::OnceCell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use abreast_runtime::checked::{Cause, Context, Error};
use pyo3::exceptions::*;
use pyo3::prelude::*;

const PERIOD: Duration = Duration::from_millis(50);
/// The watcher ends after so many periods with no call.
const IDLE_PERIODS: u32 = 10;
/// Kept for the frames of the host, and for what the compiler has underestimated.
const SPARE_STACK_BYTES: i64 = 96 << 10;

static MAIN_THREAD: AtomicUsize = AtomicUsize::new(0);
static MAIN_CONTEXT: Context = Context::new(run_handlers);
static IS_CALLING: AtomicBool = AtomicBool::new(false);
static IS_WATCHED: AtomicBool = AtomicBool::new(false);
/// What a handler has raised. Only the main thread locks it.
static RAISED: Mutex<Option<PyErr>> = Mutex::new(None);

/// Called at the import, and in the child of a `fork`, which has no watcher.
#[pyfunction]
pub fn set_main_thread(identity: usize) {
    MAIN_THREAD.store(identity, Ordering::Relaxed);
    IS_WATCHED.store(false, Ordering::SeqCst);
    abreast_runtime::while_waiting(|| {
        if is_main_thread() && IS_CALLING.load(Ordering::Relaxed) {
            MAIN_CONTEXT.ask();
            MAIN_CONTEXT.must_stop();
        }
    });
}

fn is_main_thread() -> bool {
    // SAFETY: it has no conditions. Python identifies a thread by the same value.
    MAIN_THREAD.load(Ordering::Relaxed) == unsafe { libc::pthread_self() } as usize
}

/// Gives whether one has raised.
fn run_handlers() -> bool {
    let raised = is_main_thread().then(|| Python::attach(|python| python.check_signals().err())).flatten();
    raised.map(|error| *RAISED.lock().expect("nothing panics with it") = Some(error)).is_some()
}

fn watch() {
    let mut idle = 0;
    loop {
        std::thread::sleep(PERIOD);
        idle = if IS_CALLING.load(Ordering::SeqCst) { 0 } else { idle + 1 };
        if idle == 0 {
            MAIN_CONTEXT.ask();
        } else if idle >= IDLE_PERIODS {
            IS_WATCHED.store(false, Ordering::SeqCst);
            // A call may have begun just before.
            if !IS_CALLING.load(Ordering::SeqCst) || IS_WATCHED.swap(true, Ordering::SeqCst) {
                return;
            }
        }
    }
}

/// Runs a call. `names` are those of its parameters.
pub fn with_context<T>(names: &[String], call: impl FnOnce(&Context) -> T) -> PyResult<T> {
    // A signal handler may make a call within another.
    let (is_main, own) = (is_main_thread() && !IS_CALLING.swap(true, Ordering::SeqCst), Context::new(|| false));
    if is_main && !IS_WATCHED.load(Ordering::SeqCst) && !IS_WATCHED.swap(true, Ordering::SeqCst) {
        // Without it a call still runs, to its end.
        _ = std::thread::Builder::new().name("abreast signals".into()).spawn(watch);
    }
    let context = if is_main { &MAIN_CONTEXT } else { &own };
    stack_left().inspect(|&bytes| context.stack.store(bytes - SPARE_STACK_BYTES, Ordering::Relaxed));
    let result = call(context);
    let was_stopped = context.attention.load(Ordering::Relaxed) != 0;
    let outcome = context.finish(names);
    if is_main {
        IS_CALLING.store(false, Ordering::Release);
        was_stopped.then(|| RAISED.lock().expect("nothing panics with it").take()).flatten().map_or(Ok(()), Err)?;
    }
    outcome.map(|()| result).map_err(exception)
}

fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error.cause {
        Cause::Access => PyIndexError::new_err(message),
        Cause::Missing => PyTypeError::new_err(message.replace("was not given", "is None")),
        Cause::Division => PyZeroDivisionError::new_err(message),
        Cause::Overflow => PyOverflowError::new_err(message),
        Cause::Assertion | Cause::Assumption => PyAssertionError::new_err(message),
        Cause::Stack => PyRecursionError::new_err(message),
        Cause::Memory => PyMemoryError::new_err(message),
        Cause::Pointer => PyValueError::new_err(message + "; to follow it takes `checked=False`"),
        _ => PyValueError::new_err(message),
    }
}

/// Tasks get as much, so it is no more than their threads have.
fn stack_left() -> Option<i64> {
    thread_local!(static END: OnceCell<Option<usize>> = const { OnceCell::new() });
    let here = 0u8;
    let end = END.with(|end| *end.get_or_init(stack_end))?;
    Some(((&raw const here).addr().checked_sub(end)? as i64).min(32 << 20))
}

#[cfg(target_os = "linux")]
fn stack_end() -> Option<usize> {
    let (mut attributes, mut end, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the first call fills the attributes, and the last frees them.
    unsafe {
        (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then_some(())?;
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut end, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(end.addr())
}

#[cfg(not(target_os = "linux"))]
fn stack_end() -> Option<usize> {
    None
}
