//! Command buffers and their pools. A command is a closure over addresses, which its objects keep valid until it has run.

pub mod compute;
pub mod transfer;

use std::sync::{Arc, Mutex};

use ash::vk;
use rustc_hash::FxHashSet;

use crate::device::{Device, Shared};
use crate::ffi::{Allocator, Handle, LoaderSlot, Out, Result, array, created, handles, lock};

handles!(CommandBuffer => CommandBuffer, CommandPool => Pool);

pub type Command = Arc<dyn Fn(&Shared) + Send + Sync>;

#[repr(C)]
pub struct CommandBuffer {
    slot: LoaderSlot,
    device: vk::Device,
    recording: Mutex<Recording>,
}

#[derive(Default)]
struct Recording {
    commands: Vec<Command>,
    /// The first thing that could not be recorded.
    failure: Option<vk::Result>,
    bound: compute::Bound,
}

impl CommandBuffer {
    /// It outlives its command buffers.
    pub unsafe fn device(&self) -> &Device {
        self.device.get()
    }

    pub fn record(&self, command: impl Fn(&Shared) + Send + Sync + 'static) {
        lock(&self.recording).commands.push(Arc::new(command));
    }

    pub fn fail(&self, code: vk::Result) {
        lock(&self.recording).failure.get_or_insert(code);
    }

    pub fn copy_to(&self, commands: &mut Vec<Command>) -> Result {
        let recording = lock(&self.recording);
        commands.extend_from_slice(&recording.commands);
        recording.failure.map_or(Ok(()), |_| Err(vk::Result::ERROR_DEVICE_LOST))
    }
}

#[derive(Default)]
pub struct Pool(Mutex<FxHashSet<vk::CommandBuffer>>);

impl Drop for Pool {
    fn drop(&mut self) {
        // SAFETY: the pool holds the count of each buffer that it lists.
        lock(&self.0).drain().for_each(|buffer| unsafe { buffer.release() });
    }
}

pub fn create_pool(_: vk::Device, _: &vk::CommandPoolCreateInfo, _: Allocator, out: Out<vk::CommandPool>) -> Result {
    created(out, Pool::default())
}

pub unsafe fn reset_pool(_: vk::Device, pool: vk::CommandPool) -> Result {
    lock(&pool.get().0).iter().try_for_each(|&buffer| reset(buffer))
}

pub unsafe fn allocate(
    device: vk::Device,
    info: &vk::CommandBufferAllocateInfo,
    first: *mut vk::CommandBuffer,
) -> Result {
    for at in 0..info.command_buffer_count as usize {
        let buffer = Handle::new(CommandBuffer { slot: LoaderSlot::default(), device, recording: Mutex::default() });
        lock(&info.command_pool.get().0).insert(buffer);
        first.add(at).write(buffer);
    }
    Ok(())
}

pub unsafe fn free(_: vk::Device, pool: vk::CommandPool, count: u32, first: *const vk::CommandBuffer) {
    array(first, count).iter().filter(|buffer| lock(&pool.get().0).remove(buffer)).for_each(|buffer| buffer.release());
}

/// To begin is the same.
pub unsafe fn reset(buffer: vk::CommandBuffer) -> Result {
    *lock(&buffer.get().recording) = Recording::default();
    Ok(())
}

pub unsafe fn end(buffer: vk::CommandBuffer) -> Result {
    lock(&buffer.get().recording).failure.map_or(Ok(()), Err)
}

pub unsafe fn execute(buffer: vk::CommandBuffer, count: u32, first: *const vk::CommandBuffer) {
    let recording = &mut *lock(&buffer.get().recording);
    for secondary in array(first, count) {
        recording.failure = recording.failure.or(secondary.get().copy_to(&mut recording.commands).err());
    }
}
