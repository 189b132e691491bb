//! Shaders: their compilation, and their runs on the addresses of arrays.

use std::sync::{Mutex, OnceLock};

use abreast::shader::{Extent, Grid, Kernel, ResourceKind};
use abreast_runtime::Pace;
use pyo3::prelude::*;

use crate::{Request, compile_error, interrupt, value_error};

/// An address, a number of bytes, whether it is written, and for an image its sides.
type Memory = (u64, usize, bool, Option<(u32, u32, u32)>);

/// A dispatch can be interrupted after so many workgroups.
const STEP: u64 = 256;

/// A shader in memory.
#[pyclass(frozen, module = "abreast._native")]
pub struct NativeShader {
    kernel: Kernel,
    /// The slower code for arrays that overlap, which is compiled when some first do.
    for_overlap: OnceLock<Result<Kernel, abreast::Error>>,
    pace: Mutex<Pace>,
    source: abreast::Source,
    options: abreast::Options,
}

#[pymethods]
impl NativeShader {
    #[new]
    fn new(python: Python, request: Request) -> PyResult<NativeShader> {
        let (source, options) = request.into_parts()?;
        let kernel = python.detach(|| abreast::shader::load(&source, &options)).map_err(compile_error)?;
        if kernel.interface.uses_addresses && !options.shader.settings.unchecked {
            return Err(value_error("the shader needs `checked=False`, since it follows buffer device addresses"));
        }
        Ok(NativeShader { kernel, for_overlap: OnceLock::new(), pace: Mutex::default(), source, options })
    }

    fn warnings(&self) -> Vec<String> {
        self.kernel.report.warnings.iter().map(ToString::to_string).collect()
    }

    /// The resources and their types, as JSON.
    fn interface(&self) -> String {
        self.kernel.numpy_interface()
    }

    fn dispatch(&self, python: Python, resources: Vec<Vec<Memory>>, x: u32, y: u32, z: u32) -> PyResult<()> {
        self.run(python, resources, Grid::Workgroups([x, y, z]), None)
    }

    fn draw(&self, python: Python, resources: Vec<Vec<Memory>>, pixels: Memory) -> PyResult<()> {
        self.run(python, resources, Grid::Pixels(extent(pixels)), Some(pixels))
    }
}

impl NativeShader {
    /// `described` leaves out the samplers, as [`NativeShader::interface`] does.
    fn run(&self, python: Python, described: Vec<Vec<Memory>>, grid: Grid, pixels: Option<Memory>) -> PyResult<()> {
        let overlap = is_overlapping(described.iter().flatten().copied().chain(pixels).collect());
        let mut described = described.into_iter();
        let extents = self.kernel.interface.resources.iter().map(|resource| match resource.kind {
            ResourceKind::Sampler => Vec::new(),
            _ => described.next().into_iter().flatten().map(extent).collect(),
        });
        let extents: Vec<_> = extents.collect();
        let mut kernel = &self.kernel;
        if overlap {
            let load = || abreast::shader::load_for_overlap(&self.source, &self.options);
            // The cell is filled under the GIL, so that the child of a `fork` never finds it half filled.
            let loaded = self.for_overlap.get().unwrap_or_else(|| {
                let loaded = python.detach(load);
                self.for_overlap.get_or_init(|| loaded)
            });
            kernel = loaded.as_ref().map_err(compile_error)?;
        }
        // It too is locked only under the GIL.
        let mut pace = *self.pace.lock().expect("nothing panics with it");
        let result = interrupt::with_context(&[], |context| {
            let share = |total, run: &(dyn Fn(u64, u64) + Sync)| {
                pace.run(total, |range| {
                    let starts = range.clone().step_by(STEP as usize).take_while(|_| !context.must_stop());
                    starts.for_each(|start| run(start, STEP.min(range.end - start)));
                });
            };
            // SAFETY: the Python half passes arrays that it has checked and holds, and the kernel allows for their overlap.
            python.detach(|| unsafe { kernel.run_shared(&extents, grid, share) })
        })?;
        *self.pace.lock().expect("nothing panics with it") = pace;
        result.map_err(|error| value_error(&error.diagnostics[0].message))
    }
}

/// Whether memory that is written is part of another.
fn is_overlapping(mut all: Vec<Memory>) -> bool {
    all.sort_unstable();
    let (mut end, mut written_end) = (0, 0);
    all.into_iter().filter(|it| it.1 > 0).any(|(address, bytes, is_written, _)| {
        let overlaps = address < if is_written { end } else { written_end };
        end = end.max(address + bytes as u64);
        written_end = written_end.max(if is_written { address + bytes as u64 } else { 0 });
        overlaps
    })
}

fn extent((address, bytes, _, sides): Memory) -> Extent {
    Extent { address, bytes, sides: sides.map(Into::into) }
}
