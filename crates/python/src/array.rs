//! The test that lets native code use a NumPy array in place.

use numpy::npyffi::NPY_ARRAY_WRITEABLE;
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// What the elements of an array must be.
#[pyclass(frozen, module = "abreast._native")]
pub struct Elements {
    /// None for any numbers.
    dtype: Option<Py<PyArrayDescr>>,
    /// The end of the shape.
    shape: Vec<usize>,
    alignment: u64,
}

#[pymethods]
impl Elements {
    #[new]
    fn new(dtype: Option<Py<PyArrayDescr>>, shape: Vec<usize>, alignment: u64) -> Elements {
        Elements { dtype, shape, alignment }
    }

    /// The address of a contiguous array of them, its bytes, and whether it is writeable. None for anything else.
    pub fn view(&self, object: &Bound<PyAny>) -> Option<(u64, u64, bool)> {
        let array = object.cast::<PyUntypedArray>().ok()?;
        // SAFETY: it is an array.
        let (address, flags) =
            unsafe { ((*array.as_array_ptr()).fields.data as u64, (*array.as_array_ptr()).fields.flags) };
        let dtype = array.dtype();
        let fits = self.dtype.as_ref().map_or(!dtype.has_object(), |it| dtype.is_equiv_to(it.bind(object.py())))
            && array.shape().ends_with(&self.shape)
            && array.is_c_contiguous()
            && (address.is_multiple_of(self.alignment) || array.is_empty());
        fits.then(|| (address, (array.len() * dtype.itemsize()) as u64, flags & NPY_ARRAY_WRITEABLE != 0))
    }
}
