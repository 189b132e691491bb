//! Timestamps.

use std::ffi::c_void;
use std::sync::LazyLock;
use std::time::Instant;

use ash::vk::{self, QueryResultFlags as Flags};

use crate::ffi::{Allocator, Handle, Out, Result, created, handles};
use crate::memory::pointer;
use crate::sync::{Counter, Signals};

handles!(QueryPool => Queries);

/// Each is zero until it is available.
pub struct Queries(Box<[Counter]>);

impl Queries {
    fn range(&self, first: u32, count: u32) -> &[Counter] {
        &self.0[first as usize..][..count as usize]
    }
}

pub unsafe fn create(
    device: vk::Device,
    info: &vk::QueryPoolCreateInfo,
    _: Allocator,
    out: Out<vk::QueryPool>,
) -> Result {
    if info.query_type != vk::QueryType::TIMESTAMP {
        return Err(device.get().shared.lacks("queries other than timestamps"));
    }
    created(out, Queries((0..info.query_count).map(|_| Counter::default()).collect()))
}

unsafe fn write(signals: &Signals, queries: &[Counter], to: *mut u8, stride: u64, flags: Flags) -> Result {
    if flags.contains(Flags::WAIT) {
        signals.wait(u64::MAX, || queries.iter().all(Counter::is_set))?;
    }
    let (size, mut status) = (if flags.contains(Flags::TYPE_64) { 8 } else { 4 }, Ok(()));
    for (at, value) in queries.iter().map(Counter::value).enumerate() {
        let put = |word: usize, value: u64| {
            to.add(at * stride as usize + word * size).copy_from(value.to_le_bytes().as_ptr(), size)
        };
        if value != 0 {
            put(0, value)
        } else {
            status = Err(vk::Result::NOT_READY)
        }
        if flags.contains(Flags::WITH_AVAILABILITY) {
            put(1, (value != 0).into());
        }
    }
    status
}

#[allow(clippy::too_many_arguments, reason = "Vulkan has them")]
pub unsafe fn results(
    device: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    _: usize,
    to: *mut c_void,
    stride: u64,
    flags: Flags,
) -> Result {
    write(&device.get().shared.signals, pool.get().range(first, count), to.cast(), stride, flags)
}

pub unsafe fn reset(device: vk::Device, pool: vk::QueryPool, first: u32, count: u32) {
    pool.get().range(first, count).iter().for_each(|query| device.get().shared.signals.set(query, 0));
}

pub unsafe fn record_reset(commands: vk::CommandBuffer, pool: vk::QueryPool, first: u32, count: u32) {
    let pool = pool.share();
    commands.get().record(move |shared| pool.range(first, count).iter().for_each(|query| shared.signals.set(query, 0)));
}

/// The flags of a stage have 32 or 64 bits.
pub unsafe fn record_timestamp<Stage>(commands: vk::CommandBuffer, _: Stage, pool: vk::QueryPool, query: u32) {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let pool = pool.share();
    commands
        .get()
        .record(move |shared| shared.signals.set(&pool.0[query as usize], 1 + START.elapsed().as_nanos() as u64));
}

#[allow(clippy::too_many_arguments, reason = "Vulkan has them")]
pub unsafe fn record_copy(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    to: vk::Buffer,
    offset: u64,
    stride: u64,
    flags: Flags,
) {
    let (pool, to) = (pool.share(), to.get().at(offset));
    // Whatever came before has run, so a wait could only be for ever.
    commands.get().record(move |shared| {
        _ = write(&shared.signals, pool.range(first, count), pointer(to), stride, flags & !Flags::WAIT)
    });
}
