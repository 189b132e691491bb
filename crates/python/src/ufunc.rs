//! NumPy's ufuncs, over functions that take an array for each operand, one for the result, and a count.

use std::ffi::{CString, c_char, c_int, c_void};
use std::{ptr, slice};

use abreast_runtime::checked::{self, Argument};
use numpy::npyffi::{PY_UFUNC_API, PyUFuncGenericFunction, PyUFuncObject};
use pyo3::prelude::*;

use crate::function::NativeFunction;

/// Strided operands are copied so many elements at a time.
const BUFFERED: usize = 512;
/// A count has 32 bits.
const MOST_ELEMENTS: usize = 1 << 30;
/// `PyUFunc_None`
const NO_IDENTITY: c_int = -1;

unsafe extern "C" {
    safe fn feclearexcept(flags: c_int) -> c_int;
}

/// NumPy's number for it, and its size.
type Dtype = (c_char, usize);

struct Loop {
    function: Py<NativeFunction>,
    /// Of an element of each operand, and last of the result.
    sizes: Vec<usize>,
}

/// All that a ufunc points to, which it keeps alive.
#[pyclass(frozen, module = "abreast._native")]
pub struct Loops {
    /// What makes the ufunc again.
    #[pyo3(get)]
    recipe: Py<PyAny>,
    loops: Vec<Loop>,
    functions: Vec<PyUFuncGenericFunction>,
    /// The address of each of `loops`.
    data: Vec<usize>,
    types: Vec<c_char>,
    name: CString,
    comment: CString,
}

#[pymethods]
impl Loops {
    /// Each function comes with its dtypes. All have as many.
    #[new]
    fn new(
        name: CString,
        comment: CString,
        functions: Vec<(Py<NativeFunction>, Vec<Dtype>)>,
        recipe: Py<PyAny>,
    ) -> Loops {
        let types = functions.iter().flat_map(|it| &it.1).map(|it| it.0).collect();
        let with_sizes =
            |(function, types): (_, Vec<(_, _)>)| Loop { function, sizes: types.iter().map(|it| it.1).collect() };
        let loops: Vec<Loop> = functions.into_iter().map(with_sizes).collect();
        let data = loops.iter().map(|it| ptr::from_ref(it).expose_provenance()).collect();
        Loops { recipe, functions: vec![Some(inner_loop); loops.len()], loops, data, types, name, comment }
    }

    fn ufunc<'py>(this: Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let (python, own) = (this.py(), this.get());
        // SAFETY: NumPy only reads the tables, and the ufunc's `obj` is the reference that keeps them.
        unsafe {
            let ufunc = PY_UFUNC_API.PyUFunc_FromFuncAndData(
                python,
                own.functions.as_ptr().cast_mut(),
                own.data.as_ptr().cast_mut().cast(),
                own.types.as_ptr().cast_mut(),
                own.loops.len() as c_int,
                own.loops[0].sizes.len() as c_int - 1,
                1,
                NO_IDENTITY,
                own.name.as_ptr(),
                own.comment.as_ptr(),
                0,
            );
            let ufunc = Bound::from_owned_ptr_or_err(python, ufunc)?;
            (*ufunc.as_ptr().cast::<PyUFuncObject>()).fields.obj = this.into_ptr();
            Ok(ufunc)
        }
    }
}

unsafe extern "C" fn inner_loop(starts: *mut *mut c_char, count: *mut isize, steps: *mut isize, data: *mut c_void) {
    // SAFETY: NumPy passes the data that it was given, and a start and a step for each operand and the result.
    let outcome = unsafe {
        let own = &*data.cast::<Loop>();
        own.run(
            slice::from_raw_parts(starts.cast(), own.sizes.len()),
            slice::from_raw_parts(steps, own.sizes.len()),
            *count as usize,
        )
    };
    // Idle lanes compute too, and NumPy would warn of what they find.
    feclearexcept(!0);
    if let Err(error) = outcome {
        Python::attach(|python| error.restore(python));
    }
}

impl Loop {
    /// # Safety
    /// There are `count` elements from each start, a step apart.
    unsafe fn run(&self, starts: &[*mut u8], steps: &[isize], count: usize) -> PyResult<()> {
        let result = starts.len() - 1;
        let bytes = |it: usize| {
            let (first, last) =
                (starts[it].addr(), starts[it].wrapping_offset(steps[it] * (count as isize - 1)).addr());
            first.min(last)..first.max(last) + self.sizes[it]
        };
        // As in `reduce` and `accumulate`, where each result is an operand of the next.
        let is_chained = (0..result).any(|it| {
            let is_in_place = (starts[it], steps[it]) == (starts[result], steps[result]) && steps[it] != 0;
            !is_in_place && bytes(it).start < bytes(result).end && bytes(result).start < bytes(it).end
        });
        let is_strided = |it: usize| steps[it] != self.sizes[it] as isize && !is_chained;
        let length = if is_chained {
            1
        } else if (0..=result).any(is_strided) {
            BUFFERED
        } else {
            MOST_ELEMENTS
        };
        let mut buffers: Vec<_> =
            (0..=result).map(|it| vec![0u64; if is_strided(it) { BUFFERED.min(count) } else { 0 }]).collect();
        let mut arguments = vec![Argument::default(); result + 2];
        for first in (0..count).step_by(length) {
            let length = length.min(count - first);
            let start = |it: usize| starts[it].wrapping_offset(steps[it] * first as isize);
            for (it, buffer) in buffers.iter_mut().enumerate() {
                let (buffer, size) = (buffer.as_mut_ptr().cast::<u8>(), self.sizes[it]);
                if is_strided(it) && it != result && (first == 0 || steps[it] != 0) {
                    // SAFETY: both have `length` elements.
                    unsafe { copy((start(it), steps[it]), (buffer, size as isize), size, length) };
                }
                let value = if is_strided(it) { buffer } else { start(it) }.expose_provenance() as u64;
                arguments[it] = Argument { value, bytes: (size * length) as u64, tag: checked::tag(it, 0) };
            }
            arguments[result + 1] = Argument::number(length as i32);
            // SAFETY: they are the function's arrays and its count, and so are the elements that are copied.
            unsafe {
                self.function.get().run(&arguments)?;
                if is_strided(result) {
                    let size = self.sizes[result];
                    copy(
                        (buffers[result].as_mut_ptr().cast(), size as isize),
                        (start(result), steps[result]),
                        size,
                        length,
                    );
                }
            }
        }
        Ok(())
    }
}

/// # Safety
/// Both have `count` elements of 1, 2, 4 or 8 bytes, a step apart.
unsafe fn copy(from: (*mut u8, isize), to: (*mut u8, isize), size: usize, count: usize) {
    unsafe fn each<T>(from: (*mut u8, isize), to: (*mut u8, isize), count: isize) {
        for index in 0..count {
            // SAFETY: as for `copy`.
            unsafe {
                to.0.offset(index * to.1)
                    .cast::<T>()
                    .write_unaligned(from.0.offset(index * from.1).cast::<T>().read_unaligned())
            }
        }
    }
    // SAFETY: the type has the size.
    unsafe { [each::<u8>, each::<u16>, each::<u32>, each::<u64>][size.ilog2() as usize](from, to, count as isize) }
}
