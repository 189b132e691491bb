//! The task system of ISPC. Launches are noted, and run together when their function syncs.

use std::alloc::{self, Layout};
use std::ffi::c_void;

use rayon::prelude::*;

use crate::pool::in_pool;

/// A compiled `task`. After its arguments come the thread's index and count, the task's index and count, and the
/// task's three indices and three counts.
pub type TaskFunction = unsafe extern "C" fn(*mut c_void, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32);

/// What one call of a function has launched and allocated since it last synced.
#[derive(Default)]
struct Group {
    launches: Vec<Launch>,
    allocations: Vec<(*mut u8, Layout)>,
}

struct Launch {
    function: TaskFunction,
    arguments: *mut c_void,
    counts: [i32; 3],
}

// SAFETY: the language lets the tasks of a launch use its arguments from any threads at once.
unsafe impl Sync for Launch {}

impl Launch {
    fn run(&self) {
        let [count0, count1, count2] = self.counts.map(|count| count.max(0));
        let count = count0.saturating_mul(count1).saturating_mul(count2);
        (0..count).into_par_iter().with_max_len(1).for_each(|index| {
            let threads = rayon::current_num_threads();
            let thread = rayon::current_thread_index().unwrap_or(0) as i32;
            let (index0, index1, index2) = (index % count0, index / count0 % count1, index / count0 / count1);
            let Launch { function, arguments, .. } = *self;
            // SAFETY: the caller of `ISPCLaunch` vouched for the function and its arguments until the sync returns.
            unsafe {
                function(
                    arguments,
                    thread,
                    threads as i32,
                    index,
                    count,
                    index0,
                    index1,
                    index2,
                    count0,
                    count1,
                    count2,
                )
            }
        });
    }
}

/// # Safety
/// As for [`ISPCAlloc`].
unsafe fn group<'a>(handle: *mut *mut c_void) -> &'a mut Group {
    // SAFETY: the handle is readable and writable, and holds null or what this function stored in it.
    unsafe {
        if (*handle).is_null() {
            *handle = Box::into_raw(Box::<Group>::default()).cast();
        }
        &mut *(*handle).cast()
    }
}

/// Allocates memory that lasts until the handle is synced.
///
/// # Safety
/// `handle` points to null, or to what an earlier call left there and `ISPCSync` has not yet taken.
/// One thread uses it at a time. `alignment` is a power of two.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ISPCAlloc(handle: *mut *mut c_void, size: i64, alignment: i32) -> *mut c_void {
    let layout = Layout::from_size_align(size.max(1) as usize, alignment.max(1) as usize);
    let layout = layout.expect("the alignment of a task's arguments is a power of two");
    // SAFETY: the size is not zero.
    let memory = unsafe { alloc::alloc(layout) };
    if memory.is_null() {
        alloc::handle_alloc_error(layout);
    }
    // SAFETY: the caller vouches for the handle.
    unsafe { group(handle) }.allocations.push((memory, layout));
    memory.cast()
}

/// Launches `count0 * count1 * count2` tasks.
///
/// # Safety
/// As for [`ISPCAlloc`]; and until the handle is synced, `function` may be called with `arguments` from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ISPCLaunch(
    handle: *mut *mut c_void,
    function: TaskFunction,
    arguments: *mut c_void,
    count0: i32,
    count1: i32,
    count2: i32,
) {
    // SAFETY: the caller vouches for the handle.
    unsafe { group(handle) }.launches.push(Launch { function, arguments, counts: [count0, count1, count2] });
}

/// Returns when every task launched with the handle has finished, and frees its memory.
///
/// # Safety
/// `handle` is null or was left by `ISPCAlloc` or `ISPCLaunch`, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ISPCSync(handle: *mut c_void) {
    if handle.is_null() {
        return;
    }
    // SAFETY: the handle came from `Box::into_raw` in `group`, and is taken once.
    let Group { launches, allocations } = *unsafe { Box::from_raw(handle.cast::<Group>()) };
    // In a pool, every task has a thread index of its own.
    in_pool(|| launches.par_iter().with_max_len(1).for_each(Launch::run));
    for (memory, layout) in allocations {
        // SAFETY: `ISPCAlloc` allocated this with this layout, and the tasks that used it have finished.
        unsafe { alloc::dealloc(memory, layout) }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    static SEEN: Mutex<Vec<[i32; 5]>> = Mutex::new(Vec::new());

    #[rustfmt::skip]
    unsafe extern "C" fn record(
        arguments: *mut c_void, thread: i32, threads: i32, index: i32, count: i32,
        index0: i32, index1: i32, index2: i32, count0: i32, count1: i32, count2: i32,
    ) {
        assert!((0..threads).contains(&thread));
        assert_eq!([count, count0, count1, count2], [24, 2, 3, 4]);
        // SAFETY: the test wrote an `i32` here.
        SEEN.lock().unwrap().push([index, index0, index1, index2, unsafe { *arguments.cast() }]);
    }

    #[test]
    fn every_task_of_a_launch_runs_once() {
        let mut handle = std::ptr::null_mut();
        // SAFETY: the calls are those that compiled code makes.
        unsafe {
            let arguments = ISPCAlloc(&mut handle, 4, 64);
            assert_eq!(arguments.addr() % 64, 0);
            *arguments.cast() = 7;
            ISPCLaunch(&mut handle, record, arguments, 2, 3, 4);
            ISPCLaunch(&mut handle, record, arguments, -1, -1, 4);
            ISPCSync(handle);
        }
        let mut seen = SEEN.lock().unwrap();
        seen.sort();
        assert_eq!(*seen, (0..24).map(|index| [index, index % 2, index / 2 % 3, index / 6, 7]).collect::<Vec<_>>());
    }
}
