//! Fences, semaphores and events. Each is a number, and one condition of the device announces every change.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use ash::vk;

use crate::ffi::{Allocator, Handle, Out, Result, array, created, find, handles, lock};

handles!(Fence => Counter, Event => Counter, Semaphore => Semaphore);

/// How long a look at a fence waits for work that is under way. A program that spins then leaves its core to the work.
const POLL_NANOSECONDS: u64 = 500_000;

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn value(&self) -> u64 {
        self.0.load(SeqCst)
    }

    pub fn is_set(&self) -> bool {
        self.value() != 0
    }
}

/// With one queue, which runs in order, a binary semaphore has always been signalled when its wait comes.
pub struct Semaphore {
    pub is_timeline: bool,
    pub counter: Counter,
}

#[derive(Default)]
pub struct Signals {
    mutex: Mutex<()>,
    changed: Condvar,
    is_lost: AtomicBool,
}

impl Signals {
    pub fn set(&self, counter: &Counter, value: u64) {
        counter.0.store(value, SeqCst);
        self.announce();
    }

    /// Fails every wait from now on.
    pub fn lose_device(&self) {
        self.is_lost.store(true, SeqCst);
        self.announce();
    }

    fn announce(&self) {
        drop(lock(&self.mutex));
        self.changed.notify_all();
    }

    pub fn check(&self) -> Result {
        if self.is_lost.load(SeqCst) { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }

    pub fn wait(&self, nanoseconds: u64, is_done: impl Fn() -> bool) -> Result {
        let must_wait = |_: &mut ()| !is_done() && self.check().is_ok();
        let waited = self.changed.wait_timeout_while(lock(&self.mutex), Duration::from_nanos(nanoseconds), must_wait);
        let outcome = waited.unwrap_or_else(PoisonError::into_inner).1;
        self.check().and(if outcome.timed_out() { Err(vk::Result::TIMEOUT) } else { Ok(()) })
    }
}

pub fn create_fence(_: vk::Device, info: &vk::FenceCreateInfo, _: Allocator, out: Out<vk::Fence>) -> Result {
    created(out, Counter(AtomicU64::new(info.flags.contains(vk::FenceCreateFlags::SIGNALED).into())))
}

pub unsafe fn reset_fences(_: vk::Device, count: u32, first: *const vk::Fence) -> Result {
    array(first, count).iter().for_each(|fence| fence.get().0.store(0, SeqCst));
    Ok(())
}

pub unsafe fn fence_status(device: vk::Device, fence: vk::Fence) -> Result {
    let (device, fence) = (device.get(), fence.get());
    let patience = if device.queue.is_idle() { 0 } else { POLL_NANOSECONDS };
    let status = device.shared.signals.wait(patience, || fence.is_set());
    status.map_err(|code| if code == vk::Result::TIMEOUT { vk::Result::NOT_READY } else { code })
}

pub unsafe fn wait_for_fences(
    device: vk::Device,
    count: u32,
    first: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> Result {
    let needed = if all == vk::FALSE { 1 } else { count as usize };
    device
        .get()
        .shared
        .signals
        .wait(timeout, || array(first, count).iter().filter(|it| it.get().is_set()).count() >= needed)
}

pub unsafe fn create_semaphore(
    _: vk::Device,
    info: &vk::SemaphoreCreateInfo,
    _: Allocator,
    out: Out<vk::Semaphore>,
) -> Result {
    let timeline =
        find::<vk::SemaphoreTypeCreateInfo>(info.p_next).filter(|it| it.semaphore_type == vk::SemaphoreType::TIMELINE);
    let counter = Counter(AtomicU64::new(timeline.map_or(0, |it| it.initial_value)));
    created(out, Semaphore { is_timeline: timeline.is_some(), counter })
}

pub unsafe fn semaphore_value(device: vk::Device, semaphore: vk::Semaphore, out: Out<u64>) -> Result {
    out.write(semaphore.get().counter.value());
    device.get().shared.signals.check()
}

pub unsafe fn signal_semaphore(device: vk::Device, info: &vk::SemaphoreSignalInfo) -> Result {
    device.get().shared.signals.set(&info.semaphore.get().counter, info.value);
    Ok(())
}

pub unsafe fn wait_for_semaphores(device: vk::Device, info: &vk::SemaphoreWaitInfo, timeout: u64) -> Result {
    let (semaphores, values) =
        (array(info.p_semaphores, info.semaphore_count), array(info.p_values, info.semaphore_count));
    let needed = if info.flags.contains(vk::SemaphoreWaitFlags::ANY) { 1 } else { values.len() };
    let reached = || semaphores.iter().zip(values).filter(|&(it, &value)| it.get().counter.value() >= value).count();
    device.get().shared.signals.wait(timeout, || reached() >= needed)
}

pub fn create_event(_: vk::Device, _: &vk::EventCreateInfo, _: Allocator, out: Out<vk::Event>) -> Result {
    created(out, Counter::default())
}

pub unsafe fn event_status(_: vk::Device, event: vk::Event) -> Result {
    Err(if event.get().is_set() { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

pub unsafe fn set_event<const VALUE: u64>(device: vk::Device, event: vk::Event) -> Result {
    device.get().shared.signals.set(event.get(), VALUE);
    Ok(())
}

pub unsafe fn record_event<const VALUE: u64>(commands: vk::CommandBuffer, event: vk::Event) {
    let event = event.share();
    commands.get().record(move |shared| shared.signals.set(&event, VALUE));
}

pub unsafe fn record_wait(commands: vk::CommandBuffer, count: u32, first: *const vk::Event) {
    let events: Vec<_> = array(first, count).iter().map(|event| event.share()).collect();
    commands.get().record(move |shared| _ = shared.signals.wait(u64::MAX, || events.iter().all(|it| it.is_set())));
}
