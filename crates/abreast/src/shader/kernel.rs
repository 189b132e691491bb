//! A shader in this process's memory, and its dispatch.

#![allow(unsafe_code, reason = "a compiled shader is foreign code")]

use std::sync::atomic::{AtomicU64, Ordering};

use abreast_jit::Jit;
use abreast_runtime::ImageLayout;

use super::interpreter::Interpreter;
use super::{Interface, Overlap, Resource, ResourceKind, ResourceSettings, Stage};
use crate::load::for_one_target;
use crate::pipeline::Job;
use crate::{Error, Interpretation, Options, Report, Source, Target};

/// The name of the function, which no symbol of this process can clash with.
pub(super) const ENTRY: &str = "abreast_shader_entry";

/// A compiled shader.
pub struct Kernel {
    engine: Engine,
    colour: bool,
    pub(super) finished: AtomicU64,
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

/// Memory that a shader may read and write. It is fastest if aligned to 64 bytes.
#[derive(Debug)]
pub enum Descriptor<'a> {
    /// The bytes of a buffer, or the push constants.
    Buffer(&'a mut [u8]),
    /// The texels of an image, and its width, height and depth.
    Image(&'a mut [u8], [u32; 3]),
}

/// Where the memory of a descriptor lies.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// That of its first byte, with its provenance exposed.
    pub address: u64,
    /// Its size.
    pub bytes: usize,
    /// The width, height and depth of an image.
    pub sides: Option<[u32; 3]>,
}

/// What the invocations cover.
#[derive(Clone, Copy, Debug)]
pub enum Grid {
    /// The workgroups of a compute shader along each axis.
    Workgroups([u32; 3]),
    /// The `rgba8` image that a fragment shader draws.
    Pixels(Extent),
}

/// The arguments of a shader's function, for a whole dispatch.
pub(super) struct Launch {
    pub bindings: Vec<u64>,
    pub grid: Vec<u64>,
    pub total: u64,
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
        job.require_host()?;
        let mut compiled = job.shader()?;
        job.lower_shader(&mut compiled.module, ENTRY)?;
        Some((job.jit(&compiled.module)?, compiled.interface))
    })?;
    Kernel::new(&job, Engine::Native(jit), interface)
}

/// Makes a shader ready for the interpreter, at the width of any one target. It runs on one thread.
///
/// With [`Interpretation::check`], a dispatch fails at the first access out of bounds, division by zero, use of an
/// uninitialised value or race on shared memory. A barrier that only part of a workgroup reaches always fails.
pub fn load_interpreted(source: &Source, options: &Options, how: &Interpretation) -> Result<Kernel, Error> {
    let mut options = named_options(source, options)?;
    options.shader.settings.unchecked |= how.check;
    options.shader.settings.exposes_faults = how.check && how.after_pass.is_none();
    let (job, (interpreter, interface)) = for_one_target(source, &options, |job| job.interpreter(how))?;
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

fn image_layout(kind: &ResourceKind) -> Option<ImageLayout> {
    let ResourceKind::Image { format, dimensions, has_layers, levels } = *kind else { return None };
    Some(ImageLayout { dimensions, has_layers, levels, texel_bytes: format.texel_bytes() })
}

/// The width, height and depth of one level of an image. Layers are not halved.
pub fn level_sides(kind: &ResourceKind, sides: [u32; 3], level: u32) -> [u32; 3] {
    image_layout(kind).map_or(sides, |layout| layout.level_sides(sides, level))
}

impl Descriptor<'_> {
    pub(super) fn bytes(&mut self) -> &mut [u8] {
        let (Descriptor::Buffer(bytes) | Descriptor::Image(bytes, _)) = self;
        bytes
    }

    pub(super) fn extent_at(&self, address: u64) -> Extent {
        match self {
            Descriptor::Buffer(bytes) => Extent { address, bytes: bytes.len(), sides: None },
            Descriptor::Image(bytes, sides) => Extent { address, bytes: bytes.len(), sides: Some(*sides) },
        }
    }

    fn extent(&mut self) -> Extent {
        let address = self.bytes().as_mut_ptr().expose_provenance();
        self.extent_at(address as u64)
    }
}

/// As [`Grid`], with the pixels borrowed.
pub(super) enum Work<'a> {
    Workgroups([u32; 3]),
    Pixels(Descriptor<'a>),
}

