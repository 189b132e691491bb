//! Calls of exported functions.

use abreast_runtime::checked::{self, Argument, Entry};
use half::f16;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::array::Elements;
use crate::{Program, interrupt, value_error};

const OVERLAPPING: i64 = checked::READ_ONLY | checked::OVERLAPS;

/// A number, by the kind and the size of its dtype.
#[derive(Clone, Copy, FromPyObject)]
struct Number(char, u32);

impl Number {
    /// None if it is no such number.
    fn pack(self, object: &Bound<PyAny>) -> Option<Argument> {
        let spare = 64 - 8 * self.1;
        Some(match self {
            Number('b', _) => Argument::number(object.extract::<bool>().ok()?),
            Number('i', _) => Argument::number(object.extract::<i64>().ok().filter(|it| it << spare >> spare == *it)?),
            Number('u', _) => Argument::number(object.extract::<u64>().ok().filter(|it| it << spare >> spare == *it)?),
            Number(_, 2) => Argument::number(f16::from_f64(object.extract().ok()?)),
            Number(_, 4) => Argument::number(object.extract::<f64>().ok()? as f32),
            _ => Argument::number(object.extract::<f64>().ok()?),
        })
    }

    fn unpack(self, python: Python, bits: u64) -> PyResult<Py<PyAny>> {
        let spare = 64 - 8 * self.1;
        match self {
            Number('b', _) => (bits != 0).into_py_any(python),
            Number('i', _) => ((bits << spare) as i64 >> spare).into_py_any(python),
            Number('u', _) => bits.into_py_any(python),
            Number(_, 2) => f16::from_bits(bits as u16).to_f64().into_py_any(python),
            Number(_, 4) => f32::from_bits(bits as u32).into_py_any(python),
            _ => f64::from_bits(bits).into_py_any(python),
        }
    }
}

#[derive(FromPyObject)]
enum Passing {
    Number(Number),
    /// With whether the parameter is `const`.
    Array(Py<Elements>, bool),
}

/// Its subclass has `_convert`, for the calls that are not positional, with numbers and plain arrays.
#[pyclass(frozen, subclass, module = "abreast._native")]
pub struct NativeFunction {
    /// The code lives as long as the program.
    program: Py<Program>,
    entry: Option<Entry>,
    names: Vec<String>,
    parameters: Vec<Passing>,
    result: Option<Number>,
    /// Whether `_convert` has work whatever the arguments are.
    always_converts: bool,
}

#[pymethods]
impl NativeFunction {
    /// The parameters and the result must be those of the entry.
    #[new]
    fn new(
        program: Py<Program>,
        entry: Option<&str>,
        parameters: Vec<(String, Passing)>,
        result: Option<Number>,
        always_converts: bool,
    ) -> NativeFunction {
        let address = entry.and_then(|symbol| program.get().code.address(symbol));
        // SAFETY: the symbol is that of an entry.
        let entry = address.map(|address| unsafe { std::mem::transmute::<*const std::ffi::c_void, Entry>(address) });
        let (names, parameters) = parameters.into_iter().unzip();
        NativeFunction { program, entry, names, parameters, result, always_converts }
    }

    #[pyo3(signature = (*positional, **named))]
    fn __call__(this: &Bound<Self>, positional: &Bound<PyTuple>, named: Option<&Bound<PyDict>>) -> PyResult<Py<PyAny>> {
        let (function, python) = (this.get(), this.py());
        let is_plain = !function.always_converts && named.is_none_or(|it| it.is_empty());
        match is_plain.then(|| function.pack(positional)).flatten() {
            Some(arguments) => function.call(python, arguments),
            None => Ok(this.call_method1(pyo3::intern!(python, "_convert"), (positional, named))?.unbind()),
        }
    }

    /// Calls it with what `_convert` has made. The arrays at some positions are copies of memory that others share.
    fn _run(&self, converted: &Bound<PyTuple>, overlapping: Vec<usize>) -> PyResult<Py<PyAny>> {
        let mut arguments =
            self.pack(converted).ok_or_else(|| PyTypeError::new_err("an argument has the wrong type"))?;
        overlapping.into_iter().for_each(|position| arguments[position].tag |= OVERLAPPING);
        self.call(converted.py(), arguments)
    }
}

impl NativeFunction {
    fn pack(&self, objects: &Bound<PyTuple>) -> Option<Vec<Argument>> {
        (objects.len() == self.parameters.len()).then_some(())?;
        let mut arguments = Vec::with_capacity(objects.len());
        for (position, (passing, object)) in self.parameters.iter().zip(objects.iter_borrowed()).enumerate() {
            arguments.push(match passing {
                Passing::Number(number) => number.pack(&object)?,
                Passing::Array(..) if object.is_none() => {
                    Argument { tag: checked::tag(position, checked::MISSING), ..Argument::default() }
                }
                Passing::Array(elements, is_const) => {
                    let (value, bytes, is_writeable) = elements.get().view(&object)?;
                    // Without checks, nothing would stop a write.
                    (is_writeable || *is_const || self.program.get().is_checked).then_some(())?;
                    let flags = if is_writeable && !is_const { 0 } else { checked::READ_ONLY };
                    Argument { value, bytes, tag: checked::tag(position, flags) }
                }
            });
        }
        Some(arguments)
    }

    fn call(&self, python: Python, mut arguments: Vec<Argument>) -> PyResult<Py<PyAny>> {
        forbid_partial_overlap(&mut arguments);
        // SAFETY: `pack` made them, of objects that the caller holds.
        let bits = python.detach(|| unsafe { self.run(&arguments) })?;
        self.result.map_or(Ok(python.None()), |number| number.unpack(python, bits))
    }

    /// # Safety
    /// The arguments have the kinds of the parameters, and their memory lasts until this returns.
    pub unsafe fn run(&self, arguments: &[Argument]) -> PyResult<u64> {
        let (entry, mut bits) = (self.entry.ok_or_else(|| value_error("the function needs `checked=False`"))?, 0u64);
        // SAFETY: the caller vouches for the arguments, and no result is larger than `bits`.
        interrupt::with_context(&self.names, |it| unsafe { entry(it, arguments.as_ptr(), (&raw mut bits).cast()) })?;
        Ok(bits)
    }
}

/// Lanes would see one another's writes there. Arrays that start together are work in place.
fn forbid_partial_overlap(arguments: &mut [Argument]) {
    for position in 1..arguments.len() {
        let (earlier, [own, ..]) = arguments.split_at_mut(position) else { continue };
        let is_array = own.bytes != 0;
        for other in earlier.iter_mut().filter(|it| is_array && it.bytes != 0) {
            if own.value != other.value && own.value < other.value + other.bytes && other.value < own.value + own.bytes
            {
                (own.tag, other.tag) = (own.tag | OVERLAPPING, other.tag | OVERLAPPING);
            }
        }
    }
}
