//! An instance, which has one physical device.

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use ash::vk;

use crate::ffi::{Allocator, Handle, LoaderSlot, Out, Result, array, created, enumerate, enumerate_with, handles};
use crate::physical::PhysicalDevice;
use crate::report::Reporter;

handles!(Instance => Instance);

/// The same on every CPU. Wider subgroups are slower for the reductions that programs use them for, and ggml is wrong with 4 or 16.
const SUBGROUP_SIZE: u32 = 8;

pub type Extension = (&'static CStr, u32);

macro_rules! extensions {
    ($($vendor:ident::$name:ident),* $(,)?) => { &[$((ash::$vendor::$name::NAME, ash::$vendor::$name::SPEC_VERSION)),*] };
}
pub(crate) use extensions;

const EXTENSIONS: &[Extension] = extensions![
    ext::debug_utils,
    khr::external_fence_capabilities,
    khr::external_memory_capabilities,
    khr::external_semaphore_capabilities,
    khr::get_physical_device_properties2,
    khr::surface,
    khr::wayland_surface,
    khr::xcb_surface,
    khr::xlib_surface,
];

#[repr(C)]
pub struct Instance {
    slot: LoaderSlot,
    physical: Arc<PhysicalDevice>,
}

impl Instance {
    pub fn reporter(&self) -> &Reporter {
        &self.physical.reporter
    }

    fn physical(&self) -> vk::PhysicalDevice {
        vk::Handle::from_raw(Arc::as_ptr(&self.physical).expose_provenance() as u64)
    }
}

pub unsafe fn list_extensions(all: &[Extension], count: *mut u32, first: *mut vk::ExtensionProperties) -> Result {
    enumerate_with(count, first, all, |place, &(name, version)| {
        place.write(vk::ExtensionProperties::default().extension_name(name).unwrap_or_default().spec_version(version))
    })
}

pub unsafe fn check_extensions(reporter: &Reporter, all: &[Extension], wanted: &[*const c_char]) -> Result {
    match wanted.iter().map(|&name| CStr::from_ptr(name)).find(|name| all.iter().all(|it| it.0 != *name)) {
        Some(name) => {
            Err(reporter.fail(vk::Result::ERROR_EXTENSION_NOT_PRESENT, format!("there is no extension {name:?}")))
        }
        None => Ok(()),
    }
}

pub unsafe fn extensions_of_instance(_: *const c_char, count: *mut u32, first: *mut vk::ExtensionProperties) -> Result {
    list_extensions(EXTENSIONS, count, first)
}

pub fn version(out: Out<u32>) -> Result {
    out.write(vk::API_VERSION_1_3);
    Ok(())
}

pub unsafe fn create(info: &vk::InstanceCreateInfo, _: Allocator, out: Out<vk::Instance>) -> Result {
    // wgpu hides a device that says it has passed no conformance test, as every device from 1.2 on must say.
    let engine = info.p_application_info.as_ref().and_then(|it| it.engine_name_as_c_str());
    let version = if engine == Some(c"wgpu-hal") { vk::API_VERSION_1_1 } else { vk::API_VERSION_1_3 };
    // Taichi's prefix sum is wrong with any other size, and does not require one.
    let application = info.p_application_info.as_ref().and_then(|it| it.application_name_as_c_str());
    let subgroup_size = if application == Some(c"Taichi Vulkan Backend") { 32 } else { SUBGROUP_SIZE };
    let physical = Arc::new(PhysicalDevice::new(version, subgroup_size));
    check_extensions(
        &physical.reporter,
        EXTENSIONS,
        array(info.pp_enabled_extension_names, info.enabled_extension_count),
    )?;
    created(out, Instance { slot: LoaderSlot::default(), physical })
}

pub unsafe fn destroy(instance: vk::Instance, _: Allocator) {
    instance.release();
}

pub unsafe fn physical_devices(instance: vk::Instance, count: *mut u32, first: *mut vk::PhysicalDevice) -> Result {
    enumerate(count, first, &[instance.get().physical()])
}

pub unsafe fn device_groups(
    instance: vk::Instance,
    count: *mut u32,
    first: *mut vk::PhysicalDeviceGroupProperties,
) -> Result {
    enumerate_with(count, first, &[instance.get().physical()], |group, &device| {
        ((*group).physical_device_count, (*group).physical_devices[0], (*group).subset_allocation) =
            (1, device, vk::FALSE);
    })
}
