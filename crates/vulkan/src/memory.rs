//! Device memory, which is the host's.

use std::alloc::{self, Layout};
use std::ffi::c_void;

use ash::vk;

use crate::ffi::{Allocator, Handle, Out, Result, created, fill, handles};
use crate::physical::properties::ALIGNMENT;

handles!(DeviceMemory => Memory);

pub struct Memory {
    /// With its provenance exposed. It is the device address too.
    pub address: u64,
    layout: Layout,
}

pub fn pointer(address: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}

/// All of the machine's.
pub fn heap_bytes() -> u64 {
    // SAFETY: it only asks.
    let [pages, page] = [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    pages.max(0) as u64 * page.max(0) as u64
}

pub fn requirements(size: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements {
        size: size.saturating_add(ALIGNMENT - 1) & !(ALIGNMENT - 1),
        alignment: ALIGNMENT,
        memory_type_bits: 1,
    }
}

pub unsafe fn require(size: u64, out: *mut vk::MemoryRequirements2) {
    (*out).memory_requirements = requirements(size);
    fill((*out).p_next, vk::MemoryDedicatedRequirements::default());
}

pub unsafe fn allocate(
    _: vk::Device,
    info: &vk::MemoryAllocateInfo,
    _: Allocator,
    out: Out<vk::DeviceMemory>,
) -> Result {
    let size = Some(info.allocation_size.max(1)).filter(|&size| size <= heap_bytes()).and_then(|it| it.try_into().ok());
    let layout = size.and_then(|size| Layout::from_size_align(size, ALIGNMENT as usize).ok());
    let block = layout.map(|layout| (alloc::alloc(layout), layout)).filter(|(start, _)| !start.is_null());
    let (start, layout) = block.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
    created(out, Memory { address: start.expose_provenance() as u64, layout })
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: `allocate` made it with this layout.
        unsafe { alloc::dealloc(pointer(self.address), self.layout) };
    }
}

pub unsafe fn map(
    _: vk::Device,
    memory: vk::DeviceMemory,
    offset: u64,
    _: u64,
    _: vk::MemoryMapFlags,
    out: Out<*mut c_void>,
) -> Result {
    out.write(pointer(memory.get().address + offset).cast());
    Ok(())
}

pub unsafe fn commitment(_: vk::Device, memory: vk::DeviceMemory, out: Out<u64>) {
    out.write(memory.get().layout.size() as u64);
}
