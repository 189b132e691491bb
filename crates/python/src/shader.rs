//! Shaders: their compilation, and their runs on the addresses of arrays.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use abreast::shader::{Extent, Grid, Kernel, ResourceKind, Width};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::{CompileError, Request};

/// An address, a number of bytes, and for an image its sides.
type Memory = (u64, usize, Option<[u32; 3]>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Choices {
    width: Option<u32>,
    entry_point: Option<String>,
    constants: BTreeMap<String, String>,
    formats: BTreeMap<String, String>,
    samplers: BTreeMap<String, String>,
    descriptors: BTreeMap<String, u32>,
}

/// A shader in memory.
#[pyclass(frozen, module = "abreast._native")]
pub struct NativeShader {
    kernel: Kernel,
    /// The slower code for arrays that overlap, which is compiled when some first do.
    for_overlap: OnceLock<Result<Kernel, abreast::Error>>,
    source: abreast::Source,
    options: abreast::Options,
}

#[pymethods]
impl NativeShader {
    #[new]
    fn new(python: Python, request: Request, choices: Choices) -> PyResult<NativeShader> {
        let names_width = abreast::Target::names_width(&request.target);
        let (source, mut options) = request.into_parts()?;
        if names_width || choices.width.is_some() {
            options.shader.width = Width::OfTarget;
        }
        if let Some(width) = choices.width {
            options.targets[0] = abreast::Target::new(options.targets[0].isa, width).map_err(value_error)?;
        }
        let settings = &mut options.shader.settings;
        (settings.entry, settings.constants) = (choices.entry_point, choices.constants);
        for (name, format) in choices.formats {
            settings.resources.entry(name).or_default().format = Some(format.parse().map_err(value_error)?);
        }
        for (name, sampler) in choices.samplers {
            settings.resources.entry(name).or_default().sampler = Some(sampler.parse().map_err(value_error)?);
        }
        for (name, length) in choices.descriptors {
            settings.resources.entry(name).or_default().length = Some(length);
        }
        // The type and the shape of an image's array are checked at each call.
        settings.host_checks_formats = true;
        let kernel = python.detach(|| abreast::shader::load(&source, &options));
        let kernel = kernel.map_err(|error| CompileError::new_err(error.to_string()))?;
        Ok(NativeShader { kernel, for_overlap: OnceLock::new(), source, options })
    }

    fn warnings(&self) -> Vec<String> {
        self.kernel.report.warnings.iter().map(ToString::to_string).collect()
    }

    /// The resources and their types, as JSON.
    fn interface(&self) -> String {
        self.kernel.numpy_interface()
    }

    fn dispatch(&self, python: Python, resources: Vec<Vec<Memory>>, groups: [u32; 3], overlap: bool) -> PyResult<()> {
        self.run(python, resources, Grid::Workgroups(groups), overlap)
    }

    fn draw(&self, python: Python, resources: Vec<Vec<Memory>>, pixels: Memory, overlap: bool) -> PyResult<()> {
        self.run(python, resources, Grid::Pixels(extent(pixels)), overlap)
    }
}

impl NativeShader {
    /// `described` leaves out the samplers, as [`NativeShader::interface`] does.
    #[allow(unsafe_code, reason = "the memory is Python's")]
    fn run(&self, python: Python, described: Vec<Vec<Memory>>, grid: Grid, overlap: bool) -> PyResult<()> {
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
            kernel = loaded.as_ref().map_err(|error| CompileError::new_err(error.to_string()))?;
        }
        // SAFETY: the Python half passes arrays that it has checked and holds, and says whether any overlap.
        let result = python.detach(|| unsafe { kernel.run_on(&extents, grid) });
        result.map_err(|error| value_error(&error.diagnostics[0].message))
    }
}

fn extent((address, bytes, sides): Memory) -> Extent {
    Extent { address, bytes, sides }
}

pub fn value_error(problem: impl ToString) -> PyErr {
    PyValueError::new_err(problem.to_string())
}
