//! A logical device: its queue, its threads, and what its objects share.

use std::fmt::Display;
use std::sync::Arc;
use std::thread::JoinHandle;

use abreast::shader::Format;
use ash::vk;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::ffi::{Allocator, Handle, LoaderSlot, Out, Result, array, created, handles};
use crate::instance::check_extensions;
use crate::physical::{self, PhysicalDevice};
use crate::pipeline::profile::Profile;
use crate::queue::Queue;
use crate::sync::Signals;

handles!(Device => Device);

#[repr(C)]
pub struct Device {
    slot: LoaderSlot,
    pub shared: Arc<Shared>,
    pub queue: Arc<Queue>,
    /// Its threads compile what has been recorded, before the queue needs it.
    pub compilers: Pool,
    workers: Pool,
}

/// What commands need when they run.
pub struct Shared {
    pub physical: Arc<PhysicalDevice>,
    pub signals: Signals,
    pub profile: Profile,
}

impl Shared {
    pub fn fail(&self, code: vk::Result, reason: impl Display) -> vk::Result {
        self.physical.reporter.fail(code, reason)
    }

    pub fn lacks(&self, what: &str) -> vk::Result {
        self.fail(vk::Result::ERROR_FEATURE_NOT_PRESENT, format!("this driver does not implement {what}"))
    }
}

/// Threads that have ended when it is gone.
pub struct Pool {
    pool: Option<ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

impl Pool {
    fn new(name: &str) -> Result<Pool> {
        let mut threads = Vec::new();
        // The hook has printed a panic, and without a handler rayon would end the process.
        let builder = ThreadPoolBuilder::new().panic_handler(drop).spawn_handler(|worker| {
            threads.push(std::thread::Builder::new().name(name.into()).stack_size(16 << 20).spawn(|| worker.run())?);
            Ok(())
        });
        let pool = builder.build().map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
        Ok(Pool { pool: Some(pool), threads })
    }

    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        self.pool.as_ref().expect("it lasts until the drop").spawn(work);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.pool = None;
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Device {
    pub fn format(&self, format: vk::Format) -> Result<Format> {
        crate::formats::of(format).ok_or_else(|| self.shared.lacks(&format!("the format {format:?}")))
    }

    pub fn threads(&self) -> usize {
        self.workers.threads.len()
    }
}

pub unsafe fn create(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    _: Allocator,
    out: Out<vk::Device>,
) -> Result {
    let (physical, extensions) =
        (physical.share(), array(info.pp_enabled_extension_names, info.enabled_extension_count));
    check_extensions(&physical.reporter, physical::EXTENSIONS, extensions)?;
    if let Some(name) = physical::features::unmet(info) {
        let reason = format!("the program enables a feature in Vk{name} that this driver lacks");
        return Err(physical.reporter.fail(vk::Result::ERROR_FEATURE_NOT_PRESENT, reason));
    }
    let (compilers, workers) = (Pool::new("abreast-compile")?, Pool::new("abreast-run")?);
    let shared = Arc::new(Shared { physical, signals: Signals::default(), profile: Profile::new() });
    let queue = Queue::start(shared.clone(), &workers);
    created(out, Device { slot: LoaderSlot::default(), shared, queue, compilers, workers })
}

pub unsafe fn destroy(device: vk::Device, _: Allocator) {
    if let Some(device) = device.get_any() {
        device.queue.stop();
    }
    device.release();
}

pub unsafe fn queue(device: vk::Device, _: u32, _: u32, out: Out<vk::Queue>) {
    out.write(vk::Handle::from_raw(Arc::as_ptr(&device.get().queue).expose_provenance() as u64));
}

pub unsafe fn queue2(device: vk::Device, _: &vk::DeviceQueueInfo2, out: Out<vk::Queue>) {
    queue(device, 0, 0, out);
}

pub unsafe fn wait_idle(device: vk::Device) -> Result {
    device.get().queue.wait_idle()
}