impl Kernel {
    fn new(job: &Job, engine: Engine, interface: Interface) -> Result<Kernel, Error> {
        let (colour, target, report) = (job.options.colour, job.target, Report::of([job])?);
        Ok(Kernel { engine, colour, finished: AtomicU64::new(0), interface, target, report })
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
        if let Engine::Interpreted(interpreter) = &self.engine {
            return interpreter.run(self, resources, work);
        }
        let extents: Vec<_> = resources.iter_mut().map(|it| it.iter_mut().map(Descriptor::extent).collect()).collect();
        let grid = match work {
            Work::Workgroups(groups) => Grid::Workgroups(groups),
            Work::Pixels(mut pixels) => Grid::Pixels(pixels.extent()),
        };
        // SAFETY: each extent is of a slice that is borrowed mutably until this returns.
        unsafe { self.run_on(&extents, grid) }
    }

    /// As [`Kernel::dispatch`] and [`Kernel::draw`], on memory that is known by its address. It fails if the shader is
    /// interpreted.
    ///
    /// # Safety
    /// Until this returns, each extent must be valid for reads, and for writes if the shader writes it, and nothing else
    /// may write it or read what the shader writes. Extents that are written may overlap others only if the kernel comes
    /// from [`load_for_overlap`], with [`Overlap::Any`].
    pub unsafe fn run_on(&self, resources: &[Vec<Extent>], grid: Grid) -> Result<(), Error> {
        let Engine::Native(jit) = &self.engine else { return Err(self.error("the shader is not native code")) };
        let (workgroups, launch) =
            (jit.workgroups(ENTRY).expect("a shader is exported"), self.launch(resources, grid)?);
        abreast_runtime::for_each_range(launch.total, |first, count| {
            // SAFETY: `launch` has the shader's structs, made of extents that the caller vouches for.
            unsafe { workgroups.run(&launch.bindings, &launch.grid, first..first + count) };
            self.finished.fetch_add(count, Ordering::Relaxed);
        });
        Ok(())
    }

    pub(super) fn launch(&self, resources: &[Vec<Extent>], grid: Grid) -> Result<Launch, Error> {
        let (total, grid) = match (self.interface.stage, grid) {
            (Stage::Compute { workgroup_size }, Grid::Workgroups(groups)) => {
                (abreast_runtime::count_workgroups(groups, workgroup_size), words_of(groups).to_vec())
            }
            (Stage::Fragment { .. }, Grid::Pixels(Extent { address, bytes, sides: Some(sides) })) => {
                (abreast_runtime::count_row_pairs([sides[0], sides[1]], bytes), image_words(address, sides))
            }
            (Stage::Compute { .. }, _) => return Err(self.error("a compute shader draws no pixels")),
            (Stage::Fragment { .. }, _) => return Err(self.error("a fragment shader has no workgroups")),
        };
        let mut bindings = Vec::new();
        for (position, resource) in self.interface.resources.iter().enumerate() {
            for element in 0..resource.length.unwrap_or(1) as usize {
                let words = descriptor_words(resource, resources.get(position).and_then(|it| it.get(element)));
                bindings.extend(words.map_err(|problem| self.error(format!("{resource}: {problem}")))?);
                bindings.extend(resource.dynamic_words().map(|[low, high]| u64::from(low) | u64::from(high) << 32));
            }
        }
        Ok(Launch { bindings, grid, total: total.map_err(|problem| self.error(problem))? })
    }

    fn error(&self, message: impl ToString) -> Error {
        Error::new(message.to_string(), self.colour)
    }
}

fn words_of([x, y, z]: [u32; 3]) -> [u64; 2] {
    [u64::from(x) | u64::from(y) << 32, z.into()]
}

fn image_words(address: u64, sides: [u32; 3]) -> Vec<u64> {
    [&[address][..], &words_of(sides)].concat()
}

fn descriptor_words(resource: &Resource, extent: Option<&Extent>) -> Result<Vec<u64>, String> {
    let Some(&Extent { address, bytes, sides }) = extent else {
        return Ok(vec![0; resource.kind.descriptor_bytes(8) as usize / 8]);
    };
    match (&resource.kind, image_layout(&resource.kind), sides) {
        (ResourceKind::Buffer(_), _, None) => Ok(vec![address, bytes as u64]),
        (_, Some(layout), Some(sides)) => {
            layout.check(sides, bytes).map(|()| image_words(address, sides)).map_err(|problem| problem.to_string())
        }
        _ => Err("its descriptor is of another kind".into()),
    }
}
