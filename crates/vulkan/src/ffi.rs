//! Handles, arrays and chains of structs, as Vulkan passes them.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk::{self, TaggedStructure};

pub type Result<T = ()> = std::result::Result<T, vk::Result>;

/// The host's allocation callbacks, which a driver need not use.
pub type Allocator = *const c_void;

/// Where a command leaves something.
pub type Out<'a, T> = &'a mut MaybeUninit<T>;

/// The start of a dispatchable object, which the loader overwrites.
#[repr(C)]
pub struct LoaderSlot(AtomicUsize);

impl Default for LoaderSlot {
    fn default() -> LoaderSlot {
        LoaderSlot(AtomicUsize::new(0x01CD_C0DE))
    }
}

/// A handle is the address of its object, of which it holds one count.
pub trait Handle: vk::Handle + Copy {
    type Object;

    fn new(object: Self::Object) -> Self {
        Self::from_arc(Arc::new(object))
    }

    fn from_arc(object: Arc<Self::Object>) -> Self {
        Self::from_raw(Arc::into_raw(object).expose_provenance() as u64)
    }

    fn address(self) -> *const Self::Object {
        std::ptr::with_exposed_provenance(self.as_raw() as usize)
    }

    unsafe fn get<'a>(self) -> &'a Self::Object {
        &*self.address()
    }

    /// `None` for the null handle.
    unsafe fn get_any<'a>(self) -> Option<&'a Self::Object> {
        self.address().as_ref()
    }

    /// Keeps the object beyond its handle.
    unsafe fn share(self) -> Arc<Self::Object> {
        Arc::increment_strong_count(self.address());
        Arc::from_raw(self.address())
    }

    unsafe fn release(self) {
        if !self.is_null() {
            crate::private_data::forget(self.as_raw());
            drop(Arc::from_raw(self.address()));
        }
    }
}

macro_rules! handles {
    ($($handle:ident => $object:ty),* $(,)?) => {
        $(impl crate::ffi::Handle for ash::vk::$handle { type Object = $object; })*
    };
}
pub(crate) use handles;

/// Ends a command that creates an object.
pub fn created<H: Handle>(out: Out<H>, object: H::Object) -> Result {
    out.write(H::new(object));
    Ok(())
}

pub unsafe fn destroy<H: Handle>(_: vk::Device, handle: H, _: Allocator) {
    handle.release();
}

/// The pointer of an empty array may be anything.
pub unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if count == 0 { &[] } else { std::slice::from_raw_parts(first, count as usize) }
}

/// Gives the length of a list, or as much of it as there is room for.
pub unsafe fn enumerate_with<T, Item>(
    count: *mut u32,
    first: *mut T,
    items: &[Item],
    put: impl Fn(*mut T, &Item),
) -> Result {
    if first.is_null() {
        count.write(items.len() as u32);
        return Ok(());
    }
    *count = items.len().min(*count as usize) as u32;
    items.iter().take(*count as usize).enumerate().for_each(|(at, item)| put(first.add(at), item));
    if *count as usize == items.len() { Ok(()) } else { Err(vk::Result::INCOMPLETE) }
}

pub unsafe fn enumerate<T: Copy>(count: *mut u32, first: *mut T, items: &[T]) -> Result {
    enumerate_with(count, first, items, |place, &item| place.write(item))
}

/// The structs that follow another.
pub unsafe fn chain(next: *const c_void) -> impl Iterator<Item = *mut vk::BaseOutStructure<'static>> {
    let present = |it: *mut vk::BaseOutStructure<'static>| (!it.is_null()).then_some(it);
    std::iter::successors(present(next.cast_mut().cast()), move |&it| present((*it).p_next))
}

pub unsafe fn find<'a, T: TaggedStructure>(next: *const c_void) -> Option<&'a T> {
    chain(next).find(|&it| (*it).s_type == T::STRUCTURE_TYPE).map(|it| &*it.cast())
}

/// Gives its contents to the struct of this type in a chain, if there is one.
pub unsafe fn fill<T: TaggedStructure>(next: *mut c_void, contents: T) {
    if let Some(place) = chain(next).find(|&it| (*it).s_type == T::STRUCTURE_TYPE) {
        let rest = (*place).p_next;
        place.cast::<T>().write(contents);
        (*place).p_next = rest;
    }
}

/// A panic has been reported as a failed command, and the program may still want to clean up.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
