//! Device memory, which is the host's.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ash::vk;

use crate::ffi::{Allocator, Handle, Out, Result, created, fill, handles};
use crate::physical::properties::ALIGNMENT;

handles!(DeviceMemory => Memory);

/// Shaders walk many rows at once, each of which would miss the TLB with small pages.
const HUGE_PAGE: usize = 2 << 20;

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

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
    // The system would promise more than it has, and later end the process.
    let room = heap_bytes().saturating_sub(ALLOCATED.load(Relaxed) as u64);
    let size = Some(info.allocation_size.max(1)).filter(|&size| size <= room).and_then(|it| it.try_into().ok());
    let alignment = |size| if size < 2 * HUGE_PAGE { ALIGNMENT as usize } else { HUGE_PAGE };
    let layout = size.and_then(|size| Layout::from_size_align(size, alignment(size)).ok());
    let block = layout.map(|layout| (alloc::alloc(layout), layout)).filter(|(start, _)| !start.is_null());
    let (start, layout) = block.ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
    ALLOCATED.fetch_add(layout.size(), Relaxed);
    #[cfg(target_os = "linux")]
    if layout.align() == HUGE_PAGE {
        libc::madvise(start.cast(), layout.size(), libc::MADV_HUGEPAGE);
    }
    created(out, Memory { address: start.expose_provenance() as u64, layout })
}

impl Drop for Memory {
    fn drop(&mut self) {
        ALLOCATED.fetch_sub(self.layout.size(), Relaxed);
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

pub fn peer_features(_: vk::Device, _: u32, _: u32, _: u32, out: Out<vk::PeerMemoryFeatureFlags>) {
    out.write(vk::PeerMemoryFeatureFlags::COPY_DST);
}

pub unsafe fn commitment(_: vk::Device, memory: vk::DeviceMemory, out: Out<u64>) {
    out.write(memory.get().layout.size() as u64);
}
