//! The host's side of a call with checks. Rust bindings hold a copy of this file, so it needs only the standard library.

extern crate std;

use core::ffi::{CStr, c_char};
use core::sync::atomic::{AtomicI64, AtomicU32, Ordering};
use core::{fmt, mem, ptr};
use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::format;
use std::string::String;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::vec::Vec;

/// A compiled function. It takes an argument for each parameter, and writes a result that is a number or a pointer.
pub type Entry = unsafe extern "C" fn(context: *const Context, arguments: *const Argument, result: *mut u8);

/// The tag of memory that is the program's own.
pub const VARIABLE: i64 = -16;
/// In a tag: a write is a fault.
pub const READ_ONLY: i64 = 1;
/// In a tag: the caller gave no array.
pub const MISSING: i64 = 2;
/// In a tag: it is read-only because another argument has part of the same memory.
pub const OVERLAPS: i64 = 4;

/// The stack that a call may take where the thread's is not known: half of that of Rust's threads.
const USUAL_STACK_BYTES: i64 = 1 << 20;

/// In [`Context::attention`].
const STOP: u32 = 1;
const ASK: u32 = 2;

/// That of an argument, which compiled code passes back with a fault.
pub const fn tag(position: usize, flags: i64) -> i64 {
    VARIABLE * (position as i64 + 2) + flags
}

/// What stopped a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i64)]
#[non_exhaustive]
pub enum Cause {
    /// An access outside an array.
    Access,
    /// An access to an array that was not given.
    Missing,
    /// A write to what is constant.
    ReadOnly,
    /// A write to an array that partly overlaps another.
    Overlap,
    /// An access through a pointer whose array is not known.
    Pointer,
    /// An integer divided by zero.
    Division,
    /// The least integer divided by -1.
    Overflow,
    /// An `assert` that failed.
    Assertion,
    /// An `assume` that does not hold.
    Assumption,
    /// More recursion, or larger variables, than the stack holds.
    Stack,
    /// A `new` for which there is no room.
    Memory,
    /// A `delete` of what no `new` gave.
    Delete,
    /// A call through a pointer that leads to no function of the program.
    Call,
}

/// A fault in a kernel. It may have written part of its results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Its kind.
    pub cause: Cause,
    message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A number in the first bytes of `value`, or an address with the size and the tag of its array.
#[derive(Clone, Copy, Default)]
#[repr(C)]
#[allow(missing_docs)]
pub struct Argument {
    pub value: u64,
    pub bytes: u64,
    pub tag: i64,
}

impl Argument {
    /// A value of at most 8 bytes.
    pub fn number<T: Copy>(number: T) -> Argument {
        let mut argument = Argument::default();
        assert!(mem::size_of::<T>() <= mem::size_of::<u64>());
        // SAFETY: it fits, and no scalar is aligned to more.
        unsafe { ptr::write(ptr::addr_of_mut!(argument.value).cast(), number) };
        argument
    }

    /// What the kernel may only read.
    pub fn shared<T: ?Sized>(position: usize, memory: &T) -> Argument {
        let value = (memory as *const T).cast::<u8>() as u64;
        Argument { value, bytes: mem::size_of_val(memory) as u64, tag: tag(position, READ_ONLY) }
    }

    /// What it may write too.
    pub fn exclusive<T: ?Sized>(position: usize, memory: &mut T) -> Argument {
        let bytes = mem::size_of_val(memory) as u64;
        Argument { value: (memory as *mut T).cast::<u8>() as u64, bytes, tag: tag(position, 0) }
    }
}

/// A fault as compiled code reports it.
struct Fault {
    cause: Cause,
    place: String,
    details: [i64; 5],
}

