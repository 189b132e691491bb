//! The native half of the Python package: it compiles, and `abreast/__init__.py` calls the result through ctypes.

mod describe;

use std::path::PathBuf;

use abreast::{Options, Source, Target, Warnings};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(abreast, CompileError, PyException, "The program has errors. The message shows them all.");

/// Code in memory.
#[pyclass(frozen, module = "abreast._native")]
struct Program(abreast::Program);

#[pymethods]
impl Program {
    #[new]
    fn new(
        python: Python,
        name: PathBuf,
        text: Vec<u8>,
        target: &str,
        defines: Vec<(String, String)>,
        include_dirs: Vec<PathBuf>,
    ) -> PyResult<Program> {
        let mut options = Options::default();
        options.targets.push(Target::from_name(target).map_err(|error| PyValueError::new_err(error.to_string()))?);
        (options.defines, options.include_dirs, options.warnings) = (defines, include_dirs, Warnings::NoPerformance);
        // NumPy's arrays may pass 2 GiB.
        options.addressing_64 = true;
        let program = python.detach(|| abreast::load(&Source::text(name, text), &options));
        program.map(Program).map_err(|error| CompileError::new_err(error.to_string()))
    }

    fn warnings(&self) -> Vec<String> {
        self.0.report.warnings.iter().map(ToString::to_string).collect()
    }

    /// The exported functions and their types, as JSON.
    fn interface(&self) -> String {
        describe::interface(&self.0).to_string()
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{CompileError, Program};
}
