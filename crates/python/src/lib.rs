//! The native half of the Python package. It compiles, and runs shaders; the other half calls ISPC through ctypes.

mod shader;

use std::path::PathBuf;

use abreast::{Options, Source, Target, Warnings};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::create_exception!(abreast, CompileError, PyException, "The program has errors. The message shows them all.");

/// What every compilation is given.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    name: PathBuf,
    text: Vec<u8>,
    target: String,
    defines: Vec<(String, String)>,
    include_dirs: Vec<PathBuf>,
}

impl Request {
    fn into_parts(self) -> PyResult<(Source, Options)> {
        let mut options = Options::default();
        options.targets.push(Target::from_name(&self.target).map_err(shader::value_error)?);
        (options.defines, options.include_dirs) = (self.defines, self.include_dirs);
        options.warnings = Warnings::NoPerformance;
        Ok((Source::text(self.name, self.text), options))
    }
}

/// An ISPC program in memory.
#[pyclass(frozen, module = "abreast._native")]
struct Program(abreast::Program);

#[pymethods]
impl Program {
    #[new]
    fn new(python: Python, request: Request) -> PyResult<Program> {
        let (source, mut options) = request.into_parts()?;
        // NumPy's arrays may pass 2 GiB.
        options.addressing_64 = true;
        let program = python.detach(|| abreast::load(&source, &options));
        program.map(Program).map_err(|error| CompileError::new_err(error.to_string()))
    }

    fn warnings(&self) -> Vec<String> {
        self.0.report.warnings.iter().map(ToString::to_string).collect()
    }

    /// The exported functions and their types, as JSON.
    fn interface(&self) -> String {
        self.0.numpy_interface()
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::shader::NativeShader;
    #[pymodule_export]
    use super::{CompileError, Program};
}