impl Fault {
    fn describe<S: AsRef<str>>(self, names: &[S]) -> Error {
        let [offset, bytes, size, unit, tag] = self.details;
        let name = (tag < VARIABLE).then(|| names.get((-2 - (tag >> 4)) as usize)).flatten();
        let name = name.map_or("an array of the kernel's own".into(), |it| format!("`{}`", it.as_ref()));
        let (flags, unit) = (if tag < 0 { tag } else { 0 }, unit.max(1));
        let (cause, text) = match self.cause {
            Cause::Access if tag == 0 => (
                Cause::Pointer,
                "this pointer is null, or was kept in a global variable or in an argument's memory, and so has no known array".into(),
            ),
            Cause::Access if flags & MISSING != 0 => (Cause::Missing, format!("{name} is used, and was not given")),
            Cause::Access if offset < 0 || bytes < 0 || offset.saturating_add(bytes) > size => {
                let first = if (0..size).contains(&offset) { offset.saturating_add(bytes.max(1) - 1) } else { offset };
                let index = first.div_euclid(unit);
                (Cause::Access, format!("index {index} is out of bounds for {name}, of length {}", size / unit))
            }
            Cause::Access if flags & OVERLAPS != 0 => {
                (Cause::Overlap, format!("{name} is written, and partly overlaps another argument"))
            }
            Cause::Access => (Cause::ReadOnly, format!("{name} is written, and is read-only")),
            Cause::Division if offset == 0 => (Cause::Division, "division by zero".into()),
            Cause::Division => (Cause::Overflow, "the least integer is divided by -1".into()),
            // Its place is the whole message.
            Cause::Assertion => return Error { cause: self.cause, message: self.place },
            Cause::Assumption => (self.cause, "an assumption does not hold".into()),
            Cause::Stack => (self.cause, "the calls and variables need more stack than the thread has".into()),
            Cause::Memory => (self.cause, format!("`new` finds no room for {} bytes", offset as u64)),
            Cause::Delete => (self.cause, "`delete` is given what no `new` of this call gave, or is given it twice".into()),
            _ => (self.cause, "this pointer leads to no function of the program".into()),
        };
        Error { cause, message: if self.place.is_empty() { text } else { format!("{}: {text}", self.place) } }
    }
}

/// The memory from `new` stays with the call until it ends, so a pointer that outlives its `delete` harms nothing else.
#[derive(Default)]
struct State {
    fault: Option<Fault>,
    in_use: BTreeMap<usize, Layout>,
    spare: BTreeMap<(usize, usize), Vec<usize>>,
}

impl Drop for State {
    fn drop(&mut self) {
        let in_use = self.in_use.iter().map(|(&block, layout)| (block, (layout.size(), layout.align())));
        let spare = self.spare.iter().flat_map(|(&class, blocks)| blocks.iter().map(move |&block| (block, class)));
        for (block, (size, align)) in in_use.chain(spare) {
            // SAFETY: `allocate` made it with this layout, and the call has ended.
            unsafe { alloc::dealloc(block as *mut u8, Layout::from_size_align_unchecked(size, align)) }
        }
    }
}

/// What the threads of one call share. Compiled code knows the public fields.
#[repr(C)]
#[allow(missing_docs)]
pub struct Context {
    /// Loops that may take long call `attend` while this is not zero, and end if that gives 1.
    pub attention: AtomicU32,
    /// The bytes that a thread's frames may take.
    pub stack: AtomicI64,
    pub fail: unsafe extern "C" fn(&Context, Cause, *const c_char, i64, i64, i64, i64, i64),
    pub attend: extern "C" fn(&Context) -> u32,
    pub allocate: extern "C" fn(&Context, usize, usize, usize) -> usize,
    pub release: extern "C" fn(&Context, usize),
    wants_to_stop: fn() -> bool,
    state: Mutex<Option<State>>,
}

impl Context {
    /// `wants_to_stop` is what [`Context::ask`] asks.
    pub const fn new(wants_to_stop: fn() -> bool) -> Context {
        let (attention, stack) = (AtomicU32::new(0), AtomicI64::new(USUAL_STACK_BYTES));
        Context { attention, stack, fail, attend, allocate, release, wants_to_stop, state: Mutex::new(None) }
    }

