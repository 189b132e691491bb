//! A shader in this process's memory, and its dispatch.

#![allow(unsafe_code, reason = "a compiled shader is foreign code")]

use std::sync::atomic::{AtomicU64, Ordering};

use abreast_jit::Jit;

use super::interpreter::Interpreter;
use super::launch::{Descriptor, ENTRY, Extent, Grid, Launch, Work};
use super::{Interface, Overlap, Resource, ResourceSettings, front_end};
use crate::job::{Job, report};
use crate::load::{jit, require_host};
use crate::pipeline::lower_shader;
use crate::threads::for_one_target;
use crate::{Error, Interpretation, Options, Report, Source, Target};

/// How often [`Kernel::finished`] grows in a dispatch on one thread.
const PROGRESS_STEPS: u64 = 64;

/// A compiled shader.
pub struct Kernel {
    engine: Engine,
    colour: bool,
    is_one_thread: bool,
    finished: AtomicU64,
    /// What it must be given.
    pub interface: Interface,
    /// What it is compiled for, with the size of its subgroups as the width.
    pub target: Target,
    /// The warnings, dumps and times.
    pub report: Report,
}

enum Engine {
    Native(Jit),
    Interpreted(Box<Interpreter>),
}

/// Compiles a shader for one target, which this CPU must be able to run.
///
/// Its accesses stay within its descriptors, unless it is compiled `unchecked` or uses buffer device addresses.
pub fn load(source: &Source, options: &Options) -> Result<Kernel, Error> {
    let mut options = options.clone();
    // Each descriptor is a mutable borrow.
    if options.shader.settings.overlap == Overlap::Any {
        options.shader.settings.overlap = Overlap::ByAddress;
    }
    load_for_overlap(source, &options)
}

/// As [`load`], for [`Kernel::run_on`] with extents that may overlap.
pub fn load_for_overlap(source: &Source, options: &Options) -> Result<Kernel, Error> {
    let options = named_options(source, options)?;
    let (job, (jit, interface)) = for_one_target(source, &options, |job| {
        require_host(job)?;
        let compiled = front_end::compile(job)?;
        Some((jit(job, compiled.module, |job, module| lower_shader(job, module, ENTRY))?, compiled.interface))
    })?;
    Kernel::new(&job, Engine::Native(jit), interface)
}

/// What a shader must be given. It only reads the shader, which finds most errors in a fraction of the time to compile it.
pub fn interface(source: &Source, options: &Options) -> Result<Interface, Error> {
    let options = named_options(source, options)?;
    Ok(for_one_target(source, &options, |job| Some(front_end::read_shader(job)?.1))?.1)
}

/// Makes a shader ready for the interpreter, at the width of any one target. It runs on one thread.
///
/// With [`Interpretation::check`], a dispatch fails at the first access out of bounds, division by zero, use of an
/// uninitialised value or race on shared memory. A barrier that only part of a workgroup reaches always fails.
pub fn load_interpreted(source: &Source, options: &Options, how: &Interpretation) -> Result<Kernel, Error> {
    let mut options = named_options(source, options)?;
    options.shader.settings.unchecked |= how.check;
    options.shader.settings.exposes_faults = how.check && how.after_pass.is_none();
    let (job, (interpreter, interface)) = for_one_target(source, &options, |job| Interpreter::new(job, how))?;
    Kernel::new(&job, Engine::Interpreted(Box::new(interpreter)), interface)
}

fn named_options(source: &Source, options: &Options) -> Result<Options, Error> {
    if !source.is_shader() {
        return Err(Error::new(format!("`{}` is not named as a shader is", source.path.display()), options.colour));
    }
    let mut options = options.clone();
    options.shader.name = Some(ENTRY.into());
    Ok(options)
}

impl Kernel {
    fn new(job: &Job, engine: Engine, interface: Interface) -> Result<Kernel, Error> {
        let (colour, target, report) = (job.options.colour, job.target, report([job])?);
        let is_one_thread = job.options.shader.settings.one_thread;
        Ok(Kernel { engine, colour, is_one_thread, finished: AtomicU64::new(0), interface, target, report })
    }

    /// Runs the workgroups of a compute shader, on the threads of [`abreast_runtime::for_each_range`].
    ///
    /// `resources` has the descriptors of each of the interface's resources. One that is left out is empty.
    pub fn dispatch(&self, resources: &mut [Vec<Descriptor>], groups: [u32; 3]) -> Result<(), Error> {
        self.run(resources, Work::Workgroups(groups))
    }

