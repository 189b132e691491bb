//! The native half of the Python package. It compiles and calls; the other half converts what is not yet a plain array.

#![allow(unsafe_code, reason = "compiled code, Python's arrays and NumPy's ufuncs are all foreign")]

mod array;
mod function;
mod interrupt;
mod shader;
mod ufunc;

use std::path::PathBuf;

use abreast::{Entries, Options, Source, Target};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(abreast, CompileError, PyException, "The program has errors. The message shows them all.");

fn compile_error(error: impl ToString) -> PyErr {
    CompileError::new_err(error.to_string())
}

fn value_error(problem: impl ToString) -> PyErr {
    PyValueError::new_err(problem.to_string())
}

/// All that a compilation is given.
#[derive(FromPyObject)]
struct Request {
    name: PathBuf,
    text: Vec<u8>,
    flags: Vec<String>,
    include_dirs: Vec<PathBuf>,
    width: Option<u32>,
    checked: bool,
    cache: bool,
}

impl Request {
    fn into_parts(self) -> PyResult<(Source, Options)> {
        // NumPy's arrays may pass 2 GiB.
        let flags = ["--wno-perf", "--addressing=64"].map(String::from).into_iter().chain(self.flags).collect();
        let mut options = abreast::command_line::options(&self.name.to_string_lossy(), flags).map_err(value_error)?;
        if let Some(width) = self.width {
            Target::new(options.targets[0].isa, width).map_err(value_error)?;
            (options.targets[0], options.shader.width) =
                (options.targets[0].with_width(width), abreast::shader::Width::OfTarget);
        }
        options.include_dirs.extend(self.include_dirs);
        options.shader.settings.unchecked = !self.checked;
        // The type and the shape of an image's array are checked at each call.
        options.shader.settings.host_checks_formats = true;
        (options.entries, options.cache) =
            (if self.checked { Entries::Checked } else { Entries::Unchecked }, self.cache);
        Ok((Source::text(self.name, self.text), options))
    }
}

#[pyfunction]
fn explain(python: Python, request: Request) -> PyResult<String> {
    let (source, options) = request.into_parts()?;
    python.detach(|| abreast::explain(&source, &options)).map_err(compile_error)
}

/// An ISPC program in memory.
#[pyclass(frozen, module = "abreast._native")]
struct Program {
    code: abreast::Program,
    is_checked: bool,
}

#[pymethods]
impl Program {
    #[new]
    fn new(python: Python, request: Request) -> PyResult<Program> {
        let (source, options) = request.into_parts()?;
        let code = python.detach(|| abreast::load(&source, &options)).map_err(compile_error)?;
        Ok(Program { code, is_checked: options.entries == Entries::Checked })
    }

    fn warnings(&self) -> Vec<String> {
        self.code.report.warnings.iter().map(ToString::to_string).collect()
    }

    /// The exported functions and their types, as JSON.
    fn interface(&self) -> String {
        self.code.numpy_interface()
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::shader::NativeShader;
    #[pymodule_export]
    use super::{CompileError, Program, array::Elements, explain, function::NativeFunction};
    #[pymodule_export]
    use super::{interrupt::set_main_thread, ufunc::Loops};
}