    /// Has one of the call's threads ask soon whether it should stop.
    pub fn ask(&self) {
        self.attention.fetch_or(ASK, Ordering::Relaxed);
    }

    /// What a long loop finds.
    pub fn must_stop(&self) -> bool {
        self.attention.load(Ordering::Relaxed) != 0 && attend(self) != 0
    }

    /// Ends a call, and makes this ready for the next. One that was asked to stop has no error.
    pub fn finish<S: AsRef<str>>(&self, names: &[S]) -> Result<(), Error> {
        self.attention.store(0, Ordering::Relaxed);
        let fault = self.state().take().and_then(|mut state| state.fault.take());
        fault.map_or(Ok(()), |fault| Err(fault.describe(names)))
    }

    fn state(&self) -> MutexGuard<'_, Option<State>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn report(&self, cause: Cause, place: String, details: [i64; 5]) {
        self.state().get_or_insert_with(State::default).fault.get_or_insert(Fault { cause, place, details });
        self.attention.fetch_or(STOP, Ordering::Release);
    }
}

/// Runs a compiled function to its end, or to its first fault.
///
/// # Safety
/// `entry` takes these arguments and gives an `R`, and the memory of each stays borrowed until this returns.
pub unsafe fn call<R>(entry: Entry, names: &[&str], arguments: &[Argument]) -> Result<R, Error> {
    let (context, mut result) = (Context::new(|| false), mem::MaybeUninit::<R>::zeroed());
    // SAFETY: the caller vouches for the types, and the code for the bounds.
    unsafe { entry(&context, arguments.as_ptr(), result.as_mut_ptr().cast()) };
    // SAFETY: zeros are a value of each type that a kernel gives.
    context.finish(names).map(|()| unsafe { result.assume_init() })
}

unsafe extern "C" fn fail(
    context: &Context,
    cause: Cause,
    place: *const c_char,
    a: i64,
    b: i64,
    c: i64,
    d: i64,
    e: i64,
) {
    // SAFETY: compiled code passes a constant string.
    context.report(cause, unsafe { CStr::from_ptr(place) }.to_string_lossy().into_owned(), [a, b, c, d, e]);
}

extern "C" fn attend(context: &Context) -> u32 {
    if context.attention.fetch_and(STOP, Ordering::Acquire) == ASK && (context.wants_to_stop)() {
        context.attention.fetch_or(STOP, Ordering::Release);
    }
    context.attention.load(Ordering::Acquire) & STOP
}

/// A block that may hold pointers is followed by three times as many zeros, for their extents.
extern "C" fn allocate(context: &Context, size: usize, alignment: usize, has_shadow: usize) -> usize {
    let plane = size.checked_next_multiple_of(8);
    let whole = plane.and_then(|it| it.checked_mul(1 + 3 * has_shadow)?.checked_next_power_of_two());
    let block = whole.and_then(|it| Layout::from_size_align(it, alignment).ok()).and_then(|layout| {
        let mut state = context.state();
        let state = state.get_or_insert_with(State::default);
        let spare = state.spare.get_mut(&(layout.size(), layout.align())).and_then(Vec::pop);
        // SAFETY: a power of two is not zero.
        let block = Some(spare.unwrap_or_else(|| unsafe { alloc::alloc(layout) } as usize)).filter(|&it| it != 0)?;
        // SAFETY: the layout has room for the shadow.
        unsafe { ptr::write_bytes((block + plane?) as *mut u8, 0, 3 * has_shadow * plane?) };
        state.in_use.insert(block, layout);
        Some(block)
    });
    block.unwrap_or_else(|| {
        context.report(Cause::Memory, String::new(), [size as i64; 5]);
        0
    })
}

extern "C" fn release(context: &Context, block: usize) {
    let released = context.state().as_mut().and_then(|state| {
        let layout = state.in_use.remove(&block)?;
        state.spare.entry((layout.size(), layout.align())).or_default().push(block);
        Some(())
    });
    if block != 0 && released.is_none() {
        context.report(Cause::Delete, String::new(), [0; 5]);
    }
}