    /// Runs a fragment shader for each pixel of an image of the format `rgba8`.
    pub fn draw(&self, resources: &mut [Vec<Descriptor>], pixels: &mut [u8], size: [u32; 2]) -> Result<(), Error> {
        self.run(resources, Work::Pixels(Descriptor::Image(pixels, [size[0], size[1], 1])))
    }

    /// Changes the format, the levels or the sampler of a resource that [is dynamic](ResourceSettings::is_dynamic), for
    /// the dispatches that follow. `name` is its `SET.BINDING` or one of its names.
    pub fn describe(&mut self, name: &str, settings: &ResourceSettings) -> Result<(), Error> {
        let resources = &mut self.interface.resources;
        let result = match resources.iter_mut().find(|it| it.is_called(name)) {
            Some(resource) => resource.describe(settings).map_err(|problem| format!("{resource}: {problem}")),
            None => Err(Resource::unknown(name, resources.iter())),
        };
        result.map_err(|problem| self.error(problem))
    }

    /// The resources but the samplers, with their types as NumPy's, in the JSON that the Python package reads.
    pub fn numpy_interface(&self) -> String {
        abreast_interface::numpy::shader(&self.interface, self.target.width)
    }

    /// How many workgroups, or pairs of rows, have run so far in all dispatches. Another thread may watch it grow.
    pub fn finished(&self) -> u64 {
        self.finished.load(Ordering::Relaxed)
    }

    fn run(&self, resources: &mut [Vec<Descriptor>], work: Work) -> Result<(), Error> {
        let extents: Vec<_> = resources.iter_mut().map(|it| it.iter_mut().map(Descriptor::extent).collect()).collect();
        let grid = match work {
            Work::Workgroups(groups) => Grid::Workgroups(groups),
            Work::Pixels(mut pixels) => Grid::Pixels(pixels.extent()),
        };
        // SAFETY: each extent is of a slice that is borrowed mutably until this returns.
        unsafe { self.run_on(&extents, grid) }
    }

    /// As [`Kernel::dispatch`] and [`Kernel::draw`], on memory that is known by its address.
    ///
    /// # Safety
    /// Until this returns, each extent must be valid for reads, and for writes if the shader writes it, and nothing
    /// else may write it or read what the shader writes. Extents that are written may overlap others only if the kernel
    /// comes from [`load_for_overlap`], with [`Overlap::Any`].
    pub unsafe fn run_on(&self, resources: &[Vec<Extent>], grid: Grid) -> Result<(), Error> {
        let share = |total: u64, run: &(dyn Fn(u64, u64) + Sync)| {
            if self.is_one_thread {
                let length = total.div_ceil(PROGRESS_STEPS).max(1);
                (0..total.div_ceil(length)).for_each(|step| run(step * length, length.min(total - step * length)));
            } else {
                abreast_runtime::for_each_range(total, run);
            }
        };
        // SAFETY: it asks the same.
        unsafe { self.run_shared(resources, grid, share) }
    }

    /// As [`Kernel::run_on`]. `share` is given the number of workgroups, and what runs some from a first one.
    ///
    /// # Safety
    /// The same, and `share` runs no workgroup twice, and none past their number.
    #[doc(hidden)]
    pub unsafe fn run_shared(
        &self,
        resources: &[Vec<Extent>],
        grid: Grid,
        share: impl FnOnce(u64, &(dyn Fn(u64, u64) + Sync)),
    ) -> Result<(), Error> {
        let jit = match &self.engine {
            Engine::Native(jit) => jit,
            // SAFETY: it asks the same.
            Engine::Interpreted(it) => return unsafe { it.run(&self.interface, &self.finished, resources, grid) },
        };
        let workgroups = jit.workgroups(ENTRY).expect("a shader is exported");
        let launch = Launch::new(&self.interface, resources, grid).map_err(|problem| self.error(problem))?;
        let run = |first: u64, count| {
            // SAFETY: `launch` has the shader's structs, made of extents that the caller vouches for.
            unsafe { workgroups.run(&launch.bindings, &launch.grid, first..first + count) };
            self.finished.fetch_add(count, Ordering::Relaxed);
        };
        share(launch.total, &run);
        Ok(())
    }

    fn error(&self, message: impl ToString) -> Error {
        Error::new(message.to_string(), self.colour)
    }
}
