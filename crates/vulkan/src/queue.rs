//! The one queue. A thread of the device's pool runs each command to its end before the next, so barriers have nothing to do.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{self, Sender};

use ash::vk;

use crate::commands::Command;
use crate::device::{Pool, Shared};
use crate::ffi::{Handle, LoaderSlot, Result, array, find, handles};
use crate::sync::Counter;

handles!(Queue => Queue);

#[repr(C)]
pub struct Queue {
    slot: LoaderSlot,
    shared: Arc<Shared>,
    /// `None` ends the thread.
    sender: Sender<Option<Submission>>,
    submitted: AtomicU64,
    finished: Arc<Counter>,
}

#[derive(Default)]
struct Submission {
    commands: Vec<Command>,
    fence: Option<Arc<Counter>>,
}

impl Queue {
    pub fn start(shared: Arc<Shared>, workers: &Pool) -> Arc<Queue> {
        let ((sender, receiver), finished) = (mpsc::channel::<Option<Submission>>(), Arc::<Counter>::default());
        let queue = Queue {
            slot: LoaderSlot::default(),
            shared: shared.clone(),
            sender,
            submitted: 0.into(),
            finished: finished.clone(),
        };
        workers.spawn(move || {
            for Submission { commands, fence } in receiver.iter().map_while(|it| it) {
                let run = || {
                    commands
                        .into_iter()
                        .take_while(|_| shared.signals.check().is_ok())
                        .for_each(|command| command(&shared))
                };
                if catch_unwind(AssertUnwindSafe(run)).is_err() {
                    shared.signals.lose_device();
                }
                fence.inspect(|fence| shared.signals.set(fence, 1));
                shared.signals.set(&finished, finished.value() + 1);
            }
        });
        Arc::new(queue)
    }

    pub fn stop(&self) {
        // A submission may be waiting for what will never come.
        self.shared.signals.lose_device();
        _ = self.sender.send(None);
    }

    pub fn is_idle(&self) -> bool {
        self.finished.value() == self.submitted.load(SeqCst)
    }

    pub fn wait_idle(&self) -> Result {
        self.shared.signals.wait(u64::MAX, || self.is_idle())
    }

    unsafe fn send(&self, submission: Submission, fence: vk::Fence) -> Result {
        self.shared.signals.check()?;
        self.submitted.fetch_add(1, SeqCst);
        let submission = Submission { fence: fence.get_any().map(|_| fence.share()), ..submission };
        self.sender.send(Some(submission)).map_err(|_| vk::Result::ERROR_DEVICE_LOST)
    }
}

impl Submission {
    unsafe fn wait(&mut self, semaphore: vk::Semaphore, value: u64) {
        if semaphore.get().is_timeline {
            let semaphore = semaphore.share();
            self.commands
                .push(Arc::new(move |shared| _ = shared.signals.wait(u64::MAX, || semaphore.counter.value() >= value)));
        }
    }

    unsafe fn signal(&mut self, semaphore: vk::Semaphore, value: u64) {
        if semaphore.get().is_timeline {
            let semaphore = semaphore.share();
            self.commands.push(Arc::new(move |shared| shared.signals.set(&semaphore.counter, value)));
        }
    }
}

pub unsafe fn submit(queue: vk::Queue, count: u32, first: *const vk::SubmitInfo, fence: vk::Fence) -> Result {
    let mut submission = Submission::default();
    for info in array(first, count) {
        let values = find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
        let waits = array(values.p_wait_semaphore_values, values.wait_semaphore_value_count);
        let signals = array(values.p_signal_semaphore_values, values.signal_semaphore_value_count);
        for (&semaphore, &value) in array(info.p_wait_semaphores, info.wait_semaphore_count).iter().zip(waits) {
            submission.wait(semaphore, value);
        }
        for buffer in array(info.p_command_buffers, info.command_buffer_count) {
            buffer.get().copy_to(&mut submission.commands)?;
        }
        for (&semaphore, &value) in array(info.p_signal_semaphores, info.signal_semaphore_count).iter().zip(signals) {
            submission.signal(semaphore, value);
        }
    }
    queue.get().send(submission, fence)
}

pub unsafe fn submit2(queue: vk::Queue, count: u32, first: *const vk::SubmitInfo2, fence: vk::Fence) -> Result {
    let mut submission = Submission::default();
    for info in array(first, count) {
        for wait in array(info.p_wait_semaphore_infos, info.wait_semaphore_info_count) {
            submission.wait(wait.semaphore, wait.value);
        }
        for buffer in array(info.p_command_buffer_infos, info.command_buffer_info_count) {
            buffer.command_buffer.get().copy_to(&mut submission.commands)?;
        }
        for signal in array(info.p_signal_semaphore_infos, info.signal_semaphore_info_count) {
            submission.signal(signal.semaphore, signal.value);
        }
    }
    queue.get().send(submission, fence)
}

pub unsafe fn wait_idle(queue: vk::Queue) -> Result {
    queue.get().wait_idle()
}
