//! What the loader calls, and the wrappers that make C functions of the commands.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ash::vk;

use crate::ffi::Result;
use crate::table::{self, Level};

/// The newest interface between loader and driver that this one keeps.
const INTERFACE_VERSION: u32 = 5;

/// What a command gives, and what C sees of that.
pub trait Outcome {
    type Raw;
    const AFTER_PANIC: Self::Raw;
    fn raw(self) -> Self::Raw;
}

impl Outcome for Result {
    type Raw = vk::Result;
    const AFTER_PANIC: vk::Result = vk::Result::ERROR_UNKNOWN;

    fn raw(self) -> vk::Result {
        self.err().unwrap_or(vk::Result::SUCCESS)
    }
}

macro_rules! plain_outcomes {
    ($($ty:ty = $failed:expr),*) => {
        $(impl Outcome for $ty {
            type Raw = $ty;
            const AFTER_PANIC: $ty = $failed;
            fn raw(self) -> $ty { self }
        })*
    };
}
plain_outcomes!(() = (), u64 = 0, vk::PFN_vkVoidFunction = None);

macro_rules! wrappers {
    ($($name:ident($($argument:ident: $ty:ident),*);)*) => {$(
        /// A C function that calls a closure which holds nothing, and lets no panic out.
        pub fn $name<Command: Fn($($ty),*) -> R, $($ty,)* R: Outcome>(_: Command) -> unsafe extern "system" fn() {
            unsafe extern "system" fn call<Command: Fn($($ty),*) -> R, $($ty,)* R: Outcome>($($argument: $ty),*) -> R::Raw {
                const { assert!(size_of::<Command>() == 0) };
                let command: Command = std::mem::zeroed();
                catch_unwind(AssertUnwindSafe(|| command($($argument),*).raw())).unwrap_or(R::AFTER_PANIC)
            }
            let function: unsafe extern "system" fn($($ty),*) -> R::Raw = call::<Command, $($ty,)* R>;
            // SAFETY: Vulkan hands out all commands under one type, and callers cast them back.
            unsafe { std::mem::transmute(function) }
        }
    )*};
}
wrappers! {
    of1(a: A);
    of2(a: A, b: B);
    of3(a: A, b: B, c: C);
    of4(a: A, b: B, c: C, d: D);
    of5(a: A, b: B, c: C, d: D, e: E);
    of6(a: A, b: B, c: C, d: D, e: E, f: F);
    of7(a: A, b: B, c: C, d: D, e: E, f: F, g: G);
    of8(a: A, b: B, c: C, d: D, e: E, f: F, g: G, h: H);
}

unsafe fn find(name: *const c_char, levels: &[Level]) -> vk::PFN_vkVoidFunction {
    let name = CStr::from_ptr(name).to_str().ok()?.strip_prefix("vk")?;
    // An extension that became part of the core has the same commands under both names.
    let core = name.strip_suffix("KHR").or(name.strip_suffix("EXT"));
    [Some(name), core].into_iter().flatten().find_map(|name| levels.iter().find_map(|&level| table::find(level, name)))
}

pub unsafe fn instance_command(_: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    find(name, &[Level::Instance, Level::PhysicalDevice, Level::Device])
}

pub unsafe fn device_command(_: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    find(name, &[Level::Device])
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: *mut u32) -> vk::Result {
    if *version < INTERFACE_VERSION {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    *version = INTERFACE_VERSION;
    vk::Result::SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    instance_command(instance, name)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    find(name, &[Level::PhysicalDevice])
}
