//! Buffers, and their views as texels.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use abreast::shader::Channel;
use ash::vk;

use crate::ffi::{Allocator, Handle, Out, Result, array, created, handles};
use crate::image::Texels;
use crate::memory;

handles!(Buffer => Buffer, BufferView => Texels);

pub struct Buffer {
    size: u64,
    address: AtomicU64,
}

impl Buffer {
    pub fn at(&self, offset: u64) -> u64 {
        self.address.load(Relaxed) + offset
    }

    /// The bytes of a range, which may be `WHOLE_SIZE`.
    pub fn bytes(&self, offset: u64, range: u64) -> u64 {
        range.min(self.size.saturating_sub(offset))
    }
}

pub fn create(_: vk::Device, info: &vk::BufferCreateInfo, _: Allocator, out: Out<vk::Buffer>) -> Result {
    if info.size > memory::heap_bytes() {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    created(out, Buffer { size: info.size, address: AtomicU64::new(0) })
}

pub unsafe fn requirements(_: vk::Device, buffer: vk::Buffer, out: Out<vk::MemoryRequirements>) {
    out.write(memory::requirements(buffer.get().size));
}

pub unsafe fn requirements2(
    _: vk::Device,
    info: &vk::BufferMemoryRequirementsInfo2,
    out: *mut vk::MemoryRequirements2,
) {
    memory::require(info.buffer.get().size, out);
}

pub unsafe fn requirements_of_info(
    _: vk::Device,
    info: &vk::DeviceBufferMemoryRequirements,
    out: *mut vk::MemoryRequirements2,
) {
    memory::require((*info.p_create_info).size, out);
}

pub unsafe fn bind(_: vk::Device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) -> Result {
    buffer.get().address.store(memory.get().address + offset, Relaxed);
    Ok(())
}

pub unsafe fn bind2(device: vk::Device, count: u32, first: *const vk::BindBufferMemoryInfo) -> Result {
    array(first, count).iter().try_for_each(|it| bind(device, it.buffer, it.memory, it.memory_offset))
}

pub unsafe fn address(_: vk::Device, info: &vk::BufferDeviceAddressInfo) -> u64 {
    info.buffer.get().at(0)
}

pub unsafe fn create_view(
    device: vk::Device,
    info: &vk::BufferViewCreateInfo,
    _: Allocator,
    out: Out<vk::BufferView>,
) -> Result {
    let (buffer, format) = (info.buffer.get(), device.get().format(info.format)?);
    let count = buffer.bytes(info.offset, info.range) / u64::from(format.texel_bytes());
    let (address, sides) = (buffer.at(info.offset), [count as u32, 1, 1]);
    let end = address + count * u64::from(format.texel_bytes());
    created(out, Texels { address, end, format, sides, levels: 1, samples: 1, swizzle: Channel::IN_ORDER, lacks: None })
}
